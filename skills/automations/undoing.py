"""A job as it was before a call, and the way back to that."""

from typing import Any, TypedDict

from brain.core.safety import grants
from brain.core.safety.grants import Grant
from brain.core.store.database import Tx
from brain.features.schedule import jobs
from brain.features.schedule.job import Job
from brain.features.schedule.jobs import Stored
from brain.features.schedule.scheduler import Scheduler
from wolfeel import Context, Problem


class State(TypedDict):
    spec: str
    paused: bool
    grants: list[Any]


class Change(TypedDict):
    id: int
    before: State | None
    after: State | None


def state(tx: Tx, job: int) -> State | None:
    if not tx.one("SELECT 1 FROM jobs WHERE id = ? AND gone_at IS NULL AND NOT spent", job):
        return None
    row = jobs.get(tx, job)
    return State(spec=row.spec.dump(), paused=bool(row.paused), grants=list(grants.of(tx, row.subject)))


async def take_back(context: Context, change: Change) -> None:
    scheduler, before, after = context.use(Scheduler), change["before"], change["after"]
    await scheduler.reload()
    now = await context.journal.step(state, change["id"])
    if after and not now and before and _was_used_up(context, before, after):
        after = None
    if after and not now:
        raise Problem("It has run, or has been deleted, since.")
    if (now and (now["spec"], now["paused"])) != (after and (after["spec"], after["paused"])):
        raise Problem("It has been changed again since.")
    row = await context.journal.step(jobs.get, change["id"]) if now else None
    if before:
        restored = await scheduler.put(Job.load(before["spec"]), row)
        await context.journal.step(_restore, restored, before, scheduler)
    elif row:
        await scheduler.delete(row)


def _was_used_up(context: Context, before: State, after: State) -> bool:
    """Whether a job with times still to come was made a one-off, which goes once it has run."""
    old, now = Job.load(before["spec"]), context.journal.clock.now()
    due = old.schedule.first(now, old.zone_or(context.use(Scheduler).zone()))
    return Job.load(after["spec"]).schedule.is_one_off and (due is None or due > now)


def _restore(tx: Tx, job: Stored, before: State, scheduler: Scheduler) -> None:
    grants.replace_all(tx, job.subject, [Grant(*grant) for grant in before["grants"]])
    if job.paused != before["paused"]:
        jobs.set_paused(tx, job, before["paused"], scheduler.zone())
