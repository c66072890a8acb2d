"""files/ and uploads/. A file whose name is taken by another is kept beside it."""

import errno
import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from bot.importer.run import Run, item
from bot.importer.source import Unusable
from brain.core.base.files import file_digest, replacing

DEEPEST = 100
_MEDIA = ("files", "uploads", "voice", "speech", "screenshots")
_OLD_PATH = re.compile(r"(?<![^\s\"'`(=])[^\s\"'`(=]*/\.wolffish/workspace/(?:files|uploads)/(?:[\w./-]*[\w-])?")
_OUR_FOLDERS = re.compile(r"conv-\d+|project-.*")


def bring(run: Run) -> None:
    for name in itertools.chain(under(run, "files"), under(run, "uploads")):
        with run.attempt(name):
            if target := place(run, name):
                copy(run, name, target)


def under(run: Run, folder: str, skip: tuple[str, ...] = ()) -> Iterator[str]:
    """Everything below the folder that is no folder itself."""
    entries = []
    with run.attempt(folder):
        if folder.count("/") > DEEPEST:
            raise Unusable(f"More than {DEEPEST} folders deep.")
        entries = run.source.entries(folder)
    for name, is_folder in entries:
        if name.rpartition("/")[2] not in skip:
            yield from under(run, name, skip) if is_folder else [name]


def name_of(run: Run, path: str) -> str | None:
    """The name of a user's file in the workspace, from a path that Wolffish stored, perhaps on another machine."""
    path = path.replace("\\", "/").removeprefix(f"{run.source.root}/").rpartition(".wolffish/workspace/")[2]
    parts = path.split("/")
    return path if parts[0] in _MEDIA and not {"..", "\0"} & {*parts, *path} else None


def place(run: Run, name: str) -> Path | None:
    """Where something under files/ or uploads/ belongs."""
    parts = name.split("/")
    if (folder := "/".join(parts[:2])) in run.folders:
        target = run.folders[folder]
        return target and target.joinpath(*parts[2:])
    if parts[0] == "uploads" and len(parts) > 2 and _OUR_FOLDERS.fullmatch(parts[1]):
        parts.insert(1, "wolffish")  # or it would pass for that of a conversation or project here
    return run.home.workspace.joinpath(*parts)


def moved(run: Run, path: str) -> str:
    """A stored path, as it is after the import."""
    name = name_of(run, path)
    if not name or not name.startswith(("files/", "uploads/")):
        return path
    return str(run.copies.get(name) or place(run, name) or path)


def instruction(run: Run, text: str) -> str:
    """Without keys, and pointing at the files where they are now."""
    return run.secrets.mask(_OLD_PATH.sub(lambda path: moved(run, path[0]), text))


def copy(run: Run, name: str, target: Path, copy_for: str = "") -> None:
    """`copy_for` tells apart several copies of one file."""
    target = run.home.workspace.resolve() / target.relative_to(run.home.workspace)
    with run.source.open(name) as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        key, new = item("file", name, digest, copy_for), False
        if key not in run.known:
            free = next(
                path for path in map(target.with_stem, names_for(target.stem)) if digest_of(path) in (None, digest)
            )
            if (new := not os.path.lexists(free)) and run.for_real:
                write(file, free)
            if new and free != target:
                run.notes.append(f"You have another {name}, so Wolffish's is {free.name}.")
            run.done(key, free.name)
    run.count("Files", new=new)
    run.copies[name] = target.with_name(run.known[key])


def write(file: BinaryIO, target: Path) -> None:
    status = os.fstat(file.fileno())
    try:
        with replacing(target, 0o600 | status.st_mode & 0o100) as draft:
            file.seek(0)
            shutil.copyfileobj(file, draft)
            draft.flush()
            os.utime(draft.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError as error:
        if error.errno not in (errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
            raise
        raise Unusable(f"Its place in Wolfeel cannot be used: {error.strerror}.") from None


def digest_of(path: Path) -> str | None:
    """None if the name is free."""
    if not os.path.lexists(path):
        return None
    try:
        return file_digest(path)
    except OSError:
        return ""


def names_for(name: str) -> Iterator[str]:
    """The name itself, and then those to try while it is taken."""
    yield from (name, f"{name} (Wolffish)")
    yield from (f"{name} (Wolffish {number})" for number in itertools.count(2))
