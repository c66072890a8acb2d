"""A background command does not outlive its server, and its chat is told. What it changed is recorded."""

import asyncio
import shutil
from pathlib import Path

from brain.core.base.home import Home, conversation_folder
from brain.core.feature import Feature
from brain.core.store import conversations
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.core.tools.changes import runs
from brain.features.shell import rows


class Shell(Feature):
    tables = (Table("shell_jobs", text="command", paths="output", in_conversation=True),)
    background_work = staticmethod(rows.conversations)

    def __init__(self, home: Home, journal: Journal) -> None:
        self._home, self._journal = home, journal

    async def recover(self) -> None:
        if await self._journal.step(rows.running):
            from brain.features.shell.jobs import report_lost

            await self._journal.step(report_lost)
        await runs.recover(self._home, self._journal)
        # Temp folders that a power cut left behind.
        if (scratch := self._home.cache / "sandbox").exists():
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)

    def may_change_files(self, tx: Tx) -> bool:
        return bool(rows.running(tx))

    def erasing(self, tx: Tx, conversation: int) -> None:
        """Reports that wait for the model belong to a chat, so they would outlast their conversation."""
        conversations.drop_context_holding(tx, f"/{conversation_folder(Path(), conversation)}/call-")
