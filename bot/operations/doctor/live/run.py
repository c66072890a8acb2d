"""Runs the checks inside a brain: the server's if there is one, since only it may hold the channels."""

import asyncio
import dataclasses
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from bot.operations.doctor.live import accounts, models
from bot.operations.doctor.live.chats import ChannelTrials
from brain.core.base.chats import Chat
from brain.core.base.server_state import ServerState
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal
from brain.core.store.turns import Call
from brain.core.tools.context import Contexts
from brain.core.tools.registry import Registry
from brain.features.usage import rows as usage
from brain.features.usage.prices import Prices
from channels.terminal.manifest import TERMINAL

T = TypeVar("T")
OUTPUT_LIMIT = 8000


@dataclasses.dataclass
class LiveCheck:
    journal: Journal
    server: ServerState
    registry: Registry
    contexts: Contexts
    channel_trials: ChannelTrials
    prices: Prices

    async def run(self, wait: int) -> dict[str, Any]:
        """`wait` is the seconds for which a press of the button is awaited."""
        await self.registry.refresh()
        conversation = _blank(Conversation, id=0, chat=Chat(TERMINAL, "doctor"), kind=models.PURPOSE)
        context = self.contexts.for_call(conversation, _blank(Call, id=0, answers="[]"), OUTPUT_LIMIT)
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


def _blank(kind: type[T], /, **values: object) -> T:
    """A row that is in no table, since the checks belong to no conversation."""
    return kind(**{field.name: "" for field in dataclasses.fields(kind)} | values)  # type: ignore[arg-type]
