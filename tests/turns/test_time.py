"""A clock that is wrong for a while, in either direction, and a change of zone."""

import asyncio
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.server import OWNERS, calls, eventually
from tests.turns.helpers import DAY, HOUR, answer, later, set_clock, set_hour, write_jobs

DOUBT = "brain.core.store.clock.DOUBT_SECONDS"  # for which a clock that has jumped is not believed


@pytest.fixture(autouse=True)
def a_quick_morning(stopped):
    set_hour(stopped, 9)
    stopped.constants[DOUBT] = 1


def once(ahead, zone):
    return f"Once ({datetime.fromtimestamp(time.time() + ahead, zone):%Y-%m-%d %H:%M})"


def due(server):
    return server.rows("SELECT id, round(next_at) FROM jobs WHERE gone_at IS NULL")


async def begin(server):
    """Three jobs, an open card, a wait, and a file and rows that a year would make old."""
    hour = datetime.fromtimestamp(time.time() + 6 * HOUR, server.zone).hour
    jobs = [(f"Daily ({hour}:00)", "pills"), ("Every (2h)", "water")]
    jobs += [(once(3 * DAY, server.zone), "dentist"), (once(-90, server.zone), "now")]
    write_jobs(server, "".join(f"## {heading}\nReminder: {text}\n" for heading, text in jobs))
    set_clock(server, 0)
    await server.start()
    await server.chat().expect("⏰ now")
    await eventually(lambda: len(due(server)) == 3)
    await server.chat().use("file_write", path="note", content="x")
    (output := server.workspace / "tool-output" / "conv-1" / "call-1.txt").parent.mkdir(parents=True)
    output.write_text("today's")
    return output


def nothing_is_erased(server, output):
    return output.exists() and server.rows("SELECT 1 FROM audit") and server.rows("SELECT 1 FROM inbox")


@pytest.mark.parametrize("days", [30, 400, -30])
async def test_a_clock_that_is_wrong_for_seconds_changes_nothing(stopped, days):
    server, chat, other = stopped, stopped.chat(), stopped.chat(OWNERS[1])
    server.constants[DOUBT] = 60
    output = await begin(server)
    server.script(calls("wait", seconds=3000, reason="a while"))
    other.say("Wait.")
    await eventually(lambda: server.rows("SELECT 1 FROM turns WHERE state = 'waiting'"))
    before, said = due(server), len(chat.texts())
    set_clock(server, days * DAY)
    await asyncio.sleep(1.5)
    server.script(calls("automation_create", schedule="In (5m)", instruction="Remind me to stretch"))
    chat.say("Remind me in five minutes.")
    await asyncio.sleep(1)
    set_clock(server, 0)
    await chat.expect("ok")
    assert "Use file_write" in str(server.model.requests[-1])
    await asyncio.sleep(1.5)
    assert due(server)[:3] == before and len(chat.texts()) == said + 1 and nothing_is_erased(server, output)
    assert server.rows("SELECT 1 FROM turns WHERE state = 'waiting'")
    assert server.rows("SELECT 1 FROM prompts WHERE kind = 'reminder' AND outcome IS NULL")
    assert not server.rows("SELECT 1 FROM usage WHERE abs(at - ?) > 3600", time.time())
    await later(server, 2 * HOUR)
    await server.telegram.until(lambda: all(f"⏰ {word}" in " ".join(chat.texts()) for word in ("water", "stretch")))


async def test_jobs_return_to_their_true_times_after_a_start_with_the_clock_ahead(stopped):
    server, chat = stopped, stopped.chat()
    server.constants["brain.core.nightly.POLL_SECONDS"] = 0.2
    output = await begin(server)
    before, nights = due(server), "SELECT name, value FROM saved WHERE name GLOB 'nightly.*'"
    planned = server.rows(nights)
    await later(server, 400 * DAY)
    await chat.expect("These did not run")
    await eventually(lambda: all(value.endswith(" 0]") for _, value in server.rows(nights) if "memory" not in _))
    await asyncio.sleep(1)
    set_clock(server, 0)
    await eventually(lambda: due(server) == before and server.rows(nights) == planned, 30)
    assert nothing_is_erased(server, output)


