import asyncio
import contextlib
import itertools
import os
import re
import shutil
from pathlib import Path
from secrets import token_hex
from typing import Annotated

from pydantic import Field

from brain.core.base.files import folder_descriptor
from brain.toolkit.formats.paging import NOTE_ROOM
from wolfeel import Context, Effect, Need, Problem, ReadPath, WritePath, tool

SECONDS = 600


@tool(Effect.READ, secrets="keep")
async def archive_list(
    context: Context,
    path: ReadPath,
    glob: str = "",
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
    encoding: str = "",
) -> str:
    """List a zip or tar file without unpacking it. encoding, such as cp866, is for names that look wrong."""
    page = (glob, offset, limit, context.output_limit - NOTE_ROOM)
    return str(await context.work("skills.archives.viewing:listing", path, encoding, *page, timeout=SECONDS))


@tool(Effect.READ)
async def archive_read(
    context: Context,
    path: ReadPath,
    entry: str,
    start_line: Annotated[int, Field(ge=1)] = 1,
    end_line: Annotated[int, Field(ge=1)] | None = None,
    password: str = "",
    encoding: str = "",
) -> str:
    """Read one text file in an archive."""
    page = (entry, start_line, end_line, context.output_limit - NOTE_ROOM)
    return str(await context.work("skills.archives.viewing:read", path, encoding, password, *page, timeout=SECONDS))


@tool(Effect.CONTAINED)
async def archive_extract(
    context: Context,
    path: ReadPath,
    destination: WritePath | None = None,
    entries: list[str] | None = None,
    password: str = "",
    encoding: str = "",
) -> str:
    """Unpack an archive into a new folder, by default named after it. entries picks names, folders or globs."""
    named, destination = destination, destination or _free_folder(context, path)
    if os.path.lexists(destination):
        raise Problem(f"{destination} exists, and nothing is overwritten. Name a new folder, or leave destination out.")
    # In the nearest folder that exists, so that a failure leaves no new parents behind.
    draft = next(folder for folder in destination.parents if folder.is_dir()) / f".{token_hex(6)}.tmp"
    try:
        job = (path, encoding, password, entries or [], draft, destination)
        async with context.changes.changing([] if named else [destination]):  # A named one is recorded already.
            return str(await context.work("skills.archives.extracting:extract", *job, timeout=SECONDS))
    finally:
        # Here, because a worker that is stopped cannot clean up.
        await asyncio.to_thread(_discard, draft)


@tool(Effect.CONTAINED, secrets="keep")
async def archive_create(
    context: Context,
    paths: Annotated[list[ReadPath], Field(min_length=1)],
    output: WritePath,
    exclude: list[str] | None = None,
) -> str:
    """Pack files and folders into a new .zip, .tar, .tar.gz or .tar.xz. exclude takes names or globs."""
    job = (context.paths, paths, output, exclude or [], context.secrets.forms())
    return str(await context.work("skills.archives.packing:pack", *job, timeout=SECONDS))


@archive_create.assess
def _pack_needs(context: Context, paths: list[Path]) -> list[Need]:
    return [Need(Effect.CONTAINED), *map(context.paths.to_search, paths)]


def _free_folder(context: Context, archive: Path) -> Path:
    """Beside the archive where writing needs no approval, and otherwise in the files folder."""
    name = re.sub(r"(\.tar)?\.\w+$", "", archive.name, flags=re.I).strip(".") or "archive"
    contained = context.paths.in_files(archive.with_name(name))
    parent = archive.parent if contained else context.paths.start
    folders = (parent / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))


def _discard(draft: Path) -> None:
    with contextlib.suppress(OSError), folder_descriptor(draft.parent) as parent:
        shutil.rmtree(draft.name, dir_fd=parent)
