"""Lists a conversation's file changes, takes back one turn's, and frees the space of their copies."""

import asyncio
import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.settings import owner_zone
from brain.core.tools.changes import expiring, restoring, rows, states
from brain.core.tools.changes.rows import Change
from brain.core.tools.changes.runs import recover, require_finished
from brain.core.tools.context import Context
from brain.core.tools.tool import Result

NOTHING = "This conversation has changed nothing that is still kept. Commands with host=true are not recorded."
MOST_TURNS, MOST_PATHS = 30, 20


async def _turns(context: Context) -> list[int]:
    await recover(context.home, context.journal)
    return await context.journal.step(rows.turns_of, context.conversation.id)


async def describe(context: Context) -> str:
    lines, zone, turns = [], owner_zone(context.settings), await _turns(context)
    for turn in turns[:MOST_TURNS]:
        if made := await context.journal.step(rows.of_turn, context.home, turn):
            done = rows.summarise(made)
            lines.append(f"Turn {turn}, {datetime.fromtimestamp(made[0].created_at, zone):%Y-%m-%d %H:%M}:")
            lines += _listed({"- deleted": done.removed, "- changed": done.changed, "- created": done.created})
            lines += _listed({"- no copy was kept of": done.not_kept})
    if turns[MOST_TURNS:]:
        lines.append(f"Earlier turns: {', '.join(map(str, turns[MOST_TURNS:]))}")
    return "\n".join(lines) or NOTHING


def _listed(groups: dict[str, Sequence[Path | str]]) -> list[str]:
    lines = []
    for verb, paths in groups.items():
        lines += [f"{verb} {path}" for path in paths[:MOST_PATHS]]
        if len(paths) > MOST_PATHS:
            lines.append(f"{verb} {len(paths) - MOST_PATHS:,} more")
    return lines


async def chosen(context: Context, turn: int | None, path: str) -> list[Change]:
    """Without a turn, the latest one that changed the path, or anything. A folder stands for all that is in it."""
    if not (turns := await _turns(context)):
        raise Problem(NOTHING)
    # The path may be a link that was itself made or removed.
    wanted = (context.paths.resolve(path), context.paths.resolve(Path(path).parent) / Path(path).name) if path else ()
    for each in turns if turn is None else {turn} & set(turns):
        made = await context.journal.step(rows.of_turn, context.home, each)
        if made := [change for change in made if not path or any(map(change.path.is_relative_to, wanted))]:
            await require_finished(context.home, context.journal, each)
            return await asyncio.to_thread(_one_for_each_path, made)
    raise Problem(f"No such change is kept; changes go after {expiring.KEPT_DAYS} days. See changes_list.")


def _one_for_each_path(made: list[Change]) -> list[Change]:
    """Where somebody else's version came between, that comes back first, and the earlier one at the next revert."""
    found: dict[Path, Change] = {}
    for change in made:
        if change.path not in found or not restoring.is_back(change):
            found[change.path] = change
    return list(found.values())


def needs(context: Context, taken_back: list[Change]) -> list[Need]:
    files = context.home.files.resolve()
    elsewhere = [change.path for change in taken_back if not change.path.is_relative_to(files)]
    # A grant for "the latest turn" would cover other files each time.
    found = [Need(Effect.CONTAINED), *(replace(context.paths.to_write(path), repeatable=False) for path in elsewhere)]
    later = restoring.changed_since([change for change in taken_back if change.kept])
    if edited := {path: now for path in later if (now := states.present(path)) != states.ABSENT}:
        # The scope ties an approval to the files as they are now.
        scope = hashlib.sha256(ascii(edited).encode()).hexdigest()
        why = f"discard later edits to {restoring.named(list(edited))}"
        found.append(Need(Effect.OUTWARD, why, scope=scope, repeatable=False))
    return found


async def revert(context: Context, taken_back: list[Change]) -> Result:
    def put_back() -> dict[Path, str]:
        with restoring.commands_held(context.home):
            return restoring.put_back(context.home, kept)

    kept = [change for change in taken_back if change.kept]
    # What is overwritten is kept in its turn, so a revert can itself be reverted.
    async with context.changes.changing([change.path for change in kept], in_place=False, restoring=True):
        failed = await asyncio.to_thread(put_back)
    failed |= {change.path: "no copy was kept" for change in taken_back if not change.kept}
    done = rows.summarise([change for change in taken_back if change.path not in failed])
    lines = _listed({"Restored": done.removed + done.changed, "Deleted": done.created})
    lines += _listed({"Not reverted:": [f"{path} ({why})" for path, why in failed.items()]})
    return Result("\n".join(lines), failed=bool(failed))


async def _discardable(context: Context, turn: int | None) -> list[int]:
    turns = await context.journal.step(rows.turns_before, math.inf)
    if not (turns := [each for each in turns if turn in (None, each)]):
        raise Problem("No such change is kept. See changes_list.")
    return turns


async def _megabytes(context: Context, turns: list[int]) -> int:
    made = [change for turn in turns for change in await context.journal.step(rows.of_turn, context.home, turn)]
    return math.ceil(await asyncio.to_thread(expiring.space_held, made) / 2**20)


async def discard_need(context: Context, turn: int | None) -> Need:
    if context.conversation.is_group:
        raise Problem("Ask for that in a private chat.")
    turns = await _discardable(context, turn)
    whose = "every conversation's" if turn is None else f"turn {turn}'s"
    why = f"free {await _megabytes(context, turns):,} MB, after which {whose} file changes cannot be undone"
    return Need(Effect.OUTWARD, why, scope=str(turns), repeatable=False)


async def discard(context: Context, turn: int | None) -> str:
    turns = await _discardable(context, turn)
    before = await _megabytes(context, turns)
    await expiring.let_go(context.home, context.journal, turns)
    return f"Freed {before - await _megabytes(context, turns):,} MB."
