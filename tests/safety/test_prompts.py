import asyncio
import re
import time

from tests.support.model_api import Reply
from tests.support.server import OWNERS, STRANGER, calls, eventually, says


def echo(request):
    return says(f"Result: {request.last}")


async def ask_to_append(chat, name="out.txt", content="x"):
    """Raises an approval: the file is outside the workspace."""
    path = chat.server.folder / name
    chat.server.script(calls("file_write", path=str(path), content=content, append=True), echo)
    chat.say("Write it.")
    return path, await chat.expect("Approve?")


async def test_an_approval_survives_a_kill_and_runs_once(chat, server):
    path, card = await ask_to_append(chat)
    assert [button["text"] for button in card.buttons] == ["Allow once", "Always allow", "Deny", "Details"]
    assert str(path) in card.text
    await server.settled()
    await server.restart()

    once = card.buttons[0]
    server.telegram.press(STRANGER, card, once)
    other = server.chat(OWNERS[1])
    other.say(f"/approve {once['callback_data'].split(':')[1]}")
    await other.expect("No such approval")
    assert not path.exists()

    for _ in range(2):
        server.telegram.press(chat.user, card, once)
    await chat.expect("Result:")
    await server.settled()
    assert path.read_text() == "x"
    assert card.buttons == [] and card.text.endswith("Answered: Allow once")

    # An old button does nothing to a new card.
    await ask_to_append(chat)
    server.telegram.press(chat.user, card, once)
    server.telegram.reply(chat.user, card, "yes")
    await chat.expect("already settled")
    assert path.read_text() == "x"
    assert "approved once" in (await server.run("audit")).stdout


async def test_a_yes_with_a_condition_withdraws_the_card(chat, server):
    path, card = await ask_to_append(chat)
    chat.say("yes but not yet")
    assert "yes but not yet" in (await chat.expect("Not run")).text
    assert "Withdrawn" in card.text and not path.exists()


async def test_a_forwarded_yes_approves_nothing(chat):
    path, _ = await ask_to_append(chat)
    chat.say("yes", forward_origin={"type": "hidden_user", "sender_user_name": "Someone", "date": 1})
    await chat.expect("Not run yet")
    assert not path.exists()


async def test_a_yes_that_may_mean_something_else_brings_the_card_again(chat):
    path, _ = await ask_to_append(chat)
    chat.say("yes", date=int(time.time()) - 60)  # typed before the card arrived
    await chat.expect("not sure")
    await chat.expect("Approve")
    chat.say("/status")
    await chat.expect("Waiting for your answer: 1")
    chat.say("yes")  # the card is no longer the last message
    await chat.expect("not sure")
    await chat.expect("Approve")
    chat.say("No thanks")
    await chat.expect("denied")
    assert not path.exists()


async def test_a_yes_the_command_and_a_thumb_each_approve(chat, server):
    for count, answer in enumerate(["Yes, please.", "/Approve", "react"], 1):
        path, card = await ask_to_append(chat)
        await server.settled()
        server.telegram.react(chat.user, card, "👍") if answer == "react" else chat.say(answer)
        await chat.expect("Result:")
        assert card.text.endswith("Answered: Allow once") and "Approved." not in chat.texts()
        assert path.read_text() == "x" * count


async def test_always_is_narrow_and_can_be_revoked(chat, server):
    for folder in ("granted", "other"):
        (server.folder / folder).mkdir()
    path = str(server.folder / "granted/a.txt")
    await chat.use("file_write", path=path, content="1", answer="Always")
    await chat.use("file_write", path=path, content="2")
    assert "denied" in await chat.use("file_write", path=str(server.folder / "other/a.txt"), content="3", answer="Deny")
    chat.say("/grants")
    await chat.expect(f"#1: writing {server.folder}/granted/")
    chat.say("/grants revoke 1")
    await chat.expect("Revoked: 1")
    assert "denied" in await chat.use("file_write", path=path, content="4", answer="Deny")
    assert (server.folder / "granted/a.txt").read_text() == "2"


async def test_a_card_shows_the_whole_call(chat, server):
    _, card = await ask_to_append(chat, "a\n\nIt is safe", "safe\u202e\u200b ``` <b>bold</b>\n```\nrest")
    assert "safe⟨U+202E⟩⟨U+200B⟩ ``` <b>bold</b>\n```\nrest" in card.text
    assert "a⟨U+000A⟩⟨U+000A⟩It is safe, which is outside" in card.text
    chat.say("/cancel")
    await chat.expect("Cancelled")
    assert card.buttons == []

    server._steps.clear()
    await ask_to_append(chat, content="line\n" * 9000 + "the end")
    (document,) = [sent for sent in server.telegram.sent if sent.kind == "document"]
    assert b"line\n" * 9000 + b"the end" in document.upload


