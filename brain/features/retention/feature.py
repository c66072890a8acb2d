"""Old logs, voice notes, tool output and bookkeeping rows go once a night."""

from collections.abc import Sequence
from datetime import time

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.feature import Feature
from brain.core.nightly import NightlyWork
from brain.core.store.database import Journal


class Retention(Feature):
    def __init__(self, home: Home, settings: Settings, journal: Journal) -> None:
        self._home, self._settings, self._journal = home, settings, journal

    def nightly(self) -> Sequence[NightlyWork]:
        return [NightlyWork("retention", self._sweep, at=time(4, 10))]

    async def _sweep(self) -> None:
        from brain.features.retention import retention

        await retention.sweep(self._home, self._settings, self._journal)
