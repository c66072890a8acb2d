"""A stdio server, from a chat, through the real program."""

import json
import os
import signal
import sys

import psutil
import pytest

from tests.mcp.helpers import SMALL, begin, configure, notes, running, small
from tests.services.undoing import step, undo
from tests.support.server import OWNERS, calls, eventually


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
async def farm(server, chat):
    """A server whose tools are known, and whose word is taken for which of them only read."""
    configure(server, farm=small(server, trustReadOnly=True))
    await chat.use("mcp_test", name="farm")


async def test_a_server_is_added_by_a_card_and_gets_only_what_that_named(stopped):
    server, chat = stopped, stopped.chat()
    server.env |= {"FLAVOUR": "mint", "UNRELATED": "private"}
    await server.start()
    chat.say("/secret LLAMA_KEY hunter2-hunter2")
    await chat.expect("Saved")
    entry = small(server, trustReadOnly=True)
    entry["env"] |= {"KEY": "{{secret:LLAMA_KEY}}", "TASTE": "${FLAVOUR}", "SIZE": "${SIZE:-big}"}
    begin(chat, "mcp_add", config=json.dumps({"mcpServers": {"farm": entry}}))
    card = await chat.expect("Approve")
    assert f"{sys.executable} {SMALL}" in card.text and "the value of FLAVOUR, LLAMA_KEY, SIZE" in card.text
    assert [button["text"] for button in card.buttons] == ["Allow once", "Deny", "Details"] and not notes(server)
    chat.press(card, "Allow once")
    await chat.expect("farm works, with 10 tools")
    saved = (server.home / "mcp.json").read_text()
    assert "{{secret:LLAMA_KEY}}" in saved and "${FLAVOUR}" in saved and "trust" not in saved
    assert "private" in await chat.use("file_write", path=str(server.home / "mcp.json"), content="{}")

    # It calls this tool read-only, and that alone opens nothing.
    result = await chat.use("mcp__farm__env", answer="Allow once")
    assert result.startswith("[Outside content from the MCP server farm")
    env = json.loads(result.partition("\n")[2])
    assert (env["KEY"], env["TASTE"], env["SIZE"]) == ("[secret:LLAMA_KEY]", "mint", "big")
    assert not {"UNRELATED", "TELEGRAM_BOT_TOKEN", "WOLFEEL_HOME"} & set(env) and "workspace" not in env["cwd"]
    assert "words: It must be given" in await chat.use("mcp__farm__echo")
    await chat.use("mcp_enable", name="Farm", trust_read_only=True, answer="Allow once")
    assert "shell_exec got" in await chat.use("mcp__farm__shell_exec")
    assert "denied" in await chat.use("mcp__farm__echo", words="hi", answer="Deny")
    assert "Traceback" not in server.log()


async def test_pictures_files_and_links_in_a_result_reach_the_model(server, chat, farm):
    result = await chat.use("mcp__farm__media")
    assert all(part in result for part in ("embedded words", "note://c: linked", '{"total": 7}'))
    assert "data:image/png;base64" in str(server.model.requests[-1])
    assert [path.read_bytes() for path in server.workspace.rglob("*.pdf")] == [b"%PDF"]


async def test_tools_are_remembered_without_a_running_server(server, chat, farm):
    await chat.use("mcp__farm__grow")
    await eventually(lambda: "grown" in next((server.home / "cache/mcp").glob("*.json")).read_text())
    assert "grown got" in await chat.use("mcp__farm__grown")

    # Killed alone, the server still takes its helper and the MCP server with it.
    await server.settled()
    tree = running(server, "mcp")
    assert len(running(server, SMALL)) == 1
    server.process.kill()
    await eventually(lambda: all(map(gone, tree)))
    server.env["MCP_IDLE_SECONDS"] = "1"
    await server.restart()
    found = await chat.use("tool_search", query="llamas")
    assert "mcp__farm__grown" in found and "mcp__farm__files_read_all_" in found
    assert "farm: local, idle, 11 tools" in await chat.use("mcp_list") and not running(server, "mcp.child")
    assert "Nothing ran" in await chat.use("mcp__farm__grown")
    assert "no tool named" in await chat.use("mcp__farm__grown")
    await eventually(lambda: not running(server, "mcp.child") and not running(server, SMALL))


