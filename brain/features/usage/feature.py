"""Prices, the ledger and the daily cap. None of them holds a task while nothing is owed."""

from brain.core.base.tasks import Lanes
from brain.core.brain import Brain
from brain.core.chat.prompts import ANSWERED
from brain.core.store.database import Tx
from brain.features.usage import budget, ledger, meter
from brain.features.usage.prices import Prices


def install(brain: Brain) -> None:
    _ = brain.settings[budget.DAILY_BUDGET_USD]  # A mistake in it is named at the start.
    journal, prices = brain.journal, brain.service(Prices)
    writer = Lanes[None](brain.tasks, lambda _: ledger.write_soon(brain))
    watcher = Lanes[None](brain.tasks, lambda _: budget.watch(brain))
    journal.after(meter.UNPRICED, lambda _: prices.wake())
    journal.after(meter.USED, lambda _: writer.wake(None))
    journal.after(budget.HELD, watcher.wake)
    journal.during(ANSWERED, lambda tx, answer: budget.on_answer(tx, brain, answer))

    async def start() -> None:
        prices.wake()
        watcher.wake(None)
        if await journal.step(_unwritten):
            writer.wake(None)

    async def stop() -> None:
        if brain.started_at:
            await ledger.write(brain)

    brain.on_start.append(start)
    brain.on_stop.append(stop)


def _unwritten(tx: Tx) -> bool:
    return bool(tx.one("SELECT 1 FROM usage WHERE id > ? LIMIT 1", int(tx.recall("ledger.written") or 0)))
