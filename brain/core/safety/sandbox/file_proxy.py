"""Makes a command's changes in files/ for it, each after the keeper has kept what it would destroy.

Landlock lets the command itself only read there, so a call that is misjudged or raced can fail, but loses nothing.
"""

import contextlib
import errno
import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterator

from brain.core.base.disk import Disk
from brain.core.safety.sandbox.keeper import Entry, Keeper, below, stamp_of, status_of

_NO_REPLACE = 1


def refuse(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def open_to_server(mode: int, *, folder: bool) -> int:
    """No set-id bits, and nothing that would keep the server from reading it or putting it back."""
    return mode & 0o1777 | (0o700 if folder else 0o400)


class FileProxy:
    def __init__(self, root: str, log: str, copies: str, disk: Disk, check_abort: Callable[[], None]) -> None:
        self.root = root
        self.keeper = Keeper(log, copies, disk, check_abort)
        self._disk, self._check_abort = disk, check_abort
        self._lock = os.open(log.rpartition("/")[0], os.O_RDONLY)

    def contains(self, path: str) -> bool:
        return path.startswith(f"{self.root}/")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Two commands take turns, or one could swap a file between the other's keeping and changing it."""
        while True:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._check_abort()
                time.sleep(0.001)
        try:
            yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    def open(self, entry: Entry, flags: int, mode: int) -> int:
        """For a regular file, or a new one."""
        folder, name, _ = entry
        if status := status_of(entry):
            if flags & os.O_CREAT and flags & os.O_EXCL:
                raise refuse(errno.EEXIST)
            if not stat.S_ISREG(status.st_mode):
                raise refuse(errno.EISDIR if stat.S_ISDIR(status.st_mode) else errno.EACCES)
            if not os.access(name, os.W_OK, dir_fd=folder, effective_ids=True):
                raise refuse(errno.EACCES)
        elif not flags & os.O_CREAT:
            raise refuse(errno.ENOENT)
        self._disk.require(0)
        self.keeper.keep_for_writing(entry, emptied=bool(flags & os.O_TRUNC))
        file = os.open(name, flags | os.O_NOFOLLOW, open_to_server(mode, folder=False), dir_fd=folder)
        self.keeper.changed(entry, writing=True)
        return file

    def truncate(self, entry: Entry, size: int) -> None:
        file = self.open(entry, os.O_WRONLY | (0 if size else os.O_TRUNC), 0)
        try:
            os.ftruncate(file, size)
        finally:
            os.close(file)

    def make_folder(self, entry: Entry, mode: int) -> None:
        with self._making(entry):
            os.mkdir(entry[1], open_to_server(mode, folder=True), dir_fd=entry[0])

    def make_node(self, entry: Entry, mode: int) -> None:
        if (kind := stat.S_IFMT(mode)) not in (0, stat.S_IFREG, stat.S_IFIFO):
            raise refuse(errno.EPERM)
        with self._making(entry):
            os.mknod(entry[1], kind | open_to_server(mode, folder=False), dir_fd=entry[0])

    def make_symlink(self, entry: Entry, target: str) -> None:
        with self._making(entry):
            os.symlink(target, entry[1], dir_fd=entry[0])

    def link(self, source: Entry, target: Entry) -> None:
        with self._making(target):
            os.link(source[1], target[1], src_dir_fd=source[0], dst_dir_fd=target[0], follow_symlinks=False)

    def remove(self, entry: Entry, *, folder: bool) -> None:
        if not status_of(entry):
            raise refuse(errno.ENOENT)
        with self.altering(entry):
            (os.rmdir if folder else os.unlink)(entry[1], dir_fd=entry[0])

    def rename(self, source: Entry, target: Entry, flags: int) -> None:
        """The source may lie in the command's temp folder."""
        keeper, moved, there = self.keeper, status_of(source), status_of(target)
        if flags & ~_NO_REPLACE:
            raise refuse(errno.EINVAL)
        if not moved:
            raise refuse(errno.ENOENT)
        if there and flags:
            raise refuse(errno.EEXIST)
        if there and os.path.samestat(moved, there):
            return
        if not (from_inside := self.contains(source[2])):
            self._disk.require(0)
        afterwards = {}
        if stat.S_ISDIR(moved.st_mode):
            if there and stat.S_ISDIR(there.st_mode) and next(below(target), None):
                raise refuse(errno.ENOTEMPTY)
            for inner, status in below(source):
                self._check_abort()
                keeper.keep_absence(new := target[2] + inner[2].removeprefix(source[2]))
                afterwards[new] = stamp_of(status)
                if from_inside:
                    keeper.keep(inner)
                    afterwards[inner[2]] = None
        with self.altering(target), self.altering(source) if from_inside else contextlib.nullcontext():
            os.rename(source[1], target[1], src_dir_fd=source[0], dst_dir_fd=target[0])
        for path, stamp in afterwards.items():
            keeper.left(path, stamp)

    @contextlib.contextmanager
    def altering(self, entry: Entry) -> Iterator[None]:
        """For a change that leaves the content as it is."""
        self.keeper.keep(entry)
        yield
        self.keeper.changed(entry)

    def _making(self, entry: Entry) -> contextlib.AbstractContextManager[None]:
        if status_of(entry):
            raise refuse(errno.EEXIST)
        self._disk.require(0)
        return self.altering(entry)
