"""How many times and recurrences are understood as people say them.

    python benchmarks/times.py SOURCE [--tuning]

SOURCE is a language's folder in `Specs/DateTime` of Microsoft's Recognizers-Text (MIT licence), or its
`Duckling/Time/*/Corpus.hs` in Meta's Duckling (BSD licence). Their authors wrote and labelled the phrasings. It takes
each distinct one that names a future day, a time or a recurrence, and halves them by a hash. One half is for tuning.
The figures are for the first 100 of the other.
"""

import argparse
import contextlib
import hashlib
import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

from brain.core.base.errors import Problem
from brain.features.schedule import saying, wording
from brain.toolkit.times import foreign
from brain.toolkit.times.words import NotUnderstood, Words

FORMS = {"date": "%F", "hour": "%F %H", "time": "%R", "datetime": "%F %R"}
PERIODS = {"TS": 1, "TM": 60, "TH": 3600, "D": 86400, "W": 7 * 86400, "M": 30 * 86400, "Y": 365 * 86400}


def recognizers(folder):
    """By their text: the moment of speaking, the kind, and the values that the authors accept."""
    found = {}
    for name in ("DateTimeModel", "SetParser"):
        for case in json.loads((folder / f"{name}.json").read_text(encoding="utf-8-sig")):
            if "dotnet" in case.get("NotSupported", "").lower():  # Its label has never been checked by their tests.
                continue
            now = datetime.fromisoformat(case.get("Context", {}).get("ReferenceDateTime", "2016-11-07T12:00:00")[:19])
            for result in case["Results"]:
                values = (result.get("Resolution") or {}).get("values") or [{"type": "set", **result.get("Value", {})}]
                kind = values[0]["type"]
                if kind == "set":
                    wanted = [timex for value in values if (timex := value.get("timex") or value.get("Timex"))]
                else:
                    wanted = [value.get("value", "") for value in values if value.keys() <= {"timex", "type", "value"}]
                    wanted = [value for value in wanted if value[:1].isdigit() and (kind == "time" or value > str(now))]
                if wanted and kind in ("date", "time", "datetime", "set"):
                    found.setdefault(result["Text"].lower(), (now.replace(tzinfo=UTC), kind, wanted))
    return found


def duckling(path):
    """Its spans and its holidays have other constructors, and are left out."""
    found, now = {}, datetime(2013, 2, 12, 4, 30, tzinfo=timezone(timedelta(hours=-2)))
    corpus = path.read_text(encoding="utf-8").partition("allExamples = concat")[2]
    for stamp, grain, texts in re.findall(r"examples \(datetime \(([\d, ]+)\) (\w+)\)\s*\[(.*?)\]", corpus, re.S):
        try:
            moment = datetime(*map(int, stamp.split(",")), tzinfo=now.tzinfo)
        except ValueError:  # a label such as 31 April
            continue
        if moment > now and grain in ("Day", "Hour", "Minute", "Second"):
            kind = {"Day": "date", "Hour": "hour"}.get(grain, "datetime")
            label = (kind, [f"{moment:{FORMS[kind]}}"])
            found |= {said.lower(): (now, *label) for said in re.findall(r'^[ ,]*"(.+)"', texts, re.M)}
    return found


def read(said, now):
    try:
        return saying.read(Words(said), now)
    except NotUnderstood:
        for english in foreign.in_english(said):
            with contextlib.suppress(NotUnderstood):
                return saying.read(Words(english), now)
        raise


def agrees(schedule, now, zone, kind, value):
    if schedule.is_one_off == (kind == "set"):
        return False
    if kind != "set":
        first = datetime.fromtimestamp(schedule.first(now.timestamp(), zone), now.tzinfo)
        return f"{first:{FORMS[kind]}}" == re.sub(r"(:\d\d):\d\d", r"\1", value)
    rule = wording.rule_of(schedule)
    if working := re.fullmatch(r"P(\d)W([ED])", value):
        wanted = ((5, 6) if working[2] == "E" else (0, 1, 2, 3, 4), int(working[1]))
        return bool(rule) and (rule.weekdays, rule.interval) == wanted
    if period := re.fullmatch(r"P(T?)([\d.]+)(\w)", value):
        times = [
            at for _, at in zip(range(61), schedule.onward(schedule.first(now.timestamp(), UTC), UTC), strict=False)
        ]
        wanted = float(period[2]) * PERIODS.get(period[1] + period[3], 0)
        return abs((times[-1] - times[0]) / max(1, len(times) - 1) - wanted) <= 0.03 * wanted
    parts = re.fullmatch(r"(?:XXXX-(?:WXX-(\d|WE)|(\d\d|XX)-(\d\d|XX)))?(?:T(\d\d)(?::(\d\d))?|T(MO|AF|EV|NI))?", value)
    if not (parts and rule):
        return False
    weekday, month, day, hour, minute, part = (None if each == "XX" else each for each in parts.groups())
    hours = {"MO": range(5, 12), "AF": range(12, 17), "EV": range(16, 21), "NI": range(20, 24)}
    return (
        rule.weekdays == ((5, 6) if weekday == "WE" else (int(weekday) - 1,) if weekday else ())
        and rule.months == ((int(month),) if month else ())
        and rule.monthdays == ((int(day),) if day else ())
        and (not hour or rule.times == (int(hour) * 3600 + int(minute or 0) * 60,))
        and (not part or rule.times[0] // 3600 in hours[part])
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--tuning", action="store_true", help="Run the whole tuning half instead.")
    options = parser.parse_args()
    found = recognizers(options.source) if options.source.is_dir() else duckling(options.source)
    hashes = {said: hashlib.sha256(said.encode()).digest() for said in found}
    half = sorted((said for said in found if hashes[said][-1] % 2 != options.tuning), key=hashes.get)
    counts = Counter()
    for said in half if options.tuning else half[:100]:
        now, kind, wanted = found[said]
        try:
            words, named = saying.without_zone(said)
            zone = ZoneInfo(named) if named and options.source.is_file() else now.tzinfo  # Only Duckling converts.
            readings = read(words, now.astimezone(zone))
            shown = " or ".join(wording.schedule(each, now.timestamp(), zone) for each in readings)
            right = any(agrees(each, now, zone, kind, value) for each in readings for value in wanted)
            verdict = "other reading" if not right else "understood" if len(readings) == 1 else "asked, with it offered"
        except Problem as problem:
            verdict, shown = "refused", str(problem)[:50]
        counts[verdict] += 1
        counts["of which recurrences"] += kind == "set"
        if verdict in ("other reading", "refused"):
            print(f"{verdict}: {said} ({now:%a %F %R}) -> {shown}; wanted {wanted}")
    print(dict(counts))


if __name__ == "__main__":
    main()
