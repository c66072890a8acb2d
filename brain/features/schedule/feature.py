"""Scheduled jobs, reminders and the digest."""

from collections.abc import Mapping, Sequence
from functools import partial

from brain.core.base.home import Home
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Lanes, Tasks
from brain.core.chat.outbox import Item
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.nightly import NightlyWork
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.core.turns.control import Ended
from brain.features.schedule import batches, cards, digest, pruning, reminders, run_rows, runs, setbacks
from brain.features.schedule.commands import digest_command, jobs_command, timezone
from brain.features.schedule.digest import Digests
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

    def __init__(
        self, home: Home, journal: Journal, tasks: Tasks, server: ServerState, scheduler: Scheduler, digests: Digests
    ) -> None:
        self._home, self._journal, self._tasks, self._server = home, journal, tasks, server
        self._scheduler, self._digests = scheduler, digests
        self._deletions = Lanes[None](tasks, lambda _: batches.delete_confirmed(journal, scheduler))
        journal.after(batches.CONFIRMED, self._deletions.wake)
        journal.after(digest.ANSWERED_ALL, lambda _: tasks.start(digests.write_waiting()))

    def cards(self) -> Mapping[str, CardHandler]:
        return {reminders.KIND: reminders.on_answer, digest.KIND: digest.on_answer, batches.KIND: batches.on_answer}

    def nightly(self) -> Sequence[NightlyWork]:
        return [NightlyWork("pruning", partial(pruning.prune, self._home, self._journal))]

    async def start(self) -> None:
        if self._server.serving:
            self._deletions.wake(None)
            self._tasks.start(self._scheduler.watch())
            self._tasks.start(self._digests.write_waiting())

    def call_suspended(self, tx: Tx, call: int) -> None:
        cards.on_suspended(tx, call)

    def origin_of(self, tx: Tx, item: Item) -> str | None:
        return reminders.origin_of(tx, item)

    def turn_ended(self, tx: Tx, ended: Ended) -> None:
        runs.on_ended(tx, ended, self._scheduler.zone)

    def cancelled(self, tx: Tx, conversation: int) -> None:
        runs.on_cancelled(tx, conversation)

    def message_closed(self, tx: Tx, item: Item) -> None:
        run_rows.note_delivery(tx, item)

    def clock_settled(self, tx: Tx, jump: float) -> None:
        setbacks.follow(tx, jump, self._scheduler.zone())
