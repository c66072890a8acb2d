"""Opens resolved paths without following links, since a sandboxed job could plant one after the gate has looked."""

import contextlib
import errno
import fcntl
import hashlib
import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from secrets import token_hex
from typing import IO, BinaryIO

from brain.core.base import disk

_STEP = os.O_DIRECTORY | os.O_NOFOLLOW | getattr(os, "O_PATH", os.O_RDONLY)
_OPEN_FILES = Path("/proc/self/fd")
_SMALL_BYTES = 2**20  # A file may always grow by this much, so that a note can be edited on a short disk.


@contextlib.contextmanager
def folder_descriptor(folder: Path, *, create: bool = False) -> Iterator[int]:
    descriptor = os.open(folder.anchor, _STEP)
    try:
        for name in folder.parts[1:]:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            inner = os.open(name, _STEP, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _parent(path: Path, *, create: bool = False) -> Iterator[int]:
    """Errors inside name the whole path."""
    try:
        with folder_descriptor(path.parent, create=create) as folder:
            yield folder
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _open_regular(name: str, folder: int, flags: int) -> int:
    """A pipe or a device, which could block for ever, is refused."""
    descriptor = os.open(name or ".", flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file")
    return descriptor


def open_resolved(path: Path) -> io.BufferedReader:
    """Opens a regular file for reading."""
    with _parent(path) as folder:
        return os.fdopen(_open_regular(path.name, folder, os.O_RDONLY), "rb")


def file_digest(path: Path) -> str:
    with open_resolved(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_resolved(folder: Path) -> list[tuple[str, os.stat_result]]:
    """Each entry's name and its own status, which for a link is the link's."""
    entries = []
    with _parent(folder) as parent:
        descriptor = os.open(folder.name or ".", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            for entry in os.scandir(descriptor):
                with contextlib.suppress(FileNotFoundError):
                    entries.append((entry.name, entry.stat(follow_symlinks=False)))
        finally:
            os.close(descriptor)
    return sorted(entries)


def _draft(name: str, folder: int, mode: int) -> tuple[int, bool]:
    """A temporary file, and whether it has a name. One without leaves nothing behind if the process is killed."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with contextlib.suppress(OSError):
            return os.open(".", os.O_WRONLY | os.O_TMPFILE, mode, dir_fd=folder), False
    return os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), True


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yields a draft that takes the file's place and permissions once it is whole. `mode` is for a new file."""
    name = f".{token_hex(6)}.tmp"
    with _parent(path, create=True) as folder:
        old = None
        with contextlib.suppress(FileNotFoundError):
            # Opened for writing, so that a file that its owner made read-only stays as it is.
            descriptor = _open_regular(path.name, folder, os.O_WRONLY)
            old = os.fstat(descriptor)
            os.close(descriptor)
        descriptor, named = _draft(name, folder, 0o600 if old else mode)
        try:
            with os.fdopen(descriptor, "wb") as draft:
                yield draft
                draft.flush()
                _keep_reserve(descriptor, os.fstat(descriptor).st_size - (old.st_size if old else 0))
                if old:
                    with contextlib.suppress(PermissionError):
                        os.fchown(descriptor, old.st_uid, old.st_gid)
                    os.fchmod(descriptor, old.st_mode & 0o777)
                os.fsync(descriptor)
                if not named:
                    os.link(f"{_OPEN_FILES}/{descriptor}", name, dst_dir_fd=folder)
            os.replace(name, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)


def _keep_reserve(draft: int, growth: int) -> None:
    """A tool's file may take half of the journal's reserve, and no more."""
    if growth > _SMALL_BYTES and disk.available(draft) < disk.reserve(draft) // 2:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def replace_resolved(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write(content)


def append_resolved(path: Path, content: bytes) -> None:
    with _parent(path, create=True) as folder:
        descriptor = _open_regular(path.name, folder, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        with os.fdopen(descriptor, "ab") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)


def try_lock(file: IO[str]) -> bool:
    """Whether this process now holds the file alone. The kernel drops the lock when it dies, so none is ever stale."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
