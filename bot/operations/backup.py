"""Writes a backup, whether or not a server is running."""

import contextlib
import gzip
import importlib.metadata
import io
import json
import os
import sqlite3
import stat
import tarfile
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from bot.operations import archive, relocation
from brain.core.base import disk
from brain.core.base.home import Home, stamp
from brain.core.store.reading import snapshot, verify
from channels.manifest import Manifests

_SQLITE = b"SQLite format 3\0"
_SIDE_FILES = ("-wal", "-shm", "-journal")
_IN_MEMORY = 2**23
# Past these, the file could not be unpacked into another home.
LONGEST_NAME, DEEPEST = 3500, 200
LARGEST_SPARSE = 2**30


@dataclass
class Saved:
    files: int = 0
    left_out: dict[str, str] = field(default_factory=dict)  # why, by name

    @property
    def lacks_a_part(self) -> bool:
        """Whether something of Wolfeel's own is missing, and not only a file that a tool or the owner put there."""
        names = map(archive.in_its_home, self.left_out)
        return any(not archive.keeps_links(name) and not name.startswith("snapshots/") for name in names)


class _LeftOut(Exception):
    """Unlike an `OSError` from the archive's own disk, it concerns one member."""


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:  # The server may remove a file at any moment.
        raise _LeftOut from None
    except OSError as error:
        raise _LeftOut(error.strerror or str(error)) from None


def write(home: Home, target: IO[bytes], channels: Manifests) -> Saved:
    """Saves all that can be read. It needs no room on the home's disk."""
    manifest = {
        "format": archive.FORMAT,
        "wolfeel": importlib.metadata.version("wolfeel"),
        "created_at": time.time(),
        "places": relocation.places(home),
    }
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=target) as packed,
        tarfile.open(fileobj=packed, mode="w|", bufsize=2**16) as tar,
    ):
        packer, data = _Packer(tar, home, channels), json.dumps(manifest).encode()
        tar.addfile(_member(archive.MANIFEST, home.root.stat(), 0o600, len(data)), io.BytesIO(data))
        packer.add_folder(list(home.root.iterdir()), "", {home.root})
    return packer.saved


