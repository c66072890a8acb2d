"""Unpacks into a draft folder, which gets its name once all of it is there. Runs in a worker."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from brain.core.base import disk
from brain.core.base.errors import Problem
from brain.core.base.files import folder_descriptor
from skills.archives.entries import BLOCK, Entry, check_limits, matches, note, open_archive

MOST_LEVELS = 64


def extract(path: Path, encoding: str, password: str, wanted: list[str], draft: Path, destination: Path) -> str:
    written: list[str] = []
    renamed: list[str] = []
    skipped: list[str] = []
    size = clutter = 0
    with open_archive(path, encoding, password) as entries:
        chosen = _checked(entries, wanted, disk.available(draft.parent) - disk.reserve(draft.parent))
        # A zip has an index, so it is refused before anything is written.
        for entry in list(chosen) if isinstance(entries, list) else chosen:
            if entry.is_clutter:
                clutter += entry.kind == "file"
            elif entry.kind in ("link", "device"):
                skipped.append(entry.name)
            elif name := _write(entry, draft):
                written.append(name)
                if name != entry.name:
                    renamed.append(name)
                size += entry.size
    if not draft.exists():
        raise Problem(f"{path.name} has nothing {'of that name ' if wanted else ''}to unpack. See archive_list.")
    with folder_descriptor(draft.parent) as source, folder_descriptor(destination.parent, create=True) as target:
        os.rename(draft.name, destination.name, src_dir_fd=source, dst_dir_fd=target)
    unmatched = [each for each in wanted if not any(matches(name, [each]) for name in written + skipped)]
    return (
        f"Unpacked {len(written):,} files ({size:,} bytes) into {destination}"
        + note("Top level", list(dict.fromkeys("".join(name.partition("/")[:2]) for name in written)))
        + note("Links and devices left out", skipped)
        + note("Renamed, as the name occurs twice", renamed)
        + note("No file matches", unmatched)
        + (f"\nSystem files left out, such as .DS_Store: {clutter:,}." if clutter else "")
    )


def _checked(entries: Iterable[Entry], wanted: list[str], room: int) -> Iterator[Entry]:
    """Neither library gives more bytes than an entry declares, so the declared sizes bound what is written."""
    size, files, folders = 0, 0, set[tuple[str, ...]]()
    for entry in entries:
        if not entry.name or (wanted and not matches(entry.name, wanted)):
            continue
        parts = tuple(entry.name.split("/"))
        cure = "Nothing was unpacked. Pick other entries."
        if ".." in parts:
            raise Problem(f"The entry {entry.name!r} would land outside its folder. {cure}")
        if len(parts) > MOST_LEVELS or any(len(part.encode()) > 255 for part in parts):
            raise Problem(f"{entry.name[:200]!r} is over {MOST_LEVELS} levels deep or has too long a name. {cure}")
        folders.update(parts[:end] for end in range(1, len(parts) + (entry.kind == "folder")))
        size, files = size + entry.size, files + (entry.kind != "folder")
        check_limits(files + len(folders), size, cure)
        if size + (files + len(folders)) * 4096 > room:
            raise Problem(f"The disk has too little room for it. {cure}")
        yield entry


def _write(entry: Entry, draft: Path) -> str:
    """Returns the name that a file got."""
    path = draft / entry.name
    try:
        with folder_descriptor(path if entry.kind == "folder" else path.parent, create=True) as folder:
            if entry.kind == "folder":
                return ""
            name, descriptor = _create(path, folder, 0o777 if entry.mode & 0o100 else 0o666)
    except NotADirectoryError:
        raise Problem(f"A folder of {entry.name} has a file's name. Nothing was unpacked. Pick entries.") from None
    with os.fdopen(descriptor, "wb") as target, entry.open() as source:
        shutil.copyfileobj(source, target, BLOCK)
        target.flush()
        with contextlib.suppress(OverflowError, ValueError):
            os.utime(descriptor, (entry.modified, entry.modified))
    return entry.name.removesuffix(path.name) + name


def _create(path: Path, folder: int, mode: int) -> tuple[str, int]:
    names = itertools.chain([path.name], (f"{path.stem} ({number}){path.suffix}" for number in range(2, 100)))
    for name in names:
        with contextlib.suppress(FileExistsError):
            return name, os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    raise Problem(f"{path.name} occurs 100 times in one folder. Nothing was unpacked. Pick other entries.")
