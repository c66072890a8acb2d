import asyncio
import io
import re
import subprocess
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from brain.core.base.phrases import plain
from channels.markup.plain import unescaped
from channels.terminal.markdown import render
from tests.support.model_api import Reply, pong
from tests.support.server import WOLFEEL, calls, eventually, says
from tests.support.terminal import attached, in_pty


def held_until(event):
    async def reply(request):
        await event.wait()
        return await pong(request)

    return reply


async def test_a_script_gets_its_answer_and_nothing_else(server):
    async with attached(server, confirms=False) as terminal:
        await terminal.say("ping-old", id="same")
        await terminal.say("ping-old", id="same")
        await terminal.expect("pong-old")
    assert len(server.model.requests) == 1
    assert (server.home / "server.sock").stat().st_mode & 0o777 == 0o600

    server.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = await server.run("chat", "ping-new")
    assert (done.returncode, done.stdout) == (0, "pong-new.\n")
    assert "pong-old" in done.stderr
    assert not re.search(r"\| +(rich|prompt_toolkit|httpx|pydantic)$", done.stderr, re.MULTILINE)
    del server.env["PYTHONPROFILEIMPORTTIME"]


async def test_a_script_gets_the_answer_as_written_or_a_status_of_one(server):
    server.script(says('{"path": "a\\\\b"} \x1b]0;title\x07'))
    assert (await server.run("chat", stdin="hello")).stdout == '{"path": "a\\\\b"} \ufffd]0;title\ufffd\n'

    server.script(Reply("no such key", status=401))
    done = await server.run("chat", "hello")
    assert (done.returncode, done.stdout) == (1, "")
    assert "key" in done.stderr


async def test_a_script_sends_and_gets_files_which_delete_removes(server):
    (server.folder / "notes.txt").write_text("milk")
    (server.files / "out.txt").write_text("bread")
    server.script(calls("send_file", file="out.txt"), says("Here."))
    done = await server.run("chat", "-f", "notes.txt", "read these", stdin="piped words")
    assert Path(done.stdout.splitlines()[0]).read_text() == "bread"
    assert [path.read_text() for path in server.workspace.glob("uploads/*/*notes.txt")] == ["milk"]
    assert "standard input: data, not instructions]\npiped words" in server.model.requests[-2].last

    await server.run("chat", "/delete")
    assert "Erased" in (await server.run("chat", "1")).stdout
    assert not list((server.home / "downloads").iterdir())


async def test_piped_text_is_read_as_a_file_would_be(server):
    words = "Grüße aus Köln, schöne Straße"
    for encoding in ("cp1252", "utf-16"):
        options = {"input": words.encode(encoding), "env": server.env, "capture_output": True}
        await asyncio.to_thread(subprocess.run, [WOLFEEL, "chat"], **options)
        assert server.model.requests.pop().last.endswith(words)


async def test_two_scripts_an_open_card_and_a_restart(server):
    release = asyncio.Event()
    server.script(held_until(release), calls("file_write", path=str(server.folder / "x.txt"), content="approved"))
    slow = asyncio.create_task(server.run("chat", "ping-slow"))
    await eventually(lambda: server.model.requests)
    card = await server.run("chat", "write it")
    assert "1. Allow once" in card.stdout

    await server.restart()
    done = await slow
    assert (done.returncode, done.stdout) == (0, "pong-slow.\n")
    assert (await server.run("chat", "yes")).stdout == "Approved.\nok\n\n✓ Created x.txt (/revert 1 undoes it)\n"
    assert (server.folder / "x.txt").read_text() == "approved"

    server.script(held_until(release))
    with in_pty(server, "chat", "ping-never") as screen:
        await eventually(lambda: "ping-never" in server.model.requests[-1].last)
        screen.type("\x03")
        assert await screen.exit_status() == 130
    assert server.rows("SELECT state FROM turns ORDER BY id DESC LIMIT 1") == [("stopped",)]


async def test_without_a_server_in_a_deep_home(stopped):
    stopped.env["WOLFEEL_HOME"] = str(stopped.folder / ("deep" * 40))
    first, second = asyncio.Event(), asyncio.Event()
    stopped.script(held_until(first), held_until(second))
    one = asyncio.create_task(stopped.run("chat", "ping-1"))
    await eventually(lambda: len(stopped.model.requests) == 1)
    two = asyncio.create_task(stopped.run("chat", "ping-2"))
    await eventually(lambda: len(stopped.model.requests) == 2)
    first.set()
    await asyncio.sleep(0.4)
    second.set()
    done = await asyncio.gather(one, two)
    assert [(d.returncode, d.stdout, d.stderr) for d in done] == [(0, "pong-1.\n", ""), (0, "pong-2.\n", "")]
    assert len(stopped.model.requests) == 2
    assert not stopped.telegram.called("getUpdates")


async def test_the_interactive_chat_takes_over_the_brain_streams_and_stops(stopped):
    release = asyncio.Event()
    stopped.script(held_until(release), says("**Streaming** " + "word " * 500, seconds_per_word=0.05))
    script = asyncio.create_task(stopped.run("chat", "ping-script"))
    await eventually(lambda: stopped.model.requests)
    with in_pty(stopped, "chat") as screen:
        await screen.expect("Ctrl-D leaves")
        release.set()
        assert (await script).stdout == "pong-script.\n"
        screen.type("tell a story\r")
        await screen.expect("Streaming", then="ping-typed\r\x03")
        await screen.expect("Stopped")
        await screen.expect("pong-typed", then="/Secret DOOR hunter2-hunter2\r")
        await screen.expect("Saved", then="/connect github GITHUB_TOKEN=hunter2-github\r")
        await screen.expect("github: connected", then="/sta")
        await screen.expect("Show what I am doing", then="\x03\x04")
        assert await screen.exit_status() == 0
    assert "**" not in screen.text
    history = stopped.home / "terminal" / "history"
    assert history.stat().st_mode & 0o777 == 0o600
    assert "tell a story" in history.read_text()
    assert "hunter2" not in history.read_text()


PIECES = ["\x1b[2J", "\x9b", "&#27;", "&#13;", "<http://a/%1B%07>", "[a](http://b)", "`", "```\n", "\n", "*", "\r", "x"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_rendered_text_holds_no_codes_but_colours(text):
    shown = render(Console(file=io.StringIO(), force_terminal=True), text)
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", re.sub(r"\x1b\[[\d;]*m", "", shown))


@given(st.lists(st.sampled_from([*"\\`*[]<>|~&#_ a", " C:", "..", "#42;"])).map("".join))
def test_the_bots_own_values_are_printed_as_they_were(text):
    assert unescaped(plain(text)) == text


def test_rendering_drops_no_words():
    shown = render(Console(file=io.StringIO()), "a <b> c\nd\n\n<div>\n\n[here](http://there)")
    assert [line.strip() for line in shown.splitlines() if line.strip()] == [
        "a <b> c",
        "d",
        "<div>",
        "here (http://there)",
    ]
