"""Memory follows the journal a few seconds behind, and is not even imported until then."""

import asyncio
import logging
import sys
from typing import TYPE_CHECKING

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase
from brain.core.brain import Brain
from brain.core.chat import outbox
from brain.core.chat.prompts import ANSWERED, Answer
from brain.core.nightly import every_night
from brain.core.store.conversations import Conversation
from brain.core.store.database import Event, Tx
from brain.core.turns.control import ENDED, ERASING, Ended
from brain.features.memory.layout import Layout

if TYPE_CHECKING:
    from brain.features.memory.service import Memory

log = logging.getLogger(__name__)
BATCH_SECONDS = 5
REPLY_SECONDS = 0.5
FORGETTING = Event[None]()


class Hooks:
    def __init__(self, brain: Brain) -> None:
        self._brain = brain
        self._layout = Layout(brain.home)
        self._timer: asyncio.TimerHandle | None = None

    @property
    def memory(self) -> "Memory":
        from brain.features.memory.service import Memory

        return self._brain.service(Memory)

    def soon(self, _: object = None) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(BATCH_SECONDS, self.now)

    def now(self, _: object = None) -> None:
        self._timer = None
        if not self._brain.tasks.closed:
            self.memory.wake()

    def after_the_reply(self, _: None) -> None:
        """Forgetting reaches the reply too, so that is given a moment to leave."""
        asyncio.get_running_loop().call_later(REPLY_SECONDS, self.now)

    async def start(self) -> None:
        sql = "SELECT 1 FROM messages UNION ALL SELECT 1 FROM memory_work LIMIT 1"
        if await self._brain.journal.step(lambda tx: tx.one(sql)):
            self.soon()

    async def stop(self) -> None:
        """A single command is over before the timer, and an erasure must not wait for the next start."""
        if self._brain.started_at and await self._brain.journal.step(_is_urgent, self._brain.serving):
            try:
                await self.memory.settle()
            except (OSError, Problem) as error:
                log.warning("Memory will catch up at the next start: %s", error)
        if service := sys.modules.get("brain.features.memory.service"):
            await self._brain.service(service.Memory).close()

    async def recall(self, conversation: Conversation, words: str) -> str:
        if conversation.is_group or not words or not self._layout.knowledge.exists():
            return ""
        from brain.features.memory.recall import Recall

        try:
            return await self._brain.service(Recall).note(conversation, words)
        except OSError as error:
            log.warning("Knowledge cannot be read: %s", error)
            return ""

    async def consolidate(self) -> None:
        from brain.features.memory.consolidation import consolidate, is_due

        if await self._brain.journal.step(is_due):
            await consolidate(self._brain, self.memory)

    def erasing(self, tx: Tx, conversation: int) -> None:
        from brain.features.memory.forgetting import erase_typed

        _add_work(tx, "erased", conversation=conversation)
        erase_typed(tx, self._brain.home, conversation)

    def answered(self, answer: Answer) -> None:
        if answer.prompt.kind == "forget":
            self.now()


def install(brain: Brain) -> None:
    hooks = brain.service(Hooks)
    brain.journal.during(ENDED, _log_turn)
    brain.journal.after(ENDED, hooks.soon)
    brain.journal.after(FORGETTING, hooks.after_the_reply)
    brain.journal.during(ERASING, hooks.erasing)
    brain.journal.after(ERASING, hooks.now)
    brain.journal.during(ANSWERED, _on_answer)
    brain.journal.after(ANSWERED, hooks.answered)
    brain.assembly.annotators.append(hooks.recall)
    brain.on_start.append(hooks.start)
    brain.on_stop.append(hooks.stop)
    every_night(brain, "memory", hooks.consolidate)


def _is_urgent(tx: Tx, serving: bool) -> bool:
    return tx.one("SELECT 1 FROM memory_work WHERE task != 'ended' OR NOT ? LIMIT 1", serving) is not None


def _log_turn(tx: Tx, ended: Ended) -> None:
    if tx.one("SELECT 1 FROM memory_work WHERE task = 'forget'"):
        tx.emit(FORGETTING, None)
    if ended.conversation.kind == "chat" and not ended.conversation.is_group:
        _add_work(tx, "ended", conversation=ended.conversation.id, turn=ended.turn.id)


def _on_answer(tx: Tx, answer: Answer) -> None:
    if answer.prompt.kind == "forget" and answer.value == "yes" and "[forgotten]" not in answer.prompt.data:
        _add_work(tx, "forget", words=answer.prompt.data)
        outbox.add(tx, answer.chat, phrase("Forgotten. The messages on your own devices are yours to delete."))


def _add_work(tx: Tx, task: str, **values: object) -> None:
    tx.insert("memory_work", task=task, **values)
