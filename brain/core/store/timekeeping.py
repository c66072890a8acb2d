"""Watches the clock for the journal: announces jumps that last, and keeps a time that has surely passed."""

import logging
import time

from brain.core.store.database import Event, Journal, Tx

log = logging.getLogger(__name__)
STEADY_SECONDS = 600
NOTE_SECONDS = 3600

SETTLED = Event[float](contained=True)
"""The clock is believed again, after a jump of so many seconds. That is 0 if it came back by itself."""


def surely_past(tx: Tx) -> float:
    """The time from which old things expire. A clock that has jumped ahead, or started wrong, does not move it."""
    return min(tx.now, tx.believed, float(tx.recall("clock.sure") or tx.now))


class Timekeeper:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._clock = journal.clock
        self._noted_at = -float("inf")
        journal.after(SETTLED, journal.clock.believe)

    async def start(self) -> None:
        await self._journal.step(self._start)

    def _start(self, tx: Tx) -> None:
        seen = float(tx.recall("clock.seen") or 0)
        self._clock.begin(seen)
        tx.remember("clock.seen", str(max(seen, tx.now)))
        if not seen:
            tx.remember("clock.sure", str(tx.now))

    async def look(self) -> None:
        """Call it every second or so."""
        if self._clock.verdict() is not None:
            await self._journal.step(self._settle)
        elif time.monotonic() > max(self._clock.steady_since + STEADY_SECONDS, self._noted_at + NOTE_SECONDS):
            self._noted_at = time.monotonic()
            await self._journal.step(_note)

    def _settle(self, tx: Tx) -> None:
        if (jump := self._clock.verdict()) is not None:
            log.info("The clock jumped, and is now %+.0f s from where it was", jump)
            tx.believed = tx.now
            tx.remember("clock.seen", str(tx.now))
            tx.remember("clock.sure", str(surely_past(tx)))
            tx.emit(SETTLED, jump)


def _note(tx: Tx) -> None:
    tx.remember("clock.seen", str(tx.believed))
    tx.remember("clock.sure", str(tx.believed))
