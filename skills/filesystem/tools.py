import asyncio
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from brain.features.changes import reverting
from brain.toolkit import results
from brain.toolkit.formats.decoding import encoding_of
from brain.toolkit.formats.images import Box
from brain.toolkit.formats.kinds import wrong_kind
from brain.toolkit.formats.paging import NOTE_ROOM
from brain.toolkit.pictures import LONGEST_SIDE, picture_for
from skills.filesystem import opening, reading, shrinking, writing
from wolfeel import Context, Effect, Need, ReadPath, Result, WritePath, tool

Limit = Annotated[int, Field(ge=1, le=1000)]


@tool(Effect.READ, core=True, in_groups=True, secrets="keep")
async def file_read(context: Context, path: ReadPath, offset: int = 0, limit: int = 0, column: int = 0) -> Result | str:
    """Read a file's lines, an image or a folder. offset -20 is the last 20 lines."""
    room = context.output_limit - NOTE_ROOM
    wanted = reading.Slice(offset or 1, limit if limit > 0 else None, max(column, 1), room, context.secrets.masks())
    if path.is_dir():
        return await asyncio.to_thread(reading.read_folder, context.paths, path, wanted)
    if not offset and not limit and (contacts := await opening.contacts_in(context, path, room)):
        return contacts
    if encoding := await asyncio.to_thread(encoding_of, await opening.sample_of(context, path)):
        return await asyncio.to_thread(reading.read_lines, path, encoding, wanted)
    if (kind := await opening.binary_kind(context, path)) == "image":
        return await _show(context, path)
    raise wrong_kind(path, kind)


@tool(Effect.CONTAINED, core=True, shows_writes=True, trusted=True)
async def file_write(context: Context, path: WritePath, content: str, append: bool = False) -> Result:
    """Create or overwrite a text file."""
    return await writing.write(context, path, content, append)


file_write.assess(writing.write_need)


@tool(Effect.CONTAINED, core=True, shows_writes=True)
async def file_edit(
    context: Context, path: WritePath, old_string: str, new_string: str, replace_all: bool = False
) -> Result:
    """Replace exact, unique text in a file."""
    return await writing.edit(context, path, old_string, new_string, replace_all)


file_edit.assess(writing.edit_needs)


@tool(Effect.CONTAINED, core=True, in_groups=True, secrets="keep")
async def send_file(context: Context, file: ReadPath, caption: str = "") -> str:
    """Send a file to this chat."""
    caption = results.for_sending(context.conversation, caption)
    await opening.sample_of(context, file)
    if file.stat().st_size > (limit := context.largest_file(context.chat)) > 0:
        return await shrinking.send_smaller(context, file, caption, limit)
    await context.send_file(file, caption)
    return f"Sent {file.name}."


@tool(Effect.READ, secrets="keep")
async def file_grep(
    context: Context,
    pattern: str,
    path: ReadPath = Path(),
    glob: str = "",
    ignore_case: bool = False,
    literal: bool = False,
    ignored: bool = False,
    limit: Limit = 100,
) -> str:
    """Find lines that match a Python regular expression, in a file or under a folder. glob, such as *.{py,md}, picks
    the files. ignored includes what .gitignore names."""
    await asyncio.to_thread(opening.require, context, path)
    query = (re.escape(pattern) if literal else pattern, ignore_case, glob, ignored)
    bounds = (limit, context.output_limit - NOTE_ROOM, context.secrets.masks())
    return str(await context.work("skills.filesystem.searching:find_text", context.paths, path, *query, *bounds))


@tool(Effect.READ, secrets="keep")
async def file_glob(
    context: Context, pattern: str, path: ReadPath = Path(), ignored: bool = False, limit: Limit = 100
) -> str:
    """Find files by name under a folder, newest first: *.pdf at any depth, or src/**/*.{ts,tsx}. Case is ignored."""
    await asyncio.to_thread(opening.require, context, path)
    query = (pattern, ignored, limit, context.output_limit - NOTE_ROOM)
    return str(await context.work("skills.filesystem.searching:find_names", context.paths, path, *query))


@file_grep.assess
@file_glob.assess
def _search_need(context: Context, path: Path) -> Need:
    return context.paths.to_search(path)


@tool(Effect.READ, in_groups=True, secrets="keep")
async def image_view(
    context: Context,
    path: ReadPath,
    crop: Annotated[list[int], Field(min_length=4, max_length=4)] | None = None,
    size: Annotated[int, Field(ge=16)] = LONGEST_SIDE,
) -> Result:
    """Look at an image. crop is [left, top, right, bottom] in the original's pixels; size is the longest side."""
    await opening.sample_of(context, path)
    return await _show(context, path, (crop[0], crop[1], crop[2], crop[3]) if crop else None, min(size, LONGEST_SIDE))


@tool(Effect.READ)
async def changes_list(context: Context) -> str:
    """List the files that this conversation changed, by turn, newest first."""
    return await reverting.describe(context)


@tool(Effect.CONTAINED, secrets="keep")
async def changes_revert(context: Context, turn: int | None = None, path: str = "") -> Result:
    """Put files back as they were before a turn (the latest, unless given), and delete those it created. path picks
    one file or folder."""
    return await reverting.revert(context, await reverting.chosen(context, turn, path))


@changes_revert.assess
async def _revert_needs(context: Context, turn: int | None, path: str) -> list[Need]:
    return await asyncio.to_thread(reverting.needs, context, await reverting.chosen(context, turn, path))


@tool(Effect.OUTWARD, secrets="keep")
async def changes_discard(context: Context, turn: int | None = None) -> str:
    """Free disk space by dropping the copies that undo one turn's changes, or without a turn all changes."""
    return await reverting.discard(context, turn)


changes_discard.assess(reverting.discard_need)


async def _show(context: Context, path: Path, crop: Box | None = None, side: int = LONGEST_SIDE) -> Result:
    image, (width, height), (across, down) = await picture_for(context, path, crop, side)
    return Result(f"{path.name} is {width}x{height}. The view is {across}x{down}.", images=(image,))
