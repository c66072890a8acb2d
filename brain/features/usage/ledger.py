"""The Markdown ledger: a line for each call in usage/daily/DATE.md, and again in usage/providers/NAME.md."""

import asyncio
import logging
import os
from collections import defaultdict
from datetime import datetime, tzinfo
from pathlib import Path

from brain.core.base.home import Home
from brain.core.base.settings import Settings, owner_zone
from brain.core.base.tasks import Lanes, Tasks
from brain.core.models.providers import PROVIDERS
from brain.core.store.database import Journal, Tx
from brain.features.usage import rows
from brain.features.usage.prices import RECORDED, Prices

log = logging.getLogger(__name__)
BATCH_SECONDS = 5


class Ledger:
    def __init__(self, home: Home, settings: Settings, journal: Journal, tasks: Tasks, prices: Prices) -> None:
        self._folder, self._settings, self._journal, self._prices = home.workspace / "usage", settings, journal, prices
        self._lane = Lanes[None](tasks, self._write_soon)
        journal.after(RECORDED, self._lane.wake)

    async def catch_up(self) -> None:
        if await self._journal.step(lambda tx: rows.last_id(tx) > int(tx.recall("ledger.written") or 0)):
            self._lane.wake(None)

    async def write(self) -> None:
        """The journal is the record, so lines that cannot be written now come with a later batch."""
        while batch := await self._journal.step(_next_batch):
            calls, begun_before = batch
            try:
                await asyncio.to_thread(_append_all, self._folder, calls, owner_zone(self._settings), begun_before)
            except OSError as error:
                log.warning("The usage ledger in %s could not be written: %s", self._folder, error.strerror)
                return
            await self._journal.step(Tx.remember, "ledger.written", str(calls[-1].id))

    async def _write_soon(self, _: None) -> None:
        await asyncio.sleep(BATCH_SECONDS)
        await self._prices.settle()
        await self.write()


def _next_batch(tx: Tx) -> tuple[list[rows.Row], bool] | None:
    """A batch's end is committed before it is written, so that after a crash it can be recognised in the files."""
    written, end = (int(tx.recall(f"ledger.{mark}") or 0) for mark in ("written", "begun"))
    if not (begun_before := end > written):
        end = due[0].id - 1 if (due := rows.due(tx)) else rows.last_id(tx)
    if not (calls := rows.between(tx, written, end)):
        return None
    tx.remember("ledger.begun", str(calls[-1].id))
    return calls, begun_before


def _append_all(folder: Path, calls: list[rows.Row], zone: tzinfo, begun_before: bool) -> None:
    blocks: dict[Path, list[str]] = defaultdict(list)
    for row in calls:
        when = datetime.fromtimestamp(row.at, zone)
        provider, _, name = row.model.partition("/")
        if provider not in (*PROVIDERS, "local"):
            provider, name = "custom", row.model
        fresh = max(row.input - row.cache_read - row.cache_write, 0)
        counts = f"in:{fresh} out:{row.output} cw:{row.cache_write} cr:{row.cache_read}"
        cost = "no known price" if row.pricing == "unknown" else f"${row.cost:.6f}"
        line = f"- {when:%Y-%m-%d %H:%M:%S} | {name} | {counts} | {cost}{' | estimated' if row.guessed else ''}\n"
        blocks[folder / "daily" / f"{when:%Y-%m-%d}.md"].append(line)
        blocks[folder / "providers" / f"{provider}.md"].append(line)
    for path, lines in blocks.items():
        _append(path, "".join(lines).encode(), begun_before)


def _append(path: Path, block: bytes, begun_before: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.tell() - len(block), 0))
        end = file.read()
        if not (begun_before and end == block):
            file.write(block if end.endswith(b"\n") or not end else b"\n" + block)
            file.flush()
            os.fsync(file.fileno())
