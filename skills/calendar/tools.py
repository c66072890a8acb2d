import uuid
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from brain.core.base.settings import owner_zone
from brain.toolkit.times import reading
from skills.calendar import cards, sources
from skills.calendar.backend import Change, Edit
from skills.calendar.sources import TO_READ, TO_WRITE, Source
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, tool

NOTE_ROOM = 300
NOT_ALLOWED = "Google Calendar was not allowed at the sign-in. Send /connect google again, and allow it."
LONGEST_RANGE = timedelta(3660)
Title = Annotated[str, Field(min_length=1, max_length=500)]
Text = Annotated[str, Field(max_length=10_000)]
Rule = Annotated[str, Field(description="An RRULE, such as FREQ=WEEKLY;BYDAY=MO;COUNT=5")]


async def _list(context: Context, read: list[Source], first: date, last: date, query: str, details: bool) -> str:
    zone = owner_zone(context.settings)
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
    """List events from start (default: today) through end (default: that day): dates, or words such as "next week".
    query keeps those with its words; details adds notes and guests."""
    feeds = sources.feeds(context.settings)
    for feed in feeds:  # A feed may quote its own address, under either scheme.
        if urlsplit(feed.address).scheme:
            context.secrets.hide(sources.FEEDS.name, feed.address.partition("://")[2])
    if not (read := feeds + sources.accounts(context)):
        raise Problem(NOT_ALLOWED)
    first, last = await reading.bounds(context, start or "today")
    last = (await reading.bounds(context, end))[1] if end else date(last.year, last.month, last.day)
    text = await _list(context, read, first, last, query, details)
    return context.secrets.mask(text)


@tool(Effect.READ, secrets="keep")
async def calendar_file_read(context: Context, path: ReadPath, start: str = "", end: str = "", query: str = "") -> str:
    """List an .ics file's events, such as an invitation, from start (default: a week ago) through end (a year on)."""
    last = (await reading.bounds(context, end))[1] if end else None
    week_ago = reading.said_at(context).date() - timedelta(7)
    first = (await reading.bounds(context, start))[0] if start else last - timedelta(365) if last else week_ago
    return await _list(context, [sources.sent_file(path)], first, last or first + timedelta(373), query, True)


async def _change(context: Context, start: str, end: str, **texts: str | None) -> Change:
    first = await reading.one(context, start) if start else None
    return Change(start=first, end=await reading.one(context, end, following=first) if end else None, **texts)


async def _edit(context: Context, source: Source, verb: str, series: bool, *arguments: object) -> tuple[Edit, Result]:
    (source,), zone = sources.with_own_addresses(context, [source]), owner_zone(context.settings)
    done: tuple[Edit, str] = await context.work("skills.calendar.work:edit", source, zone, verb, series, *arguments)
    edit, text = replace(done[0], ours=source.key == sources.OURS), done[1]
    undo = {"source": source.key, "user": source.user, "back": edit.back} if edit.back else None
    return edit, Result(text, notice=cards.receipt(edit), undo=undo)


async def _create(context: Context, calendar: str, change: Change, commit: bool) -> tuple[Edit, Result]:
    if change.start is None:
        raise Problem("Give the start: a date, or a date and a time.")
    name, uid = calendar or context.settings[sources.DEFAULT], str(uuid.uuid4())
    if not (accounts := sources.accounts(context)):
        raise Problem(NOT_ALLOWED)
    faults = []
    for source in accounts if name else accounts[:1]:  # A name may belong to any account.
        try:
            preview = await _edit(context, source, "create", False, name, uid, change, False)
        except Problem as problem:
            faults.append(str(problem))
        else:
            return await _edit(context, source, "create", False, name, uid, change, True) if commit else preview
    raise Problem("\n".join(dict.fromkeys(faults)))


async def _update(context: Context, event_id: str, series: bool, change: Change, commit: bool) -> tuple[Edit, Result]:
    source, reference = sources.locate(context, event_id)
    return await _edit(context, source, "update", series, reference, series, change, commit)


async def _delete(context: Context, event_id: str, series: bool, commit: bool) -> tuple[Edit, Result]:
    source, reference = sources.locate(context, event_id)
    return await _edit(context, source, "delete", series, reference, series, commit)


@tool(Effect.PRIVATE, does="add events", secrets="keep", settings=TO_WRITE)
async def calendar_create(
    context: Context,
    title: Title,
    start: str,
    end: str = "",
    location: Text = "",
    notes: Text = "",
    repeat: Rule = "",
    calendar: str = "",
) -> Result:
    """Create an event. start: such as "Friday 3pm". A date alone makes it all-day; a time without an end, an
    hour long."""
    change = await _change(context, start, end, title=title, location=location, notes=notes, repeat=repeat)
    return (await _create(context, calendar, change, True))[1]


@calendar_create.assess
async def _new(context: Context, title: str, start: str, end: str, repeat: str, calendar: str) -> list[Need]:
    change = await _change(context, start, end, title=title, repeat=repeat)
    return cards.needs((await _create(context, calendar, change, False))[0], change)


@tool(
    Effect.PRIVATE,
    does="change events that have no guests",
    cues=["reschedul"],
    outside="the calendar",
    secrets="keep",
    settings=TO_WRITE,
)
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
) -> Result:
    """Change what is given of an event, or of its whole series. start and end are this instance's new times; a new
    start keeps the length."""
    change = await _change(context, start, end, title=title, location=location, notes=notes, repeat=repeat)
    return (await _update(context, id, series, change, True))[1]


@calendar_update.assess
async def _changed(context: Context, id: str, series: bool, **fields: Any) -> list[Need]:
    change = await _change(context, **fields)
    if change == Change():
        raise Problem("Give something to change.")
    return cards.needs((await _update(context, id, series, change, False))[0], change, series)


@tool(
    Effect.PRIVATE, does="delete events that have no guests", outside="the calendar", secrets="keep", settings=TO_WRITE
)
async def calendar_delete(context: Context, id: str, series: bool = False) -> Result:
    """Delete an event, one instance of it, or its whole series."""
    return (await _delete(context, id, series, True))[1]


@calendar_delete.assess
async def _deleted(context: Context, id: str, series: bool) -> list[Need]:
    return cards.needs((await _delete(context, id, series, False))[0], Change(), series)


@calendar_create.undo
@calendar_update.undo
@calendar_delete.undo
async def _take_back(context: Context, undo: Any) -> None:
    for source in sources.accounts(context):
        if (source.key, source.user) == (undo["source"], undo["user"]):
            await context.work("skills.calendar.work:undo", source, owner_zone(context.settings), undo["back"])
            return
    raise Problem(f"{undo['user']} is no longer connected.")
