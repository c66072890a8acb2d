"""Keeps a conversation within its model's window: old results shrink first, then a summary takes the oldest part."""

import asyncio
import logging
from dataclasses import replace

from brain.core.base.home import Home, write_atomically
from brain.core.base.messages import Image, Message, ToolCall
from brain.core.models import tokens
from brain.core.models.errors import ModelError
from brain.core.models.providers import Model
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.turns import compaction_view
from brain.core.turns.assembly import Assembly, Prefix, keep_prefix
from brain.core.turns.chores import Chores
from brain.core.turns.compaction_view import Summary

log = logging.getLogger(__name__)
LONGEST_PIECE = 60_000


class Compactor:
    def __init__(self, home: Home, journal: Journal, chores: Chores, assembly: Assembly) -> None:
        self._home, self._journal, self._chores, self._assembly = home, journal, chores, assembly

    async def compact(self, number: int, model: Model, room: int, *, thorough: bool = False) -> None:
        """Brings the history well within `room` estimated tokens. A `thorough` one fails if the summary does."""
        from brain.core.turns import compaction_plan, compaction_summary

        conversation, old, messages = await self._journal.step(_load, number)
        if not messages:
            return
        new = await asyncio.to_thread(compaction_plan.plan, self._home, old, messages, room, thorough=thorough)
        most = compaction_plan.summary_tokens(room)
        if new.cut > old.cut or tokens.in_text(old.text) > 2 * most:
            last, unsummarised = await self._journal.step(_since_last_summary, new)
            readable = await self._chores.context_tokens(conversation) * 3 // 4
            piece = max(min(room, readable, LONGEST_PIECE), compaction_summary.SMALLEST_PIECE)
            try:
                text = await compaction_summary.summarise(self._chores, conversation, last, unsummarised, most, piece)
                new = replace(new, text=text, rough=False)
            except ModelError as error:
                if thorough:
                    raise
                log.warning("No summary was written, so excerpts stand in until the next one: %s", error)
                new = replace(new, text=compaction_summary.excerpts(last, unsummarised, most), rough=True)
        prefix = await self._assembly.prefix(conversation, model)
        clipped = [message for message in messages if message.id in new.clipped and message.role != "assistant"]
        await self._journal.step(
            _commit, self._home, conversation, replace(new, outside=conversation.outside), prefix, clipped
        )


def _load(tx: Tx, conversation: int) -> tuple[Conversation, Summary, list[Message]]:
    summary = compaction_view.latest(tx, conversation)
    return conversations.get(tx, conversation), summary, compaction_view.originals(tx, summary)


def _since_last_summary(tx: Tx, new: Summary) -> tuple[str, list[Message]]:
    """The last real summary, and the messages since. Excerpts that stood in for one are not built on."""
    last = compaction_view.latest(tx, new.conversation, rough=False)
    return last.text, [message for message in history.after(tx, new.conversation, last.cut) if message.id <= new.cut]


def _commit(tx: Tx, home: Home, before: Conversation, summary: Summary, prefix: Prefix, clipped: list[Message]) -> None:
    now = conversations.find(tx, before.id)
    if now is None or now.revision != before.revision:  # Something was taken back or forgotten meanwhile.
        return
    for message in clipped:
        texts = (part.text for part in message.parts if not isinstance(part, Image | ToolCall))
        write_atomically(compaction_view.whole_message(home, now.id, message.id), "\n\n".join(texts))
    compaction_view.save(tx, summary)
    keep_prefix(tx, now.id, prefix)