class _Packer:
    def __init__(self, tar: tarfile.TarFile, home: Home, channels: Manifests) -> None:
        self._tar = tar
        self._home = home
        self._essential = {"state.db", *(f"{each.name}/{file}" for each in channels for file in each.databases)}
        self._disposable = [f"/{each.name}/{pattern}" for each in channels for pattern in each.disposable]
        # An event moves from a channel's folder to the journal, and a file exists before the row that names it.
        # In this order nothing falls between two copies.
        self._first = {each.name: 0 for each in channels} | {"state.db": 1, "spool": 2}
        self.saved = Saved()

    def add_folder(self, paths: list[Path], prefix: str, above: set[Path]) -> None:
        merged: set[str] = set()
        within = archive.in_its_home(prefix)
        for path in sorted(paths, key=lambda path: (self._first.get(within + path.name, 9), path.name)):
            name = prefix + path.name
            if path.name in merged or name == archive.MANIFEST or self._is_left_out(name):
                continue
            try:
                if self._add(path, name, above):
                    merged |= {path.name + ending for ending in _SIDE_FILES}
            except _LeftOut as why:
                if why.args:
                    self.saved.left_out[name] = str(why)

    def _is_left_out(self, name: str) -> bool:
        return archive.is_left_out(name) or any(map(PurePosixPath("/", name).match, self._disposable))

    def _add(self, path: Path, name: str, above: set[Path]) -> bool:
        """Returns whether it was a database, whose side files are then part of it."""
        if len(os.fsencode(name)) > LONGEST_NAME or name.count("/") > DEEPEST:
            raise _LeftOut("its path is too long")
        with _reading():
            if not archive.keeps_links(name) and path.is_symlink() and not path.exists():
                raise _LeftOut("it leads nowhere. Mount its disk, or remove the link")
            status = path.lstat() if archive.keeps_links(name) else path.stat()
            member, inside = _member(name, status), []
            if stat.S_ISLNK(status.st_mode):
                member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
            elif stat.S_ISDIR(status.st_mode) and (real := path.resolve()) not in above:
                member.type, inside, above = tarfile.DIRTYPE, list(path.iterdir()), above | {real}
            elif not stat.S_ISREG(status.st_mode):
                return False
        if not member.isfile():
            self._tar.addfile(member)
            self.add_folder(inside, f"{name}/", above)
        elif self._add_database(path, member):
            return True
        else:
            self._add_file(path, member)
        return False

    def _add_file(self, path: Path, member: tarfile.TarInfo) -> None:
        flags = os.O_RDONLY | os.O_NONBLOCK | (os.O_NOFOLLOW if archive.keeps_links(member.name) else 0)
        with contextlib.ExitStack() as stack:
            with _reading():
                file = stack.enter_context(os.fdopen(os.open(path, flags), "rb"))
                status = os.fstat(file.fileno())
                if status.st_size > max(LARGEST_SPARSE, status.st_blocks * 512 * 100):
                    raise _LeftOut("it is a sparse file that is nearly all holes")
                whole = file.read(_IN_MEMORY) if status.st_size < _IN_MEMORY // 2 else None
            member.size = status.st_size if whole is None else len(whole)
            self._tar.addfile(member, source := _Padded(file if whole is None else io.BytesIO(whole)))
        self.saved.files += 1
        if source.fault:
            raise _LeftOut(f"only its start is saved: {source.fault}")

    def _add_database(self, path: Path, member: tarfile.TarInfo) -> bool:
        """False for a file that is to be copied as it is."""
        essential = archive.in_its_home(member.name) in self._essential
        with contextlib.ExitStack() as stack:
            try:
                with _reading():
                    if not (essential or _is_live_database(path, archive.in_its_home(member.name))):
                        return False
                    copy = self._copy_of(path, stack, essential)
            except sqlite3.DatabaseError as error:
                # With a full disk SQLite cannot open one that is at rest, and then a plain copy is whole.
                at_rest = isinstance(error, sqlite3.OperationalError) and not (stamp(Path(f"{path}-wal")) or (0, 0))[1]
                if essential and not at_rest:
                    self._set_aside(path, member, error)
                    return True
                return False  # A browser holds its own locked, and recovers them from a plain copy.
            member.size = copy.seek(0, os.SEEK_END)
            copy.seek(0)
            self._tar.addfile(member, copy)
        self.saved.files += 1
        return True

    def _copy_of(self, path: Path, stack: contextlib.ExitStack, essential: bool) -> IO[bytes]:
        """Made before it is packed, so that a slow target does not keep the database open."""
        with snapshot(path, 15 if essential else 1) as source:
            if essential:
                verify(source)
            [[size]] = source.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            if size < _IN_MEMORY or not (place := self._room_for(size)):
                return io.BytesIO(source.serialize())
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".backup-", dir=place)), "database")
            with contextlib.closing(sqlite3.connect(copy)) as target:
                source.backup(target)
        return stack.enter_context(copy.open("rb"))

    def _room_for(self, size: int) -> str | None:
        with contextlib.suppress(OSError):
            for place in (str(self._home.root), tempfile.gettempdir()):
                if os.access(place, os.W_OK) and disk.available(place) - size > disk.reserve(place):
                    return place
        return None

    def _set_aside(self, path: Path, member: tarfile.TarInfo, error: Exception) -> None:
        """Under its own name, it would make a restore refuse all the rest."""
        aside = f"{member.name}.unreadable"
        self.saved.left_out[member.name] = f"{error}. Its bytes are saved as {aside}. Run `wolfeel doctor`"
        for ending in ("", "-wal"):
            with contextlib.suppress(_LeftOut):
                member.name = aside + ending
                self._add_file(Path(f"{path}{ending}"), member)


class _Padded:
    """tar is told the size first, so a file that shrinks or fails meanwhile is filled up with zeros."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.fault = ""

    def read(self, size: int = 0, /) -> bytes:
        try:
            data = b"" if self.fault else self._file.read(size)
        except OSError as error:
            data, self.fault = b"", error.strerror or str(error)
        if len(data) < size:
            self.fault = self.fault or "it shrank while it was read"
        return data.ljust(size, b"\0")


def _is_live_database(path: Path, name: str) -> bool:
    """One of the owner's own that nothing has open is kept byte for byte."""
    if name.startswith("workspace/") and not any(os.access(f"{path}{ending}", os.F_OK) for ending in _SIDE_FILES):
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _member(name: str, status: os.stat_result, mode: int = 0, size: int = 0) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.mode, member.size, member.mtime = mode or status.st_mode & 0o777, size, status.st_mtime_ns // 10**9
    return member
