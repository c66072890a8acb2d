"""Everything that goes wrong. The full disk and the clock are the server's own, never the machine's."""

import contextlib
import resource
from collections import Counter

import psutil

from brain.core.base.home import write_atomically
from tests.support import slack_api, telegram_api
from tests.support.damage import damage_page
from tests.support.server import STRANGER

HOUR = 3600
JUMPS = (90, -90, -HOUR, -5 * HOUR, 4 * HOUR, 26 * HOUR)
# Each is met at another step of a turn, and none by the start.
PAGES = ("requests_conversation", "outbox_conversation", "messages_conversation", "sent_item", "memory_work", "audit")
_WHATSAPP = {
    "429": "server returned error 429",
    "5xx": "server returned error 503",
    "drop": "timed out waiting for message send response",
}


class Faults:
    def __init__(self, server, platforms, chance, rate):
        self.counts, self.rate = Counter(), rate
        self.clock = server.folder / "clock"
        self._server, self._platforms, self._chance = server, platforms, chance
        self._offset = self._latest = 0
        self.offline = self.provider_down = False
        self._set_clock(0)
        platforms.telegram.fault, platforms.slack.api.fault = self._telegram, self._slack
        platforms.whatsapp.fault = lambda _: _WHATSAPP.get(self.draw("platform", *_WHATSAPP))

    def draw(self, where, *kinds):
        if self._chance.random() >= self.rate:
            return None
        self.counts[where, kind := self._chance.choice(kinds)] += 1
        return kind

    def _telegram(self, *_):
        match self.draw("platform", "429", "5xx", "drop"):
            case "429":
                raise telegram_api.ApiError(429, "Too Many Requests: retry after 1", retry_after=1)
            case "5xx":
                raise telegram_api.ApiError(502, "Bad Gateway")
            case "drop":
                raise telegram_api.Drop

    def _slack(self, *_):
        if self.offline:
            raise slack_api.ApiError("service_unavailable", 503)
        match self.draw("platform", "429", "5xx", "drop"):
            case "429":
                raise slack_api.ApiError("ratelimited", 429, {"Retry-After": "1"})
            case "5xx":
                raise slack_api.ApiError(*self._chance.choice([("service_unavailable", 503), ("internal_error", 500)]))
            case "drop":
                raise slack_api.Drop

    async def cut_sockets(self):
        self.counts["sockets"] += 1
        self._platforms.whatsapp.disconnect()
        with contextlib.suppress(ConnectionError):
            await self._platforms.slack.api.disconnect(politely=self._chance.random() < 0.5)
        self._platforms.whatsapp.reconnect()

    @contextlib.asynccontextmanager
    async def outage(self):
        """No platform and no model can be reached."""
        self.counts["outages"] += 1
        telegram, whatsapp = self._platforms.telegram, self._platforms.whatsapp
        self.offline = telegram.offline = True
        telegram.say(STRANGER, "This ends the poll that is under way.")
        whatsapp.refuse = "failed to dial whatsapp web websocket"
        whatsapp.disconnect()
        with contextlib.suppress(ConnectionError):
            await self._platforms.slack.api.disconnect(politely=False)
        try:
            yield
        finally:
            self.offline, telegram.offline, whatsapp.refuse = False, False, None
            whatsapp.reconnect()

    def close_topic(self, chat):
        self.counts["topics"] += 1
        self._platforms.close_topic(chat)

    def jump_clock(self, seconds):
        self.counts["jumps"] += 1
        self.pass_time(seconds)

    @contextlib.contextmanager
    def flicker(self):
        """Ahead and behind by turns."""
        self.counts["flickers"] += 1
        write_atomically(self.clock, str(self._offset + (30 if self.counts["flickers"] % 2 else -30) * 24 * HOUR))
        try:
            yield
        finally:
            self._set_clock(self._offset)

    def damage_a_page(self):
        """Returns what mends it, as a new disk would."""
        self.counts["pages"] += 1
        return damage_page(self._server, self._chance.choice(PAGES))

    def pass_time(self, seconds):
        self._set_clock(self._offset + seconds)

    def catch_clock_up(self):
        """After a jump back, what was scheduled before it is rightly hours away."""
        self._set_clock(self._latest)

    def _set_clock(self, offset):
        self._offset, self._latest = offset, max(offset, self._latest)
        write_atomically(self.clock, str(offset))

    @contextlib.contextmanager
    def full_disk(self):
        """With a file size limit of zero, every write of the server and its children fails."""
        self.counts["disks"] += 1
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        self._limit((0, usual[1]))
        try:
            yield
        finally:
            self._limit(usual)

    def _limit(self, limits):
        for _ in range(2):  # a child that started during the first pass has inherited the old limit
            for process in self._server.tree():
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.rlimit(resource.RLIMIT_FSIZE, limits)
