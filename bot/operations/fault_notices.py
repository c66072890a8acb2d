"""Tells the owner when the journal is damaged or lost, or a feature fails."""

import asyncio
import contextlib

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Tasks, backoff
from brain.core.chat import outbox, owners
from brain.core.chat.channel import MaybeSent, Outgoing, SendLater, Undeliverable
from brain.core.chat.channels import Channels
from brain.core.feature import Feature
from brain.core.store import numbering
from brain.core.store.database import Journal, Tx

JOURNAL_SECONDS = 2


class FaultNotices(Feature):
    def __init__(self, journal: Journal, tasks: Tasks, server: ServerState, channels: Channels) -> None:
        self._journal, self._tasks, self._server, self._channels = journal, tasks, server, channels
        self._chats = [channel.direct_chat(user) for channel in channels.values() for user in channel.owners]
        self._reported: set[str] = set()

    async def start(self) -> None:
        journal = self._journal
        journal.on_fault = lambda: self._tasks.start(self._tell_of_fault())
        if journal.fault:
            journal.on_fault()
        if self._server.serving:
            journal.on_broken = self._tasks.on_failing = self._on_broken
            self._tasks.failing = journal.broken  # One set for both, which the health check reads.
            with journal.past_damage():
                self._chats = await journal.step(owners.direct_chats)
                await journal.step(_tell_of_loss)

    def _on_broken(self, name: str) -> None:
        if name not in self._reported:
            self._reported.add(name)
            text = phrase("A part of me has failed: {name}. The rest goes on. The log has the details.", name=name)
            self._tasks.start(self._journal.step(outbox.tell_owner, text))

    async def _tell_of_fault(self) -> None:
        """The outbox is in the journal, so this goes round it, to the first owner on each channel."""
        with contextlib.suppress(TimeoutError, Problem):  # The owners may be on the damaged page.
            self._chats = await asyncio.wait_for(self._journal.step(owners.direct_chats), JOURNAL_SECONDS)
        text = phrase("I have stopped answering, so that nothing more is spent. {why}", why=self._journal.fault)
        usable = [chat for chat in self._chats if chat.channel in self._channels and self._server.handles(chat)]
        firsts = {chat.channel: chat for chat in reversed(usable)}
        await asyncio.gather(*(self._send(chat, text) for chat in firsts.values()))

    async def _send(self, chat: Chat, text: str) -> None:
        channel = self._channels[chat.channel]
        for pause in backoff(longest=300):
            with contextlib.suppress(SendLater):
                with contextlib.suppress(Undeliverable, MaybeSent):
                    await channel.send(chat, Outgoing(text=channel.render(text)[0]))
                return
            await asyncio.sleep(pause)


def _tell_of_loss(tx: Tx) -> None:
    if not (state := tx.recall(numbering.LOST)) or not owners.direct_chats(tx):
        return
    if state == "empty":
        what = phrase(
            "My journal, state.db, was empty or gone, so I have begun a new one. Conversations, open cards, grants "
            "and pauses of jobs were in it. Your files, memory and jobs are still here."
        )
    else:
        what = phrase(
            "My journal, state.db, is older than the rest of my folder. Its latest conversations are missing."
        )
    outbox.tell_owner(tx, what + " " + phrase("If you did not mean that, `wolfeel restore` reads a backup."))
    tx.remember(numbering.LOST, "")
