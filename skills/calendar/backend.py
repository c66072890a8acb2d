"""What the tools need of a calendar service. Every method runs in a worker."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any, Protocol

# How the owner's answer to an invitation is shown, by its name in RFC 5545.
ANSWERS = {"DECLINED": "declined", "DELEGATED": "delegated", "TENTATIVE": "tentative", "NEEDS-ACTION": "not answered"}


@dataclass(frozen=True, kw_only=True)
class Event:
    start: datetime  # in the owner's zone
    end: datetime
    all_day: bool
    title: str
    calendar: str
    reference: str = ""
    location: str = ""
    notes: str = ""
    people: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    answers: tuple[tuple[str, str], ...] = ()  # each guest's mail address, and their PARTSTAT

    @property
    def when(self) -> str:
        if self.all_day:
            last = self.end - timedelta(1)
            until = f" to {last:%a %Y-%m-%d}" if last > self.start else ""
            return f"{self.start:%a %Y-%m-%d}{until} all day"
        end = f"-{self.end:%H:%M}" if self.end.date() == self.start.date() else f" to {self.end:%a %Y-%m-%d %H:%M}"
        return f"{self.start:%a %Y-%m-%d %H:%M}{end if self.end != self.start else ''}"


def marks_of(**holding: object) -> tuple[str, ...]:
    """The names of those that hold: `marks_of(repeats=True, tentative=False)` is `("repeats",)`."""
    return tuple(name for name, holds in holding.items() if holds)


@dataclass
class Agenda:
    events: list[Event] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the calendars that were read
    own: set[str] = field(default_factory=set)  # mail addresses that the source says are the owner's


@dataclass(frozen=True, kw_only=True)
class Change:
    """None leaves a thing as it is. A time is a datetime in the owner's zone; an end date is the last day."""

    title: str | None = None
    start: date | None = None
    end: date | None = None
    location: str | None = None
    notes: str | None = None
    repeat: str | None = None


@dataclass(frozen=True, kw_only=True)
class Edit:
    """What a change does to an event. A new one has no `before`, and a deleted one no `after`."""

    before: Event | None = None
    after: Event | None = None
    guests: tuple[str, ...] = ()  # whom the server may tell
    shared: bool = False  # other people see the calendar
    final: bool = False  # the service could not take it back
    ours: bool = False  # Wolfeel itself keeps the calendar
    back: Any = None  # for `undo`, as JSON

    @property
    def event(self) -> Event:
        shown = self.after or self.before
        assert shown
        return shown

    @property
    def is_private(self) -> bool:
        return not (self.guests or self.shared or self.final)


class Calendars(Protocol):
    """It is made from a `Source` and the owner's zone."""

    def events(self, start: datetime, end: datetime) -> Agenda: ...


class Editable(Calendars, Protocol):
    """Without `commit`, a method only says what would happen."""

    def create(self, calendar: str, uid: str, change: Change, commit: bool) -> Edit: ...

    def update(self, reference: str, series: bool, change: Change, commit: bool) -> Edit: ...

    def delete(self, reference: str, series: bool, commit: bool) -> Edit: ...

    def undo(self, back: Any) -> None:
        """Raises `Problem` if the event has been changed since."""
