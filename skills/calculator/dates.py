"""Dates plus or minus spans, the days between two, weekdays, and the time in another place."""

import contextlib
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil import parser  # type: ignore[import-untyped]
from dateutil.relativedelta import relativedelta  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.toolkit.places import zone_of
from brain.toolkit.times import moments
from brain.toolkit.times.days import Span
from brain.toolkit.times.spelling import WEEKDAYS
from brain.toolkit.times.words import NotUnderstood, Words

LONGEST = 200
_DAY = "|".join(["today", "now", "tomorrow", "yesterday", *WEEKDAYS])
_FEASTS = {"christmas eve": "24 december", "christmas(?: day)?": "25 december", "new year's eve": "31 december"}
_CLOCK = r"\b(?:\d\d?(?::\d\d){0,2} ?[ap]m|\d\d?(?::\d\d){1,2})\b"
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_NUMERIC = r"\b(\d\d?)([./])(\d\d?)\2\d{4}\b"
_DATED = re.compile(
    rf"\b\d{{4}}-\d\d?-\d\d?\b|{_NUMERIC}|{_MONTH}|{_CLOCK}|\b(?:{_DAY}|time|ago|easter)\b"
    r"|^in \d|^(?:days|weeks) "
)
_UNIT = r"(?:(?:working|business|work) ?days?|years?|months?|weeks?|days?|hours?|hrs?|h|minutes?|mins?)\b"
_SPAN = rf"(?:(?:\d+(?:\.\d+)?|an?) ?{_UNIT}(?:,| and)? ?)+"
_ASKING = (
    r"^(?:how many|number of"
    r"|(?:what |which |the )?(?:weekday|day of (?:the )?week|day|date)(?: (?:of|is|was|for|on))?(?: it)?) (?:the )?"
)
_WORKING = re.compile("work|business")


class When(NamedTuple):
    at: datetime
    has_clock: bool = False
    has_year: bool = True

    def __str__(self) -> str:
        return f"{self.at:%A} {self.at.day} {self.at:%B} {self.at.year}" + f", {self.at:%H:%M}" * self.has_clock


def answer(text: str, now: datetime) -> str:
    """Empty if the text is not about dates or times."""
    text = re.sub(r"(?<=\d)t(?=\d\d:)", " ", text.lower().replace("noon", "12:00"))
    for feast, day in _FEASTS.items():
        text = re.sub(feast, day, text)
    if len(text) > LONGEST or not _DATED.search(text):
        return ""
    text = re.sub(r"^weekday ?\((.*)\)$", r"\1", re.sub(_ASKING, "", text))
    try:
        return _elsewhere(text, now) or _between(text, now) or _described(_shifted(text, now), now)
    except (ValueError, OverflowError, NotUnderstood):
        raise Problem(
            'That is no date or time from the years 1 to 9999. Write it like "2027-03-01 + 45 days", "days between '
            '2027-03-01 and 2027-12-24", "time in Tokyo" or "15:00 Berlin to New York".'
        ) from None


def _described(when: When, now: datetime) -> str:
    days = (when.at.date() - now.date()).days
    near = {0: "today", 1: "tomorrow", -1: "yesterday"}.get(days)
    return f"{when} ({when.at.date()}), which is {near or (f'in {days} days' if days > 0 else f'{-days} days ago')}"


