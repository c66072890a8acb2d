import asyncio
import random
import re
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support import telegram_api
from tests.support.model_api import Reply, pong
from tests.support.server import OWNER, OWNERS, calls, eventually, says
from tests.turns.helpers import set_clock

CRASHING = Path(telegram_api.__file__).with_name("crashing.py")
REPEAT = "(may be a repeat)"


async def append_then_answer(request):
    """Each ping is written to a file by a tool, and then answered."""
    said = [str(message.get("content")) for message in request.body["messages"][1:]]
    tags = re.findall(r"ping-(\w+)", " ".join(said))
    written = re.findall(r"line-(\w+)", str(request))
    if new := [tag for tag in tags if tag not in written]:
        return Reply(calls=[("file_write", {"path": "log", "content": f"line-{tag}\n", "append": True}) for tag in new])
    return Reply(" ".join(f"pong-{tag}." for tag in tags if f"pong-{tag}." not in " ".join(said)))


def check_nothing_was_lost_or_doubled(server, expected):
    for chat, tags in expected.items():
        texts = server.telegram.texts(chat)
        assert list(dict.fromkeys(re.findall(r"pong-(\w+)", " ".join(texts)))) == tags
        unmarked = Counter(re.findall(r"pong-(\w+)", " ".join(text for text in texts if REPEAT not in text)))
        assert max(unmarked.values(), default=1) == 1
    log = server.files / "log"
    lines = log.read_text().split() if log.exists() else []
    assert len(lines) == len(set(lines))
    unknown = server.rows("SELECT count(*) FROM calls WHERE outcome = 'unknown'")[0][0]
    assert len(lines) + unknown >= sum(map(len, expected.values()))


async def run_until_killed_or_done(server, commit, moment, done):
    server.command = [sys.executable, str(CRASHING), str(commit), moment]
    server.launch()
    await eventually(lambda: server.process.poll() is not None or done(), 60)
    return server.process.poll() is not None


def answered(server, chat, tag):
    sql = "SELECT 1 FROM outbox WHERE state = 'pending'"
    return f"pong-{tag}." in " ".join(server.telegram.texts(chat)) and not server.rows(sql)


@pytest.mark.parametrize("moment", ["before", "after"])
async def test_a_kill_at_every_step_of_a_turn(stopped, moment):
    server, tags = stopped, []
    server.model.script = append_then_answer
    for commit in range(2, 40):
        tags.append(tag := f"{moment}{commit}")
        asked = len(server.model.requests)
        server.telegram.say(OWNER, f"ping-{tag}")

        def done(tag=tag):
            return answered(server, OWNER, tag)

        if not await run_until_killed_or_done(server, commit, moment, done):
            break
        await run_until_killed_or_done(server, 0, moment, done)
        await server.stop(signal.SIGKILL)
        # Only a response that the kill caught before its commit may be asked for again.
        assert len(server.model.requests) - asked <= (2 if moment == "after" else 3)
    assert 9 < commit < 39
    check_nothing_was_lost_or_doubled(server, {OWNER: tags})


async def test_seeded_kills_under_traffic_from_several_chats(stopped):
    server, chance = stopped, random.Random(7)
    server.model.script = append_then_answer
    expected = {chat: [] for chat in OWNERS[:3]}

    def done():
        return all(answered(server, chat, tags[-1]) for chat, tags in expected.items() if tags)

    for life in range(8):
        for number in range(chance.randint(2, 5)):
            chat = chance.choice(list(expected))
            expected[chat].append(f"l{life}n{number}")
            server.telegram.say(chat, f"ping-{expected[chat][-1]}")
        await run_until_killed_or_done(server, chance.randint(2, 22), chance.choice(["before", "after"]), done)
        await server.stop(signal.SIGKILL)
    await run_until_killed_or_done(server, 0, "after", done)
    check_nothing_was_lost_or_doubled(server, expected)


async def test_a_reply_outlives_failing_sends_and_a_restart(chat, server):
    def refuse(method, _):
        if method == "sendMessage":
            raise telegram_api.ApiError(429, "Too Many Requests", retry_after=30)

    server.telegram.fault = refuse
    chat.say("ping-kept")
    await eventually(
        lambda: server.telegram.called("sendMessage") and server.rows("SELECT 1 FROM outbox WHERE NOT doubts")
    )
    await server.stop(signal.SIGKILL)
    server.telegram.fault = None
    await server.start()
    assert (await chat.expect("pong-kept.")).text == "pong-kept."
    assert len(server.model.requests) == 1


async def test_a_turn_that_keeps_crashing_the_server_is_stopped_and_a_bystander_is_not(stopped):
    server, crashes = stopped, 0

    async def poisoned(request):
        if "poison" in request.last:
            await asyncio.sleep(0.15)
            server.process.kill()
        await asyncio.sleep(0.4)
        return await pong(request)

    server.model.script = poisoned
    server.telegram.say(OWNERS[0], "poison")
    server.telegram.say(OWNERS[1], "ping-bystander")
    while True:
        server.launch()
        await eventually(lambda: server.process.poll() is not None or server.telegram.texts(OWNERS[0]))
        if server.process.poll() is None:
            break
        crashes += 1
    await server.chat(OWNERS[0]).expect("the server crashed each time")
    await server.chat(OWNERS[1]).expect("pong-bystander.")
    assert crashes == 6


async def test_wait_survives_a_restart_and_ends_at_a_message(chat, server):
    server.script(calls("wait", seconds=900, reason="dough"), lambda request: says(request.last))
    chat.say("Wait a moment.")
    await eventually(lambda: server.rows("SELECT 1 FROM turns WHERE state = 'waiting'"))
    await server.settled()
    await server.stop(signal.SIGKILL)
    server.telegram.clock_offset = 901
    set_clock(server, server.telegram.clock_offset)
    await server.start()
    await chat.expect("has elapsed")

    server.script(calls("wait", seconds=86400 * 400, reason="a long time"), lambda request: says(request.last))
    chat.say("Wait for long.")
    await chat.expect("Waiting 400 d. a long time")
    chat.say("never mind")
    assert "never mind" in (await chat.expect("Interrupted")).text
