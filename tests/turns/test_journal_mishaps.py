"""A damaged journal, an emptied one, and features that fail at a turn's end."""

import asyncio

import pytest

from bot.operations import health
from brain.core.base.home import Home
from tests.support.damage import damage_page
from tests.support.server import OWNER
from tests.turns.helpers import answer, write_jobs


async def is_healthy(server):
    return (await health.ask(Home(server.home)))["healthy"]


@pytest.mark.parametrize("table", ["requests_conversation", "outbox_conversation"])
async def test_a_damaged_page_is_told_and_nothing_more_is_spent(stopped, table):
    server, chat = stopped, stopped.chat()
    await server.start()
    await server.stop()
    mend = damage_page(server, table)
    await server.start()
    await answer(chat, "ping-one", "state.db is damaged")
    assert not await is_healthy(server)
    await server.restart()
    await chat.expect("state.db is damaged")
    if table != "outbox_conversation":
        script = await server.run("chat", "hello")
        assert script.returncode == 1 and "state.db is damaged" in script.stderr
    assert not await is_healthy(server)
    assert (
        server.rows("SELECT count(*) FROM usage") == [(len(server.model.requests),)] and not server.model.requests[1:]
    )

    await server.stop()
    mend()
    await server.start()
    await chat.expect("pong-one")
    assert await is_healthy(server)


@pytest.mark.parametrize("table", ["memory_work", "saved"])
async def test_damage_that_the_start_meets_is_told_too(stopped, table):
    await stopped.start()
    await stopped.stop()
    damage_page(stopped, table)
    stopped.launch()
    await stopped.chat().expect("state.db is damaged", 60)
    assert not await is_healthy(stopped)


def break_writes(server, event):
    server.rows(f"CREATE TRIGGER broken BEFORE {event} BEGIN SELECT RAISE(ABORT, 'broken'); END")


async def test_a_feature_that_fails_at_a_turns_end_costs_no_answer(stopped):
    server, chat = stopped, stopped.chat()
    await server.start()
    break_writes(server, "INSERT ON memory_work")
    await answer(chat, "ping-one", "pong-one")
    await chat.expect("A part of me has failed: brain.features.memory")
    await answer(chat, "ping-two", "pong-two")
    assert not await is_healthy(server)
    assert server.rows("SELECT count(*) FROM usage") == [(len(server.model.requests),)] == [(2,)]
    server.rows("DROP TRIGGER broken")
    await answer(chat, "ping-three", "pong-three")
    assert await is_healthy(server) and len(chat.texts()) == 4


async def test_a_job_whose_end_fails_says_so_and_runs_again(stopped):
    server, chat = stopped, stopped.chat()
    write_jobs(server, "## Daily (07:00)\nSay ping-job\n")
    await server.start()
    break_writes(server, "UPDATE OF delivery ON runs")
    await answer(chat, "/jobs run 1", "Its result could not be delivered")
    server.rows("DROP TRIGGER broken")
    await answer(chat, "/jobs run 1", "pong-job")


async def test_work_that_keeps_failing_is_told(stopped):
    server, chat = stopped, stopped.chat()
    await server.start()
    break_writes(server, "INSERT ON turns")
    await answer(chat, "ping-one", "A part of me has failed: brain.core.turns.loop")
    assert not await is_healthy(server)
    server.rows("DROP TRIGGER broken")
    await chat.expect("pong-one")


async def test_a_turn_that_cannot_be_ended_is_paid_for_once(stopped):
    server, chat = stopped, stopped.chat()
    await server.start()
    break_writes(server, "UPDATE OF ended_at ON turns")
    await answer(chat, "ping-one", "nothing more is spent")
    await answer(chat, "ping-two", "This has to wait")
    await asyncio.sleep(1)
    assert not await is_healthy(server)
    assert server.rows("SELECT count(*) FROM usage") == [(len(server.model.requests),)] == [(1,)]
    server.rows("DROP TRIGGER broken")
    await server.restart()
    await chat.expect("pong-one. pong-two.")


@pytest.mark.parametrize("mishap", ["emptied", "removed with its marks", "an older copy"])
async def test_a_lost_journal_is_named_and_no_number_returns(stopped, mishap):
    server, chat, path = stopped, stopped.chat(), stopped.home / "state.db"
    await server.start()
    await answer(chat, "ping-one", "pong-one")
    await server.stop()
    older = path.read_bytes()
    await server.start()
    await answer(chat, "/new", "New conversation")
    chat.say(document=server.telegram.attach(b"private", file_name="a.txt"), caption="ping-two")
    await chat.expect("pong-two")
    await server.stop()
    if mishap == "removed with its marks":
        for file in server.home.glob("state.db*"):
            file.unlink()
    else:
        path.write_bytes(older if mishap == "an older copy" else b"")
    await server.start()
    await chat.expect("My journal, state.db, " + ("is older" if mishap == "an older copy" else "was empty"))
    await answer(chat, "/new ping-three", "pong-three")
    assert server.rows("SELECT max(id) FROM conversations")[0][0] > 2
    await server.settled()
    await server.restart()
    await answer(chat, "ping-four", "pong-four")
    assert sum("My journal" in text for text in server.telegram.texts(OWNER)) == 1
