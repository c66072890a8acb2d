"""Keeps sends within a platform's rate limits."""

import asyncio
import time

from brain.core.base.chats import Chat
from brain.core.base.settings import Setting, Settings, yes_or_no
from brain.core.chat.channel import Capabilities

CHAT_BURST = 4
SEND_PACING = Setting(
    "SEND_PACING",
    "Whether to keep to the platforms' rate limits. Turn it off only for a server of your own.",
    True,
    yes_or_no,
)


class Pacer:
    def __init__(self, settings: Settings) -> None:
        self._enabled = settings[SEND_PACING]
        self._clear_at: dict[object, float] = {}

    async def wait(self, chat: Chat, limits: Capabilities, *, group: bool) -> None:
        if not self._enabled:
            return
        interval = max(limits.chat_interval, limits.group_interval if group else 0)
        await self._take((chat.channel, chat.id), interval, CHAT_BURST)
        if limits.overall_per_second:
            await self._take(chat.channel, 1 / limits.overall_per_second, limits.overall_per_second)

    def has_room(self, chat: Chat) -> bool:
        """Whether a message that may as well be left out, such as a preview, would delay no other."""
        return self._clear_at.get((chat.channel, chat.id), 0) <= time.monotonic()

    async def _take(self, key: object, interval: float, burst: float) -> None:
        now = time.monotonic()
        clear_at = self._clear_at[key] = max(self._clear_at.get(key, 0), now) + interval
        if (wait := clear_at - now - interval * burst) > 0:
            await asyncio.sleep(wait)
