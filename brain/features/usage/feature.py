"""Prices, the ledger and the daily cap. None of them holds a task while nothing is owed."""

from collections.abc import Mapping

from brain.core.base.server_state import ServerState
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.models.providers import Model
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal
from brain.core.store.tables import Table
from brain.core.tools.registry import Registry
from brain.features.usage import budget, outcomes
from brain.features.usage.budget import Budget
from brain.features.usage.commands import budget_, usage
from brain.features.usage.ledger import Ledger
from brain.features.usage.prices import Prices, record


class Spending(Feature):
    commands = (usage, budget_)
    tables = (
        Table("usage", other="subject model purpose pricing"),
        Table("rates", other="model rates"),
        Table("budget_waits"),
    )
    model_called = staticmethod(record)

    def __init__(
        self, journal: Journal, server: ServerState, registry: Registry, prices: Prices, cap: Budget, ledger: Ledger
    ) -> None:
        self._journal, self._server, self._registry = journal, server, registry
        self._prices, self._cap, self._ledger = prices, cap, ledger

    def cards(self) -> Mapping[str, CardHandler]:
        return {budget.KIND: self._cap.on_answer}

    async def start(self) -> None:
        self._prices.wake()
        self._cap.wake()
        await self._ledger.catch_up()

    async def stop(self) -> None:
        if self._server.started_at:
            await self._ledger.write()

    async def system_prompt(self, conversation: Conversation) -> Mapping[str, str]:
        if conversation.is_group:
            return {}
        learned = await self._journal.step(outcomes.digest, outcomes.installed(self._registry))
        return {"Learned from earlier calls": learned}

    async def check_model_call(self, model: Model) -> None:
        await self._cap.check(model)
