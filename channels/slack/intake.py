"""Hands what Slack delivers to the core: in each conversation's order, and after whatever was missed there."""

import asyncio
import contextlib
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from decimal import Decimal
from typing import Any

from brain.core.base.phrases import phrase
from brain.core.base.tasks import backoff
from brain.core.chat.channel import Host, MaybeSent, SendLater
from channels.slack.api import FAILURES, Api, Json, Refused
from channels.slack.events import LOOKUP_SECONDS, Translator

log = logging.getLogger(__name__)
OVERLAP_SECONDS = 60  # events do not always come in order; the core drops the repeats
ORDER_SECONDS = 20  # for which a chat's new messages wait when its missed ones cannot be read
PAGE = 200
MOST_PAGES = 25
MOST_OLD_THREADS = 20
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


class Intake:
    """Serves one connection."""

    def __init__(self, api: Api, host: Host, translator: Translator, me: str) -> None:
        self._api = api
        self._host = host
        self._translator = translator
        # Under this name two times are stored: of the first connection ever, and up to which nothing is missing.
        self._mark = f"heard.{me}"
        self._first = self._until = self._opened = 0.0
        self._behind: dict[str, list[str]] = {}  # chats that are still to be read, with their known threads
        self._waited_from: dict[str, float] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def prepare(self, owners: Sequence[str], now: float) -> None:
        self._first = self._until = self._opened = now
        if not (mark := await self._host.recall(self._mark)):
            await self._host.remember(self._mark, f"{now} {now}")
            return
        self._first, self._until = map(float, mark.split())
        for chat in await self._host.known_chats():
            self._behind.setdefault(chat.id, []).extend(filter(None, [chat.thread]))
        for owner in owners:
            self._behind.setdefault(owner, [])

    async def catch_up(self) -> None:
        pauses = backoff()
        while chat_id := next(iter(self._behind), None):
            try:
                async with self._locks[chat_id]:
                    await self._read_missed(chat_id)
            except (SendLater, MaybeSent) as failure:
                if chat_id in self._behind:
                    self._behind[chat_id] = self._behind.pop(chat_id)  # the others go first
                await asyncio.sleep(getattr(failure, "seconds", None) or next(pauses))
        await self._heard_until(self._opened)

    async def take(self, payload: Json) -> str:
        """Returns once it is committed, with any words that only its sender is to see."""
        with _unless_malformed():
            match payload:
                case {"event": event}:
                    await self._event(event)
                case {"type": "block_actions"}:
                    await self._host.accept(self._translator.press(payload))
                case {"command": _}:
                    slash = self._translator.slash_command(payload)
                    if slash.group and await self._host.is_owner(slash.sender) and await self._outside(slash.chat.id):
                        return phrase("I am not in this conversation. Add me with /invite, or write to me directly.")
                    await self._host.accept(slash)
        return ""

    async def _event(self, event: Json) -> None:
        channel = event.get("channel") or event.get("item", {}).get("channel") or ""
        chat_id = event.get("message", event).get("user", "") if channel.startswith("D") else channel
        async with self._locks[chat_id]:
            await self._read_missed_first(chat_id)
            if messages := await self._translator.event(event):
                await self._host.accept(*messages)
        if messages and not self._behind and messages[-1].sent_at > self._until + OVERLAP_SECONDS:
            await self._heard_until(messages[-1].sent_at)

    async def _read_missed_first(self, chat_id: str) -> None:
        """If that keeps failing, the new message goes ahead, and `catch_up` goes on trying."""
        pauses = backoff(longest=2)
        while chat_id in self._behind:
            try:
                await self._read_missed(chat_id)
            except (SendLater, MaybeSent):
                if time.monotonic() - self._waited_from.setdefault(chat_id, time.monotonic()) > ORDER_SECONDS:
                    return
                await asyncio.sleep(next(pauses))

    async def _read_missed(self, chat_id: str) -> None:
        if chat_id not in self._behind:
            return
        since = max(self._first, self._until - OVERLAP_SECONDS)
        try:
            channel = await self._api.conversation(chat_id)
            found = await _missed(self._api, channel, self._behind[chat_id], since)
        except Refused as refusal:
            log.warning("What was missed in Slack's %s cannot be read: %s", chat_id, refusal)
        else:
            messages = []
            for message in found:
                with _unless_malformed():
                    messages += await self._translator.message(channel, message)
            if messages:
                await self._host.accept(*messages)
        del self._behind[chat_id]

    async def _heard_until(self, moment: float) -> None:
        if moment > self._until:
            self._until = moment
            await self._host.remember(self._mark, f"{self._first} {moment}")

    async def _outside(self, channel: str) -> bool:
        """A slash command also comes from channels where the bot cannot answer."""
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                await self._api.call("conversations.history", channel=channel, limit=1)
        except (*FAILURES, TimeoutError) as failure:
            return isinstance(failure, Refused) and failure.code in ("not_in_channel", "channel_not_found")
        return False


@contextlib.contextmanager
def _unless_malformed() -> Iterator[None]:
    try:
        yield
    except _MALFORMED:
        log.exception("Something from Slack could not be read")


async def _missed(api: Api, channel: str, known_threads: Sequence[str], since: float) -> list[Json]:
    """A conversation's messages and replies after `since`, oldest first. Slack resends an event for only minutes."""
    recent: dict[str, Json] = {}
    # Reading on past `since` finds the older messages that have new replies.
    async for page in _pages(api, "conversations.history", channel=channel):
        recent |= {message["ts"]: message for message in page}
        if any(float(message["ts"]) <= since for message in page):
            break
    threads = [ts for ts, message in recent.items() if float(message.get("latest_reply", 0)) > since]
    threads += [ts for ts in known_threads if ts not in recent][:MOST_OLD_THREADS]
    for thread in threads:
        with contextlib.suppress(Refused):  # it was deleted
            async for page in _pages(api, "conversations.replies", channel=channel, ts=thread, oldest=f"{since:.6f}"):
                recent |= {message["ts"]: message for message in page}
    return [recent[ts] for ts in sorted(recent, key=Decimal) if float(ts) > since]


async def _pages(api: Api, method: str, **arguments: str) -> AsyncIterator[list[Json]]:
    cursor = None
    for _ in range(MOST_PAGES):
        page = await _call_when_allowed(api, method, limit=PAGE, cursor=cursor, **arguments)
        yield page["messages"] or []
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            return


async def _call_when_allowed(api: Api, method: str, **arguments: object) -> Any:
    """Waits out a rate limit, since starting over would run into it again for ever."""
    while True:
        try:
            return await api.call(method, **arguments)
        except SendLater as later:
            if not later.seconds:
                raise
            await asyncio.sleep(later.seconds)
