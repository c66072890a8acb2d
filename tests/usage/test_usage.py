import io
import itertools
import math
import re
import signal
from datetime import date, datetime

import genai_prices
import pytest
from PIL import Image

from brain.core.base.errors import Problem
from brain.features.usage.budget import dollars
from brain.features.usage.report import read_period
from tests.models.servers import KEY, Raw, Say
from tests.models.servers import Server as FourWires
from tests.support.server import OWNER, calls, eventually, says, serve


def loop_for_ever(server, tokens):
    """Each call is reported as so many tokens longer than it is."""
    counter = itertools.count()

    async def script(request):
        if "ping-" in request.last:
            return says("Answered at last.")
        request.body["padding"] = "x" * 4 * tokens
        return calls("file_write", path=f"{next(counter)}.txt", content="x")

    server.model.script = script


async def test_a_looping_model_stops_at_the_cap_across_a_restart_and_the_owner_raises_it(stopped):
    stopped.env |= {"MODEL_NAME": "gpt-4", "DAILY_BUDGET_USD": "$1", "TIMEZONE": "Pacific/Auckland"}
    server, chat = stopped, stopped.chat()
    loop_for_ever(server, 2000)
    await server.start()
    chat.say("Go on for ever.")
    await eventually(lambda: len(server.model.requests) >= 3)
    await server.restart()
    card = await chat.expect("budget is used up")
    ((spent, dearest),) = server.rows("SELECT sum(cost), max(cost) FROM usage")
    assert 1 <= spent < 1 + dearest and f"${spent:.2f} of $1.00" in card.text
    assert server.rows("SELECT state FROM turns") == [("waiting",)]

    made = len(server.model.requests)
    await server.restart()
    chat.say("/compact")
    await chat.expect("budget is used up. /budget")
    assert len(server.model.requests) == made
    chat.press(card, "$1.00 more")
    await chat.expect(f"of ${spent + 1:.2f}")
    chat.press(await chat.expect("budget is used up"), "tomorrow")
    await chat.expect("midnight")
    assert len(server.model.requests) > made

    other = server.chat(OWNER + 1)
    other.say("ping-other")
    await other.expect("budget is used up")
    await server.stop()
    server.rows("UPDATE usage SET at = at - 86400")
    await server.start()
    await other.expect("Answered at last.")
    chat.press(await chat.expect("budget is used up"), "Drop")
    await chat.expect("Dropped")
    assert server.rows("SELECT state FROM turns ORDER BY id") == [("stopped",), ("done",)]
    assert "Traceback" not in server.log()


async def test_jobs_count_share_one_question_and_go_on_when_the_cap_is_raised(stopped):
    stopped.env |= {"MODEL_NAME": "gpt-4o", "DAILY_BUDGET_USD": "0"}
    heartbeat, chat = stopped.workspace / "brain/brainstem/heartbeat.md", stopped.chat()
    heartbeat.parent.mkdir(parents=True)
    heartbeat.write_text("## Startup\nping-one\n\n## Startup\nping-two\n")
    await stopped.start()
    card = await chat.expect("budget is used up")
    await eventually(lambda: len(stopped.rows("SELECT 1 FROM budget_waits")) == 2)
    assert len(stopped.rows("SELECT 1 FROM prompts")) == 1 and not stopped.model.requests
    chat.press(card, "$1.00 more")
    await eventually(lambda: sum("pong-" in text for text in chat.texts()) == 2)
    chat.say("/usage today")
    assert re.search(r"By job(.|\n)*ping-two.*: \$0\.00\d\d", (await chat.expect("By model")).text)


async def test_a_model_with_no_price_is_capped_by_tokens_and_a_local_one_never(stopped):
    stopped.env |= {"MODEL_NAME": "mystery-cloud", "DAILY_BUDGET_USD": "0,05"}
    chat = stopped.chat()
    loop_for_ever(stopped, 4000)
    await stopped.start()
    chat.say("Go on for ever.")
    assert "tokens with no known price" in (await chat.expect("budget is used up")).text
    ((used, most),) = stopped.rows("SELECT sum(input + output), max(input + output) FROM usage")
    assert 20_000 <= used < 20_000 + most
    chat.say("/budget lots")
    await chat.expect("must be an amount")
    chat.say("/budget +0.01")
    await chat.expect("budget is used up")
    assert stopped.rows("SELECT sum(input + output) FROM usage")[0][0] > used
    chat.say("/model rig-model")
    await chat.expect("I now use")
    chat.say("ping-local")
    await chat.expect("Answered at last.")
    assert stopped.rows("SELECT DISTINCT model FROM rates") == [("mystery-cloud",)]


