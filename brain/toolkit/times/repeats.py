"""A recurrence, as a person says it."""

import itertools
import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from brain.core.base.errors import Problem
from brain.toolkit.times import clocks, days, moments
from brain.toolkit.times.clocks import CLOCK, DAY, HOUR, PART
from brain.toolkit.times.rule import WORKING_DAYS, Interval, Rule
from brain.toolkit.times.spelling import AND, LENGTH, MONTH, MONTHS, SECONDS, WEEKDAY, WEEKDAYS
from brain.toolkit.times.words import Words, amounts

MOST_TIMES = 1000
_TIMES_A_DAY = {1: [9], 2: [9, 21], 3: [8, 14, 20], 4: [8, 12, 16, 20], 5: [8, 11, 14, 17, 20]}
_USUAL_DAYS: dict[str, dict[str, tuple[int, ...]]] = {
    "2 a week": {"weekdays": (0, 3)},
    "3 a week": {"weekdays": (0, 2, 4)},
    "5 a week": {"weekdays": WORKING_DAYS},
    "2 a month": {"monthdays": (1, 15)},
}
_NAMED_DAYS = rf"(?:{WEEKDAY}(?: (?:to|until) {WEEKDAY})?|weekday|weekend)"
_SOME_DAYS = rf"{_NAMED_DAYS}(?:(?:{AND}| )(?:every )?{_NAMED_DAYS})*"
_NEXT_CLAUSE = rf"(?= (?:,|\||every|at|for|until|to|from|except|between|{PART})(?: |$)| ?$)"
_PLACE = r"(?:[1-5]th|last)"


class _Bounds(NamedTuple):
    start: date | None
    until: datetime | None
    span: str  # such as "5 day"
    times: int


def is_one(words: Words) -> bool:
    return words.has(rf"every|times per \w+|{WEEKDAY} (?:to|until) {WEEKDAY}|for (?:next )?\d+ (?:day|week)")


