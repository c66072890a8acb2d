"""The program's own nightly tasks. They are not in heartbeat.md, and say nothing unless they fail."""

import asyncio
import datetime
import json
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from brain.core.base.phrases import phrase
from brain.core.base.settings import Settings, owner_zone
from brain.core.base.tasks import Lanes, Tasks
from brain.core.chat import outbox
from brain.core.models.errors import Outage
from brain.core.store.database import Journal, Tx

log = logging.getLogger(__name__)
ATTEMPTS = 3
RETRY_SECONDS = 600
LONGEST_NIGHT = 26 * 3600  # What is due later than this was planned by a clock that was ahead.
# Timers stand still while a machine is suspended, so the wall clock is read this often.
POLL_SECONDS = 10


class NightlyWork(NamedTuple):
    """Finishes once a night, in the owner's zone. However many nights were missed, one is made up.

    Work that fails or is cut short is begun again, three times at most, and then the owner is told.
    An outage of the model's provider is no failure: the work is tried until it is over.
    """

    name: str
    run: Callable[[], Awaitable[object]]
    at: datetime.time = datetime.time(3, 30)

    def after(self, moment: float, zone: datetime.tzinfo) -> float:
        today = datetime.datetime.fromtimestamp(moment, zone).date()
        days = (today, today + datetime.timedelta(days=1))
        return next(at for day in days if (at := datetime.datetime.combine(day, self.at, zone).timestamp()) > moment)


class Nightly:
    def __init__(self, work: Sequence[NightlyWork], journal: Journal, tasks: Tasks, settings: Settings) -> None:
        self._work = {each.name: each for each in work}
        self._journal, self._settings = journal, settings
        self._lanes = Lanes[str](tasks, self.attend)
        self._due: dict[str, float | None] = {}  # None while its lane looks

    async def watch(self) -> None:
        while True:
            if not (self._journal.fault or self._journal.clock.jump()):
                self._wake_due(time.time())
            await asyncio.sleep(POLL_SECONDS)

    def _wake_due(self, now: float) -> None:
        for name in self._work:
            due = self._due.get(name, 0)
            if due is not None and not now < due <= now + LONGEST_NIGHT:
                self._due[name] = None
                self._lanes.wake(name)

    async def attend(self, name: str) -> None:
        """Runs the task if it is due."""
        journal = self._journal
        if await journal.step(self._claim, name):
            try:
                await self._work[name].run()
            except Outage as outage:
                log.warning("The nightly task %s waits: %s", name, outage)
                await journal.step(lambda tx: self._set(tx, name, tx.believed + RETRY_SECONDS))
            except Exception:
                log.exception("The nightly task %s failed", name)
            else:
                await journal.step(self._set, name)

    def _claim(self, tx: Tx, name: str) -> bool:
        due, attempts = json.loads(tx.recall(f"nightly.{name}") or "[null, 0]")
        if due and due > tx.believed + LONGEST_NIGHT:
            due, attempts = None, 0
        if due and due > tx.believed:
            self._due[name] = due
            return False
        if attempts >= ATTEMPTS:
            outbox.tell_owner(tx, phrase("The nightly task {name} failed. The log says why.", name=name))
        if not due or attempts >= ATTEMPTS:
            self._set(tx, name)
            return False
        self._set(tx, name, tx.believed + RETRY_SECONDS, attempts + 1)
        return True

    def _set(self, tx: Tx, name: str, due: float | None = None, attempts: int = 0) -> None:
        due = due or self._work[name].after(tx.believed, owner_zone(self._settings))
        tx.remember(f"nightly.{name}", json.dumps([due, attempts]))
        self._due[name] = due
