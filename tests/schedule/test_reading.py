"""Schedules and heartbeat.md, as people type and save them."""

import itertools
import random
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.features.schedule import digest, heartbeat, timing
from brain.features.schedule.heartbeat import Fault, Placed
from brain.features.schedule.job import Job

SPELLINGS = {
    "Daily (07:00)": [
        "daily(7:00)",
        "DAILY (7am)",
        "Daily 7",
        "every day at 7 a.m.",
        "Daily (07.00)",
        "Daily（７：００）",
    ],
    "Nightly (00:30)": ["nightly (12:30am)", "every night at 0:30", "every night at 12:30"],
    "Nightly (20:00)": ["every evening at 8", "each night at 8:00", "Nightly (8)", "every evening at 20"],
    "Nightly (08:00)": ["every night at 8am", "Nightly (8:00)"],
    "Weekday (19:30)": ["Weekdays (7:30 PM)", "every weekday at 19h30"],
    "Weekly (Monday 09:00)": ["weekly (mon 9)", "Weekly (Mondays, 9am)", "every Monday at 9:00"],
    "Weekly (Sunday, Friday, Saturday 12:00)": ["Weekly (fri–sun noon)", "Weekly (Fri, Sat and Sun 12pm)"],
    "Monthly (31 08:00)": ["monthly (31st 8am)", "Monthly (last day 8:00)"],
    "Hourly (:05)": ["Hourly (5)", "hourly (:05)"],
    "Every (90m)": ["every 1h 30m", "Every (1.5 hours)", "Every (90 min)"],
    "Every (1h)": ["every hour", "Every (60m)"],
    "In (2m)": ["in 2 minutes"],
    "Once (2030-01-02 09:00)": ["once (2030/1/2 9am)", "2030-01-02T09:00", "Once (2030-01-02 09:00:00)"],
    "Once (2030-01-02 09:00:05+05:30)": ["Once (2030-01-02T09:00:05 +0530)", "2030-01-02T09:00:05.000+05:30"],
    "Cron (0 7 * * mon-sun)": ["cron (0  7 * * MON-SUN)", "Cron (`0 0 7 ? * mon-sun`)"],
    "Cron (0 0 * * *)": ["@daily", "0 0 * * *"],
    "Startup": ["start-up", "STARTUP"],
}
WRONG = """Daily; Daily (24:00); Daily (13pm); Daily (7:60); Every (10s); Every (45); Every (-5m); Weekly (07:00);
    Weekly (t 7:00); Monthly (32 7:00); Once (01/02/2030 9:00); Once (2030-02-30 9:00); Once (9999-12-31 23:00);
    Cron (* * *); Cron (0 0 30 2 *); Cron (61 * * * *); Cron (*/0 * * * *); Hourly (60); Notes; Monitor"""
FILE = """# Heartbeat
Some words of my own.

## Daily (7:00) – Café news
icon: 📰
Zone: berlin
file: a.md

Résumé of the news, s'il vous plaît, déjà trié.
<!-- a note -->
### Form
```
## Headlines
```
---

<!--
## Every (5m)
Off.
-->

## Daily (7:00)
Reminder: pills

## Daily (25:00)
Never.

## Startup
"""


def times(typed, start, zone, count):
    schedule, zone = timing.parse(typed), ZoneInfo(zone)
    first = schedule.first(datetime.fromisoformat(start).replace(tzinfo=zone).timestamp(), zone)
    found = itertools.islice(schedule.onward(first, zone), count)
    return [f"{datetime.fromtimestamp(at, zone):%m-%d %H:%M}" for at in found]


def jobs_in(text):
    return [one.job for one in heartbeat.read(text) if isinstance(one, Placed)]


def test_spellings():
    for heading, spellings in SPELLINGS.items():
        assert {timing.parse(typed).heading for typed in [heading, *spellings]} == {heading}
    for typed in WRONG.split(";"):
        with pytest.raises(Problem, match=r"like|Use|at most"):
            timing.parse(typed.strip())


def test_intervals_short_months_and_clock_changes():
    assert times("Every (45m)", "2027-01-01", "UTC", 3) == ["01-01 00:45", "01-01 01:30", "01-01 02:15"]
    assert times("Monthly (31 9:00)", "2028-02-01", "UTC", 3) == ["02-29 09:00", "03-31 09:00", "04-30 09:00"]
    assert times("Monthly (29 9:00)", "2028-02-01", "UTC", 2) == ["02-29 09:00", "03-29 09:00"]
    assert times("Cron (0 9 * * sun-sun)", "2027-01-01", "UTC", 2) == ["01-03 09:00", "01-10 09:00"]
    assert times("Daily (2:30)", "2027-03-14", "America/New_York", 2) == ["03-14 03:00", "03-15 02:30"]
    assert times("Daily (1:30)", "2027-11-07", "America/New_York", 2) == ["11-07 01:30", "11-08 01:30"]
    assert times("Hourly (30)", "2027-11-07 01:00", "America/New_York", 3)[1:] == ["11-07 01:30", "11-07 02:30"]


