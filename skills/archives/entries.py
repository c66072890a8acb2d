"""The entries of a zip or tar file, whatever it is called and whichever system made it. Runs in a worker."""

import contextlib
import fnmatch
import functools
import gzip
import lzma
import stat
import tarfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from brain.toolkit.formats.decoding import as_text, code_page_of
from brain.toolkit.formats.files import open_file
from brain.toolkit.formats.kinds import kind_of, wrong_kind

MOST_ENTRIES = 100_000
MOST_BYTES = 4 * 2**30
BLOCK = 2**20
_ENCRYPTED, _UTF8, _AES = 0x1, 0x800, 99
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db"}


class Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "device"]
    size: int
    modified: float
    mode: int
    encrypted: bool
    open: Callable[[], Any]

    @property
    def is_clutter(self) -> bool:
        parts = self.name.split("/")
        return not _CLUTTER.isdisjoint(parts) or parts[-1].startswith("._")


@contextlib.contextmanager
def open_archive(path: Path, encoding: str, password: str = "") -> Iterator[Iterable[Entry]]:
    """A zip's entries are a list. A tar has no index, so its entries come once, as the file is read."""
    with open_file(path) as file:
        head = file.read(512)
        try:
            if tar := _as_tar(file):
                yield _tar_entries(tar, encoding)
            elif head.startswith(b"PK") or zipfile.is_zipfile(file):
                yield _zip_entries(zipfile.ZipFile(file), encoding, password)
            elif (kind := kind_of(file)) == "archive":
                cause = "is one compressed file with no tar in it, or is cut short"
                raise Problem(f"{path.name} {cause}. Unpack it with shell_exec.")
            else:
                raise wrong_kind(path, kind)
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile):
            doubt = "The password is wrong, or " if password else ""
            raise Problem(f"{doubt}{path.name} is damaged or cut short. Ask for it again.") from None


def matches(name: str, patterns: Sequence[str]) -> bool:
    """A pattern is a path, a folder above it, or a glob for either of them or for one part of the path."""
    if not patterns:
        return False
    parts = name.lower().split("/")
    spellings = [*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))]
    return any(wanted in spellings or fnmatch.filter(spellings, wanted) for wanted in map(_pattern, patterns))


def tidy(name: str) -> str:
    """Windows may write backslashes, and macOS writes accents apart from their letters."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def check_limits(count: int, size: int, cure: str) -> None:
    if count > MOST_ENTRIES:
        raise Problem(f"That is over the limit of {MOST_ENTRIES:,} entries. {cure}")
    if size > MOST_BYTES:
        raise Problem(f"That is over the limit of {MOST_BYTES // 2**30} GB unpacked. {cure}")


def note(what: str, names: Sequence[str]) -> str:
    return f"\n{what}: {some(names, 5)}." if names else ""


@functools.lru_cache(maxsize=4096)
def _pattern(written: str) -> str:
    return tidy(written).lower()


def _as_tar(file: IO[bytes]) -> tarfile.TarFile | None:
    """Tried first, because a tar that ends with a zip also passes for one."""
    file.seek(0)
    try:
        return tarfile.open(fileobj=file, encoding="utf-8")
    except tarfile.ReadError:
        return None


def _tar_entries(tar: tarfile.TarFile, encoding: str) -> Iterator[Entry]:
    files: dict[str, tarfile.TarInfo] = {}
    for count, member in enumerate(tar, 1):
        check_limits(count, 0, "Use tar in shell_exec.")
        # tar stores a file with several names only once.
        data = files.get(member.linkname, member) if member.islnk() else member
        files[member.name] = data
        kind: Any = "file" if data.isfile() else "folder" if data.isdir() else "device" if data.isdev() else "link"
        stored = member.name.encode(errors="surrogateescape")
        name = tidy(stored.decode(encoding, "replace") if encoding else as_text(stored))
        yield Entry(name, kind, data.size, member.mtime, member.mode, False, functools.partial(tar.extractfile, data))
    # tarfile takes a broken header for the end. Reading on also has the compression's checksum verified.
    assert tar.fileobj
    if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE or tar.fileobj.read(16 * BLOCK).strip(b"\0"):
        raise tarfile.ReadError


def _zip_entries(archive: zipfile.ZipFile, encoding: str, password: str) -> list[Entry]:
    infos = archive.infolist()
    check_limits(len(infos), 0, "Use unzip in shell_exec.")
    # A name is as it was stored unless the flag or an extra field gave it in Unicode.
    stored = {i: i.filename.encode("cp437") for i in infos if not i.flag_bits & _UTF8 and i.filename == i.orig_filename}
    encoding = encoding or code_page_of(b"\n".join(raw for raw in stored.values() if not raw.isascii()))
    entries = []
    for info in infos:
        name = stored[info].decode(encoding, "replace") if info in stored else info.filename
        mode = info.external_attr >> 16
        kind: Any = "folder" if name.endswith(("/", "\\")) else "link" if stat.S_ISLNK(mode) else "file"
        modified, locked = time.mktime((*info.date_time, 0, 0, -1)), bool(info.flag_bits & _ENCRYPTED)
        opener = functools.partial(_open_zipped, archive, info, password)
        entries.append(Entry(tidy(name), kind, info.file_size, modified, mode, locked, opener))
    return entries


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo, password: str) -> IO[bytes]:
    if info.compress_type == _AES:
        raise Problem("The archive is encrypted with AES, which these tools cannot open. Ask for an unencrypted one.")
    try:
        return archive.open(info, pwd=password.encode())
    except NotImplementedError:
        raise Problem("The archive uses a rare compression, such as Deflate64. Use unzip in shell_exec.") from None
    except RuntimeError:
        cure = "that password is wrong" if password else "needs a password. Ask the owner for it"
        raise Problem(f"The archive is encrypted, and {cure}.") from None
