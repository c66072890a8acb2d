"""What the list tools do. A result is outside content only if it quotes an item or a name that is."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase, shorten, some
from brain.core.base.translatable import Translatable
from brain.core.safety import invisible
from brain.core.tools.changes import rows
from brain.core.tools.changes.runs import lock
from brain.core.tools.context import Context
from brain.core.tools.tool import Result
from brain.toolkit.lists.checklist import Edit, Item, text_of, words
from brain.toolkit.lists.shelf import Kept, Shelf, household_has

SOURCE = "a list"
MOST_QUOTED = 30
_SHARED = (
    "\nThe household has such a list. If that one is meant, call household "
    '{"tool": this tool\'s name, "arguments": the same}.'
)
_EVERYTHING = {words(text) for text in ("all", "everything", "all items", "*")}
_THE_TICKED = {words(text) for text in ("ticked", "ticked off", "done", "checked")}


async def add(context: Context, name: str, written: Sequence[str]) -> Result:
    name, texts = invisible.removed(name), _tidied(written)
    async with _shelf(context) as shelf:
        if len(found := await _find(context, shelf, name)) > 1:
            return _which(found, "Nothing was added, because there are several lists")
        kept = found[0] if found else await context.journal.step(shelf.with_origin, shelf.new(name))
        have = {has: item for item, has in sorted(_spelled(context, kept), key=lambda pair: not pair[0].ticked)}
        there = [text for text in texts if (item := have.get(words(text))) and not item.ticked]
        added = [text for text in texts if text not in there]
        already = f" Already on it: {', '.join(there)}." if there else ""
        if not added:
            return Result(f'The list "{kept.title}" is unchanged.{already}', outside=_source(kept))
        edits = kept.content.tick([have[words(text)] for text in added if words(text) in have], ticked=False)
        edits += kept.content.add([text for text in added if words(text) not in have])
        if not context.conversation.outside:
            kept.vouch_for(*added, *([] if found else [kept.title]))
        undo = await _change(context, shelf, kept, edits)
    # The model's own name for it spares a mark, since the file's may be outside content.
    title = kept.title if kept.is_clean(kept.title) else name
    text = f'Added to the {"" if found else "new "}list "{title}": {", ".join(added)}.{already} {_left(kept)}'
    notice = phrase("Added to {name}: {items}", name=title, items=_brief(added))
    # It stays private, since that mistake is the one that can be taken back.
    if shared := await _if_shared(context, name):
        text += shared
        notice = phrase("Added to your own {name}, not the household's: {items}", name=title, items=_brief(added))
    return Result(text, notice=notice if undo else "", undo=undo)


async def remove(context: Context, name: str, written: Sequence[str], tick: bool) -> Result:
    texts = _tidied(written)
    async with _shelf(context) as shelf:
        found = await _find(context, shelf, name, or_longer=True)
        named = {kept.path: await asyncio.to_thread(_each_named, context, kept, texts) for kept in found}
        holding = [kept for kept in found if any(named[kept.path])]
        if len(found := holding or found) != 1:
            return await _not_one(context, shelf, name, found)
        (kept,) = found
        chosen: dict[Item, None] = {}
        quoted, unclear = [], []
        for text, matches in zip(texts, named[kept.path], strict=True):
            if len({words(item.text) for item in matches}) == 1:
                chosen |= dict.fromkeys(matches)
                quoted.append(matches[0].text)
            elif words(text) in _EVERYTHING | _THE_TICKED:
                items = [item for item in kept.content.items if item.ticked or words(text) in _EVERYTHING]
                chosen |= dict.fromkeys(items)
                quoted += [item.text for item in items]
            else:
                unclear.append(text)
        edits = kept.content.tick([*chosen]) if tick else kept.content.remove([*chosen])
        undo = await _change(context, shelf, kept, edits) if chosen else None
    lines, notice, rest = [], "", []
    if chosen:
        lines.append(f'{"Ticked off on" if tick else "Removed from"} the list "{kept.title}": {_many(quoted)}.')
    if undo:
        notice = (
            phrase("Ticked off on {name}: {items}", name=kept.title, items=_brief(quoted))
            if tick
            else phrase("Removed from {name}: {items}", name=kept.title, items=_brief(quoted))
        )
    if unclear:
        rest = [item.text for item in kept.content.items if not item.ticked]
        lines.append(f'No single item is "{", ".join(unclear)}". The list "{kept.title}" has: {_many(rest)}.')
        lines[-1] += await _if_shared(context, name, or_longer=True)
    # What the model named to the letter is no news to it.
    outside = _source(kept, *(text for text in [*quoted, *rest] if text not in texts))
    return Result(" ".join([*lines, _left(kept)]), outside=outside, notice=notice, undo=undo, failed=not chosen)


async def show(context: Context, name: str) -> Result:
    shelf = Shelf(context.paths)
    if len(found := await _find(context, shelf, name, or_longer=True)) != 1:
        return await _not_one(context, shelf, name, found, failed=False)
    (kept,) = found
    left = [item.text for item in kept.content.items if not item.ticked]
    outside = _source(kept, *left)
    # What is done with need not mark the conversation.
    ticked = [item.text for item in kept.content.items if item.ticked][-MOST_QUOTED:]
    ticked = [text for text in ticked if outside or kept.is_clean(text)]
    lines = [f'The list "{kept.title}" has{":" if left else " nothing left on it."}', *(f"- {text}" for text in left)]
    lines += [f"Already ticked off: {_many(ticked)}."] if ticked else []
    return Result("\n".join(lines) + await _if_shared(context, name, or_longer=True), outside=outside)


async def take_back(context: Context, undo: dict[str, Any]) -> None:
    async with _shelf(context) as shelf:
        path = context.paths.start / undo["file"]
        kept = await asyncio.to_thread(shelf.read, path) if path.is_file() and not path.is_symlink() else None
        if not (kept and (await context.journal.step(shelf.with_origin, kept)).content.take_back(*undo["edits"])):
            raise Problem(Translatable("That list has been changed again since."))
        if not undo["digest"] and kept.content.lines == [f"# {kept.title}", ""]:
            kept.path.unlink()
            with contextlib.suppress(OSError):  # An empty folder would mark whoever lists files/.
                shelf.folder.rmdir()
        else:
            await _save(context, shelf, kept)
            if kept.digest == undo["digest"]:  # The Undo of an earlier change to the file knows it by its time.
                os.utime(path, ns=(undo["time"], undo["time"]), follow_symlinks=False)


@contextlib.asynccontextmanager
async def _shelf(context: Context) -> AsyncIterator[Shelf]:
    """Two conversations that change lists take turns, so that neither's change is lost."""
    shelf = Shelf(context.paths)
    async with lock(shelf.folder):
        yield shelf


