"""Whether a channel works. The owner hears on another one when it stays down, and when it is back."""

import asyncio
import logging
import time

from brain.core.base.chats import title_of
from brain.core.base.phrases import phrase
from brain.core.base.tasks import Tasks, wait_until_set
from brain.core.base.translatable import translatable
from brain.core.chat import outbox, owners
from brain.core.store.database import Journal, Tx

log = logging.getLogger(__name__)
OUTAGE_SECONDS = 300


class ChannelHealth:
    def __init__(self, name: str, journal: Journal, tasks: Tasks) -> None:
        self._name, self._journal, self._tasks = name, journal, tasks
        self._alarm: asyncio.TimerHandle | None = None
        self._reported = ""
        self._report_item = 0
        self.trouble: str | None = "connecting"
        self.up_since = 0.0  # by the monotonic clock
        self.next_up = asyncio.Event()
        """Set, and replaced, each time that the channel says it is up. Sends that wait are then tried at once."""

    def up(self) -> None:
        self._cancel_alarm()
        if self.trouble:
            self.up_since = time.monotonic()
        if self._reported:
            self._tasks.start(self._journal.step(self._tell_of_return))
        self.trouble, self._reported = None, ""
        self.next_up.set()
        self.next_up = asyncio.Event()

    def down(self, why: str, *, needs_owner: bool = False) -> None:
        if why != self.trouble:
            log.warning("%s: %s", title_of(self._name), why)
        self.trouble = why
        if needs_owner and why != self._reported:
            self._report()
        elif not self._alarm and not self._reported:
            self._alarm = asyncio.get_running_loop().call_later(OUTAGE_SECONDS, self._report)

    async def until_up(self, seconds: float) -> None:
        if self.trouble:
            await wait_until_set(self.next_up, seconds)

    def _report(self) -> None:
        self._cancel_alarm()
        self._reported = self.trouble or ""
        name = title_of(self._name)
        text = phrase("{channel} is not working. {why}", channel=name, why=translatable(self._reported))
        self._tasks.start(self._journal.step(self._tell_elsewhere, text))

    def _cancel_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None

    def _tell_elsewhere(self, tx: Tx, text: str) -> None:
        if chat := owners.elsewhere(tx, self._name):
            self._report_item = outbox.report(tx, chat, text)

    def _tell_of_return(self, tx: Tx) -> None:
        """When the whole network was out, the bad news has not left either, and neither is worth sending."""
        if not outbox.drop_unsent(tx, self._report_item):
            self._tell_elsewhere(tx, phrase("{channel} works again.", channel=title_of(self._name)))