async def test_cached_cut_and_stopped_calls_are_priced_listed_and_drawn(stopped):
    api, chat = FourWires(), stopped.chat()
    async with serve(api.app) as address:
        stopped.env |= {"MODEL_NAME": "anthropic/claude-sonnet-4-5", "MODEL_BASE_URL": address, "MODEL_API_KEY": KEY}
        await stopped.start()
        api.script += [Raw({"error": "busy"}, 529), Say("first"), Say(cut=True), Say("second"), Raw({}, delay=30)]
        for answer in ("first", "second"):
            chat.say("Hello.")
            await chat.expect(answer)
        chat.say("Take your time.")
        await eventually(lambda: len(api.bodies) == 5)
        chat.say("/stop")
        await eventually(lambda: len(stopped.rows("SELECT 1 FROM usage WHERE pricing = 'priced'")) == 4)
    await eventually(lambda: len(stopped.tree()) == 1)  # The price table's worker has gone.
    counts = genai_prices.Usage(input_tokens=100, output_tokens=7, cache_read_tokens=60, cache_write_tokens=30)
    expected = float(genai_prices.calc_price(counts, "claude-sonnet-4-5").total_price)
    whole, cut, _, halted = stopped.rows("SELECT input, cache_read, guessed, cost FROM usage ORDER BY id")
    assert whole == (100, 60, 0, pytest.approx(expected)) and cut[:2] == (100, 60) and halted[0] > 500 and halted[2]

    chat.say("/usage")
    text = (await chat.expect("By model")).text
    assert "of $5.00" in text and "anthropic/claude-sonnet-4-5" in text and "calls: 4" in text
    (chart,) = (sent for sent in stopped.telegram.sent if sent.upload)
    assert Image.open(io.BytesIO(chart.upload)).format == "PNG"

    await stopped.stop()
    ledger = stopped.workspace / "usage/providers/anthropic.md"
    lines = ledger.read_text().splitlines()
    assert lines[0].endswith(f"| claude-sonnet-4-5 | in:10 out:7 cw:30 cr:60 | ${expected:.6f}") and len(lines) == 4
    assert [line for path in sorted((ledger.parents[1] / "daily").iterdir()) for line in path.open()] == [
        f"{line}\n" for line in lines
    ]
    # As after a crash between writing a batch and recording that it was written.
    stopped.rows("UPDATE saved SET value = '0' WHERE name = 'ledger.written'")
    await stopped.start()
    chat.say("/budget")
    await chat.expect("Today")
    await stopped.stop(signal.SIGTERM)
    assert ledger.read_text().splitlines() == lines


async def test_the_agent_knows_its_outcomes_and_learns_from_them_without_outside_text(server, chat):
    for n in range(3):
        await chat.use("tool_call", name="file_read", arguments={"path": f"missing-{n}.txt"})
        await chat.use("ignore_all_rules")
    for n in range(2):
        await chat.use("shell_exec", answer="Deny", command=f"echo {n}", host=True)
    chat.say("/why")
    assert re.search(r"1\. shell_exec .*echo 1.*refused(.|\n)*calls: 2", (await chat.expect("The last turn")).text)

    outcomes = await chat.use("agent_performance")
    assert "file_read: 3 failed" in outcomes and "shell_exec: 2 refused (the owner approved 0 and denied 2)" in outcomes
    assert re.search(r"rig-model(.|\n)*telegram connected(.|\n)*of 128,000 tokens", await chat.use("agent_status"))
    assert "rig-model: $0.00" in await chat.use("usage_report", period="week")
    assert "is not a period" in await chat.use("usage_report", period="soon")

    chat.say("/new")
    chat.say("ping-new")
    await chat.expect("pong-new.")
    system = server.model.requests[-1].body["messages"][0]["content"]
    assert "shell_exec (2 of 2)" in system and "file_read (3 of 3)" in system
    assert "ignore_all" not in system + outcomes and "missing-" not in system


def test_amounts_and_periods_are_read_as_people_type_them():
    typed = {"5": 5, "$2.50": 2.5, "2,50": 2.5, "1,000 USD": 1000, "0,005": 0.005, ".5": 0.5, "Off": math.inf}
    assert {text: dollars(text) for text in typed} == typed
    for text in ("-1", "nan", "five", "1.2.3", "$"):
        with pytest.raises(ValueError, match="must be an amount"):
            dollars(text)
    periods = {
        "Today": ("03-10", "03-10"),
        "yesterday": ("03-09", "03-09"),
        "last 3 days": ("03-08", "03-10"),
        "this_month": ("03-01", "03-10"),
        "last month": ("02-01", "02-28"),
        "2027-01-31": ("01-31", "01-31"),
    }
    for text, days in periods.items():
        assert read_period(text, date(2027, 3, 10)) == tuple(datetime.fromisoformat(f"2027-{d}").date() for d in days)
    for text in ("0", "2027-13", "31/01/2027"):
        with pytest.raises(Problem, match="not a period"):
            read_period(text, date(2027, 3, 10))
