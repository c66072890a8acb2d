"""The days that a phrase names. Where people would differ, there are two readings."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from dateutil.easter import easter  # type: ignore[import-untyped]
from dateutil.relativedelta import relativedelta  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.toolkit.times.spelling import MONTH, MONTHS, UNIT, WEEKDAY, WEEKDAYS, usual
from brain.toolkit.times.words import Words

NIGHT_ENDS = 4
"""Before this hour, someone who has not slept yet may say "tomorrow" for the day that has begun."""
YEARS = range(1900, 2200)
_NEAR = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1, "today": 0}
_EASTER = {"good friday": -2, "easter monday": 1, "easter sunday": 0, "easter": 0}
_STEPS = {"this": 0, "current": 0, "next": 1, "coming": 1, "last": -1}
_WHICH = f"(?:this (?=coming|next))?({'|'.join(_STEPS)})"
_DAY = r"(\d\d?)(?:th|\.)?"
_NO_CLOCK = r"(?! (?:[ap]m|o'clock|times))"
_YEAR = r"(?: (?:in )?((?:19|20)\d\d|(?:this|next|last) year))?"


class Span(NamedTuple):
    first: date
    last: date


def take(words: Words, now: datetime, *, past: bool = False) -> list[Span]:
    """Empty if it names no day. With `past`, "Friday" and "March" are the latest, and not the coming ones."""
    today = now.date()
    if found := words.take(rf"(?:(\d)th|last) ({WEEKDAY}|weekday|day)(?: in)?(?: month|(?= {MONTH}| \w+ month))"):
        month = _period(words, today, past) or _whole("month", today)
        return _each([_nth(month, int(found[1] or -1), found[2])])
    if found := words.take(rf"(\d{{1,3}})th ({WEEKDAY}|weekday) hence"):  # "in 3 working days"
        ahead = (day for n in range(1, 7000) if (day := today + timedelta(n)).weekday() in _kinds(found[2]))
        return _each(list(itertools.islice(ahead, int(found[1])))[-1:])
    dates, near = _dates(words, today, past), _near(words, now)
    if dates and not words.has(WEEKDAY):
        words.take("(?:this )?(?:next|coming)(?= \\|)")
    if dates or near:  # In "tomorrow, the 8th" they should agree.
        return _each(_on_the_named_weekday(words, today, [day for day in dates if day in near] or dates + near))
    if dates := _weekdays(words, today, past):
        return _each(dates)
    edge = words.take(r"(start|end|mid|middle)(?= \w)")
    if span := _period(words, today, past, bare=bool(edge)):
        middle = span.first + min(
            (span.last - span.first) // 2, timedelta(14 if span.first.month == span.last.month else 183)
        )
        last = span.last - timedelta(2) if (span.last - span.first).days == 6 else span.last  # A week ends on Friday.
        return _each([{"start": span.first, "end": last}.get(edge[1], middle)]) if edge else [span]
    if edge:
        raise words.not_understood(edge[1])
    return []


def _each(days: list[date]) -> list[Span]:
    return [Span(day, day) for day in sorted(set(days))]


def _near(words: Words, now: datetime) -> list[date]:
    if not (found := words.take("|".join(_NEAR))):
        return []
    days = _NEAR[found[0]]
    return [now.date() + timedelta(n) for n in ((days - 1, days) if days > 0 and now.hour < NIGHT_ENDS else (days,))]


def _dates(words: Words, today: date, past: bool) -> list[date]:
    ways: list[tuple[str | None, int, int]]  # year, month and day
    if found := words.take(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"):
        ways = [(found[1], int(found[2]), int(found[3]))]
    elif found := words.take(rf"(\d{{4}}) (?:(\d\d?)(?:th)? ({MONTH})|({MONTH}) (\d\d?)(?:th)?)"):
        ways = [(found[1], MONTHS.index(found[3] or found[4]) + 1, int(found[2] or found[5]))]
    elif found := words.take(r"(\d\d?)\.(\d\d?)\.(\d{4}|\d\d)?"):
        ways = [(found[3], int(found[2]), int(found[1]))]
    elif found := words.take(r"(\d\d?)(?:/|-(?=\d\d?-)|\.(?=\d(?!\S)))(\d\d?)(?:[-/](\d{4}|\d\d))?"):
        ways = [(found[3], int(found[1]), int(found[2])), (found[3], int(found[2]), int(found[1]))]
    elif found := words.take(rf"(?<!at ){_DAY} (?:day )?({MONTH}){_YEAR}"):
        ways = [(found[3], MONTHS.index(found[2]) + 1, int(found[1]))]
    elif found := words.take(rf"({MONTH}) {_DAY}{_NO_CLOCK}{_YEAR}"):
        ways = [(found[3], MONTHS.index(found[1]) + 1, int(found[2]))]
    elif found := words.take(
        rf"(\d\d?)(?:th|\.)(?: day)?|(?<=[a-z]day )(2[5-9]|3[01]|\d\d?(?= at \d))(?! (?:{UNIT}|to|past))"
    ):
        return [_day_of_a_month(words, int(found[1] or found[2]), today, past)]
    elif found := words.take(rf"(?:{_WHICH} )?({'|'.join(_EASTER)}){_YEAR}"):
        years = [_year(found[3], today)] if found[3] else range(today.year - 1, today.year + 2)
        feasts = [easter(year) + timedelta(_EASTER[found[2]]) for year in years]
        before = past or found[1] == "last"
        return (
            feasts
            if found[3]
            else [max(day for day in feasts if day <= today) if before else min(day for day in feasts if day >= today)]
        )
    else:
        return []
    if dates := [day for way in ways if (day := _date(*way, today, past))]:
        return dates
    raise Problem(f'"{words.said}" names a day that does not exist. Write it like 2030-12-31.')


def _date(year: str | None, month: int, day: int, today: date, past: bool) -> date | None:
    years = [_year(year, today)] if year else [today.year + (-n if past else n) for n in range(9)]
    for number in years:
        with contextlib.suppress(ValueError):
            found = date(number, month, day)
            if number in YEARS and (year or (found <= today if past else found >= today)):
                return found
    return None


def _year(said: str, today: date) -> int:
    if said.isdecimal():
        return int(said) + (2000 if len(said) == 2 else 0)
    return today.year + _STEPS[said.split()[0]]


def _day_of_a_month(words: Words, day: int, today: date, past: bool) -> date:
    if which := words.take(f"(?:{_WHICH} )?month"):
        steps = [_STEPS[which[1]]] if which[1] else [0, 1, 2]
    else:
        steps = [0, -1, -2] if past else [0, 1, 2]
    for step in steps:
        found: date = today + relativedelta(months=step, day=day)
        if found.day == day and (len(steps) == 1 or (found <= today if past else found >= today)):
            return found
    raise Problem(f'"{words.said}" names a day that does not exist. Write it like 2030-12-31.')


def _on_the_named_weekday(words: Words, today: date, dates: list[date]) -> list[date]:
    """In "Friday the 8th" they should agree. If they do not, either may be a slip."""
    if not (named := words.take(f"(?:{_WHICH} )?({WEEKDAY})")):
        return dates
    day, wanted = dates[0], WEEKDAYS.index(named[2])
    nearest = day + timedelta((wanted - day.weekday() + 3) % 7 - 3)
    if agreeing := [each for each in dates if each.weekday() == wanted]:
        return agreeing
    said = usual(words.said)
    if day < today or re.search(r"\d{4}|today|tomorrow|month|year", said):
        return [day, nearest]
    step = 12 if re.search(rf"{MONTH}|\d[-/.]\d", said) else 1  # Or a later month, or the next year, is meant.
    later = (each for n in range(0, 15, step) if (each := day + relativedelta(months=n)).day == day.day)
    return [day, nearest, *[each for each in later if each.weekday() == wanted][:1]]


def _weekdays(words: Words, today: date, past: bool) -> list[date]:
    if not (found := words.take(f"(?:{_WHICH} )?({WEEKDAY})( after next| week)?")):
        return []
    which, number = found[1], WEEKDAYS.index(found[2])
    in_this_week, ahead = today + timedelta(number - today.weekday()), (number - today.weekday()) % 7
    coming = today + timedelta(ahead or 7)
    if week := words.take(f"week after next|{_WHICH} week"):
        return [in_this_week + timedelta(weeks=_STEPS.get(week[1], 2))]
    if found[3]:
        return [coming + timedelta(7)]
    if which == "last" or (past and which in (None, "this")):
        return [today - timedelta(-ahead % 7 or (7 if which == "last" else 0))]
    if which == "next" and in_this_week > today:
        return [coming + timedelta(7)] if ahead == 1 else [coming, coming + timedelta(7)]
    if not ahead and which in (None, "this"):
        return [today] if which else [today, coming]
    return [coming]


def _period(words: Words, today: date, past: bool, *, bare: bool = False) -> Span | None:
    if found := words.take(rf"(?:{_WHICH} )?({MONTH}){_YEAR}"):
        first = today.replace(day=1) + relativedelta(months=_STEPS.get(found[1], 0))
        month = _date(found[3], MONTHS.index(found[2]) + 1, 1, first, past or found[1] == "last")
        return _whole("month", month) if month else None
    if found := words.take(r"(20\d\d)-(0[1-9]|1[0-2])"):
        return _whole("month", date(int(found[1]), int(found[2]), 1))
    if found := words.take(f"(?:{_WHICH} ){'?' if bare or words.has('weekend') else ''}(weekend|week|month|year)"):
        steps = 0 if found[2] == "weekend" and found[1] == "coming" else _STEPS.get(found[1], 0)
        return _whole(found[2], today + relativedelta(**{f"{found[2].removesuffix('end')}s": steps}))
    if words.take("week after next"):
        return _whole("week", today + timedelta(14))
    if past and re.fullmatch(r"(?:in )?(?:19|20)\d\d", words.text) and (found := words.take(r"\d{4}")):
        return _whole("year", date(int(found[0]), 1, 1))
    return None


def _whole(unit: str, day: date) -> Span:
    if unit == "year":
        return Span(date(day.year, 1, 1), date(day.year, 12, 31))
    if unit == "month":
        return Span(day.replace(day=1), day + relativedelta(day=31))
    monday = day - timedelta(day.weekday())
    return Span(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _kinds(kind: str) -> Sequence[int]:
    return {"day": range(7), "weekday": range(5)}.get(kind) or [WEEKDAYS.index(kind)]


def _nth(month: Span, place: int, kind: str) -> date:
    days = [day for n in range(month.last.day) if (day := month.first + timedelta(n)).weekday() in _kinds(kind)]
    if not 0 < abs(place) <= len(days):
        raise Problem(f"{month.first:%B} has no such day. Write it like 2030-12-31.")
    return days[place - 1 if place > 0 else place]