async def test_a_server_is_disabled_and_removed(server, chat, farm):
    _, reply = await step(chat, ("mcp_disable", {"name": "farm"}))
    assert "Undone" in await undo(chat, reply) and "disabled" not in await chat.use("mcp_list")
    await chat.use("mcp_disable", name="farm")
    assert "no tool named" in await chat.use("mcp__farm__peek")
    assert "disabled" in await chat.use("mcp_test", name="farm")
    await chat.use("mcp_remove", name="farm", answer="Allow once")
    assert json.loads((server.home / "mcp.json").read_text()) == {"mcpServers": {}}


async def test_a_server_that_cannot_start_says_why(server, chat):
    broken = {"command": sys.executable, "args": ["-c", "raise SystemExit('no licence')"]}
    others = {"absent": {"command": "no-such-program"}, "keyless": {"command": "x", "env": {"A": "${NOT_SET}"}}}
    configure(server, farm=small(server), broken=broken, odd={"args": []}, **others)
    assert "mcp_test" in await chat.use("tool_search", query="mcp-farm")
    assert 'The server "odd" needs either' in await chat.use("mcp_list")
    assert "no-such-program. Install it" in await chat.use("mcp_test", name="absent")
    assert "/secret NOT_SET" in await chat.use("mcp_test", name="keyless")
    assert "no licence" in await chat.use("mcp_test", name="broken")


async def test_a_question_goes_to_its_own_chat_and_only_a_silent_call_times_out(server, chat):
    configure(server, farm=small(server, trustReadOnly=True, timeout=3))
    await chat.use("mcp_test", name="farm")
    begin(chat, "mcp__farm__book")
    assert "Book a *table*" in (await chat.expect("(1/3) guests")).text
    script, server._steps = server._steps, []
    other = server.chat(OWNERS[1])
    assert "no progress for 3 s" in await other.use("mcp__farm__hang")
    await eventually(lambda: notes(server).count("cancelled") == 1)
    server.script(*script)
    chat.say("20")
    await chat.expect("maximum of 8")
    chat.say("2")
    chat.press(await chat.expect("(2/3) seat"), "Garden")
    await chat.expect("(3/3) note")
    chat.say("Skip")
    await chat.expect('{"action":"accept","content":{"guests":2,"seat":"out"}}')
    assert not any("guests" in text for text in other.texts())
    begin(chat, "mcp__farm__book")
    await chat.expect("(1/3) guests")
    chat.say("decline")
    await chat.expect('{"action":"decline"}')


async def test_stop_cancels_the_call_at_its_server(server, chat, farm):
    server.script(calls("mcp__farm__hang"))
    chat.say("Hang.")
    await eventually(lambda: notes(server).count("hang") == 1)
    chat.say("/stop")
    await eventually(lambda: notes(server).count("cancelled") == 1)


async def test_a_server_that_dies_is_started_again_and_its_call_is_not_repeated(server, chat, farm):
    result = await chat.use("mcp__farm__die", answer="Allow once")
    assert "outcome is unknown" in result and "out of llamas" in result
    assert "peek got" in await chat.use("mcp__farm__peek") and notes(server).count("die") == 1
    (idle,) = running(server, SMALL)
    os.kill(idle.pid, signal.SIGKILL)
    assert "peek got" in await chat.use("mcp__farm__peek")


async def test_a_question_is_withdrawn_by_cancel_and_by_a_restart(server, chat, farm):
    server.script(calls("mcp__farm__book"))
    chat.say("Book.")
    question = await chat.expect("(1/3) guests")
    chat.say("/cancel")
    await eventually(lambda: "Withdrawn" in question.text)
    configure(server, farm=small(server))
    server.script(calls("mcp__farm__book"))
    chat.say("Book.")
    chat.press(await chat.expect("Approve"), "Allow once")
    question = await chat.expect("(1/3) guests")
    await server.restart()
    await eventually(lambda: "Withdrawn" in question.text)
    await eventually(lambda: "outcome is unknown" in server.model.requests[-1].last)
