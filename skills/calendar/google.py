"""Calendars behind the Google Calendar API. A change is worked out on an iCalendar copy, by CalDAV's rules."""

import asyncio
import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import icalendar

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.toolkit.services import google
from brain.toolkit.services.api import Json, Refused, path
from brain.toolkit.services.standalone import Standalone
from brain.toolkit.services.wording import CHANGED_SINCE
from skills.calendar import editing, ics
from skills.calendar.backend import ANSWERS, Agenda, Change, Edit, Event, marks_of
from skills.calendar.sources import Source

ROOT = "/calendar/v3"
MOST_EVENTS = 5000
_RULES = ("RRULE", "EXRULE", "RDATE", "EXDATE")
_EDITABLE = ("summary", "location", "description", "start", "end", "recurrence", "attendees", "attachments")
_TEXTS = {"summary": "title", "location": "location", "description": "notes"}


class GoogleCalendar:
    def __init__(self, source: Source, zone: tzinfo) -> None:
        self._context, self._zone = Standalone(Home(Path(source.address))), zone
        self._api = google.api(self._context, "www", source.user)
        self._account = source.user.lower()

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        with contextlib.closing(self._context):
            try:
                yield
            except Refused as refusal:
                if refusal.status == 412:
                    raise Problem("The event has just been changed elsewhere. List the events again.") from None
                raise Problem(editing.GONE if refusal.status in (404, 410) else str(refusal)) from None

    @functools.cached_property
    def _calendars(self) -> list[Json]:
        where = f"{ROOT}/users/me/calendarList"
        pages = self._api.pages(self._context, where, 1000, items="items", cursor=google.NEXT_PAGE, maxResults=250)
        return self._context.run(pages)[0]

    def events(self, start: datetime, end: datetime) -> Agenda:
        """Of the calendars that are ticked in Google Calendar."""
        agenda = Agenda()

        async def read(calendar: Json) -> None:
            try:
                found, more = await self._api.pages(
                    self._context,
                    _events(calendar),
                    MOST_EVENTS,
                    items="items",
                    cursor=google.NEXT_PAGE,
                    # Google ends an all-day event at its calendar's midnight, which may not be the owner's.
                    timeMin=(start - ics.MARGIN).isoformat(),
                    timeMax=(end + ics.MARGIN).isoformat(),
                    singleEvents=True,
                    orderBy="startTime",
                    maxResults=2500,
                )
            except Problem as problem:
                agenda.faults.append(f"{_name(calendar)} could not be read. {problem}")
                return
            kept = (e for e in found if e.get("status") != "cancelled" and e.get("eventType") != "workingLocation")
            events = (self._event(calendar, each) for each in kept)
            agenda.events += (e for e in events if e.start < end and (e.end > start or e.start >= start))
            if more:
                agenda.faults.append(f"Only the first {MOST_EVENTS} events of {_name(calendar)} were read.")
            agenda.names.append(_name(calendar))

        async def read_all(calendars: list[Json]) -> None:
            await asyncio.gather(*(read(each) for each in calendars if each.get("selected") or each.get("primary")))

        with self._talking():
            self._context.run(read_all(self._calendars))
        agenda.names.sort()
        return agenda

    def create(self, calendar: str, uid: str, change: Change, commit: bool) -> Edit:
        with self._talking():
            writable, wanted = list(filter(_writable, self._calendars)), calendar.strip().casefold()
            chosen = [c for c in writable if (wanted in (_name(c).casefold(), c["id"]) if wanted else c.get("primary"))]
            if not chosen:
                raise Problem(f"Name the calendar. Those that take events: {', '.join(map(_name, writable))}.")
            part = editing.new(uid, change, self._zone).walk("VEVENT")[0]
            body = {key: value for key, value in _fields(part, change).items() if value}
            body |= {side: {k: v for k, v in body[side].items() if v} for side in ("start", "end")}
            body["id"] = hashlib.sha256(uid.encode()).hexdigest()[:26]
            instance = f"_{ics.instance_key(part.start)}" if change.repeat else ""
            after = self._event(chosen[0], body | {"id": body["id"] + instance})
            edit = Edit(after=after, shared=self._is_shared(chosen[0]))
            if not commit:
                return edit
            made = self._context.run(self._api.send(self._context, "POST", _events(chosen[0]), body))
            return _undoable(edit, chosen[0], made, None)

    def update(self, reference: str, series: bool, change: Change, commit: bool) -> Edit:
        with self._talking():
            calendar, shown, target = self._load(reference, series)
            if "recurringEventId" in target and change.repeat is not None:
                raise Problem("Only the whole series has a rule. Give series=true.")
            instance = ics.instance_key(_time(shown["originalStartTime"])) if target is not shown else ""
            stored = editing.Stored(_as_icalendar(target, self._zone), instance, self._zone)
            stored.update(change, series)
            after = self._event(calendar, shown | _fields(stored.shown, change))
            after = replace(after, marks=tuple(dict.fromkeys(after.marks + marks_of(repeats=change.repeat))))
            # A change to a series resets the instances that were changed by themselves.
            edit = replace(self._edit(calendar, shown, target), after=after, final=target is not shown)
            if not commit:
                return edit
            fields = _fields(stored.calendar.walk("VEVENT")[0], change)
            was = {key: target.get(key) for key in fields}
            was |= {side: dict.fromkeys(fields[side]) | target[side] for side in ("start", "end") if side in fields}
            return _undoable(edit, calendar, self._write("PATCH", calendar, target, json=fields), was)

    def delete(self, reference: str, series: bool, commit: bool) -> Edit:
        with self._talking():
            calendar, shown, target = self._load(reference, series)
            edit = replace(self._edit(calendar, shown, target), final=target is not shown)
            if not commit:
                return edit
            self._write("DELETE", calendar, target)
            # Google keeps a deleted event as a cancelled one.
            was = {"status": target.get("status", "confirmed")}
            return _undoable(edit, calendar, target | {"status": "cancelled"}, was)

    def undo(self, back: Any) -> None:
        with self._talking():
            calendar, event = self._get(back["name"])
            if _digest(event) != back["digest"]:
                raise Problem(CHANGED_SINCE)
            self._write("PATCH" if back["before"] else "DELETE", calendar, event, json=back["before"])

    def _edit(self, calendar: Json, shown: Json, target: Json) -> Edit:
        people = (person for event in (shown, target) for person in event.get("attendees", ()))
        others = [editing.guest(p.get("displayName", ""), p.get("email", "")) for p in people if not p.get("self")]
        if "organizer" in shown and not shown["organizer"].get("self"):
            others.append(shown["organizer"].get("email", "the organiser"))
        # A bare address goes if it is there with a name too.
        once = tuple(name for name in dict.fromkeys(others) if not any(f"({name})" in other for other in others))
        return Edit(before=self._event(calendar, shown), guests=once, shared=self._is_shared(calendar))

    def _is_shared(self, calendar: Json) -> bool:
        """With whom the owner shares a calendar of their own is beyond the sign-in's scopes."""
        return not (calendar.get("primary") or calendar.get("dataOwner", "").lower() == self._account)

    def _get(self, reference: str) -> tuple[Json, Json]:
        key, _, event_id = reference.partition("/")
        if not (calendar := next((each for each in self._calendars if _key(each) == key), None)):
            raise Problem(editing.GONE)
        return calendar, self._context.run(self._api.get(self._context, _events(calendar) + path("/{}", event_id)))

    def _load(self, reference: str, series: bool) -> tuple[Json, Json, Json]:
        """The calendar, the event that the id means, and what is to change: that event or its series."""
        calendar, shown = self._get(reference)
        if shown.get("status") == "cancelled" or "recurrence" in shown:  # Only instances are ever listed.
            raise Problem(editing.GONE)
        if not (series and "recurringEventId" in shown):
            return calendar, shown, shown
        where = _events(calendar) + path("/{}", shown["recurringEventId"])
        return calendar, shown, self._context.run(self._api.get(self._context, where))

    def _write(self, method: str, calendar: Json, event: Json, **content: Any) -> Any:
        where, version = _events(calendar) + path("/{}", event["id"]), {"If-Match": event["etag"]}
        query = {"sendUpdates": "all"}  # Otherwise guests outside Google would keep the old time.
        sent = self._api.request(self._context, method, where, query=query, headers=version, **content)
        return self._api.parse(self._context.run(sent))

    def _event(self, calendar: Json, event: Json) -> Event:
        start, guests = _time(event["start"]), event.get("attendees", ())
        answer = next((guest.get("responseStatus", "") for guest in guests if guest.get("self")), "")
        answer = answer.replace("needsAction", "NEEDS-ACTION")
        repeats = event.get("recurringEventId") or event.get("recurrence")
        marks = marks_of(repeats=repeats, tentative=event.get("status") == "tentative")
        marks += (ANSWERS[answer.upper()],) if answer.upper() in ANSWERS else ()
        return Event(
            start=ics.local(start, self._zone),
            end=ics.local(_time(event["end"]), self._zone),
            all_day=not isinstance(start, datetime),
            title=event.get("summary") or "(no title)",
            calendar=_name(calendar),
            reference=f"{_key(calendar)}/{event['id']}" if _writable(calendar) else "",
            location=event.get("location", ""),
            notes=f"{event.get('hangoutLink', '')} {event.get('description', '')}".strip(),
            people=tuple(guest.get("displayName") or guest.get("email", "") for guest in guests),
            marks=tuple(dict.fromkeys(marks)),
        )


