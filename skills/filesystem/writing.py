"""Writes and edits, with what their approval cards show."""

import asyncio
from pathlib import Path

from brain.core.base.files import append_resolved, replace_resolved
from brain.core.base.home import stamp
from brain.core.base.masks import PLACEHOLDER
from brain.core.base.phrases import code_block, phrase
from brain.toolkit.formats.decoding import encoding_of
from brain.toolkit.formats.kinds import wrong_kind
from brain.toolkit.lists.shelf import Shelf
from skills.filesystem import editing, opening
from wolfeel import Context, Effect, Need, Problem, Result

CARD_ROOM = 200_000  # a long card arrives as a file
SMALL = 100_000  # characters; more could hold up the server, so a worker takes it
DIFF_SECONDS = 5


async def write(context: Context, path: Path, content: str, append: bool) -> Result:
    if path.is_dir():
        raise Problem(f"{path} is a folder. Name a file in it.")
    if append and path.exists():
        data = editing.encode_like(content, *await _text_file(context, path))
    else:
        await _spare_a_list(context, path, content)
        data = editing.encode(content, "utf-8")
    await asyncio.to_thread(append_resolved if append else replace_resolved, path, data)
    return Result(f"{'Appended' if append else 'Wrote'} {len(data):,} bytes to {path}", replaced=not append)


async def _spare_a_list(context: Context, path: Path, content: str) -> None:
    """A model that writes a list from memory drops whatever was added on other days."""
    shelf = Shelf(context.paths)
    if not (path.is_file() and await context.journal.step(shelf.is_in_use, path)):
        return
    if lost := await asyncio.to_thread(shelf.would_lose, path, content, context.secrets.mask):
        cure = "Use list_add and list_remove, or file_edit to reword an item."
        raise Problem(f"Nothing was written: that file is a list, and would lose {lost} of its items. {cure}")


async def write_need(context: Context, path: Path, content: str, append: bool) -> Need:
    if append or not path.is_file() or context.paths.in_files(path):
        return Need(Effect.CONTAINED)
    try:
        _, encoding = await _text_file(context, path)
        before = (await asyncio.to_thread(editing.read_whole, path)).decode(encoding, "replace")
        detail = code_block(await _diff(context, before, content, CARD_ROOM), "diff")
    except (Problem, OSError):
        detail = phrase("This replaces a file whose content I cannot show.")
    # The scope ties an approval to the file that the card showed.
    scope = str(stamp(path))
    return Need(Effect.CONTAINED, detail=detail, scope=scope, explains=("content",) if _is_whole(detail) else ())


async def edit(context: Context, path: Path, old: str, new: str, replace_all: bool) -> Result:
    planned = await _plan(context, path, old, new, replace_all)
    await asyncio.to_thread(replace_resolved, path, planned.content)
    diff = await _diff(context, planned.before, planned.after, min(context.output_limit // 2, 6000))
    places = "1 place" if planned.count == 1 else f"{planned.count:,} places"
    return Result(f"Edited {path} in {places}.\n{diff}")


async def edit_needs(context: Context, path: Path, old_string: str, new_string: str, replace_all: bool) -> list[Need]:
    """An edit shows the model some of the file, so it is a read as well."""
    needs = [context.paths.to_read(path)]
    if context.paths.in_files(path):
        return needs
    try:
        planned = await _plan(context, path, old_string, new_string, replace_all)
    except (Problem, OSError):
        # The owner is not asked about an edit that must fail, unless the failure would tell what a closed file holds.
        if context.paths.in_workspace(path) and not PLACEHOLDER.search(old_string):
            raise
        return needs
    detail = code_block(await _diff(context, planned.before, planned.after, CARD_ROOM), "diff")
    whole = ("old_string", "new_string", "replace_all") if _is_whole(detail) else ()
    return [*needs, Need(Effect.CONTAINED, detail=detail, explains=whole)]


def _is_whole(diff: str) -> bool:
    return len(diff) < CARD_ROOM // 2 and "\n@@" in diff


async def _text_file(context: Context, path: Path) -> tuple[bytes, str]:
    sample = await opening.sample_of(context, path)
    if not (encoding := await asyncio.to_thread(encoding_of, sample)):
        raise wrong_kind(path, await opening.binary_kind(context, path))
    return sample, encoding


async def _plan(context: Context, path: Path, old: str, new: str, replace_all: bool) -> editing.Edit:
    sample, encoding = await _text_file(context, path)
    wanted = (path, encoding, old, new, replace_all, context.secrets.masks())
    if len(sample) > SMALL:
        return await context.work(editing.plan_edit, *wanted)
    return await asyncio.to_thread(editing.plan_edit, *wanted)


async def _diff(context: Context, before: str, after: str, room: int) -> str:
    if len(before) + len(after) <= SMALL and before.count("\n") <= 1000:
        return await asyncio.to_thread(editing.diff, before, after, room)
    try:
        return await context.work(editing.diff, before, after, room, timeout=DIFF_SECONDS)
    except Problem:
        return phrase("Too many lines differ to show them.")
