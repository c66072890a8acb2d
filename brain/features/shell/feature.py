"""A background command does not outlive its server, and its chat is told. What it changed is recorded."""

import asyncio
import shutil

from brain.core.base.home import Home
from brain.core.feature import Feature
from brain.core.store.database import Journal, Tx
from brain.core.tools import changes


class Shell(Feature):
    def __init__(self, home: Home, journal: Journal) -> None:
        self._home, self._journal = home, journal

    async def recover(self) -> None:
        if await self._journal.step(Tx.one, "SELECT 1 FROM shell_jobs LIMIT 1"):
            from brain.features.shell.jobs import report_lost

            await self._journal.step(report_lost)
        await changes.recover(self._home, self._journal)
        # Temp folders that a power cut left behind.
        if (scratch := self._home.cache / "sandbox").exists():
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)

    def erasing(self, tx: Tx, conversation: int) -> None:
        from brain.features.shell.jobs import erase_reports

        erase_reports(tx, conversation)