def read(words: Words, now: datetime | None, about: str = "") -> list[Rule] | list[Interval]:
    """Without `now`, as for a heading in a file, whatever counts from some day must name it."""
    often = words.take(r"(\d+) times per (day|week|month|year|hour)")
    step = _take_step(words, often)
    window = words.take(rf"(?:between|from) ({CLOCK}) (?:and|to|until|-) ({CLOCK})") if step else None
    excepted = words.take(rf"(?:except|but not|but|not|excluding) (?:for |at )?(?:every )?({_SOME_DAYS})")
    words.text = re.sub(
        rf"\b(?:from )?({WEEKDAY}) (?:to|until) (?={WEEKDAY}(?! \d+(?:th| {MONTH})))", r"\1 to ", words.text
    )
    bounds = _take_bounds(words, now)
    pattern = _take_pattern(words, often)
    if words.has(r"every \d+(?! (?:[ap]m|o'clock))"):  # It lacks its unit.
        raise words.not_understood()
    said = clocks.take(words, about)
    if not now:  # A file is read as it is written: 7 is 07:00.
        said = [clock._replace(certain=True) for clock in said]
    while words.take("every|from"):
        pass
    words.finish()
    if excepted:
        kept = set(pattern.get("weekdays") or range(7)) - set(_weekdays(excepted[1]))
        if not kept or pattern.get("unit", "day") not in ("day", "week"):
            raise words.not_understood(excepted[0])
        pattern["weekdays"] = tuple(sorted(kept))
    if step and not (pattern or window or said or any(bounds)):
        return [Interval(step)]
    if not (pattern or said or often or step):
        raise words.not_understood()
    if not (now or said or step):
        raise Problem("The time of day is missing. Write it like 07:00, 19:30 or 7am.")
    daily = len(pattern.get("weekdays", WORKING_DAYS)) >= 5 and pattern.get("unit", "day") == "day"
    if now and pattern.get("unit", "day") != "day" and pattern.keys() == {"unit", "interval"}:
        bounds = bounds._replace(start=bounds.start or now.date())  # "Every 3 months" counts from today.
    pattern.setdefault("unit", "day")
    choices = [_stepped(step, window, said, now)] if step else _times(words, said, often, daily)
    rules = (Rule(**pattern, times=tuple(sorted({at % DAY // 60 * 60 for at in times}))) for times in choices)
    return [_bounded(_filled(rule, bounds.start or (now and now.date())), bounds, now) for rule in rules]


def _take_step(words: Words, often: re.Match[str] | None) -> int:
    """Seconds between runs, if that is not a number of whole days."""
    if often and often[2] == "hour":
        return HOUR // max(1, min(60, int(often[1])))
    short = "(?:second|minute|hour)"
    if not (found := words.take(rf"every (?:({short})|((?=[\d. a-z]*?{short}){LENGTH}))")):
        return 0
    parts = amounts(found[2] or f"1 {found[1]}")
    if (
        step := round(sum(SECONDS.get(unit, 0) * number for unit, number in parts.items()))
    ) < 60 or parts.keys() - SECONDS:
        raise Problem("A job repeats once a minute at most. Write it like 45m, 2h or 3d.")
    return step


def _take_bounds(words: Words, now: datetime | None) -> _Bounds:
    count = words.take(r"(?:for )?(\d+) (?:times|occurrences)")
    span = words.take(rf"for (?:next |coming )?({LENGTH}|week|month|year)")
    words.take("from (?:now|at(?= ))")
    start = words.take(rf"from ([^|]+?){_NEXT_CLAUSE}")
    return _Bounds(
        _bound(start[1], now).first if start else None,
        _take_until(words, now),
        re.sub(r"^(?=[a-z])", "1 ", span[1]) if span else "",
        int(count[1]) if count else 0,
    )


def _take_until(words: Words, now: datetime | None) -> datetime | None:
    if now and (found := words.take(rf"until ({CLOCK})(?= ?$| [|,])")):
        return moments.next_time(clocks.take(Words(found[1]))[0], now)[0].replace(tzinfo=None)
    # "To" ends it only after a "from", which has left its bar.
    if not (found := words.take(rf"(?:until|(?<=\| )to) ([^|]+?)(?: (?:at )?(\d\d:\d\d)$)?{_NEXT_CLAUSE}")):
        return None
    # "Until March" stops as March begins, and "until Friday" includes Friday.
    span, clock = _bound(found[1], now), found[2]
    last = span.first - timedelta(1) if (span.last - span.first).days > 6 else span.last
    if clock and now and not words.has(r"\d+:\d\d"):  # In "daily until May at 09:00" it is the time of each run.
        words.text, clock = f"{words.text} {clock}", None
    return datetime.combine(last, _time(clock or "23:59"))


def _bound(said: str, now: datetime | None) -> days.Span:
    """A bound is on the receipt, so it takes the nearer reading, and is not asked about."""
    if not now and not re.fullmatch(r"\d{4}\S+", said):
        raise Problem(f'"{said}" would move as time goes by. Write the date, like 2030-12-31.')
    found = days.take(words := Words(said), (now or datetime.min).replace(hour=12))
    words.finish()
    if not found:
        raise words.not_understood()
    return found[0]


def _time(said: str) -> time:
    return (datetime.min + timedelta(seconds=min(DAY - 60, clocks.take(Words(said))[0].seconds))).time()


def _take_pattern(words: Words, often: re.Match[str] | None) -> dict[str, Any]:
    """The fields of a `Rule` that say on which days."""
    found = _take_period(words, often)
    if words.take("(?:in )?(?:a |1 )?month"):
        found.setdefault("unit", "month")
    if not found and words.take(rf"2th(?= {WEEKDAY})"):  # "every second Tuesday", with no "of the month"
        found = {"unit": "week", "interval": 2}
    found |= _take_weekdays(words) | _take_dates(words)
    if in_a_month := "monthdays" in found or "places" in found:
        found["unit"] = "year" if len(found.get("months", ())) == 1 else found.get("unit", "month")
    if often and often[2] not in ("day", "hour") and often[1] != "1" and found.keys() <= {"unit", "interval"}:
        if not (usual := _USUAL_DAYS.get(f"{often[1]} a {often[2]}")):
            raise Problem(f'Say on which days "{words.said}" is, like "every Monday and Thursday".')
        found |= usual
    # Left are such as "every week on the 15th" and "every month on Friday".
    by_month, by_weekday = found.get("unit") in ("month", "year"), "weekdays" in found and "places" not in found
    if (in_a_month and not by_month) or (by_month and by_weekday) or found.keys() >= {"weekdays", "monthdays"}:
        raise words.not_understood()
    return found


def _take_period(words: Words, often: re.Match[str] | None) -> dict[str, Any]:
    if period := words.take(r"every (?:(\d+)(?:th(?!.* month))? )?(day|week|month|year)"):
        unit = period[2]
    elif period := words.take(rf"every (\d+)(?= (?:{_NAMED_DAYS}|{PART}))"):
        unit = "week" if words.has(_NAMED_DAYS) else "day"
    else:
        return {"unit": often[2]} if often and often[2] != "hour" else {}
    if not 0 < (interval := int(period[1] or 1)) <= (100 if unit == "year" else 366):
        raise Problem('A job repeats every 1 to 366 days, weeks or months, like "every 2 weeks".')
    return {"unit": unit, "interval": interval}


def _take_weekdays(words: Words) -> dict[str, Any]:
    if nth := words.take(rf"({_PLACE}(?:(?: \w+day)?{AND}{_PLACE})*) ({WEEKDAY}|weekday)"):
        if set(re.findall(r"\w+day", nth[0])) != {nth[2]}:
            raise words.not_understood(nth[0])
        places = {int(place or -1) for place in re.findall(r"(\d)th|last", nth[1])}
        return {"places": tuple(sorted(places, key=lambda place: place % 7)), "weekdays": _weekdays(nth[2])}
    return {"weekdays": _weekdays(named[0])} if (named := words.take(_SOME_DAYS)) else {}


def _take_dates(words: Words) -> dict[str, Any]:
    dated = words.take(rf"(?<!at )\d\d?(?:th|\.)? {MONTH}") or words.take(rf"{MONTH} \d\d?(?:th)?(?! [ap]m)")
    numbers = {int(number) for number in re.findall(r"\d+", dated[0] if dated else "")}
    while more := words.take(r"(\d\d?)(?:th|\.)(?: day)?|day (\d\d?)|last day|end|last|(start)"):
        numbers.add(int(more[1] or more[2] or (1 if more[3] else 31)))
    if not all(0 < day < 32 for day in numbers):
        raise Problem('A day of the month is 1 to 31, like "every month on the 15th".')
    named = " ".join(each[0] for each in (dated, words.take(rf"{MONTH}(?:{AND}{MONTH})*")) if each)
    months = tuple(number for number, name in enumerate(MONTHS, 1) if name in named)
    return {name: value for name, value in (("monthdays", tuple(sorted(numbers))), ("months", months)) if value}


def _weekdays(said: str) -> tuple[int, ...]:
    said = said.replace("weekday", "monday to friday").replace("weekend", "saturday to sunday")
    found: set[int] = set()
    for start, end in re.findall(rf"({WEEKDAY})(?: (?:to|until) ({WEEKDAY}))?", said):
        first, last = WEEKDAYS.index(start), WEEKDAYS.index(end or start)
        found |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return tuple(sorted(found))


def _times(words: Words, said: list[clocks.Clock], often: re.Match[str] | None, daily: bool) -> list[list[int]]:
    """The readings, each with all its times of day."""
    wanted = int(often[1]) if often and often[2] == "day" else len(said) or 1
    if not said and wanted in _TIMES_A_DAY:
        return [[hour * HOUR for hour in _TIMES_A_DAY[wanted]]]
    if len(said) != wanted or wanted > 12:
        raise Problem(f'Name each time of "{words.said}", twelve at most, like "every day at 8, 14 and 20".')
    return [clocks.in_order(said)] if len(said) > 1 else [[seconds] for seconds in said[0].likely(daily=daily)]


def _stepped(step: int, window: re.Match[str] | None, said: list[clocks.Clock], now: datetime | None) -> list[int]:
    if window and not said and not step % 60:
        first, last = clocks.in_order(clocks.take(Words(f"{window[1]} and {window[2]}")))
        if first < last <= DAY:
            return list(range(first, min(last + 1, DAY), step))
    if window or DAY % step or step % 60 or len(said) > (step > HOUR):
        raise Problem('Say from when to when it runs each day, like "every 2 hours between 09:00 and 17:00".')
    from_now = now.hour * HOUR + now.minute * 60 if now and step > HOUR else 0
    return list(range((said[0].likely(daily=True)[0] if said else from_now) % step, DAY, step))


def _filled(rule: Rule, today: date | None) -> Rule:
    """In its usual form. "Every week" and "every month" are on the day that they were said."""
    if rule.unit == "day" and rule.weekdays and rule.interval > 1:
        raise Problem('Say either "every 2 days" or which weekdays, like "every other week on Monday".')
    if (rule.unit != "day" and not (rule.weekdays or rule.monthdays)) or (rule.unit == "year" and not rule.months):
        if not today:
            raise Problem('Say on which day, like "every week on Monday" or "every year on 1 March".')
        if rule.unit == "week":
            rule = replace(rule, weekdays=(today.weekday(),))
        else:
            months = rule.months or ((today.month,) if rule.unit == "year" else ())
            rule = replace(rule, months=months, monthdays=rule.monthdays or (() if rule.places else (today.day,)))
    if rule.unit in ("month", "year") and rule.months and rule.interval == 1:
        rule = replace(rule, unit="month" if len(rule.months) > 1 else "year")
    if rule.months and rule.interval > 1 and (rule.unit != "year" or len(rule.months) > 1):
        raise Problem('Say either how many months apart or which months, like "every year on 1 March".')
    if rule.unit == "week" and rule.interval == 1:
        rule = replace(rule, unit="day")
    return replace(rule, weekdays=()) if rule.unit == "day" and len(rule.weekdays) == 7 else rule


def _bounded(rule: Rule, bounds: _Bounds, now: datetime | None) -> Rule:
    """Turns "every other", "for five days" and "ten times" into dates, which mean the same whenever they are read."""
    if not (now or bounds.start):
        if rule.interval > 1 or bounds.span or bounds.times:
            raise Problem('Add the day that it counts from, like "from 2030-12-31".')
        return replace(rule, until=bounds.until)
    wall = now.replace(tzinfo=None) + timedelta(seconds=1) if now else datetime.min
    since = max(wall, datetime.combine(bounds.start or date.min, time()))
    # "Every other Tuesday" counts from the first Tuesday, which may be past if its start was named.
    counted_from = datetime.combine(bounds.start, time()) if bounds.start and rule.interval > 1 else since
    first = next(replace(rule, interval=1).onward(counted_from))
    start = first.date() if rule.interval > 1 or (bounds.start and since > wall) else None
    rule, ends = replace(rule, start=start), [bounds.until] if bounds.until else []
    if bounds.span:
        ends.append(first + moments.length(bounds.span) - timedelta(minutes=1))
    if bounds.times > MOST_TIMES:
        raise Problem(f'A count is {MOST_TIMES} at most. Give the last day instead, like "until 2030-12-31".')
    if bounds.times:
        ends.append([*itertools.islice(rule.onward(since), bounds.times)][-1])
    if not ends:
        return rule
    # The receipt names the last time that it really comes, unless that is far off.
    last = [*itertools.islice(replace(rule, until=min(ends)).onward(since), MOST_TIMES + 1)]
    end = last[-1] if now and 0 < len(last) <= MOST_TIMES else min(ends)
    whole_day = end.hour * HOUR + end.minute * 60 >= rule.times[-1]
    return replace(rule, until=end.replace(hour=23, minute=59) if whole_day else end)