def _between(text: str, now: datetime) -> str:
    asked = re.fullmatch(rf"(?:({_UNIT}|time|age|difference) (?:are there |are |is it |left )*)?(.+)", text)
    unit, rest = (asked[1] or "", asked[2]) if asked else ("", "")
    if found := re.fullmatch(r"(?:between|from) (.+?) (?:and|to|until) (.+)", rest):
        first, second = found[1], found[2]
    elif found := re.fullmatch(r"(?:until|till|to|before|(since)) (.+)", rest):
        first, second = (found[2], "now") if found[1] else ("now", found[2])
    elif (found := re.fullmatch(r"(.+?) (?:(-|minus)|to|until) (.+?)(?: in days)?", rest)) and all(
        _DATED.search(side) and not re.search(_SPAN, side) for side in (found[1], found[3])
    ):
        first, second = (found[3], found[1]) if found[2] else (found[1], found[3])
    else:
        return ""
    start, end = _shifted(first, now), _shifted(second, now)
    timed = start.has_clock and end.has_clock
    if (end.at < start.at) if timed else (end.at.date() < start.at.date()):
        # "Until 3 March" is the next one, "since 3 March" the last one, and 22:00 to 6:00 is a night.
        if re.fullmatch(_CLOCK, second):
            end = end._replace(at=end.at + timedelta(1))
        elif not end.has_year:
            years = start.at.year - end.at.year + ((end.at.month, end.at.day) < (start.at.month, start.at.day))
            end = end._replace(at=end.at + relativedelta(years=years))
        elif not start.has_year:
            start = start._replace(at=start.at - relativedelta(years=1))
    if timed or unit.startswith(("h", "min")):
        minutes = round((end.at.timestamp() - start.at.timestamp()) / 60)
        hours = f"{'-' * (minutes < 0)}{abs(minutes) // 60} h {abs(minutes) % 60} min"
        return f"{hours} ({minutes} minutes), from {start} to {end}"
    a, b = start.at.date(), end.at.date()
    days, span = (b - a).days, relativedelta(max(a, b), min(a, b))
    period = f"from {When(start.at)} to {When(end.at)}"
    if _WORKING.match(unit):
        weeks, odd = divmod(abs(days), 7)
        count = 5 * weeks + sum((min(a, b).weekday() + n + 1) % 7 < 5 for n in range(odd))
        return f"{count} working days, {period}. That counts the last day but not the first, and knows no holidays."
    others = [_counted(week=abs(days) // 7, day=abs(days) % 7)] if abs(days) >= 7 else []
    others += [_counted(year=span.years, month=span.months, day=span.days)] if span.years or span.months else []
    return f"{days} day{'s' * (days != 1)}, {period}" + f" ({'; or '.join(others)})" * bool(others)


def _counted(**counts: int) -> str:
    return ", ".join(f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count)


def _elsewhere(text: str, now: datetime) -> str:
    if found := re.fullmatch(r"(?:what |the |current |local )*(?:time|now)(?: is it| now)* in (.+?)(?: now)?", text):
        there = now.astimezone(zone_of(found[1]))
        return f"It is {there:%H:%M} on {When(there)} in {there.tzinfo} ({_ahead(there, now)})"
    if found := re.fullmatch(r"(?:the )?time difference (?:between|from) (\D+) (?:and|to) (\D+)", text):
        text = f"{now.astimezone(zone_of(found[1])):%Y-%m-%d %H:%M} {found[1]} to {found[2]}"
    day = rf"(?: (?:on )?(\d{{4}}-\d\d-\d\d|{_DAY}))?"
    places = r"(?: (?:in |from )?([a-z][^ ]*(?: [a-z]+){0,3}?))?? (?:to|in) ([a-z]\D*(?:(?<=[-+])\d+)?)"
    if not (found := re.fullmatch(rf"(?:what time is )?(.*{_CLOCK}){day}{places}", text)):
        return ""
    own = ("here", "my time", "local time", "local")
    source, target = (zone_of(name) if name and name not in own else now.tzinfo for name in found.group(3, 4))
    here = _moment(f"{found[2] or ''} {found[1]}", now.astimezone(source)).at
    there = here.astimezone(target)
    return f"{When(here, True)} in {source} is {there:%H:%M} on {When(there)} in {target} ({_ahead(there, here)})"


def _ahead(there: datetime, here: datetime) -> str:
    hours = (there.replace(tzinfo=None) - here.replace(tzinfo=None)) / timedelta(hours=1)
    return f"{abs(hours):g} h {'ahead of' if hours > 0 else 'behind'} {here.tzinfo}" if hours else "no difference"


def _shifted(text: str, now: datetime) -> When:
    if found := re.fullmatch(rf"({_SPAN})(?:(from|after)|before) (.+)", text):
        text = f"{found[3]} {'+' if found[2] else '-'} {found[1]}"
    elif found := re.fullmatch(rf"in ({_SPAN})|({_SPAN})ago", text):
        text = f"today + {found[1]}" if found[1] else f"today - {found[2]}"
    text += " days" if re.search(r"(?:\+| -) ?\d+$", text) and not re.search(_CLOCK, text) else ""
    base, *steps = re.split(rf" ?(\+|-|plus|minus) ?({_SPAN})", text)
    if "".join(steps[2::3]).strip():
        raise ValueError
    when = _moment(base, now)
    for sign, span in zip(steps[::3], steps[1::3], strict=True):
        for count, unit in re.findall(rf"(\d+(?:\.\d+)?|\ban?) ?({_UNIT})", span):
            when = _moved(when, (1 if count[0] == "a" else float(count)) * (1 if sign in ("+", "plus") else -1), unit)
    return when


def _moved(when: When, count: float, unit: str) -> When:
    if unit.startswith(("h", "min")):
        # In UTC, since a night may have an hour more or less.
        span = timedelta(minutes=count * (60 if unit[0] == "h" else 1))
        return When((when.at.astimezone(UTC) + span).astimezone(when.at.tzinfo), True)
    if not count.is_integer():
        raise Problem("Give days, weeks, months and years as whole numbers.")
    if not _WORKING.match(unit):
        months = int(count) * {"y": 12, "m": 1}.get(unit[0], 0)
        days = int(count) * {"w": 7, "d": 1}.get(unit[0], 0)
        return When(when.at + relativedelta(months=months, days=days), when.has_clock)
    step = 1 if count > 0 else -1
    weeks = max(int(abs(count)) - 1, 0) // 5
    at = when.at + timedelta(weeks=weeks * step)
    for _ in range(int(abs(count)) - 5 * weeks):
        while (at := at + timedelta(step)).weekday() > 4:
            pass
    return When(at, when.has_clock)


def _moment(text: str, now: datetime) -> When:
    if (text := text.strip()) in ("now", "time", "today"):
        return When(now, text != "today")
    if (numeric := re.search(_NUMERIC, text)) and numeric[2] == "/":
        first, second = int(numeric[1]), int(numeric[3])
        if first != second and max(first, second) <= 12:
            raise Problem(f"{numeric[0]} may have its day or its month first. Write it as YYYY-MM-DD.")
    day, has_clock = now.replace(hour=0, minute=0, second=0, microsecond=0), bool(re.search(_CLOCK, text))
    if re.fullmatch(rf"(?:at )?{_CLOCK}", text):
        return When(parser.parse(text, default=day), True)
    # A schedule's reader looks ahead and keeps to our own centuries, so a date that is written out is read here.
    if re.search(rf"{_MONTH}|\d{{4}}", text):
        unlike = datetime(1904, 1 if day.month > 1 else 3, 1 if day.day > 1 else 2)
        day_first = bool(numeric and numeric[2] == ".")
        with contextlib.suppress(ValueError):
            at, other = (parser.parse(text, default=each, dayfirst=day_first) for each in (day, unlike))
            if (at.month, at.day) == (other.month, other.day):  # What differs was not in the text.
                return When(at.astimezone(now.tzinfo), has_clock, at.year == other.year)
    return _as_said(text, day.replace(hour=12))


def _as_said(text: str, noon: datetime) -> When:
    """Such as "next Friday" or "the end of the month", as a reminder would take it."""
    found = []
    for each in moments.read(Words(text), noon):
        if isinstance(each, datetime):
            found.append(When(each, True))
        elif isinstance(each, Span) and each.first == each.last:
            found.append(When(moments.at(each.first, 0, noon)))
        else:
            raise ValueError
    if len(found) > 1:
        raise Problem(f'"{text}" may mean {" or ".join(map(str, found))}. Give the date.')
    return found[0]
