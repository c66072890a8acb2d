"""Makes a zip or tar file. Runs in a worker."""

import os
import shutil
import stat
import tarfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.files import list_resolved, open_resolved, replacing
from brain.core.base.paths import Paths
from skills.archives.entries import BLOCK, check_limits, matches, note

_TAR_MODES = {".tar": "w", ".tar.gz": "w:gz", ".tgz": "w:gz", ".tar.xz": "w:xz"}
_TAR_OPTIONS: dict[str, Any] = {"w:gz": {"compresslevel": 6}, "w:xz": {"preset": 3}}
_COMPRESSED = ".jpg .jpeg .png .webp .heic .mp3 .m4a .ogg .mp4 .mov .mkv .zip .gz .xz .docx .xlsx .pptx".split()
_BULKY = {".git", "node_modules", "venv", ".venv"}
_ZIP_TIMES = (315_619_200, 4_354_000_000)  # a zip has dates from 1980 to 2107


class Member(NamedTuple):
    name: str
    path: Path
    status: os.stat_result


class Screened:
    """A file that refuses to give up a secret's value."""

    def __init__(self, file: BinaryIO, name: str, secrets: list[bytes]) -> None:
        self._file, self._name, self._secrets = file, name, secrets
        self._overlap = max(map(len, secrets), default=1)
        self._window = b""

    def read(self, size: int = -1) -> bytes:
        block = self._file.read(size)
        window = self._window + block
        if any(secret in window for secret in self._secrets):
            raise Problem(f"Nothing was packed: {self._name} holds the value of a secret. Leave it out with exclude.")
        self._window = window[-self._overlap :]
        return block


def pack(paths: Paths, sources: list[Path], output: Path, exclude: list[str], secrets: list[str]) -> str:
    ending = next((ending for ending in (".zip", *_TAR_MODES) if output.name.lower().endswith(ending)), "")
    if not ending:
        raise Problem(f"End the archive's name with .zip, {', '.join(_TAR_MODES)}.")
    if output.exists():
        raise Problem(f"{output} exists, and nothing is overwritten. Choose another name.")
    members, left_out = _gather(paths, sources, exclude)
    files = [member for member in members if stat.S_ISREG(member.status.st_mode)]
    if not files:
        raise Problem(f"There is no file to pack.{note('Left out', left_out)}")
    if any(secret in member.name for member in members for secret in secrets):
        raise Problem("Nothing was packed: a name holds the value of a secret. Rename it, or use exclude.")
    values = [secret.encode(errors="replace") for secret in secrets]
    with replacing(output) as draft:
        if ending == ".zip":
            _zip(draft, members, values)
        else:
            _tar(draft, _TAR_MODES[ending], members, values)
    bulky = [member.name for member in members if member.path.name in _BULKY]
    packed = f"Packed {len(files):,} files into {output} ({output.stat().st_size:,} bytes)."
    return packed + note("Left out", left_out) + note("Packed too, though often excluded", bulky)


def _gather(paths: Paths, sources: list[Path], exclude: list[str]) -> tuple[list[Member], list[str]]:
    sources = list(dict.fromkeys(sources))
    names = Counter(source.name for source in sources)
    # Two that are called the same keep as much of their paths as tells them apart.
    common = os.path.commonpath(sources)
    tops = [source.name if names[source.name] == 1 else os.path.relpath(source, common) for source in sources]
    if missing := [str(source) for source in sources if not source.exists()]:
        raise Problem(f"Nothing was packed.{note('These do not exist', missing)}")
    waiting = [Member(top, source, source.lstat()) for top, source in zip(tops, sources, strict=True)][::-1]
    members, left_out, size = [], [], 0
    while waiting:
        name, path, status = waiting.pop()
        name = name.encode(errors="replace").decode()
        if matches(name, exclude):
            continue
        if paths.is_private(path) or (status.st_nlink > 1 and paths.is_second_name(path)):
            left_out.append(f"{name} (private)")
        elif stat.S_ISDIR(status.st_mode):
            members.append(Member(f"{name}/", path, status))
            waiting += [Member(f"{name}/{inner}", path / inner, its) for inner, its in reversed(list_resolved(path))]
        elif stat.S_ISREG(status.st_mode):
            members.append(Member(name, path, status))
            size += status.st_size
        else:
            left_out.append(f"{name} ({'a link' if stat.S_ISLNK(status.st_mode) else 'not a file'})")
        check_limits(len(members), size, "Pack less at a time.")
    return members, left_out


def _zip(draft: BinaryIO, members: list[Member], secrets: list[bytes]) -> None:
    with zipfile.ZipFile(draft, "w") as archive:
        for name, path, status in members:
            info = zipfile.ZipInfo(name, time.localtime(min(max(status.st_mtime, _ZIP_TIMES[0]), _ZIP_TIMES[1]))[:6])
            info.external_attr = status.st_mode << 16
            if info.is_dir():
                archive.writestr(info, b"")
                continue
            info.file_size = status.st_size
            info.compress_type = zipfile.ZIP_STORED if path.suffix.lower() in _COMPRESSED else zipfile.ZIP_DEFLATED
            with open_resolved(path) as file, archive.open(info, "w") as target:
                shutil.copyfileobj(Screened(file, name, secrets), target, BLOCK)


def _tar(draft: BinaryIO, mode: Any, members: list[Member], secrets: list[bytes]) -> None:
    with tarfile.open(fileobj=draft, mode=mode, **_TAR_OPTIONS.get(mode, {})) as archive:
        for name, path, status in members:
            info = tarfile.TarInfo(name)
            info.mtime, info.mode = int(status.st_mtime), status.st_mode & 0o777
            if name.endswith("/"):
                info.type = tarfile.DIRTYPE
                archive.addfile(info)
                continue
            with open_resolved(path) as file:
                info.size = os.fstat(file.fileno()).st_size
                archive.addfile(info, Screened(file, name, secrets))