async def _find(context: Context, shelf: Shelf, name: str, *, or_longer: bool = False) -> list[Kept]:
    found = await asyncio.to_thread(shelf.find, name, or_longer=or_longer)
    return await context.journal.step(lambda tx: [shelf.with_origin(tx, kept) for kept in found])


async def _change(context: Context, shelf: Shelf, kept: Kept, edits: list[Edit]) -> dict[str, Any] | None:
    """Returns what `take_back` needs. If the turn has changed the file otherwise too, the file's Undo covers both."""
    changed = await context.journal.step(rows.of_turn, context.home, context.call.turn)
    undo: dict[str, Any] = {
        "file": str(kept.path.relative_to(context.paths.start)),
        "edits": [edits, kept.content.ends],
        "digest": kept.digest,
    }
    undo["time"] = kept.path.lstat().st_mtime_ns if kept.digest else 0
    as_a_file = [kept.path] if any(change.path == kept.path for change in changed) else []
    async with context.changes.changing(as_a_file):
        await _save(context, shelf, kept)
    return None if as_a_file else undo


async def _save(context: Context, shelf: Shelf, kept: Kept) -> None:
    await asyncio.to_thread(shelf.write, kept)
    await context.journal.step(shelf.note_origin, kept)


def _tidied(written: Sequence[str]) -> list[str]:
    texts = (text_of(" ".join(invisible.removed(text).split())) for text in written)
    if not (unique := {words(text): text for text in texts if text.strip("-*_ ")}):
        raise Problem('Name at least one item, as in {"name": "shopping", "items": ["milk"]}.')
    return list(unique.values())


def _spelled(context: Context, kept: Kept) -> list[tuple[Item, tuple[str, ...]]]:
    """Each item with its words. They are masked, or a match would confirm a guess at a secret."""
    masks = context.secrets.masks()
    return [(item, words(masks.apply(item.text))) for item in kept.content.items]


def _each_named(context: Context, kept: Kept, texts: list[str]) -> list[list[Item]]:
    items = _spelled(context, kept)
    return [_named(items, text) for text in texts]


def _named(items: list[tuple[Item, tuple[str, ...]]], text: str) -> list[Item]:
    """Those of that name, or else those that have its words."""
    wanted, whole = words(text.removeprefix("the ")), words(text)
    same = [item for item, has in items if has in (wanted, whole)]
    if same or wanted in _EVERYTHING | _THE_TICKED:
        return same
    return [item for item, has in items if not item.ticked and set(has) >= set(wanted)]


async def _not_one(context: Context, shelf: Shelf, name: str, found: list[Kept], *, failed: bool = True) -> Result:
    shared = await _if_shared(context, name, or_longer=True)
    if found:
        result = _which(found, "There are several lists", failed=failed)
    elif shared and name:
        result = Result("The user has no such list of their own.", failed=failed)
    elif others := await _find(context, shelf, ""):
        result = _which(others, "There is no list of that name. The lists are", failed=failed)
    else:
        result = Result("There are no lists yet. list_add starts one.", failed=failed)
    return replace(result, text=result.text + shared)


async def _if_shared(context: Context, name: str, *, or_longer: bool = False) -> str:
    """People say "the shopping list" for the family's too."""
    return _SHARED if await asyncio.to_thread(household_has, context.home, name, or_longer=or_longer) else ""


def _which(found: list[Kept], why: str, *, failed: bool = True) -> Result:
    text = f"{why}: {_many([kept.title for kept in found])}. Call again with one of these names."
    return Result(text, outside=next(filter(None, map(_source, found)), ""), failed=failed)


def _source(kept: Kept, *quoted: str) -> str:
    return "" if kept.is_clean(kept.title, *quoted) else SOURCE


def _left(kept: Kept) -> str:
    count = sum(not item.ticked for item in kept.content.items)
    return f"It now has {count} item{'s' * (count != 1)}."


def _many(texts: Sequence[str]) -> str:
    return some(texts, MOST_QUOTED) or "nothing"


def _brief(texts: Sequence[str]) -> str:
    shown = ", ".join(shorten(invisible.spelled_out(text), 60) for text in texts[:5])
    return f"{shown} (+{len(texts) - 5})" if len(texts) > 5 else shown
