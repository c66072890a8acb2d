"""A reply that claims what no call did, through the real server."""

import asyncio

from tests.support.model_api import Reply
from tests.support.server import OWNER, calls, eventually, says
from tests.turns.helpers import answer, write_jobs

HELD = "held back"
WRITE = ("file_write", {"path": "locker", "content": "42"})
TODOS = [{"content": "Pack", "status": "completed"}, {"content": "Book the taxi"}]


async def said(chat, server):
    await server.settled()
    return "\n".join(chat.texts())


async def test_the_model_is_sent_back_and_acts_even_across_a_restart(chat, server):
    server.script(says("I have noted your locker number."), lambda _: asyncio.Event().wait())
    chat.say("My locker is 42.")
    await eventually(lambda: len(server.model.requests) == 2)
    server.script(Reply(calls=[WRITE]), says("I have saved it."))
    await server.restart()
    await chat.expect("I have saved it.")
    first, second, again, _ = (request.body["messages"] for request in server.model.requests)
    assert second[: len(first)] == first and again == second and HELD in server.model.requests[1].last
    assert "noted" not in await said(chat, server)

    server.script(says("Yes, I have saved it."))
    await answer(chat, "Did you save it?", "Yes")
    assert len(server.model.requests) == 5


async def test_the_owner_is_told_after_the_second_try(chat, server):
    claim = says("It opens at 9. I'll remind you then.")
    server.script(Reply(calls=[WRITE]), claim, claim)
    told = await answer(chat, "Remind me when it opens.", "nothing was set up")
    assert "It opens at 9." in told and "remind you" not in await said(chat, server)
    await answer(chat, "ping-next", "pong-next")
    assert len(server.model.requests) == 4 and "nothing was set up" in str(server.model.requests[-1])

    server.script(says("Saved."), says("Saved."), says("I cannot."))
    await answer(chat, "Save my pin.", "Nothing was saved")
    await answer(chat, "/retry", "I cannot.")
    assert HELD not in server.model.requests[-1].last


async def test_a_denied_call_and_a_command_that_changed_nothing_are_none(chat, server):
    send = Reply("Here is the plan. I have sent it.", [("shell_exec", {"command": "true", "host": True})])
    server.script(send, says("I have sent it."), says("It was not sent."))
    chat.say("Send it.")
    chat.press(await chat.expect("Approve"), "Deny")
    await chat.expect("It was not sent.")
    assert "Here is the plan." in (texts := await said(chat, server)) and "I have sent" not in texts

    server.script(calls("shell_exec", command="ls"), says("I have saved the file."), says("Not yet."))
    await answer(chat, "Save it.", "Not yet.")


async def test_tools_stand_behind_what_they_declare(chat, server):
    server.script(calls("memory_save", fact="My locker is 42."), says("Noted."))
    await answer(chat, "My locker is 42.", "Noted.")
    server.script(calls("memory_save", fact="I swim at 9."), says("I'll remind you."), says("No reminder."))
    await answer(chat, "I swim at 9.", "No reminder.")
    remind = calls("automation_create", schedule="Daily (09:00)", instruction="Say that it is time to swim.")
    server.script(remind, says("I'll remind you every day."))
    await answer(chat, "Remind me daily.", "I'll remind you every day.")
    server.script(Reply("I have saved and sent it.", [WRITE, ("send_file", {"file": "locker"})]), says("There."))
    await answer(chat, "Send me the number.", "I have saved and sent it.")
    await chat.expect("There.")
    assert sum(HELD in request.last for request in server.model.requests) == 1


async def test_a_claim_is_not_spoken_and_does_not_close_a_turn(chat, server):
    server.script(calls("voice_respond", text="I have sent it."), says("I have sent it."))
    await answer(chat, "Send it.", "Nothing was sent")
    assert not server.rows("SELECT 1 FROM voice_notes")
    server.script(*[Reply("I have deleted it.", [("close_turn", {})])] * 2)
    await answer(chat, "Delete it.", "Nothing was deleted")
    assert "I have" not in await said(chat, server)


async def test_open_todos(chat, server):
    server.script(calls("todo_write", todos=TODOS), says("That is the lot."), says("That is the lot."))
    assert "That is the lot." in await answer(chat, "Get me ready.", "Still open on the to-do list: Book the taxi.")
    server.script(calls("todo_write", todos=TODOS), says("Which taxi firm?"))
    assert await answer(chat, "Go on.", "Which taxi firm?") == "Which taxi firm?"
    assert len(server.model.requests) == 5


async def test_a_job(stopped):
    write_jobs(stopped, "## Startup\nSend the report to Sam.\n")
    stopped.script(*[says("I have sent the report.")] * 2)
    await stopped.start()
    assert "report" not in (await stopped.chat().expect("Nothing was sent")).text


async def test_sub_agents_are_checked_and_stand_behind_their_parent(chat, server):
    delegate = calls("delegate", tasks=["Save the number."])
    server.script(delegate, says("Saved."), says("Saved."), lambda request: says(f"Read: {request.last}"))
    await answer(chat, "Have it saved.", "Nothing was saved")
    server.script(delegate, Reply(calls=[WRITE]), says("Saved."), says("I have saved the number."))
    await answer(chat, "Have it saved again.", "I have saved the number.")
    assert len(server.model.requests) == 8


async def test_a_streamed_claim_does_not_stay(chat, server):
    api, group = server.telegram, -100  # A group's preview is a real message.
    api.say(OWNER, "/group@rig_bot", chat=group)
    await api.shows(group, "I answer you here")
    server.script(says("I have sent it. " + "Really " * 12, seconds_per_word=0.2), says("It was not sent."))
    chat.say("@rig_bot send it.", chat=group)
    await api.shows(group, "It was not sent.")
    await server.settled()
    assert api.texts(group)[1:] == ["It was not sent."]
