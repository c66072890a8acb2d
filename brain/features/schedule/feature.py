"""Scheduled jobs, reminders and the digest."""

from collections.abc import Mapping, Sequence
from functools import partial

from brain.core.base.home import Home
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Lanes, Tasks
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.nightly import NightlyWork
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.core.tools.registry import Registry
from brain.core.turns.control import Ended
from brain.features.schedule import batches, cards, digest, pruning, reminders, run_rows, runs, setbacks
from brain.features.schedule.commands import digest_command, jobs_command, timezone
from brain.features.schedule.scheduler import Scheduler


class Scheduling(Feature):
    commands = (digest_command, jobs_command, timezone)
    tables = (
        # A job that is still in heartbeat.md must go on saying the same.
        Table(
            "jobs",
            text="last_result last_outside",
            records="spec",
            other="schedule deed zone",
            forget_only={"spec": "gone_at IS NOT NULL"},
        ),
        Table("runs", text="error", other="cause state delivery", in_conversation=True),
    )

    call_suspended = staticmethod(cards.on_suspended)
    origin_of = staticmethod(reminders.origin_of)
    cancelled = staticmethod(runs.on_cancelled)
    message_closed = staticmethod(run_rows.note_delivery)

    def __init__(
        self, home: Home, journal: Journal, tasks: Tasks, server: ServerState, scheduler: Scheduler, registry: Registry
    ) -> None:
        self._home, self._journal, self._tasks, self._server, self._scheduler = home, journal, tasks, server, scheduler
        self._deletions = Lanes[None](tasks, lambda _: batches.delete_confirmed(journal, scheduler))
        self._digests = Lanes[None](tasks, lambda _: digest.write_waiting(journal, registry, scheduler))
        journal.after(batches.CONFIRMED, self._deletions.wake)
        journal.after(digest.ANSWERED_ALL, self._digests.wake)

    def cards(self) -> Mapping[str, CardHandler]:
        return {reminders.KIND: reminders.on_answer, digest.KIND: digest.on_answer, batches.KIND: batches.on_answer}

    def nightly(self) -> Sequence[NightlyWork]:
        return [NightlyWork("pruning", partial(pruning.prune, self._home, self._journal))]

    async def start(self) -> None:
        if self._server.serving:
            self._deletions.wake(None)
            self._tasks.start(self._scheduler.watch())
            self._digests.wake(None)

    def turn_ended(self, tx: Tx, ended: Ended) -> None:
        runs.on_ended(tx, ended, self._scheduler.zone)

    def clock_settled(self, tx: Tx, jump: float) -> None:
        setbacks.follow(tx, jump, self._scheduler.zone())
