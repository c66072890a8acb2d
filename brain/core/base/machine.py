"""The memory and cores that this process may use, which in a container are less than the machine has."""

import math
import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path


def memory(root: Path = Path("/")) -> int:
    """In bytes."""
    limits = _limits(root, "memory.max", "memory.limit_in_bytes")
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit[0] for limit in limits)])


def peak_memory() -> int:
    """The most bytes that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def cores(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *(math.ceil(quota / period) for quota, period in _limits(root, "cpu.max"))])


def _limits(root: Path, *names: str) -> Iterator[list[int]]:
    """The numbers in these files of this process's control groups, and of the groups above them."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            for name in names:
                words = _text(root / "sys/fs/cgroup" / controller / folder / name).split()
                if words and words[0].isdecimal():
                    yield [int(word) for word in words]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