async def test_a_one_off_that_ran_days_early_runs_again_at_its_time(stopped):
    server, chat = stopped, stopped.chat()
    write_jobs(server, f"## {once(3 * DAY, server.zone)}\nSay ping-birthday.\n")
    set_clock(server, 0)
    await server.start()
    await eventually(lambda: due(server))
    await later(server, 3 * DAY + HOUR)
    await chat.expect("pong-birthday")
    await eventually(lambda: not due(server))
    await later(server, 0)
    await eventually(lambda: server.rows("SELECT 1 FROM runs WHERE state = 'queued'"), 30)
    await later(server, 3 * DAY + 30)
    await chat.expect("pong-birthday")


@pytest.mark.parametrize(("set_on", "then"), [(30 * DAY, [0]), (0, [-3000 * DAY, 0])])
async def test_a_delay_keeps_its_length_whichever_clock_was_wrong(stopped, set_on, then):
    server, chat = stopped, stopped.chat()
    set_clock(server, set_on)
    await server.start()
    await chat.use("automation_create", schedule="In (15m)", instruction="stretch", reminder=True)
    await chat.use("automation_create", schedule=once(60 * DAY, server.zone), instruction="dentist", reminder=True)
    before = due(server)
    for offset in then:
        await later(server, offset)
        await eventually(lambda offset=offset: 800 < due(server)[0][1] - time.time() - offset < 901, 30)
    assert due(server)[1] == before[1] and not any("⏰" in text for text in chat.texts())
    await later(server, 960)
    await chat.expect("⏰ stretch")


@pytest.mark.parametrize("hour", [1, 9, 23])
async def test_a_start_with_the_clock_behind_repeats_and_misses_nothing(stopped, hour):
    server, chat = stopped, stopped.chat()
    set_hour(server, hour)
    await begin(server)
    before, said = due(server), len(chat.texts())
    await later(server, -3000 * DAY)
    await eventually(lambda: due(server) != before, 30)
    await later(server, 0)
    await eventually(lambda: due(server) == before)
    await answer(chat, "ping-back", "pong-back")
    assert not any("⏰" in text for text in chat.texts()[said:])


async def test_the_cap_holds_while_the_clock_is_wrong(stopped):
    server, chat = stopped, stopped.chat()
    server.constants[DOUBT] = 60
    server.env |= {"MODEL_NAME": "gpt-4o", "DAILY_BUDGET_USD": "1"}
    set_clock(server, 0)
    await server.start()
    await answer(chat, "ping-one", "pong-one")
    await eventually(lambda: not server.rows("SELECT 1 FROM usage WHERE pricing = 'due'"))
    server.rows("UPDATE usage SET cost = 2, pricing = 'priced'")
    set_clock(server, DAY)
    await asyncio.sleep(0.5)
    await answer(chat, "ping-two", "budget is used up")


async def test_a_new_zone_moves_daily_jobs_and_no_one_off(stopped):
    server, chat, london, tokyo = stopped, stopped.chat(), ZoneInfo("Europe/London"), ZoneInfo("Asia/Tokyo")
    del server.env["TIMEZONE"]
    (server.home / ".env").write_text("TIMEZONE=Europe/London\n")
    repeating = "## Daily (07:00)\nReminder: pills\n## Every (2h)\nReminder: water\n"
    path = write_jobs(server, f"## {once(3 * DAY, london)}\nReminder: dentist\n{repeating}")
    await server.start()
    ((_, moment), *_) = await eventually(lambda: due(server))

    def written(zone):
        return f"Once ({datetime.fromtimestamp(moment, zone):%Y-%m-%d %H:%M})"

    text = await answer(chat, "/timezone New York", "America/New_York")
    assert "water" not in text
    following, keeping = text.split("These keep their moment")
    assert "pills" in following and "dentist" in keeping
    assert f"at {datetime.fromtimestamp(moment, ZoneInfo('America/New_York')):%H:%M}" in keeping
    (server.home / ".env").write_text("TIMEZONE=Asia/Tokyo\n")
    await chat.expect("These now follow it")
    assert written(tokyo) in path.read_text() and due(server)[0] == (1, moment)
    assert sum("These now follow it" in text for text in chat.texts()) == 2
