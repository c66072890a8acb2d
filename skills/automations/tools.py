import re
import time
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from brain.core import Brain
from brain.phrases import in_english, phrase
from brain.schedule import delivery, heartbeat, jobs, needs, reports, runs, timing
from brain.schedule.job import Job
from brain.schedule.jobs import Stored
from brain.schedule.scheduler import Scheduler, describe_faults, known_faults
from brain.settings import time_zone
from brain.store.database import Tx
from wolfeel import Context, Effect, Need, Problem, Result, tool

MOST_LISTED = 50
Named = Annotated[str, Field(description="Its number")]


@tool(Effect.LASTING, core=True, secrets="keep")
async def automation_create(
    context: Context,
    schedule: str,
    instruction: str,
    reminder: bool | None = None,
    quiet: bool = False,
    voice: bool = False,
    zone: str = "",
) -> Result:
    """Schedule a job: In (15m), Once (YYYY-MM-DD HH:MM), Every (2h), Daily|Weekday (07:00), Weekly (Mon 07:00),
    Cron (...). reminder: send the text as is. quiet: only if news."""
    job = _new_job(context, schedule, instruction, reminder, quiet, voice, zone)
    chat = await context.journal.step(delivery.marker_for, context.chat)
    return await _confirm(context, await context.use(Scheduler).put(replace(job, chat=chat)))


@automation_create.assess
def _creating(
    context: Context, schedule: str, instruction: str, reminder: bool | None, quiet: bool, voice: bool, zone: str
) -> Need:
    job = _new_job(context, schedule, instruction, reminder, quiet, voice, zone)
    return _need(context, f"schedule a job, {job.heading}", job, harmless=bool(job.literal))


def _new_job(
    context: Context, schedule: str, instruction: str, reminder: bool | None, quiet: bool, voice: bool, zone: str
) -> Job:
    job = Job(heading="", instruction=heartbeat.tidy(instruction), reminder=reminder, quiet=quiet, voice=voice)
    job = _timed(context, replace(job, zone=_zone(zone)), schedule)
    # Nobody approves a reminder, so its words stay marked as what they may be.
    return replace(job, outside=context.conversation.outside) if job.literal else job


def _zone(typed: str) -> str:
    try:
        return typed.strip() and str(time_zone(typed))
    except ValueError as error:
        raise Problem(f"zone {error}.") from None


def _timed(context: Context, job: Job, typed: str) -> Job:
    now, zone = time.time(), job.zone_or(context.use(Scheduler).zone())
    schedule = timing.pinned(timing.parse(typed), now, zone)
    if re.fullmatch(r"Weekly \(\w+ \S+", schedule.heading) and not re.search("every|each|week|days", typed, re.I):
        raise Problem(f'"{typed}" may mean once or every week. Write Once (YYYY-MM-DD HH:MM) or {schedule.heading}.')
    if (schedule.first(now, zone) or now) < now - runs.LATE_SECONDS:
        raise Problem(f"{schedule.heading} is in the past. It is now {timing.show(now, zone)} in {zone}.")
    return replace(job, heading=schedule.heading)


def _need(context: Context, why: str, job: Job | None = None, *, harmless: bool = False) -> Need:
    allowed = "; ".join(grant.label for grant in needs.of(job)) if job else ""
    detail = phrase("The job would be allowed {what}.", what=allowed) if allowed else ""
    if context.conversation.subject:  # A job, or something that a job started.
        return Need(Effect.OUTWARD, why, detail, repeatable=False)
    return Need(Effect.LASTING, why, detail, harmless=harmless, repeatable=False)


async def _confirm(context: Context, job: Stored) -> Result:
    zone = context.use(Scheduler).zone()
    said: str = await context.journal.step(lambda tx: reports.summary(tx, jobs.get(tx, job.id), zone))
    if not context.use(Brain).serving:
        said += "\n" + phrase("Jobs run only while the server does. Start it with `wolfeel`.")
    return Result(f"Saved. The owner has been shown this:\n{said}", notice=said, outside=job.spec.outside)


async def _find(context: Context, job: str) -> Stored:
    await context.use(Scheduler).reload()
    return await context.journal.step(jobs.find, job)


