"""What lies at a path, as the journal spells it: "mode:size:time of change", or "absent"."""

import errno
import os
import stat
from pathlib import Path

from brain.core.base.files import file_digest, folder_descriptor, open_resolved
from brain.core.safety.sandbox.keeper import Stamp, stamp_of, status_of

ABSENT = "absent"
_SECOND = 10**9


def spelled(stamp: Stamp) -> str:
    return f"{stamp[0]}:{stamp[1]}:{stamp[2]}" if stamp else ABSENT


def numbers(state: str) -> tuple[int, int, int] | None:
    """Mode, size and time. Rows from before these were noted have a file's digest, or nothing."""
    if state.count(":") != 2:
        return None
    mode, size, time = map(int, state.split(":"))
    return mode, size, time


def kind(state: str) -> int:
    """As `stat.S_IFMT` has it, and 0 for nothing."""
    if state == ABSENT:
        return 0
    found = numbers(state)
    return stat.S_IFMT(found[0]) if found else stat.S_IFREG


def present(path: Path) -> str:
    """What lies beyond a link is not at this path."""
    try:
        with folder_descriptor(path.parent) as folder:
            return spelled(stamp_of(status_of((folder, path.name, ""))))
    except OSError as error:
        return ABSENT if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP) else "unreadable"


def still_is(path: Path, state: str) -> bool:
    if (now := present(path)) == state:
        return True
    found, wanted = numbers(now), numbers(state)
    if not wanted:
        return bool(found) and state != ABSENT and digest(path) == state
    # A backup keeps whole seconds, and only the owner's permissions.
    restored = (wanted[0] & ~0o7077, wanted[1], wanted[2] // _SECOND * _SECOND)
    return (found and (found[0] & ~0o7077, *found[1:]) == restored) or kind(now) == kind(state) == stat.S_IFDIR


def holds(path: Path, state: str, copy: Path | None) -> bool:
    """Whether the path is exactly as it was. A program can set a file's time back, so the content is compared too."""
    if present(path) != state:
        return False
    try:
        if copy and kind(state) == stat.S_IFLNK:
            return os.fsencode(os.readlink(path)) == copy.read_bytes()  # noqa: PTH115 - Path would tidy it
        return not copy or _same_content(path, copy)
    except OSError:
        return False


def are_linked(path: Path, copy: Path) -> bool:
    try:
        return os.path.samestat(path.lstat(), copy.lstat())
    except OSError:
        return False


def _same_content(path: Path, copy: Path) -> bool:
    with open_resolved(path) as ours, copy.open("rb") as kept:
        if os.path.sameopenfile(ours.fileno(), kept.fileno()):
            return True
        while block := ours.read(2**20):
            if block != kept.read(2**20):
                return False
        return not kept.read(1)


def digest(path: Path) -> str:
    try:
        return file_digest(path)
    except FileNotFoundError:
        return ABSENT
    except OSError:
        return "unreadable"
