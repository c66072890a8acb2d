"""Runs one channel, watches its health, and gives it the core to talk to."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase, translated
from brain.core.base.tasks import backoff, wait_until_set
from brain.core.chat import outbox, owners
from brain.core.chat.channel import Channel, Incoming
from brain.core.store.database import Tx

if TYPE_CHECKING:
    from brain.core.brain import Brain

log = logging.getLogger(__name__)
OUTAGE_SECONDS = 300


class ChannelHost:
    def __init__(self, brain: "Brain", channel: Channel) -> None:
        self._brain = brain
        self._journal = brain.journal
        self._channel = channel
        self._alarm: asyncio.TimerHandle | None = None
        self._reported = ""
        self._report_item = 0
        self._came_up = asyncio.Event()
        self.trouble: str | None = "connecting"
        self.up_since = 0.0  # by the monotonic clock

    @property
    def commands(self) -> Mapping[str, str]:
        return {command.name: translated(command.help) for command in self._brain.commands}

    async def run(self) -> Problem:
        """Returns only when the channel cannot go on, with the reason."""
        pauses = backoff()
        while True:
            started = time.monotonic()
            try:
                await self._channel.run(self)
            except Problem as problem:
                return problem
            except Exception as error:
                log.exception("The %s channel failed and will start again", self._channel.name)
                self.down(f"It keeps failing ({type(error).__name__}). The log has the details.")
            if time.monotonic() - started > 60:
                pauses = backoff()
            await asyncio.sleep(next(pauses))

    async def accept(self, *messages: Incoming) -> None:
        await self._brain.inbox.accept(*messages)

    async def is_owner(self, user: str) -> bool:
        return await self._journal.step(owners.is_owner, self._channel.name, user)

    async def known_chats(self) -> list[Chat]:
        keys = await self._journal.step(Tx.column, "SELECT key FROM chats ORDER BY used_at DESC")
        return [chat for chat in map(Chat.from_key, keys) if chat.channel == self._channel.name]

    async def busy(self, chat: Chat) -> bool:
        return await self._journal.step(is_busy, chat)

    async def moved(self, old_id: str, new_id: str) -> None:
        await self._journal.step(outbox.move_chat, self._channel.name, old_id, new_id)

    async def recall(self, name: str) -> str:
        return await self._journal.step(Tx.recall, f"{self._channel.name}.{name}")

    async def remember(self, name: str, value: str) -> None:
        await self._journal.step(Tx.remember, f"{self._channel.name}.{name}", value)

    async def tell_owner(self, markdown: str) -> None:
        def tell(tx: Tx) -> None:
            for chat in owners.direct_chats(tx):
                if chat.channel == self._channel.name:
                    outbox.add(tx, chat, markdown)

        await self._journal.step(tell)

    def up(self) -> None:
        self._cancel_alarm()
        if self.trouble:
            self.up_since = time.monotonic()
        if self._reported:
            self._brain.tasks.start(self._journal.step(self._tell_of_return))
        self.trouble, self._reported = None, ""
        self._came_up.set()
        self._brain.courier.retry_now(self._channel.name)

    def down(self, why: str, *, needs_owner: bool = False) -> None:
        if why != self.trouble:
            log.warning("%s: %s", self._channel.name.title(), why)
        self.trouble = why
        self._came_up.clear()
        if needs_owner and why != self._reported:
            self._report()
        elif not self._alarm and not self._reported:
            self._alarm = asyncio.get_running_loop().call_later(OUTAGE_SECONDS, self._report)

    async def until_up(self, seconds: float) -> None:
        await wait_until_set(self._came_up, seconds)

    def _report(self) -> None:
        self._cancel_alarm()
        self._reported = self.trouble or ""
        name = self._channel.name.title()
        text = phrase("{channel} is not working. {why}", channel=name, why=self._reported)
        self._brain.tasks.start(self._journal.step(self._tell_elsewhere, text))

    def _cancel_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None

    def _tell_elsewhere(self, tx: Tx, text: str) -> None:
        if chat := owners.elsewhere(tx, self._channel.name):
            self._report_item = outbox.report(tx, chat, text)

    def _tell_of_return(self, tx: Tx) -> None:
        """When the whole network was out, the bad news has not left either, and neither is worth sending."""
        if not outbox.drop_unsent(tx, self._report_item):
            self._tell_elsewhere(tx, phrase("{channel} works again.", channel=self._channel.name.title()))


def is_busy(tx: Tx, chat: Chat) -> bool:
    """Whether more will be sent to the chat without a further message from it."""
    sql = """SELECT EXISTS (SELECT 1 FROM inbox INDEXED BY inbox_open WHERE chat = ?1 AND state != 'done')
        OR EXISTS (SELECT 1 FROM outbox INDEXED BY outbox_pending WHERE chat = ?1 AND state = 'pending')
        OR EXISTS (
            SELECT 1 FROM (
                SELECT conversation FROM turns INDEXED BY turns_open WHERE ended_at IS NULL
                UNION SELECT conversation FROM queue
            ) AS open JOIN conversations ON conversations.id = open.conversation
            WHERE chat = ?1 AND subject = '' AND NOT EXISTS (
                SELECT 1 FROM prompts JOIN conversations AS asker ON asker.id = prompts.conversation
                WHERE outcome IS NULL AND open.conversation IN (asker.id, asker.parent)))"""
    return bool(tx.value(sql, chat.key))
