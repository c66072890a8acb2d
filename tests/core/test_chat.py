import asyncio
import re

import pytest

from tests.support.model_api import Reply, pong
from tests.support.server import OWNERS, STRANGER, calls, eventually, says


def gated(release, then=pong):
    """A model reply that is held back until the test lets it go."""

    async def reply(request):
        await release.wait()
        return await then(request) if callable(then) else then

    return reply


async def test_a_conversation_only_grows_at_its_end(chat, server):
    server.telegram.say(STRANGER, "ping-stranger")
    chat.say("ping-one")
    await chat.expect("pong-one.")
    (server.workspace / "brain/identity/user.md").write_bytes("\ufeffLives in Lyon.\r\n".encode())
    chat.say("ping-two")
    await chat.expect("pong-two.")

    first, second = server.model.requests
    assert second.body["messages"][: len(first.body["messages"])] == first.body["messages"]
    assert second.body["tools"] == first.body["tools"]
    assert "Lives in Lyon." in second.last
    assert len(str(first).encode()) <= 10_000
    assert server.telegram.texts(STRANGER) == []
    assert "stranger" not in str(second)

    chat.say("/NEW")
    chat.say("ping-three")
    await chat.expect("pong-three.")
    system, *messages = server.model.requests[-1].body["messages"]
    assert "Lives in Lyon." in system["content"]
    assert len(messages) == 1


async def test_messages_during_a_turn_join_it_and_other_chats_go_on(chat, server):
    release = asyncio.Event()
    server.script(gated(release, calls("list_secrets")))
    chat.say("first")
    await eventually(lambda: server.model.requests)
    chat.say("ping-joined")
    chat.say("/status")
    assert "working for" in (await chat.expect("Model: rig-model")).text
    other = server.chat(OWNERS[1])
    other.say("ping-other")
    await other.expect("pong-other.")

    release.set()
    await chat.expect("pong-joined.")
    assert server.model.requests[-1].after_tool
    assert len(server.model.requests) == 3


async def test_stop_keeps_waiting_messages_and_cancel_drops_them(chat, server):
    for command, waiting in (("/stop", "kept"), ("/cancel", "dropped")):
        asked = len(server.model.requests)
        server.script(gated(asyncio.Event()))
        chat.say("hang")
        await eventually(lambda: len(server.model.requests) > asked)  # noqa: B023
        chat.say(f"ping-{waiting}")
        chat.say(command)
        await chat.expect("pong-kept." if command == "/stop" else "Cancelled")
    chat.say("ping-after")
    await chat.expect("pong-after.")
    assert "dropped" not in str(server.model.requests[-1])


async def test_tools_are_found_wrapped_checked_and_clipped(stopped):
    skill = stopped.workspace / "brain/cerebellum/.tides"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: tides\ndescription: Tide tables\n---\n" + "High water. " * 5000 + "END")
    await stopped.start()
    chat = stopped.chat()
    assert "list_secrets" in await chat.use("tool_search", query="which passwords are stored")
    assert "None." in await chat.use("tool_call", name="list_secrets", arguments={})
    assert "Near names: list_secrets" in await chat.use("list_secret")
    assert "query: Field required" in await chat.use("tool_search")

    clipped = await chat.use("tool_search", query="tides")
    assert len(clipped) < 31_000 and clipped.endswith("END")
    with open(re.search(r"are in (\S+)", clipped)[1]) as whole:  # noqa: PTH123
        assert whole.read().count("High water.") == 5000

    stopped.script(Reply(calls=[("tool_search", '{"query": "ti')]), lambda request: says(request.last))
    chat.say("Break your arguments.")
    await chat.expect("not valid JSON")


async def test_every_failure_ends_in_a_sentence(chat, server):
    server.script(Reply("Incorrect API key provided", status=401))
    chat.say("one")
    await chat.expect("key")
    server.script(says(""), says(""))
    chat.say("two")
    await chat.expect("empty")
    server.model.script = lambda _: asyncio.sleep(0, calls("list_secrets"))
    chat.say("three")
    await chat.expect("kept repeating")
    assert len(server.model.requests) < 12


async def test_a_long_silence_starts_a_new_conversation_unless_the_old_one_is_quoted(chat, server):
    chat.say("ping-old")
    old = await chat.expect("pong-old.")
    await server.settled()
    for tag, quotes, remembered in (("quoting", True, True), ("fresh", False, False)):
        server.rows("UPDATE conversations SET active_at = active_at - 4 * 3600")
        server.telegram.reply(chat.user, old, f"ping-{tag}") if quotes else chat.say(f"ping-{tag}")
        await chat.expect(f"pong-{tag}.")
        assert (len(server.model.requests[-1].body["messages"]) > 2) is remembered


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"MODEL_NAME": ""}, "MODEL_NAME"),
        ({"TELEGRAM_BOT_TOKEN": ""}, "TELEGRAM_BOT_TOKEN"),
        ({"TELEGRAM_ALLOWED_USERS": "@me"}, "TELEGRAM_ALLOWED_USERS"),
        ({"TELEGRAM_ALLOWED_USERS": ""}, "TELEGRAM_ALLOWED_USERS"),
        ({"TIMEZONE": "Mars/Olympus"}, "TIMEZONE"),
    ],
)
async def test_serve_names_a_wrong_setting_in_one_line(stopped, change, named):
    stopped.env |= change
    ran = await stopped.run("serve")
    assert ran.returncode == 1
    (line,) = ran.stderr.splitlines()
    assert named in line


async def test_one_server_for_each_home_and_a_newer_journal_is_left_alone(server):
    assert "already running" in (await server.run("serve")).stderr
    await server.stop()
    assert server.process.returncode == 0
    assert server.home.stat().st_mode & 0o777 == 0o700
    server.rows("PRAGMA user_version = 9999")
    before = (server.home / "state.db").read_bytes()
    assert "newer Wolfeel" in (await server.run("serve")).stderr
    assert (server.home / "state.db").read_bytes() == before
    (server.home / "state.db").write_bytes(before[:20_000])
    assert "It is damaged. Run `wolfeel restore" in (await server.run("serve")).stderr
