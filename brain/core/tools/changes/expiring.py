"""Lets kept files go. Nothing under a week old goes unasked: when room runs out, further changes are refused."""

import asyncio
import contextlib
from pathlib import Path

from brain.core.base import disk
from brain.core.base.home import Home
from brain.core.store.database import Journal
from brain.core.tools.changes import rows, runs

DAY = 86400
KEPT_DAYS, LEAST_DAYS = 30, 7
SHORT_OF_ROOM = 3  # times the reserve


async def expire(home: Home, journal: Journal, now: float) -> None:
    await runs.recover(home, journal)
    short = disk.available(home.root) < SHORT_OF_ROOM * disk.reserve(home.root)
    await let_go(home, journal, await journal.step(rows.turns_before, now - (LEAST_DAYS if short else KEPT_DAYS) * DAY))
    # A crash can leave a copy that no row names.
    for folder in home.snapshots.glob("conv-*"):
        if folder.name[5:].isdecimal():
            conversation, found = int(folder.name[5:]), await asyncio.to_thread(list, folder.glob("*"))
            if all(conversation != busy for busy, _ in runs.running(home)):
                known = await journal.step(rows.copies_of, conversation)
                await asyncio.to_thread(_remove, [path for path in found if path.name not in known])


async def let_go(home: Home, journal: Journal, turns: list[int]) -> None:
    for turn in turns:
        async with runs.lock(turn):
            if all(turn != busy for _, busy in runs.running(home)):
                made = await journal.step(rows.of_turn, home, turn)
                await journal.step(rows.drop, made)
                await asyncio.to_thread(runs.discard, made)


def space_held(changes: list[rows.Change]) -> int:
    """In bytes. A copy that is a hard link to a file that is still there takes none."""
    total = 0
    for change in changes:
        with contextlib.suppress(FileNotFoundError):
            if change.snapshot and (status := change.snapshot.stat()).st_nlink == 1:
                total += status.st_blocks * 512
    return total


def _remove(copies: list[Path]) -> None:
    for copy in copies:
        copy.unlink(missing_ok=True)
