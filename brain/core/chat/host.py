"""Runs one channel, and gives it the core to talk to."""

import asyncio
import logging
import time
from collections.abc import Mapping

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.phrases import translated
from brain.core.base.tasks import backoff
from brain.core.base.translatable import Translatable
from brain.core.chat import activity, outbox, owners
from brain.core.chat.channel import Channel, Incoming
from brain.core.chat.commands import Commands
from brain.core.chat.health import ChannelHealth
from brain.core.chat.inbox import Inbox
from brain.core.store import conversations
from brain.core.store.database import Journal, Tx

log = logging.getLogger(__name__)


class ChannelHost:
    def __init__(
        self, channel: Channel, health: ChannelHealth, journal: Journal, inbox: Inbox, commands: Commands
    ) -> None:
        self._channel = channel
        self._health = health
        self._journal = journal
        self._inbox = inbox
        self._commands = commands

    @property
    def commands(self) -> Mapping[str, str]:
        return {command.name: translated(command.help) for command in self._commands}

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
                why = Translatable("It keeps failing ({error}). The log has the details.", error=type(error).__name__)
                self.down(why)
            if time.monotonic() - started > 60:
                pauses = backoff()
            await asyncio.sleep(next(pauses))

    async def accept(self, *messages: Incoming) -> None:
        await self._inbox.accept(*messages)

    async def is_owner(self, user: str) -> bool:
        return await self._journal.step(owners.is_owner, self._channel.name, user)

    async def known_chats(self) -> list[Chat]:
        return [
            chat for chat in await self._journal.step(conversations.known_chats) if chat.channel == self._channel.name
        ]

    async def busy(self, chat: Chat) -> bool:
        return await self._journal.step(activity.more_is_coming, chat)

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
        self._health.up()

    def down(self, why: str, *, needs_owner: bool = False) -> None:
        self._health.down(why, needs_owner=needs_owner)
