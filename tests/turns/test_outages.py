"""A provider that is down for long: the owner is told in a new message, and the work is done when it is back."""

import asyncio

import pytest

from tests.support.model_api import pong
from tests.support.server import OWNERS, calls, eventually, says
from tests.turns.helpers import HOUR, answer, last_request, later, set_hour, write_jobs


@pytest.fixture(autouse=True)
def in_the_morning(stopped):
    set_hour(stopped, 9)


async def down(_):
    return says("Overloaded", status=503)


async def test_a_message_is_answered_late_and_stop_gives_up(stopped):
    server, chat, other = stopped, stopped.chat(), stopped.chat(OWNERS[1])
    server.env["MODEL_RETRIES"], server.model.script = "0", down
    await server.start()
    await answer(chat, "ping-kept", "I keep trying")
    await answer(other, "ping-dropped", "I keep trying")
    await answer(other, "/stop", "Stopped.")
    await answer(chat, "/status", "waiting for the model")
    await later(server, HOUR)
    await server.settled()
    server.model.script = pong
    await later(server, 3 * HOUR)
    assert "Late: the model could not be reached for 3 h" in (await chat.expect("pong-kept")).text
    assert str(last_request(server)).count("It is now") == 1
    assert sum("I keep trying" in text for text in chat.texts()) == 1
    assert not any("pong" in text for text in other.texts())


async def test_jobs_outlast_an_outage_with_one_notice_and_are_not_paused(stopped):
    server, chat = stopped, stopped.chat()
    write_jobs(server, "## Every (10m)\nSay ping-a\n## Every (10m)\nSay ping-b\n")
    server.env["MODEL_RETRIES"], server.model.script = "0", down
    await server.start()
    await eventually(lambda: server.rows("SELECT 1 FROM jobs"))
    for minutes in (11, 31, 51, 71):
        asked = len(server.model.requests)
        await later(server, minutes * 60)
        await eventually(lambda asked=asked: len(server.model.requests) >= asked + 2)
    await chat.expect("I keep trying")
    assert len(chat.texts()) == 1
    await answer(chat, "/jobs", "waits for the model")

    server.model.script = pong
    await answer(chat, "ping-back", "pong-back")
    await server.telegram.until(lambda: sum("Late" in text for text in chat.texts()) == 2)
    assert all(any(f"pong-{tag}" in text and "7 runs" in text for text in chat.texts()) for tag in "ab")
    assert server.rows("SELECT paused, failures FROM jobs") == [(0, 0)] * 2


async def test_an_agent_waits_out_an_outage_and_its_parent_with_it(stopped):
    server, chat, back = stopped, stopped.chat(), False

    async def reply(request):
        if "Hand it on" not in str(request):
            return says("The report.") if back else await down(request)
        return says("Summed up.") if "The report." in request.last else calls("delegate", tasks=[{"task": "Count."}])

    server.env["MODEL_RETRIES"], server.model.script = "0", reply
    await server.start()
    chat.say("Hand it on.")
    await eventually(lambda: len(server.model.requests) > 1)
    await later(server, HOUR)
    await chat.expect("I keep trying")
    back = True
    await later(server, 2 * HOUR)
    assert "Late" in (await chat.expect("Summed up.")).text


async def test_a_request_that_alone_fails_is_given_up(stopped):
    server, chat, other = stopped, stopped.chat(), stopped.chat(OWNERS[1])
    server.env["MODEL_RETRIES"] = "0"
    server.model.script = lambda request: down(request) if "poison" in request.last else pong(request)
    await server.start()
    await answer(chat, "poison", "I keep trying")
    for number in range(5):
        await answer(other, f"ping-{number}", f"pong-{number}")
        await asyncio.sleep(0.1)
        await server.settled()
    await chat.expect("/retry tries again")


async def test_a_script_does_not_wait(stopped):
    stopped.env["MODEL_RETRIES"], stopped.model.script = "0", down
    await stopped.start()
    result = await stopped.run("chat", "hello")
    assert result.returncode == 1 and "503" in result.stderr
