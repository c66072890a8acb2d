"""A change to an event in a person's words: what the gate is told before it, and the receipt after it."""

import hashlib
import re
from datetime import datetime, timedelta

from brain.core.base.phrases import day_in_words, phrase, shorten
from brain.core.base.translatable import Translatable, join
from brain.toolkit.services.wording import joined, titled
from skills.calendar.backend import Change, Edit, Event
from wolfeel import Effect, Need

_DAYS = {day[:2].upper(): day for day in "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()}
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_SAID = ("id", "series", "title", "start", "end", "calendar")


def when(event: Event) -> str:
    start, end = event.start, event.end - timedelta(1 if event.all_day else 0)
    if event.all_day:
        return join(" – ", [day_in_words(start), day_in_words(end)]) if end > start else day_in_words(start)
    if end.date() != start.date():
        return join(" – ", [day_in_words(start, f" {start:%H:%M}"), day_in_words(end, f" {end:%H:%M}")])
    return day_in_words(start, f" {start:%H:%M}–{end:%H:%M}" if end > start else f" {start:%H:%M}")


def rule_in_words(rule: str) -> str:
    """Empty for a rule with parts that have no plain words here."""
    text = rule.strip().upper().removeprefix("RRULE:")
    parts = dict(part.partition("=")[::2] for part in (text if "=" in text else f"FREQ={text}").split(";") if part)
    unit, interval = _UNITS.get(parts.pop("FREQ", "")), parts.pop("INTERVAL", "1")
    days = [_DAYS.get(day, "") for day in parts.pop("BYDAY").split(",")] if "BYDAY" in parts else []
    count, until = parts.pop("COUNT", ""), parts.pop("UNTIL", "")
    if parts or not unit or not all(days) or not re.fullmatch(r"(\d{8})?", until):
        return ""
    words = f"every {unit}" if interval == "1" else f"every {interval} {unit}s"
    words += f" on {joined(days)}" if days else ""
    words += f", {count} times" if count else ""
    return words + (f", until {day_in_words(datetime.strptime(until, '%Y%m%d'))}" if until else "")


def needs(edit: Edit, change: Change, series: bool = False) -> list[Need]:
    effect = Effect.OUTWARD if not edit.is_private else Effect.UNDOABLE if edit.ours else Effect.PRIVATE
    rule = rule_in_words(change.repeat or "")
    whys = _steps(edit, change)
    if rule:
        whys.append(Translatable("repeat it {rule}", rule=rule))
    if edit.guests:
        template = "tell the guest {names}" if len(edit.guests) == 1 else "tell the guests {names}"
        whys.append(Translatable(template, names=joined(edit.guests)))
    notes = []
    if edit.before and "repeats" in edit.before.marks:
        whole = phrase("This is for the whole series, past dates too.")
        notes.append(whole if series else phrase("This is only for this date of the series."))
    if edit.shared:
        notes.append(phrase("Other people can see the calendar {name}.", name=edit.event.calendar))
    if edit.final:
        notes.append(phrase("I could not undo this."))
    detail, explains = " ".join(notes), (*_SAID, "repeat") if rule else _SAID
    if not edit.before:
        return [Need(effect, why, detail, "calendar:create", "adding events", explains) for why in whys]
    # An approval is for the event as it was shown.
    state = hashlib.sha256(repr((edit.before, edit.guests)).encode()).hexdigest()
    return [Need(effect, why, detail, explains=explains, state=state, repeatable=edit.is_private) for why in whys]


def _steps(edit: Edit, change: Change) -> list[str]:
    before, after, name = edit.before, edit.after, titled((edit.before or edit.event).title)
    if not before:
        values = {"title": change.title, "time": when(edit.event), "name": edit.event.calendar}
        return [Translatable('add "{title}" on {time} to the calendar {name}', **values)]
    if not after:
        return [Translatable("delete {title} on {time}", title=name, time=when(before))]
    moved = (before.start, before.end, before.all_day) != (after.start, after.end, after.all_day)
    steps: list[str] = [
        Translatable("move {title} from {first} to {last}", title=name, first=when(before), last=when(after))
        if moved
        else Translatable("change {title} on {time}", title=name, time=when(before))
    ]
    if change.title not in (None, before.title):
        steps.append(Translatable('rename it to "{title}"', title=change.title))
    return steps


def receipt(edit: Edit) -> str:
    title, time = shorten(edit.event.title, 60), when(edit.event)
    if not edit.before:
        return phrase('Added "{title}", {time}', title=title, time=time)
    if not edit.after:
        return phrase('Deleted "{title}", {time}', title=title, time=time)
    if edit.before.start != edit.after.start:
        return phrase('Moved "{title}" to {time}', title=title, time=time)
    return phrase('Changed "{title}", {time}', title=title, time=time)
