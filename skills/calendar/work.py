"""What the tools do, in a worker and on any backend."""

import pkgutil
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.phrases import shorten
from skills.calendar.backend import ANSWERS, Agenda, Calendars, Edit, Editable, Event
from skills.calendar.sources import Source

MOST_FAULTS = 10
SECONDS = 75  # less than the worker's own limit, which would lose the calendars that did answer


def _agenda(source: Source, start: datetime, end: datetime) -> Agenda:
    try:
        calendars: Calendars = pkgutil.resolve_name(source.backend)(source, start.tzinfo)
        agenda = calendars.events(start, end)
        agenda.events = [_answered(event, agenda.own | source.own) for event in agenda.events]
        return agenda
    except Exception as error:
        # A library's own words might hold the address.
        why = error if isinstance(error, Problem) else type(error).__name__
        return Agenda(faults=[f"{source.label} could not be read. {why}"])


def _answered(event: Event, own: set[str]) -> Event:
    """A meeting that the owner declined stays in the calendar, and does not make them busy."""
    said = (ANSWERS[answer] for address, answer in event.answers if address in own and answer in ANSWERS)
    return replace(event, marks=tuple(dict.fromkeys((*event.marks, *said))))


def _agendas(sources: list[Source], start: datetime, end: datetime) -> list[Agenda]:
    threads = ThreadPoolExecutor(16)
    futures = [threads.submit(_agenda, source, start, end) for source in sources]
    done = wait(futures, SECONDS).done
    threads.shutdown(wait=False, cancel_futures=True)
    return [
        future.result() if future in done else Agenda(faults=[f"{source.label} could not be read in {SECONDS} s."])
        for source, future in zip(sources, futures, strict=True)
    ]


def _line(event: Event, key: str = "", details: bool = False) -> str:
    count = "1 person" if len(event.people) == 1 else f"{len(event.people)} people"
    people = shorten(", ".join(event.people), 600) if details else count
    facts = [event.when, shorten(event.title, 200), event.location and f"at {shorten(event.location, 200)}"]
    facts += [event.calendar, *event.marks, f"with {people}" if event.people else ""]
    facts.append(f"[{key}:{event.reference}]" if key and event.reference else "")
    return " | ".join(filter(None, facts)) + (f"\n  {shorten(event.notes, 1500)}" if details and event.notes else "")


def _matches(event: Event, query: str) -> bool:
    text = " ".join((event.title, event.location, event.notes, event.calendar, *event.people)).casefold()
    return all(word in text for word in query.casefold().split())


def events(sources: list[Source], start: datetime, end: datetime, query: str, details: bool, room: int) -> str:
    agendas = _agendas(sources, start, end)
    # A damaged event's fault starts with its quoted title. Those go last, or many could crowd out a whole calendar's.
    faults = sorted((fault for agenda in agendas for fault in agenda.faults), key=lambda fault: fault[0] == '"')
    if len(faults) > MOST_FAULTS:
        faults[MOST_FAULTS:] = [f"And {len(faults) - MOST_FAULTS} more faults."]
    if not (names := [name for agenda in agendas for name in agenda.names]):
        raise Problem("\n".join(faults) or "The account has no calendars.")
    pairs = zip(sources, agendas, strict=True)
    found = [(event, source.key) for source, agenda in pairs for event in agenda.events if _matches(event, query)]
    span = f"{start:%a %Y-%m-%d %H:%M} to {end:%a %Y-%m-%d %H:%M} ({start.tzinfo})"
    lines = [f"Events from {span} in {', '.join(names)}: {len(found) or 'none'}.", *faults]
    room -= sum(map(len, lines))
    for event, key in sorted(found, key=lambda pair: (pair[0].start, not pair[0].all_day, pair[0].title)):
        if (room := room - len(line := _line(event, key, details)) - 1) < 0:
            lines.append(f"[More follow: list from {event.start:%Y-%m-%dT%H:%M}]")
            break
        lines.append(line)
    return "\n".join(lines)


def _editable(source: Source, zone: tzinfo) -> Editable:
    calendars: Editable = pkgutil.resolve_name(source.backend)(source, zone)
    return calendars


def edit(source: Source, zone: tzinfo, verb: str, series: bool, *arguments: object) -> tuple[Edit, str]:
    """Calls a method of `Editable`. Also returns what the model is told."""
    done: Edit = getattr(_editable(source, zone), verb)(*arguments)
    if not done.before:
        return done, f"Created: {_line(done.event, source.key)}"
    text = f"Changed.\nBefore: {_line(done.before)}\nAfter: " if done.after else "Deleted: "
    text += _line(done.event)
    if "repeats" in done.before.marks:
        text += "\nThe whole series, past instances too." if series else "\nOnly this instance."
    return done, f"{text}\nThe server may tell the guests." if done.guests else text


def undo(source: Source, zone: tzinfo, back: Any) -> None:
    _editable(source, zone).undo(back)
