"""Calls that run a few seconds after the reply, unless the owner aborts them."""

from collections.abc import Mapping

from brain.core.base.phrases import phrase
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.store.database import Journal, Tx
from brain.features.countdown import countdown


class Countdown(Feature):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def cards(self) -> Mapping[str, CardHandler]:
        return {countdown.KIND: countdown.on_answer}

    async def start(self) -> None:
        await self._journal.step(countdown.drop, phrase("Dropped, because I restarted."))

    def erasing(self, tx: Tx, conversation: int) -> None:
        countdown.erase(tx, conversation)
