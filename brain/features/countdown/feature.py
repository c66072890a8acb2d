"""Calls that run a few seconds after the reply, unless the owner aborts them."""

from collections.abc import Iterable, Mapping

from brain.core.base.phrases import phrase
from brain.core.chat import prompts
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
        await self._journal.step(prompts.withdraw, phrase("Dropped, because I restarted."), kind=countdown.KIND)

    def background_work(self, tx: Tx) -> Iterable[int]:
        return [card.data for card in prompts.waiting(tx, kind=countdown.KIND)]

    def erasing(self, tx: Tx, conversation: int) -> None:
        prompts.erase(tx, countdown.KIND, data=conversation)