def _undoable(edit: Edit, calendar: Json, event: Json, before: Json | None) -> Edit:
    """`event` is as Google now has it. `before` is the patch that restores it, or None if it is new."""
    back = {"name": f"{_key(calendar)}/{event['id']}", "digest": _digest(event), "before": before}
    return replace(edit, back=back) if edit.is_private else edit


def _digest(event: Json) -> str:
    state = "cancelled" if event.get("status") == "cancelled" else [event.get(key) or None for key in _EDITABLE]
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


def _events(calendar: Json) -> str:
    return path(ROOT + "/calendars/{}/events", calendar["id"])


def _name(calendar: Json) -> str:
    return " ".join((calendar.get("summaryOverride") or calendar.get("summary") or calendar["id"]).split())


def _key(calendar: Json) -> str:
    return hashlib.sha256(calendar["id"].encode()).hexdigest()[:6]


def _writable(calendar: Json) -> bool:
    return str(calendar.get("accessRole")).startswith(("owner", "writer"))


def _time(when: Json) -> date:
    return datetime.fromisoformat(when["dateTime"]) if when.get("dateTime") else date.fromisoformat(when["date"])


def _as_icalendar(event: Json, owners: tzinfo) -> bytes:
    """Its times and rules, in the zone that its repeats follow."""
    rules = "".join(f"{line}\r\n" for line in event.get("recurrence", ()))
    calendar, part = icalendar.Calendar(), icalendar.Event.from_ical(f"BEGIN:VEVENT\r\nUID:x\r\n{rules}END:VEVENT")
    for name, when in (("DTSTART", event["start"]), ("DTEND", event["end"])):
        zone, time = ZoneInfo(when["timeZone"]) if when.get("timeZone") else owners, _time(when)
        part.add(name, time.astimezone(zone) if isinstance(time, datetime) else time)
    calendar.add_component(part)
    return bytes(calendar.to_ical())


def _fields(part: Any, change: Change) -> Json:
    """Only what the change touches, so that guests, reminders and the rest stay."""
    fields: Json = {key: text for key, name in _TEXTS.items() if (text := getattr(change, name)) is not None}
    if change.start or change.end or change.repeat:
        for side, when in (("start", part.start), ("end", part.end)):
            if isinstance(when, datetime):  # In a patch, null removes the other kind of time.
                fields[side] = {"date": None, "dateTime": when.isoformat(), "timeZone": str(when.tzinfo)}
            else:
                fields[side] = {"date": when.isoformat(), "dateTime": None, "timeZone": None}
        if rules := [str(line) for line in part.content_lines() if line.startswith(_RULES)]:
            fields["recurrence"] = rules
    return fields
