"""A background command does not outlive its server, and its chat is told. What it changed is recorded."""

import asyncio
import shutil

from brain.core.brain import Brain
from brain.core.store.database import Tx
from brain.core.tools import changes
from brain.core.turns.control import ERASING


def install(brain: Brain) -> None:
    async def recover() -> None:
        if await brain.journal.step(Tx.one, "SELECT 1 FROM shell_jobs LIMIT 1"):
            from skills.shell.jobs import report_lost

            await brain.journal.step(report_lost)
        await changes.recover(brain.home, brain.journal)
        # Temp folders that a power cut left behind.
        if (scratch := brain.home.cache / "sandbox").exists():
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)

    brain.on_start.insert(0, recover)
    brain.journal.during(ERASING, _erase)


def _erase(tx: Tx, conversation: int) -> None:
    from skills.shell.jobs import erase_reports

    erase_reports(tx, conversation)