@tool(Effect.LASTING, secrets="keep")
async def automation_edit(
    context: Context,
    job: Named,
    schedule: str = "",
    instruction: str = "",
    name: str | None = None,
    chat: Annotated[str, Field(description='"here", "home", a channel, or "channel|id" from channel_status')] = "",
    zone: Annotated[str | None, Field(description="Its own time zone; empty follows the owner's")] = None,
    reminder: bool | None = None,
    quiet: bool | None = None,
    voice: bool | None = None,
    skip_if_missed: bool | None = None,
    paused: bool | None = None,
) -> Result:
    """Change a job. What is left out stays. A new instruction starts its history and grants afresh."""
    old, scheduler = await _find(context, job), context.use(Scheduler)
    changes: dict[str, Any] = {
        "instruction": instruction or None,
        "name": name,
        "chat": await context.journal.step(_marker, context, chat) if chat else None,
        "zone": zone and _zone(zone),
        "reminder": reminder,
        "quiet": quiet,
        "voice": voice,
        "missed": None if skip_if_missed is None else "skip" * skip_if_missed,
    }
    new = replace(old.spec, **{key: value for key, value in changes.items() if value is not None})
    row = await scheduler.put(_timed(context, new, schedule) if schedule else new, old, context.conversation.id)
    if paused is not None:
        await context.journal.step(jobs.set_paused, row, paused, scheduler.zone(), context.conversation.id)
    return await _confirm(context, row)


def _marker(tx: Tx, context: Context, chat: str) -> str:
    if chat.strip().lower() == "home":
        return "home"
    if not (target := context.chat if chat.strip().lower() == "here" else delivery.named_chat(tx, chat)):
        raise Problem(f'The owner has no chat "{chat}". channel_status lists them.')
    return delivery.marker_for(tx, target)


@automation_edit.assess
async def _editing(context: Context, job: str, instruction: str, chat: str) -> list[Need]:
    old = await _find(context, job)
    new = replace(old.spec, instruction=instruction, reminder=False) if instruction else None
    found = [_need(context, f"change job {old.id} ({old.spec.title})", new)]
    marker = await context.journal.step(_marker, context, chat) if chat else "home"
    if marker not in ("home", await context.journal.step(delivery.marker_for, context.chat)):
        found.append(Need(Effect.OUTWARD, f"send its results to {marker}", repeatable=False))
    return found


@tool(Effect.LASTING, secrets="keep")
async def automation_delete(context: Context, job: Named) -> Result:
    """Delete a job for good."""
    old = await _find(context, job)
    await context.use(Scheduler).delete(old, by=context.conversation.id)
    said = phrase("Deleted job {id}, {schedule}: {text}", id=old.id, schedule=old.schedule, text=old.spec.instruction)
    return Result("Deleted. The owner has been told.", notice=said)


@automation_delete.assess
async def _deleting(context: Context, job: str) -> Need:
    old = await _find(context, job)
    return _need(context, f"delete job {old.id} ({old.spec.title})")


@tool(Effect.LASTING, secrets="keep")
async def automation_run(context: Context, job: Named) -> Result:
    """Run a job now. Its result goes to its chat, and its schedule stays."""
    found = await _find(context, job)
    if not await context.journal.step(runs.run_now, found, context.use(Scheduler).zone()):
        raise Problem("It is running already, or waits for the owner's answer.")
    return Result("Started. Its result will arrive by itself.", notice=phrase("Job {id} has started.", id=found.id))


@automation_run.assess
async def _running(context: Context, job: str) -> Need:
    found = await _find(context, job)
    return _need(context, f"run job {found.id} ({found.spec.title})")


@tool(Effect.READ)
async def automation_list(context: Context) -> Result:
    """List the jobs that are due soonest, with their numbers, and any line of heartbeat.md that cannot be read."""
    scheduler = context.use(Scheduler)
    await scheduler.reload()

    @in_english()
    def describe(tx: Tx) -> Result:
        shown, others = reports.listed(tx, MOST_LISTED)
        lines: list[str] = [reports.line(tx, job, scheduler.zone()) for job in shown]
        lines += [f"And {others} more. automation_check finds one by its words."] * bool(others)
        lines += [describe_faults(faults)] if (faults := known_faults(tx)) else []
        outside = next((job.spec.outside for job in shown if job.spec.outside), "")
        return Result("\n".join(lines) or "Nothing is scheduled.", outside=outside)

    return await context.journal.step(describe)


@tool(Effect.READ)
async def automation_check(
    context: Context, job: Annotated[str, Field(description="A number, or words from it; default: all")] = ""
) -> Result:
    """Show a job's whole text and whether its recent runs ran and were delivered, or the latest runs of all jobs."""
    zone, found = context.use(Scheduler).zone(), await _find(context, job) if job else None

    @in_english()
    def describe(tx: Tx) -> Result:
        if found:
            parts = (reports.summary(tx, found, zone), heartbeat.render(found.spec), reports.history(tx, found, zone))
            return Result("\n\n".join(parts), outside=found.spec.outside)
        latest = delivery.runs_where(tx, "1 ORDER BY state NOT IN ('queued', 'running'), id DESC LIMIT ?", MOST_LISTED)
        lines = (f"Job {run.job}, {timing.show(run.due_at, zone)}: {reports.outcome(tx, run)}" for run in latest)
        return Result("\n".join(lines) or "No job has run yet.")

    return await context.journal.step(describe)
