"""The part of the disk that belongs to the journal, and that no command may take."""

import errno
import os
import time

SMALLEST_RESERVE, LARGEST_RESERVE = 64 * 2**20, 512 * 2**20
RESERVED_INODES = 2000
# A command that starts on a disk that is already short may use this much, so that it can look for the cause.
_MARGIN_BYTES, _MARGIN_INODES = 2**20, 100
_FASTEST_WRITING = 10 * 2**30  # bytes a second


def reserve(folder: int | str | os.PathLike[str]) -> int:
    """A twentieth of the disk, within bounds."""
    status = os.statvfs(folder)
    return min(max(status.f_blocks * status.f_frsize // 20, SMALLEST_RESERVE), LARGEST_RESERVE)


def available(folder: int | str | os.PathLike[str]) -> int:
    return _available(os.statvfs(folder))


def _available(status: os.statvfs_result) -> int:
    if status.f_files and status.f_favail < RESERVED_INODES:  # Some file systems do not count inodes.
        return 0
    # Nor do some count blocks.
    return status.f_bavail * status.f_frsize if status.f_blocks else 2**62


class Disk:
    """Free space is asked of the file system, so it counts whatever takes it: deleted files that are open, too."""

    def __init__(self, folders: list[str], reserved: int) -> None:
        self.reserved = reserved
        self.refused = False
        self._at_start = {folder: os.statvfs(folder) for folder in folders}
        self._promised, self._promised_until = 0, 0.0

    def room(self) -> int:
        return min(map(available, self._at_start)) - self.reserved

    def require(self, size: int) -> None:
        if size > self.room():
            self.refused = True
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def promise(self, size: int) -> None:
        """For space that is taken at one stroke, and perhaps by many processes at once."""
        earlier = self._promised if time.monotonic() < self._promised_until else 0
        self.require(earlier + size)
        self._promised, self._promised_until = earlier + size, time.monotonic() + 0.5

    def overdrawn(self) -> bool:
        for folder, start in self._at_start.items():
            now = os.statvfs(folder)
            if _available(now) < self.reserved:
                margin = min(_MARGIN_BYTES, start.f_bavail * start.f_frsize // 2)
                fallen = (start.f_bfree - now.f_bfree) * now.f_frsize
                if fallen > margin or start.f_ffree - now.f_ffree > _MARGIN_INODES:
                    return True
        return False

    def safe_seconds(self) -> float:
        """How long it can go unwatched."""
        return max(0.004, self.room() / _FASTEST_WRITING)
