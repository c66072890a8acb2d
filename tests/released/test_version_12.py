"""A home that the released version wrote opens whole, where it lies or from its backup, and no grant gains by it."""

import contextlib
import re
import sqlite3

import pytest

from brain.core.store.migrate import FOLDER
from tests.released import homes
from tests.support.model_api import pong
from tests.support.server import OWNERS, says
from tests.turns.helpers import HOUR, answer


@pytest.fixture(params=[False, True], ids=["in place", "restored"])
def restored(request):
    return request.param


@pytest.fixture
async def server(stopped, restored):
    homes.prepare(stopped)
    if restored:
        result = await stopped.run("restore", str(homes.pack_backup(stopped)))
        assert result.returncode == 0, result.stderr
    else:
        homes.lay_out(stopped)
    homes.show_open_cards(stopped)
    homes.travel(stopped, HOUR / 4)
    await stopped.start()
    yield stopped
    assert "Traceback" not in stopped.log(), stopped.log()


@pytest.fixture
async def fresh_chat(chat):
    """The owner's chat, past the card that was open."""
    await answer(chat, "/cancel", "Cancelled")
    await answer(chat, "/new", "New conversation")
    return chat


def repeat(request):
    return says(f"Result: {request.last}")


async def test_the_open_card_and_question_are_answered_by_their_old_buttons(server, chat, restored):
    partner = server.chat(OWNERS[1])
    server.script(repeat, repeat)
    chat.press(await chat.expect("Approve shell_exec?"), "once")
    if restored:  # The files that the command could run are new ones.
        chat.press(await chat.expect("Approve? I would run outside the sandbox"), "once")
    assert "Approved after the upgrade" in (await chat.expect("Result:")).text
    assert "Mill Lane" in str(server.model.requests[-1].body["messages"][1:])
    partner.press(await partner.expect("Which colour?"), "blue")
    assert "Answer: blue" in (await partner.expect("Result:")).text


async def test_the_jobs_run_at_their_time_in_the_owners_zone(server, chat):
    await answer(chat, "/jobs", "Take the pills")
    assert not server.model.requests
    await server.stop()
    homes.travel(server, 3 * HOUR + 10)
    server.model.script = pong
    await server.start()
    for words in ("⏰ Take the pills", "pong-news"):
        assert "Late" not in (await server.telegram.shows(chat.user, words, 60)).text


async def test_facts_conversations_and_spending_are_remembered(server, fresh_chat):
    chat = fresh_chat
    assert re.search(r"gpt-4o: \$0\.\d*[1-9].*calls: 19", await answer(chat, "/usage today", "By model"))
    await answer(chat, "/memory", "Mill Lane")
    assert "fine plan" in await chat.use("memory_search", query="Lisbon")
    assert "Mill Lane" in await chat.use("memory_search", query="dentist")
    await answer(chat, "/resume Lisbon", "Lisbon")
    await answer(chat, "ping-again", "pong-again")
    assert "fine plan" in str(server.model.requests[-1].body["messages"][1:])


async def test_the_secret_is_filled_in_and_masked(server, fresh_chat):
    result = await fresh_chat.use("shell_exec", command="printf %s {{secret:BANK_KEY}} | tee used", answer="once")
    assert (server.files / "used").read_text() == homes.SECRET
    assert "BANK_KEY" in result and homes.SECRET not in result


async def test_a_change_to_a_file_can_still_be_undone(server, chat):
    await answer(chat, "/cancel", "Cancelled")
    assert (server.files / "list.md").read_text() == "beans\n"
    await chat.use("changes_revert", turn=8)
    assert (server.files / "list.md").read_text() == "rice\n"


async def test_a_grant_holds_as_far_as_it_did_and_no_further(server, fresh_chat, restored):
    chat, note = fresh_chat, {"path": str(server.folder / "notes/b.md"), "content": "2"}
    assert "news.example" not in await answer(chat, "/grants", "bash report.sh")
    assert "Wrote" in await chat.use("file_write", **note)
    again = "Always" if restored else None
    assert "All is well" in await chat.use("shell_exec", command="bash report.sh", host=True, answer=again)

    assert "denied" in await chat.use("file_write", **note, answer="Deny")
    (server.files / "report.sh").write_text("echo Changed\n")
    assert "denied" in await chat.use("shell_exec", command="bash report.sh", host=True, answer="Deny")


def test_the_released_migrations_are_unchanged():
    def schema(script):
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.executescript(script)
            return set(database.execute("SELECT sql FROM sqlite_master"))

    released = "\n".join(path.read_text() for path in sorted(FOLDER.glob("*.sql"))[:12])
    assert schema(released) == schema((homes.KEPT / "state.sql").read_text())
