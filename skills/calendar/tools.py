import re
import uuid
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field

from brain.phrases import code_block
from brain.settings import owner_zone
from skills.calendar import sources
from skills.calendar.backend import Change
from skills.calendar.sources import TO_READ, TO_WRITE, Source
from wolfeel import Context, Effect, Need, Problem, ReadPath, tool

NOTE_ROOM = 300
NOT_ALLOWED = "Google Calendar was not allowed at the sign-in. Send /connect google again, and allow it."
LONGEST_RANGE = timedelta(3660)
Title = Annotated[str, Field(min_length=1, max_length=500)]
Text = Annotated[str, Field(max_length=10_000)]
Rule = Annotated[str, Field(description="An RRULE, such as FREQ=WEEKLY;BYDAY=MO;COUNT=5")]


def _when(text: str, zone: tzinfo) -> date:
    text = text.strip().upper()
    if text in (days := ("YESTERDAY", "TODAY", "TOMORROW")):
        return datetime.now(zone).date() + timedelta(days.index(text) - 1)
    try:
        when = datetime.fromisoformat(re.sub(r"(?<=[T ])(\d:)", r"0\1", text))
    except ValueError:
        raise Problem(f'"{text[:40]}" is not a date. Write 2030-01-31, or 2030-01-31T14:00.') from None
    if len(text) <= len("2030-01-31"):
        return when.date()
    return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)


async def _list(context: Context, read: list[Source], start: str, end: str, query: str, details: bool) -> str:
    zone = owner_zone(context.settings)
    first = _when(start or "today", zone)
    last = _when(end, zone) if end else date(first.year, first.month, first.day)
    since = first if isinstance(first, datetime) else datetime.combine(first, time(), zone)
    until = last if isinstance(last, datetime) else datetime.combine(last + timedelta(1), time(), zone)
    if not timedelta() < until - since <= LONGEST_RANGE:
        raise Problem("The end must come after the start, by ten years at most.")
    read, room = sources.with_own_addresses(context, read), context.output_limit - NOTE_ROOM
    return str(await context.work("skills.calendar.work:events", read, since, until, query, details, room))


@tool(Effect.READ, outside="the calendar", remote=True, secrets="keep", settings=TO_READ)
async def calendar_events(
    context: Context, start: str = "", end: str = "", query: str = "", details: bool = False
) -> str:
    """List events from start (default: today) through end (default: that day), as ISO dates or times. query keeps those
    with its words; details adds notes and guests."""
    feeds = sources.feeds(context.settings)
    for feed in feeds:  # A feed may quote its own address, under either scheme.
        if urlsplit(feed.address).scheme:
            context.secrets.hide(sources.FEEDS.name, feed.address.partition("://")[2])
    if not (read := feeds + sources.accounts(context)):
        raise Problem(NOT_ALLOWED)
    text = await _list(context, read, start, end, query, details)
    return context.secrets.mask(text)


@tool(Effect.READ, secrets="keep")
async def calendar_file_read(context: Context, path: ReadPath, start: str = "", end: str = "", query: str = "") -> str:
    """List an .ics file's events, such as an invitation, from start (default: a week ago) through end (a year on)."""
    zone = owner_zone(context.settings)
    start = start or str(_when(end, zone) - timedelta(365) if end else _when("today", zone) - timedelta(7))
    end = end or str(_when(start, zone) + timedelta(373))
    return await _list(context, [sources.feed(path.name, str(path))], start, end, query, True)


def _change(context: Context, start: str, end: str, **texts: str | None) -> Change:
    zone = owner_zone(context.settings)
    return Change(start=_when(start, zone) if start else None, end=_when(end, zone) if end else None, **texts)


async def _edit(context: Context, verb: str, source: Source, *args: object) -> str:
    return str(await context.work(f"skills.calendar.work:{verb}", source, owner_zone(context.settings), *args))


async def _create(context: Context, calendar: str, change: Change, commit: bool) -> str:
    if change.start is None:
        raise Problem("Give the start: a date, or a date and a time.")
    name, uid = calendar or context.settings[sources.DEFAULT], str(uuid.uuid4())
    if not (accounts := sources.accounts(context)):
        raise Problem(NOT_ALLOWED)
    faults = []
    for source in accounts if name else accounts[:1]:  # A name may belong to any account.
        try:
            preview = await _edit(context, "create", source, name, uid, change, False)
        except Problem as problem:
            faults.append(str(problem))
        else:
            return await _edit(context, "create", source, name, uid, change, True) if commit else preview
    raise Problem("\n".join(dict.fromkeys(faults)))


def _need(why: str, preview: str) -> Need:
    # As its scope, the preview ties the approval to the event as it was shown.
    return Need(Effect.OUTWARD, why, code_block(preview), scope=f"event:{preview}", repeatable=False)


@tool(Effect.OUTWARD, secrets="keep", settings=TO_WRITE)
async def calendar_create(
    context: Context,
    title: Title,
    start: str,
    end: str = "",
    location: Text = "",
    notes: Text = "",
    repeat: Rule = "",
    calendar: str = "",
) -> str:
    """Create an event. A date alone makes it all-day; a time without an end, an hour long."""
    change = _change(context, start, end, title=title, location=location, notes=notes, repeat=repeat)
    return f"Created: {await _create(context, calendar, change, True)}"


@calendar_create.assess
async def _new(context: Context, title: str, start: str, end: str, location: str, repeat: str, calendar: str) -> Need:
    change = _change(context, start, end, title=title, location=location, repeat=repeat)
    preview = code_block(await _create(context, calendar, change, False))
    return Need(Effect.OUTWARD, "add this event", preview, scope="calendar:create", scope_label="adding events")


@tool(Effect.OUTWARD, outside="the calendar", secrets="keep", settings=TO_WRITE)
async def calendar_update(
    context: Context,
    id: str,
    series: bool = False,
    title: Title | None = None,
    start: str = "",
    end: str = "",
    location: Text | None = None,
    notes: Text | None = None,
    repeat: Rule | None = None,
) -> str:
    """Change what is given of an event, or of its whole series. start and end are this instance's new times; a new
    start keeps the length."""
    change = _change(context, start, end, title=title, location=location, notes=notes, repeat=repeat)
    return "Changed.\n" + await _edit(context, "update", *sources.locate(context, id), series, change, True)


@calendar_update.assess
async def _changed(
    context: Context,
    id: str,
    series: bool,
    title: str | None,
    start: str,
    end: str,
    location: str | None,
    notes: str | None,
    repeat: str | None,
) -> Need:
    change = _change(context, start, end, title=title, location=location, notes=notes, repeat=repeat)
    if change == Change():
        raise Problem("Give something to change.")
    preview = await _edit(context, "update", *sources.locate(context, id), series, change, False)
    return _need("change this event", preview)


@tool(Effect.OUTWARD, outside="the calendar", secrets="keep", settings=TO_WRITE)
async def calendar_delete(context: Context, id: str, series: bool = False) -> str:
    """Delete an event, one instance of it, or its whole series."""
    return "Deleted: " + await _edit(context, "delete", *sources.locate(context, id), series, True)


@calendar_delete.assess
async def _deleted(context: Context, id: str, series: bool) -> Need:
    return _need("delete this event", await _edit(context, "delete", *sources.locate(context, id), series, False))
