"""Empty answers, /retry, old messages and content filters, through the real server."""

import time
from datetime import UTC, datetime

from tests.support.model_api import Reply, pong
from tests.support.server import calls, says
from tests.turns.helpers import HOUR, answer, last_request, later

FILTER = "The response was filtered due to the prompt triggering Azure OpenAI's content management policy."


async def test_a_word_before_a_call_is_no_answer(chat, server):
    (server.files / "note").write_text("42")
    look = Reply("Let me look.", [("file_read", {"path": "note"})])
    server.script(look, says(""), says("It is 42."))
    await answer(chat, "What is in the note?", "It is 42.")
    server.script(look, says(""), says(""))
    await answer(chat, "And now?", "empty answer")

    asked = len(server.model.requests)
    server.script(Reply("Here it comes.", [("send_file", {"file": "note"})]), says(""))
    await answer(chat, "Send it.", "Here it comes.")
    await server.settled()
    assert len(server.model.requests) == asked + 2 and "empty" not in chat.texts()[-1]


async def test_retry_shows_the_model_what_was_done(chat, server):
    async def append_once(request):
        if "Appended" in str(request):
            return says(f"Answer {len(server.model.requests)}.")
        return calls("file_write", path="log", content="line\n", append=True)

    server.model.script = append_once
    await answer(chat, "Add a line.", "Answer 2.")
    await answer(chat, "/retry", "Answer 3.")
    await answer(chat, "/retry", "Answer 4.")
    assert (server.files / "log").read_text() == "line\n"
    last = str(server.model.requests[-1])
    assert "Answer" not in last.partition("Add a line.")[2] and last.count("answered again") == 1
    await answer(chat, "/undo", "forgotten")
    assert not server.rows("SELECT 1 FROM messages")


async def test_retry_tells_the_time_and_the_mode_as_they_are_now(chat, server):
    await answer(chat, "/plan ping-one", "Shall I carry")
    await answer(chat, "/plan off", "off")
    await answer(chat, "/retry", "pong-one")
    last = server.model.requests[-1].last
    assert last.count(" UTC]") == 1 and "only tools that read" not in last


async def test_retry_tells_changed_instructions_as_they_are_now(chat, server):
    soul = server.workspace / "brain/identity/soul.md"
    await answer(chat, "ping-one", "pong-one")
    soul.write_text("Speak like a sailor.")
    await answer(chat, "ping-two", "pong-two")
    soul.write_text("Speak like a librarian.")
    await answer(chat, "/retry", "pong-two")
    last = server.model.requests[-1].last
    assert "like a librarian" in last and "like a sailor" not in last
    await answer(chat, "ping-three", "pong-three")
    await answer(chat, "/undo", "forgotten")
    await answer(chat, "ping-four", "pong-four")
    assert "has changed" not in server.model.requests[-1].last


async def test_the_model_knows_when_a_message_was_written_and_that_time_has_passed(stopped, tmp_path):
    server, chat, written = stopped, stopped.chat(), int(time.time()) - 20 * HOUR
    chat.say("Remind me tomorrow, ping-old", date=written)
    await server.start()
    await chat.expect("pong-old")
    assert f"{datetime.fromtimestamp(written, UTC):%Y-%m-%d %H:%M}" in server.model.requests[-1].last

    server.script(calls("ask_user", questions=[{"question": "Which?", "options": ["ping-red", "blue"]}]))
    chat.say("Ask me.")
    card = await chat.expect("Which?")
    assert "written earlier" not in server.model.requests[-1].last
    await later(server, 48 * HOUR)
    chat.press(card, "red")
    await chat.expect("pong-red")
    assert "It is now" in last_request(server).last


def refuse(server, word):
    async def reply(request):
        if word in str(request):
            return says(FILTER, status=400)
        return calls("file_read", path="page") if "Read it" in request.last else await pong(request)

    server.model.script = reply


async def test_a_filtered_message_or_result_blocks_nothing_later(chat, server):
    refuse(server, "taboo")
    await answer(chat, "ping-first", "pong-first")
    for _ in range(2):
        chat.say("something taboo")
        await chat.expect("content management")
    await answer(chat, "ping-second", "pong-second")
    assert "ping-first" in str(server.model.requests[-1])

    (server.files / "page").write_text("a taboo page")
    await answer(chat, "Read it.", "ok")
    assert "Withheld" in server.model.requests[-1].last

    await answer(chat, "ping-whole taboo", "content management")
    server.model.script = pong
    await answer(chat, "/retry", "pong-whole")


async def test_a_filter_that_refuses_older_words_is_got_round_too(chat, server):
    await answer(chat, "ping-first taboo", "pong-first")
    refuse(server, "taboo")
    await answer(chat, "ping-second", "content management")
    await answer(chat, "ping-third", "something earlier")
    await chat.expect("pong-third")
    await answer(chat, "ping-fourth", "pong-fourth")
    assert server.rows("SELECT 1 FROM messages WHERE instr(parts, 'taboo')")
