"""What becomes of jobs when the clock goes back, since it may have been ahead when they last fell due."""

import json
from datetime import tzinfo

from brain.core.store.database import Tx
from brain.features.schedule import jobs, run_rows
from brain.features.schedule.jobs import Stored

EARLY_SECONDS = 86400  # A one-off that came this much too soon comes again.
_DELAYS = "jobs.delays"


def note_delay(tx: Tx, job: Stored) -> None:
    """Remembers when a one-off was set as "in 15 minutes", which `timing.pinned` writes as a date with an offset."""
    if not job.spec.schedule.is_one_off or job.spec.schedule.follows_the_wall:
        return
    live = {f"{each.id} {each.schedule}" for each in jobs.scheduled(tx, "Once")}
    kept = {key: at for key, at in json.loads(tx.recall(_DELAYS) or "{}").items() if key in live}
    tx.remember(_DELAYS, json.dumps(kept | {f"{job.id} {job.schedule}": tx.believed}))


def set_at(tx: Tx, job: Stored) -> float:
    """0 for a job that was given a date."""
    return float(json.loads(tx.recall(_DELAYS) or "{}").get(f"{job.id} {job.schedule}", 0))


def follow(tx: Tx, jump: float, zone: tzinfo) -> None:
    if jump >= 0:
        return
    for job in (job for job in jobs.between(tx) if (job.next_at or 0) > tx.now):
        true_next = job.spec.schedule.after(tx.now, job.spec.zone_or(zone), job.next_at)
        if job.spec.schedule.is_one_off and job.next_at and (since := set_at(tx, job)) > tx.now:
            # A jump across a restart is known only roughly, so no more than the whole delay is left.
            true_next = min(job.next_at + jump, tx.now + (job.ahead_at or job.next_at) - since)
        if true_next and job.next_at and true_next < job.next_at - 1:
            jobs.update(tx, job.id, next_at=true_next, ahead_at=max(job.next_at, job.ahead_at or 0))
    run_rows.shift_queued(tx, jump)
    for run in run_rows.ahead_of_the_clock(tx):
        job = jobs.get(tx, run.job)
        if not job.spec.schedule.is_one_off or job.next_at or job.added_at > tx.now + EARLY_SECONDS:
            continue
        if run.state in ("missed", "skipped"):
            jobs.update(tx, job.id, next_at=run.first_at)
            run_rows.remove(tx, run.id)
        elif run.first_at > tx.now + EARLY_SECONDS:
            snoozed = [other.first_at for other in run_rows.of_job(tx, job.id) if other.cause == "snooze"]
            if run.first_at not in snoozed:
                run_rows.add(tx, job.id, "snooze", "queued", [run.first_at], run.first_at)
