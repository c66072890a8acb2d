"""Runs the checks inside a brain: the server's if there is one, since only it may hold the channels."""

import asyncio
import dataclasses
import tempfile
from pathlib import Path
from typing import Any

from bot.operations.doctor.live import accounts, models
from bot.operations.doctor.live.chats import ChannelTrials
from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.base.server_state import ServerState
from brain.core.store.database import Journal
from brain.core.tools.context import Context, Contexts
from brain.core.tools.registry import Registry
from brain.core.turns import control, direct
from brain.features.usage import rows as usage
from brain.features.usage.prices import Prices
from channels.terminal.manifest import TERMINAL

OUTPUT_LIMIT = 8000


@dataclasses.dataclass
class LiveCheck:
    home: Home
    journal: Journal
    server: ServerState
    registry: Registry
    contexts: Contexts
    channel_trials: ChannelTrials
    prices: Prices

    async def run(self, wait: int) -> dict[str, Any]:
        """`wait` is the seconds for which a press of the button is awaited."""
        await self.registry.refresh()
        # The checks run real tools, and a tool runs as a call of a conversation.
        chat = Chat(TERMINAL, models.PURPOSE)
        conversation, (call,) = await self.journal.step(direct.record, chat, models.PURPOSE, [models.PURPOSE])
        try:
            return await self._check(self.contexts.for_call(conversation, call, OUTPUT_LIMIT), wait)
        finally:
            await self.journal.step(control.erase, self.home, conversation.id)

    async def _check(self, context: Context, wait: int) -> dict[str, Any]:
        before = await self.journal.step(usage.last_id)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            groups = await asyncio.gather(
                self.channel_trials.try_all(folder, wait), models.try_all(context, folder), accounts.try_all(context)
            )
        await self.prices.settle()
        made = [row for row in await self.journal.step(usage.between, before) if row.purpose == models.PURPOSE]
        return {
            "rows": [row._asdict() for rows in groups for row in rows],
            "server": self.server.serving,
            "calls": len(made),
            "paid_calls": sum(row.pricing != "local" for row in made),
            "unpriced_calls": sum(row.pricing in ("unknown", "due") for row in made),
            "cost": sum((row.cost for row in made), 0.0),
        }
