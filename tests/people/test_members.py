import re
import signal

from tests.support.family import ANNA, BEN, all_sent, home_of, invitation, joined, rows
from tests.support.server import OWNER, STRANGER, calls, eventually, says
from tests.support.slack import slack_for


async def test_a_member_joins_once_is_named_and_is_removed(server, chat):
    pair = await invitation(chat, "Anna")
    chat.say(pair)
    await chat.expect("already an owner")
    anna = server.chat(ANNA)
    anna.say(pair.lower())
    await anna.expect("whoever runs my machine can read its disk")
    await chat.expect("Anna has joined.")
    server.chat(STRANGER).say(pair)
    chat.say("/invite anna")
    await chat.expect("has joined already")

    anna.say("ping-one")
    await anna.expect("pong-one.")
    assert "[From Anna, on Telegram]" in server.model.requests[-1].last and "is a member" in str(server.model.requests)
    for command in ("/invite Eve", "/people", "/model other", "/link whatsapp"):
        anna.say(command)
        await anna.expect(f"Only an owner can use {command.split()[0]},")
    anna.say("/connect google")
    await anna.expect("An owner has to set this up first")
    anna.say("/new ping-one, again")
    await eventually(lambda: "ping-one, again" in server.model.requests[-1].last)
    assert "[From Anna, on Telegram]" in server.model.requests[-1].last
    await server.settled()
    for command, answer in [("/budget 100", "Only an owner"), ("/timezone Tokyo", "Asia/Tokyo"), ("/budget", "$2.50")]:
        anna.say(command)
        await anna.expect(answer)
    anna.say("/secret MODEL_BASE_URL http://127.0.0.1:1/v1")
    anna.say("ping-two")
    await anna.expect("pong-two.")
    assert "Asia/Tokyo" in server.model.requests[-1].last
    await anna.use("memory_save", fact="I am allergic to nuts")
    anna.say("/profile")
    await anna.expect("Tell me what has changed.")
    assert "Only an owner" in await anna.use("shell_exec", command="true", host=True)
    assert "host=true" not in await anna.use("shell_exec", command="ln -s / link")
    assert not (home_of(server, "Anna") / "workspace/files/link").is_symlink()
    assert "Only an owner" in await anna.use("file_write", path="../brain/cerebellum/a/SKILL.md", content="x")
    assert "Only an owner" in await anna.use("setting_change", name="language", value="ar")
    chat.say("/timezone")
    await chat.expect("UTC")

    folder = home_of(server, "Anna")
    chat.say("/people erase Anna")
    await chat.expect("Anna is removed")
    anna.say("ping-gone")
    chat.say("/people")
    await chat.expect("Anna: removed")
    chat.say("/people restore Anna")
    anna.say("ping-back")
    await anna.expect("pong-back.")
    assert "ping-one" in str(server.model.requests[-1]) and "ping-gone" not in str(server.model.requests)
    chat.say("/people remove Anna")
    chat.say("/people erase Anna")
    await eventually(lambda: not folder.exists())
    assert not server.telegram.texts(STRANGER)


async def test_a_members_card_and_message_outlive_a_kill_and_a_move(server, chat):
    anna = await joined(chat, "Anna", ANNA)
    folder = home_of(server, "Anna")
    (server.home / ".env").write_text("OTHER_KEY=the-owners-own\n")
    (folder / "workspace/files/link").symlink_to(server.home / ".env")
    server.script(calls("ask_user", questions=[{"question": "Tea?", "options": ["Green", "Black"]}]))
    anna.say("Ask me.")
    card = await anna.expect("Tea?")
    await all_sent(folder)
    assert (await server.run("backup", "saved.tar.gz")).returncode == 0
    await server.stop(signal.SIGKILL)

    server.home = server.folder / "moved"
    server.env["WOLFEEL_HOME"] = str(server.home)
    assert (await server.run("restore", "saved.tar.gz")).returncode == 0
    moved = home_of(server, "Anna")
    assert (moved / "workspace/files/link").is_symlink()
    assert str(folder) not in str(rows(moved, "SELECT body FROM prefixes"))
    anna.press(card, "Green")
    await server.start()
    await anna.expect("ok")
    assert any(request.after_tool and "Green" in request.last for request in server.model.requests)


async def test_a_members_damaged_journal_stops_nobody_else(stopped):
    server, chat = stopped, stopped.chat()
    await server.start()
    anna = await joined(chat, "Anna", ANNA)
    await server.stop()
    (home_of(server, "Anna") / "state.db").write_bytes(b"not a journal" * 100)
    assert re.search(r"Members.*anna-\w+/state.db cannot be read", (await server.run("doctor")).stdout, re.DOTALL)
    await server.start()
    anna.say("ping-lost")
    await anna.expect("I could not take that in")
    await chat.expect("I cannot use the home of Anna")
    chat.say("ping-fine")
    await chat.expect("pong-fine.")


async def test_a_share_is_part_of_the_one_cap(stopped):
    server, chat = stopped, stopped.chat()
    server.env |= {"MODEL_NAME": "gpt-4", "DAILY_BUDGET_USD": "1"}

    def costing_60_cents(request):
        request.body["padding"] = "x" * (80_000 - len(str(request)))
        return says("Answered.")

    server.script(costing_60_cents, costing_60_cents)
    await server.start()
    anna, ben = await joined(chat, "Anna", ANNA), await joined(chat, "Ben", BEN)
    anna.say("One.")
    await anna.expect("Answered.")
    anna.say("Two.")
    card = await anna.expect("of $0.50")
    assert [button["text"] for button in card.buttons] == ["Wait until tomorrow", "Drop this task"]
    chat.say("One.")
    await chat.expect("Answered.")
    ben.say("One.")
    await ben.expect("$0.00 of $0.00")
    chat.say("Two.")
    await chat.expect("The members have used $0.60 more.")


async def test_a_member_links_slack_and_follows_the_owners_model(stopped):
    server, chat = stopped, stopped.chat()
    async with slack_for(server) as slack:
        await server.start()
        await slack.connected()
        anna, on_slack = await joined(chat, "Anna", ANNA), slack.chat("U0ANNA")
        anna.say("/pair")
        on_slack.say("!" + re.search(r"pair \w+", (await anna.expect("your other account")).text)[0])
        await on_slack.expect("Welcome, Anna")
        chat.say("/model custom/another")
        await chat.expect("another")
        on_slack.say("ping-slack")
        await on_slack.expect("pong-slack.")
    assert "[From Anna, on Slack]" in server.model.requests[-1].last
    assert server.model.requests[-1].body["model"] == "another"


async def test_a_home_without_members_has_nothing_of_them(server, chat):
    chat.say("ping-alone")
    await chat.expect("pong-alone.")
    assert "household" not in str(server.model.requests[-1]) and "remind_person" not in server.model.requests[-1].tools
    server.telegram.say(OWNER, "/group on", chat=-7)
    await server.telegram.shows(-7, "I answer you here")
    assert not (server.home / "members").exists()