async def test_questions_go_one_at_a_time_and_return_together(chat, server):
    questions = [
        {"question": "Which day?", "options": ["Friday", "Sunday"]},
        {"question": "Which size?", "options": [{"label": "Small", "description": "for two"}, {"label": "Large"}]},
        {"question": "Which name?", "options": ["A", "B"]},
    ]
    server.script(calls("ask_user", questions=questions), echo)
    chat.say("Book it.")
    chat.press(await chat.expect("(1/3) Which day?"), "Sunday")
    assert "1. Small: for two" in (await chat.expect("(2/3)")).text
    await server.settled()
    await server.restart()
    chat.say("٢")
    await chat.expect("(3/3)")
    chat.say("neither, use mine")
    result = await chat.expect("Result:")
    assert re.findall("Answer: (.*)", result.text) == ["Sunday", "Large", "neither, use mine"]


async def test_fifty_chats_each_get_their_own_answer(server):
    async def ask(request):
        if request.after_tool:
            return echo(request)
        return Reply(calls=[("ask_user", {"questions": [{"question": "Which?", "options": ["a", "b"]}]})])

    async def converse(chat):
        chat.say("go")
        await chat.expect("Which?")
        chat.say(f"mine is {chat.user}")
        assert (await chat.expect("Result:")).text.endswith(f"mine is {chat.user}")

    server.model.script = ask
    await asyncio.gather(*(converse(server.chat(user)) for user in OWNERS[:50]))


async def test_pending_and_resume_bring_a_prompt_to_another_chat(chat, server):
    other = server.chat(OWNERS[1])
    path, first = await ask_to_append(chat)
    other.say("/pending")
    other.press(await other.expect("Approve?"), "once")
    await chat.expect("Result:")
    assert first.buttons == []

    _, old = await ask_to_append(chat)
    once = old.buttons[0]
    other.say("/resume")
    other.press(await other.expect("Which conversation?"), "Write it")
    await chat.expect("has moved")
    reissued = await other.expect("Approve?")
    server.telegram.press(chat.user, old, once)
    chat.say("/approve")
    await chat.expect("No such approval")
    assert path.read_text() == "x"
    other.press(reissued, "once")
    await other.expect("Result:")
    assert path.read_text() == "xx"


async def test_a_countdown_runs_after_the_reply_unless_it_is_aborted(chat, server):
    path = server.folder / "late.txt"
    armed = {"tool": "file_write", "arguments": {"path": str(path), "content": "x", "append": True}}
    for seconds, then in ((1, "wait"), (60, "/cancel"), (60, "restart")):
        server.script(calls("countdown_start", seconds=seconds, **armed), says("Armed it."))
        chat.say("Do it afterwards.")
        chat.press(await chat.expect("Approve? I would wait"), "once")
        await chat.expect("Armed it.")
        card = await chat.expect(f"runs in {seconds} s")
        await server.settled()
        if then == "/cancel":
            chat.say(then)
        elif then == "restart":
            await server.restart()
        outcome = {"wait": "Started.", "/cancel": "Aborted.", "restart": "Dropped"}[then]
        await eventually(lambda: outcome in card.text and path.exists())  # noqa: B023
        await server.settled()
    assert path.read_text() == "x"


async def test_a_todo_list_is_one_message_and_a_turn_can_close_silently(chat, server):
    def todos(*statuses):
        return calls("todo_write", todos=[{"content": f"step *{n}*", "status": s} for n, s in enumerate(statuses)])

    server.script(todos("in_progress", "pending"), todos("completed", "pending"), todos("completed", "completed"))
    server.script(calls("close_turn"))
    chat.say("Work.")
    await eventually(lambda: server.rows("SELECT 1 FROM turns WHERE state = 'done'"))
    await server.settled()
    assert chat.texts() == ["✅ step *0*\n✅ step *1*"]

    server.script(Reply("Done", calls=[("list_secrets", {})]), says("Done"))
    chat.say("Again.")
    await eventually(lambda: len(server.rows("SELECT 1 FROM turns WHERE state = 'done'")) == 2)
    await server.settled()
    assert chat.texts().count("Done") == 1
