"""Records each call, priced from rates that are kept in the journal. A worker looks up the rates that are not."""

import json
import logging
import time
from dataclasses import replace

from brain.core.base.errors import Problem
from brain.core.base.messages import Usage
from brain.core.base.settings import Settings
from brain.core.base.tasks import Lanes, Tasks
from brain.core.base.workers import Workers
from brain.core.models.metering import ModelCall
from brain.core.models.providers import resolve
from brain.core.store.database import Event, Journal, Tx
from brain.features.usage import rows

log = logging.getLogger(__name__)
KEPT_SECONDS = 7 * 86400
RETRY_SECONDS = 600
RECORDED = Event[None]()
"""A row has been added to `usage`."""
_UNPRICED = Event[None]()

Rates = dict[str, list[tuple[int, float]]]
"""For each kind of token: the US dollars that a million cost, in a request of more than so many."""


def price(tx: Tx, model: str, at: float, usage: Usage) -> tuple[str, float]:
    """The `pricing` and `cost` of a row of `usage`."""
    stored = tx.value("SELECT rates FROM rates WHERE model = ? AND until > ? ORDER BY until LIMIT 1", model, at)
    if stored is None:
        return "due", 0
    rates: Rates | None = json.loads(stored)
    if rates is None:
        return "unknown", 0
    fresh = max(usage.input - usage.cache_read - usage.cache_write, 0)
    counts = {"input": fresh, "output": usage.output, "cache_read": usage.cache_read, "cache_write": usage.cache_write}
    rate = {kind: [dollars for start, dollars in rates[kind] if usage.input > start][-1] for kind in counts}
    return "priced", sum(count * rate[kind] for kind, count in counts.items()) / 1e6


class Prices:
    def __init__(self, settings: Settings, journal: Journal, tasks: Tasks) -> None:
        self._settings, self._journal = settings, journal
        self._lane = Lanes[None](tasks, self._price_what_is_due)
        journal.after(_UNPRICED, self._lane.wake)

    def wake(self) -> None:
        self._lane.wake(None)

    async def settle(self) -> None:
        """Returns once every call so far has its price, or is known to have none."""
        self.wake()
        await self._lane.idle(None)

    async def _price_what_is_due(self, _: None) -> None:
        due = await self._journal.step(rows.due)
        for name in sorted({row.model for row in due}):
            since = min(row.at for row in due if row.model == name)
            await self._journal.step(_apply, name, await self._look_up(name, since))

    async def _look_up(self, name: str, since: float) -> list[tuple[float, Rates | None]]:
        worker, now = Workers(size=1), time.time()
        try:
            model = resolve(self._settings, name)
            asked = (model.id, model.provider.name, model.base_url, max(since, now - KEPT_SECONDS))
            until = max(since, now) + KEPT_SECONDS
            return await worker.call("brain.features.usage.price_table:look_up", *asked, until, timeout=60)
        except (Problem, OSError) as problem:
            log.warning("The price of %s could not be looked up, so its tokens are counted instead: %s", name, problem)
            return [(max(since, now) + RETRY_SECONDS, None)]
        finally:
            await worker.close()


def _apply(tx: Tx, model: str, periods: list[tuple[float, Rates | None]]) -> None:
    tx.run("DELETE FROM rates WHERE model = ?", model)
    for until, rates in periods:
        tx.insert("rates", model=model, until=until, rates=json.dumps(rates))
    for row in (row for row in rows.due(tx) if row.model == model):
        usage = Usage(input=row.input, output=row.output, cache_read=row.cache_read, cache_write=row.cache_write)
        rows.set_price(tx, row.id, *price(tx, model, row.at, usage))


def record(tx: Tx, call: ModelCall) -> None:
    """Adds a row for each billed attempt. What the provider did not count, or broke off before counting, is guessed."""
    conversation, attempts, estimate, purpose = call
    purpose = purpose or (conversation.kind if conversation else "other")
    for attempt in (attempt for attempt in attempts if attempt.billed):
        model, counted, written = attempt.model, attempt.usage, attempt.characters // 4
        output = (counted.output or written) if attempt.whole else max(counted.output, written)
        usage = replace(counted, input=counted.input or estimate, output=output)
        pricing, cost = ("local", 0.0) if model.free else price(tx, model.name, tx.believed, usage)
        columns = {"model": model.name, "purpose": purpose, "pricing": pricing, "cost": cost}
        rows.add(tx, conversation, usage, guessed=usage != counted, **columns)
        tx.emit(RECORDED, None)
        if pricing == "due":
            tx.emit(_UNPRICED, None)
