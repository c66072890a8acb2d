"""A feature is one class and one line of the tuple, and a screen follows turns by their events. See streaks.py."""

import sys
from pathlib import Path

import pytest

from tests.support.server import calls
from tests.turns.helpers import answer


@pytest.fixture
async def server(stopped):
    stopped.command = [sys.executable, "-P", str(Path(__file__).with_name("streaks.py"))]
    await stopped.start()
    return stopped


async def test_a_features_command_is_in_the_help_and_its_card_outlasts_a_restart(chat, server):
    await answer(chat, "/help", "Count the turns in a row")
    await answer(chat, "ping-one", "pong-one")
    chat.say("/streak")
    card = await chat.expect("The streak is 1.")
    await server.settled()
    await server.restart()
    chat.press(card, "Afresh")
    await chat.expect("The streak starts afresh.")
    await answer(chat, "/streak", "The streak is 0.")


async def test_the_model_reads_a_features_section_and_note(chat, server):
    await answer(chat, "ping-one and two", "pong-one")
    (request,) = server.model.requests
    assert "Praise a long streak." in request.body["messages"][0]["content"]
    assert "[The message has 3 words.]" in request.last


async def test_a_hook_that_fails_at_a_turns_end_is_undone_alone_and_reported_once(chat, server):
    for tag in ("break", "breaks", "whole"):
        await answer(chat, f"ping-{tag}", f"pong-{tag}.")
    await answer(chat, "/streak", "The streak is 1.")
    assert sum("A part of me has failed" in text for text in chat.texts()) == 1
    assert len(server.model.requests) == 3


async def test_a_note_that_fails_is_reported_and_the_turn_goes_on(chat, server):
    await answer(chat, "ping-one, and break the note", "pong-one")
    await server.telegram.shows(chat.user, "A part of me has failed")


async def test_a_screen_hears_turns_and_calls_begin_and_end_until_it_leaves(chat):
    await answer(chat, "ping-before", "pong-before")
    await answer(chat, "/screen watch", "Heard: nothing.")
    await chat.use("file_write", path="note", content="x")
    heard = "Heard: turn started, file_write started, file_write ok, turn done."
    await answer(chat, "/screen leave", heard)
    await chat.use("file_read", path="note")
    await answer(chat, "/screen show", heard)


async def test_a_screen_hears_of_a_refused_call_and_a_stopped_turn(chat, server):
    await answer(chat, "/screen watch", "Heard: nothing.")
    server.script(*[calls("shell_exec", command=f"echo {number}", host=True) for number in range(2)])
    chat.say("Run them.")
    chat.press(await chat.expect("echo 0"), "Deny")
    await chat.expect("echo 1")
    await answer(chat, "/cancel", "Cancelled")
    await answer(chat, "/screen show", "Heard: turn started, shell_exec refused, shell_exec stopped, turn stopped.")