def test_cron_agrees_with_croniter():
    rng = random.Random(1)

    def field(low, high, names=""):
        def part():
            start, end = sorted(rng.sample(range(low, high + 1), 2))
            name = [*names.split(), start][start - low] if names else start
            return rng.choice([f"{start}", f"{name}", f"{start}-{end}", f"{start}-{end}/{rng.randint(2, 5)}"])

        return rng.choice(["*", f"*/{rng.randint(2, 6)}", part(), part(), f"{part()},{part()}"])

    months, days = "jan feb mar apr may jun jul aug sep oct nov dec", "sun mon tue wed thu fri sat sun"
    for _ in range(1000):
        cron = " ".join([field(0, 59), field(0, 23), field(1, 28), field(1, 12, months), field(0, 7, days)])
        start = 1_800_000_000 + rng.randrange(86400 * 1000)
        other = croniter(cron, datetime.fromtimestamp(start, UTC), implement_cron_bug=True)
        schedule = timing.parse(f"Cron ({cron})")
        ours = list(itertools.islice(schedule.onward(schedule.first(start, UTC), UTC), 4))
        assert ours == [other.get_next(float) for _ in ours], cron


@pytest.mark.parametrize(
    ("encoding", "newline"),
    list(itertools.product(["utf-8", "utf-8-sig"], ["\n", "\r\n", "\r", " \t\n"])),
)
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (path := tmp_path / "heartbeat.md").write_bytes(FILE.replace("\n", newline).encode(encoding, "replace"))
    news, pills, *faults = heartbeat.read(heartbeat.load(path).text)
    assert (news.job.name, news.job.zone, news.job.files) == ("Café news", "Europe/Berlin", ("a.md",))
    assert news.job.instruction == "Résumé of the news, s'il vous plaît, déjà trié.\n### Form\n```\n## Headlines\n```"
    assert (pills.job.heading, pills.job.literal) == ("Daily (07:00)", "pills")
    assert [(fault.line, fault.text) for fault in faults] == [(25, "Daily (25:00)"), (28, "Startup")]


def test_a_schedule_with_other_marks_than_two_hashes_runs_or_is_reported():
    text = (
        "Daily (7:00)\nA\n- every day at 8\nSee `Daily (9:00)`.\n### Daily 9am\nB\n### Monday 9:00\n# Daily 10am\nC\n"
    )
    assert [one.line for one in heartbeat.read(text) if isinstance(one, Fault)] == [1, 3]
    assert [(job.heading, job.instruction) for job in jobs_in(text)] == [
        ("Daily (09:00)", "B\n### Monday 9:00"),
        ("Daily (10:00)", "C"),
    ]


def test_the_digest_takes_answers_in_free_words():
    for no in ("no", "None", "No thanks.", "skip"):
        assert not re.search("weather_forecast|feed_read", digest.instruction(no, no))
    assert digest.instruction("Nome", "Yes, please.") == digest.instruction("Nome", digest.USUAL)
    spoken = {"voice": True, "Both, please": True, "a voice note": True, "Text, no voice": False, "text": False}
    assert {answer: digest.wants_voice(answer) for answer in spoken} == spoken


def test_a_rewrite_keeps_what_a_person_wrote():
    news, pills, *_ = heartbeat.read(FILE)
    assert heartbeat.replace(FILE, [(pills, None)]) == FILE.replace("## Daily (7:00)\nReminder: pills\n\n", "")
    without = heartbeat.replace(FILE, [(news, None)])
    assert "<!-- a note -->" in without and "Off.\n-->" in without and jobs_in(without) == [pills.job]
    unclosed = "## Startup\nA\n<!--\n## Startup\nB\n"
    assert [type(one) for one in heartbeat.read(unclosed)] == [Placed, Fault]
    with pytest.raises(Problem, match="line 3"):
        heartbeat.append(unclosed, pills.job)


def test_only_plain_wording_makes_a_reminder():
    worded = {
        "Remind me to stretch": "stretch",
        "Remind the user that the bins go out.": "the bins go out.",
        "Remind me to take a coat if it rains": "",
        "Remind me to leave and tell me the traffic": "",
        "Remind me of today's meetings": "",
    }
    assert {text: Job(heading="Startup", instruction=text).literal for text in worded} == worded


PIECES = ["## Startup", "# ", "<!--", "-->", "<\\!--", "\\", "---", "```", "chat: x", "voice:", "<", "!--"]
TEXT = st.lists(st.sampled_from([*PIECES, *"\n\n\r \t\x00\x85\xa0\u2028\ufeff"]) | st.text(max_size=3)).map("".join)


@given(TEXT, TEXT, TEXT)
def test_written_text_stays_text(start, end, name):
    text = f"{start}x{end}"
    written = heartbeat.append(FILE, Job(heading="Startup", instruction=text, name=name)) + "## Hourly\nLast\n"
    *before, job, last = jobs_in(written)
    assert before == jobs_in(FILE) and last.instruction == "Last"
    assert job == Job(heading="Startup", instruction=heartbeat.tidy(text), name=job.name)


@given(st.lists(st.sampled_from([*"()-:*/, 0179", *" ".join(SPELLINGS).split()]) | st.text(max_size=2)).map("".join))
def test_any_heading_is_read_or_explained(typed):
    try:
        schedule = timing.parse(typed)
    except Problem as problem:
        assert str(problem).endswith(".")
    else:
        assert timing.parse(schedule.heading) == schedule
