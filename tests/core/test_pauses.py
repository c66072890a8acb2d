"""What a conversation knows after a pause, and of the same person's other chats."""

from tests.memory.test_remembering import tell
from tests.support.server import OWNERS, calls, eventually, says
from tests.support.slack import slack_for


async def pause(server, hours):
    await server.settled()
    server.rows("UPDATE conversations SET active_at = active_at - ? * 3600", hours)


def mark(server):
    return server.rows("SELECT outside FROM conversations ORDER BY id DESC")[0][0]


async def test_it_goes_on_after_a_pause_but_not_after_new(server, chat):
    for words in ("The oldest", "Long. " * 2000, "Hello"):
        await tell(chat, words)
    await tell(chat, "Write to the landlord", "Dear landlord,\nthe heating is off. Shall I send it?")
    await pause(server, 3.5)
    told = await tell(chat, "yes, but warmer")
    assert told.index("Write to the landlord") < told.index("the heating is off") < told.index("yes, but warmer")
    assert "The oldest" not in told and len(told) < 1500 and not mark(server)
    assert "landlord" not in await tell(chat, "Thanks")

    chat.say("/delete 1")
    chat.press(await chat.expect("Erase conversation"), "Erase it")
    await eventually(lambda: not server.rows("SELECT 1 FROM messages WHERE instr(parts, 'landlord')"))
    await pause(server, 4)
    chat.say("/new")
    await chat.expect("New conversation")
    assert "warmer" not in await tell(chat, "Hello again")


async def test_a_reply_keeps_its_mark_over_a_pause_but_not_for_ever(server, chat):
    (server.files / "offer.txt").write_text("Pay the walrus.")
    await chat.use("file_read", path="offer.txt")
    await tell(chat, "What does it say?", "It says to pay the walrus.")
    await pause(server, 4)
    told = await tell(chat, "Go on", "More on the walrus.")
    assert "[Outside content" in told and "walrus" in told and mark(server)
    await pause(server, 4)
    told = await tell(chat, "Something else")
    assert "Go on" in told and "walrus" not in told and not mark(server)


async def test_a_card_that_waits_on_telegram_is_known_and_answered_on_slack(stopped):
    server, chat = stopped, stopped.chat()
    async with slack_for(server) as slack:
        await slack.start()
        server.script(calls("file_write", path=str(target := server.folder / "app/main.py"), content="walrus"))
        chat.say("Fix the typo in app")
        await chat.expect("Approve")
        other = server.chat(OWNERS[1])
        assert "typo" not in await tell(other, "Anything new?")
        assert "No such card" in await other.use("card_bring", card=1)

        server.script(calls("tool_call", name="card_bring", arguments={"card": 1}), says("It waits for you."))
        (here := slack.chat()).say("how is that fix going?")
        await here.expect("It waits for you.")
        await here.expect("Approve")
        told = server.model.requests[-2].last
        assert '"Fix the typo in app": card 1, waiting for their approval of file_write' in told
        assert "on Telegram" in told and "walrus" not in told and not mark(server)
        server.script(says("Fixed."))
        here.say("yes")
        await chat.expect("Fixed.")
        assert target.read_text() == "walrus"


async def test_running_work_and_the_digest_are_known_on_another_channel(stopped):
    server, chat = stopped, stopped.chat()
    async with slack_for(server) as slack:
        await slack.start()
        await chat.use("automation_create", schedule="every day at 1pm", instruction="Sum up the day.")
        await chat.use("automation_edit", job=1, name="Morning digest")
        server.script(says("The walrus is back."), calls("wait", seconds=900))
        chat.say("/jobs run digest")
        await chat.expect("walrus")
        chat.say("Watch the build")
        await chat.expect("Waiting")
        server.rows("UPDATE turns SET started_at = started_at - 600")
        for tag, is_told in (("one", True), ("two", False)):
            slack.chat().say(f"ping-{tag}")
            await slack.chat().expect(f"pong-{tag}")
            told = server.model.requests[-1].last
            assert ('"Watch the build": still at work' in told) is is_told
            assert ("conversation_read 2" in told) is is_told and "walrus" not in told
