"""Scheduled jobs, reminders and the digest."""

from brain.core.base.tasks import Lanes
from brain.core.brain import Brain
from brain.core.chat import outbox
from brain.core.chat.prompts import ANSWERED
from brain.core.store.timekeeping import SETTLED
from brain.core.store.turns import SUSPENDED
from brain.core.turns.control import CANCELLED, ENDED
from brain.features.schedule import batches, cards, delivery, digest, reminders, runs, setbacks
from brain.features.schedule.scheduler import Scheduler


def install(brain: Brain) -> None:
    journal, scheduler, digests = brain.journal, brain.service(Scheduler), brain.service(digest.Digests)
    journal.during(ENDED, lambda tx, ended: runs.on_ended(tx, ended, scheduler.zone))
    journal.during(CANCELLED, runs.on_cancelled)
    journal.during(SUSPENDED, cards.on_suspended)
    journal.during(SETTLED, lambda tx, jump: setbacks.follow(tx, jump, scheduler.zone()))
    journal.during(outbox.CLOSED, delivery.on_closed)
    journal.during(ANSWERED, reminders.on_answer)
    journal.during(ANSWERED, digest.on_answer)
    journal.after(digest.ANSWERED_ALL, lambda _: brain.tasks.start(digests.write_waiting()))
    deletions = Lanes[None](brain.tasks, lambda _: batches.delete_confirmed(brain))
    journal.during(ANSWERED, batches.on_answer)
    journal.after(batches.CONFIRMED, deletions.wake)

    async def start() -> None:
        if brain.serving:
            deletions.wake(None)
            brain.tasks.start(scheduler.watch())
            brain.tasks.start(digests.write_waiting())

    brain.on_start.append(start)
