"""Runs the checks inside a brain: the server's if there is one, since only it may hold the channels."""

import asyncio
import dataclasses
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from brain.core.base.chats import Chat

from bot.channels import TERMINAL
from bot.operations.doctor.live import accounts, chats, models
from brain.core.brain import Brain
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.store.turns import Call
from brain.core.tools.context import Context
from brain.features.usage.prices import Prices

T = TypeVar("T")
OUTPUT_LIMIT = 8000


async def examine(brain: Brain, wait: int) -> dict[str, Any]:
    """`wait` is the seconds for which a press of the button is awaited."""
    await brain.registry.refresh()
    conversation = _blank(Conversation, id=0, chat=Chat(TERMINAL, "doctor"), kind=models.PURPOSE)
    context = Context(brain, conversation, _blank(Call, id=0, answers="[]"), OUTPUT_LIMIT)
    before = await brain.journal.step(Tx.value, "SELECT coalesce(max(id), 0) FROM usage")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        groups = await asyncio.gather(
            chats.try_all(brain, folder, wait), models.try_all(brain, context, folder), accounts.try_all(context)
        )
    await brain.service(Prices).settle()
    sql = """SELECT count(*), count(*) FILTER (WHERE pricing != 'local'),
        count(*) FILTER (WHERE pricing IN ('unknown', 'due')), total(cost) FROM usage WHERE id > ? AND purpose = ?"""
    calls, paid, unpriced, cost = (await brain.journal.step(Tx.all, sql, before, models.PURPOSE))[0]
    return {
        "rows": [row._asdict() for rows in groups for row in rows],
        "server": brain.serving,
        "calls": calls,
        "paid_calls": paid,
        "unpriced_calls": unpriced,
        "cost": cost,
    }


def _blank(kind: type[T], /, **values: object) -> T:
    """A row that is in no table, since the checks belong to no conversation."""
    return kind(**{field.name: "" for field in dataclasses.fields(kind)} | values)  # type: ignore[arg-type]
