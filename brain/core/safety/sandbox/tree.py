"""The processes below the supervisor. It adopts orphans, so none can leave by forking twice."""

# ruff: noqa: PTH123, PTH208
import os

_PAGE = os.sysconf("SC_PAGE_SIZE")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""


def _parent(pid: int | str) -> int:
    fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    return int(fields[1]) if fields else 0


def descendants() -> list[int]:
    """Parents come before their children. Empty where there is no /proc."""
    children: dict[int, list[int]] = {}
    for name in os.listdir("/proc") if os.access("/proc/self/stat", os.R_OK) else ():
        if name.isdecimal():
            children.setdefault(_parent(name), []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def is_descendant(pid: int) -> bool:
    while pid > 1:
        if (pid := _parent(pid)) == os.getpid():
            return True
    return False


def machine_tasks() -> tuple[int, bytes]:
    """How many threads the whole machine runs, and the id that it gave out last."""
    fields = _read("/proc/loadavg").split()
    return (int(fields[3].partition(b"/")[2]), fields[4]) if fields else (0, b"")


def use_more_than(pids: list[int], limit: int) -> bool:
    if sum(int(pages) * _PAGE for pid in pids for pages in _read(f"/proc/{pid}/statm").split()[1:2]) <= limit:
        return False
    # That counted shared pages once for each process. This is exact, and slower.
    return sum(_share(pid) for pid in pids) > limit


def _share(pid: int) -> int:
    if kilobytes := _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")[2].split():
        return int(kilobytes[0]) * 1024
    return sum(int(pages) * _PAGE for pages in _read(f"/proc/{pid}/statm").split()[1:2])
