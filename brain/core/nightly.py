"""The program's own nightly tasks. They are not in heartbeat.md, and say nothing unless they fail."""

import json
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from brain.core.base.phrases import phrase
from brain.core.base.settings import owner_zone
from brain.core.base.tasks import Lanes
from brain.core.chat import outbox
from brain.core.models.errors import Outage
from brain.core.store.database import Tx
from brain.features.schedule import timing

if TYPE_CHECKING:
    from brain.core.brain import Brain

log = logging.getLogger(__name__)
ATTEMPTS = 3
RETRY_SECONDS = 600
LONGEST_NIGHT = 26 * 3600  # What is due later than this was planned by a clock that was ahead.
Work = Callable[[], Awaitable[object]]


def every_night(brain: "Brain", name: str, work: Work, at: str = "03:30") -> None:
    """Has `work` finish once a night in the owner's zone. However many nights were missed, it makes up one.

    Work that fails or is cut short is begun again, three times at most, and then the owner is told.
    An outage of the model's provider is no failure: the work is tried until it is over.
    """
    brain.service(Nightly).tasks[name] = timing.parse(f"Nightly ({at})"), work


class Nightly:
    def __init__(self, brain: "Brain") -> None:
        self._brain = brain
        self._lanes = Lanes[str](brain.tasks, self.attend)
        self._due: dict[str, float] = {}
        self.tasks: dict[str, tuple[timing.Schedule, Work]] = {}

    def poll(self) -> None:
        journal, now = self._brain.journal, time.time()
        for name in () if journal.fault or journal.clock.jump() else self.tasks:
            if (due := self._due.get(name, 0)) <= now or now + LONGEST_NIGHT < due < float("inf"):
                self._due[name] = float("inf")
                self._lanes.wake(name)

    async def attend(self, name: str) -> None:
        """Runs the task if it is due."""
        journal = self._brain.journal
        if await journal.step(self._claim, name):
            try:
                await self.tasks[name][1]()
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
        due = due or self.tasks[name][0].after(tx.believed, owner_zone(self._brain.settings))
        tx.remember(f"nightly.{name}", json.dumps([due, attempts]))
        self._due[name] = due or 0
