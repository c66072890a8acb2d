"""Shows a reply while it is being written. A preview may be lost at any time: the outbox owns the final text."""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from brain.core.base.chats import Chat
from brain.core.chat import outbox
from brain.core.chat.channel import Channel, Deletes, Drafts, Edits, Outgoing, SendLater
from brain.core.chat.channels import Channels
from brain.core.chat.pacing import Pacer
from brain.core.safety.secrets import Secrets
from brain.core.store import conversations
from brain.core.store.database import Journal, Tx

log = logging.getLogger(__name__)
CALL_SECONDS = 5


@dataclass
class Stream:
    chat: Chat
    wake: Callable[[Chat], None]
    delay: float  # from the first word to the first preview
    number: int = field(default_factory=lambda: random.randrange(1, 2**31))
    due: float = 0
    pieces: list[str] = field(default_factory=list)
    shown: str = ""
    timer: asyncio.TimerHandle | None = None

    def add(self, text: str) -> None:
        self.pieces.append(text)
        self.due = self.due or time.monotonic() + self.delay
        if self.timer is None:
            self.timer = asyncio.get_running_loop().call_later(self.due - time.monotonic(), self._on_timer)

    def _on_timer(self) -> None:
        self.timer = None
        self.wake(self.chat)


class Previews:
    """Its sends run in the courier's lane for the chat, so a preview never overtakes a message."""

    def __init__(
        self, journal: Journal, channels: Channels, secrets: Secrets, pacer: Pacer, wake: Callable[[Chat], None]
    ) -> None:
        self._journal, self._channels, self._secrets = journal, channels, secrets
        self._pacer = pacer
        self._wake = wake
        self._streams: dict[Chat, Stream] = {}

    @contextlib.contextmanager
    def stream(self, chat: Chat) -> Iterator[Stream | None]:
        """Keep it open until the reply is in the outbox."""
        channel = self._channels.get(chat.channel)
        if not (channel and channel.capabilities.preview_interval) or chat in self._streams:
            yield None
            return
        stream = self._streams[chat] = Stream(chat, self._wake, channel.capabilities.preview_delay)
        try:
            yield stream
        finally:
            del self._streams[chat]
            if stream.timer:
                stream.timer.cancel()
            if stream.shown:
                self._wake(chat)

    async def show(self, chat: Chat, message_id: str, *, group: bool) -> None:
        """Brings the preview up to date, or removes one that no reply replaced."""
        stream, channel = self._streams.get(chat), self._channels.get(chat.channel)
        if channel is None or not (stream or message_id):
            return
        try:
            async with asyncio.timeout(CALL_SECONDS):
                if stream:
                    await self._update(channel, stream, message_id, group)
                elif not await self._journal.step(_reply_is_coming, chat) and isinstance(channel, Deletes):
                    await channel.delete(chat, message_id)
        except Exception as error:
            log.debug("A preview failed: %r", error)
            if stream:
                asked_for = error.seconds if isinstance(error, SendLater) else None
                stream.due = time.monotonic() + (asked_for or 5)

    async def _update(self, channel: Channel, stream: Stream, message_id: str, group: bool) -> None:
        text = self._secrets.mask_unfinished("".join(stream.pieces)).strip()
        if not text or text == stream.shown or time.monotonic() < stream.due - 0.01:
            return
        stream.due = time.monotonic() + channel.capabilities.preview_interval
        stream.shown = text
        if isinstance(channel, Drafts) and await channel.draft(stream.chat, text, stream.number):
            return
        if not isinstance(channel, Edits) or not self._pacer.has_room(stream.chat):
            return
        await self._pacer.wait(stream.chat, channel.capabilities, group=group)
        message = Outgoing(text=channel.render(text[:20_000] + " …")[0])
        if message_id:
            await channel.edit(stream.chat, message_id, message)
        else:
            sent = await channel.send(stream.chat, message)
            await self._journal.step(conversations.set_preview, stream.chat, sent)


def _reply_is_coming(tx: Tx, chat: Chat) -> bool:
    """If none is, the preview is forgotten."""
    if outbox.next_for(tx, chat):
        return True
    conversations.set_preview(tx, chat, "")
    return False
