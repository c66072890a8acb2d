"""What was written while Wolfeel was away. Slack itself retries an event for only a few minutes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from decimal import Decimal
from typing import Any

from brain.core.chat.channel import SendLater
from channels.slack.api import Api, Json, Refused

PAGE = 200
MOST_PAGES = 25
MOST_OLD_THREADS = 20


async def missed(api: Api, channel: str, known_threads: Sequence[str], since: float) -> list[Json]:
    """A conversation's messages and replies after `since`, oldest first."""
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
