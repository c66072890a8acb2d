import asyncio
import io
import re

from aiohttp import web
from PIL import Image

from tests.support.server import calls, says, serve
from tests.support.slack import CHANNEL, MENTION, PARTNER, STRANGER

PINGS = "<!channel> <@U0OWNER> @here `<!here>` <!subteam^S1>"


def outward(slack, name):
    return calls("file_write", path=str(slack.server.folder / name), content="x")


async def test_only_an_owners_words_and_edits_reach_the_model(slack):
    await slack.start()
    chat, requests = slack.chat(), slack.server.model.requests
    slack.chat(STRANGER).say("ping-stranger")
    chat.post("ping-bot", bot_id="B0OTHER")
    chat.post("ping-joined", subtype="channel_join")
    slack.api.event({"type": "app_home_opened"})
    slack.api.deliver("interactive", {"type": "view_closed"})
    first = chat.post("ping-text a &lt;b&gt; &amp;lt; <http://a.org|a.org> <https://b.org?x&amp;y|this> <@U0PARTNER>")
    await chat.expect("pong-text.")
    assert "a <b> &lt; a.org this (https://b.org?x&y) @Partner" in requests[-1].last

    chat.redeliver(first)
    slack.api.change(chat.channel, first["ts"], attachments=[{"from_url": "http://a.org", "text": "ping-unfurl"}])
    chat.edit(first, "ping-edited")
    await chat.expect("pong-edited.")
    assert "corrected" in requests[-1].last
    assert len(requests) == 2 and slack.chat(STRANGER).texts() == []
    await slack.all_acknowledged()


async def test_files_and_shared_messages_reach_the_model(slack):
    await slack.start()
    chat, server, requests = slack.chat(), slack.server, slack.server.model.requests
    Image.new("RGB", (64, 48)).save(picture := io.BytesIO(), "PNG")
    files = [chat.attach("a.png", picture.getvalue()), {"id": chat.attach("b", b"a,b")["id"], "name": "../b 1.csv"}]
    chat.post("ping-files", subtype="file_share", files=files)
    await chat.expect("pong-files.")
    assert "data:image/" in str(requests[-1])
    assert [path.read_bytes() for path in server.workspace.glob("uploads/*/*.csv")] == [b"a,b"]

    chat.post("ping-comment", attachments=[{"is_share": True, "author_name": "Offers", "text": "!new ping-shared"}])
    await chat.expect("pong-shared. pong-comment.")
    assert "forwarded from Offers" in requests[-1].last


async def test_a_slash_command_leaves_no_message_to_delete(slack):
    await slack.start()
    chat = slack.chat()
    await chat.slash("secret DOOR a&amp;b-12345")
    await chat.expect("Saved DOOR")
    assert "cannot delete" not in str(chat.texts())
    chat.say("!secret GATE value-67890")
    await chat.expect("cannot delete")
    await slack.chat(channel="D0COLLEAGUE").slash("")
    await chat.expect("/cancel")
    await slack.all_acknowledged()


async def test_the_token_stays_with_slack(slack):
    visits, elsewhere = [], web.Application()
    elsewhere.on_response_prepare.append(lambda request, _: asyncio.sleep(0, visits.append(request.path)))
    await slack.start()
    chat = slack.chat()
    async with serve(elsewhere) as address:
        chat.send_file("drive.txt", b"x", url_private_download=f"{address}/drive")
        await chat.expect("not stored in Slack")
        file = chat.attach("moved.txt", b"x")
        slack.api.files[file["id"]]["moved"] = f"{address}/moved"
        chat.post("", subtype="file_share", files=[file])
        await chat.expect("did not hand it over")
    assert visits == []
    slack.api.scopes.remove("files:read")
    chat.send_file("page.txt", b"x")
    await chat.expect("files:read")
    assert not list(slack.server.workspace.glob("uploads/*/*"))


async def test_replies_arrive_whole_and_ping_nobody(slack):
    await slack.start()
    chat, server = slack.chat(), slack.server
    code = "\n".join(f"    step({n}) < 2" for n in range(500))
    prose = "\n\n".join(f"## Point {n}\n😀 " + "word " * 16 for n in range(60))
    table = "| Item | Cost |\n|-|-|\n" + "".join(f"| row{n}. | {n} |\n" for n in range(150))
    server.script(says(f"{PINGS}\n\n{prose}\n\n{table}\n```python\n{code}\n```\n\nThe end."))
    chat.say("Explain.")
    await chat.expect("The end.")
    shown = "\n".join(chat.texts())
    assert code in shown
    assert re.findall(r"Point (\d+)\n😀", shown) == [str(n) for n in range(60)]
    assert re.findall(r"row(\d+)\.", shown) == [str(n) for n in range(150)]
    assert all(post["blocks"][0]["type"] == "markdown" for post in slack.api.called("chat.postMessage"))

    (server.files / "report.csv").write_bytes(b"a,b")
    server.script(calls("send_file", file="report.csv", caption=f"From https://a.org {PINGS}"))
    question = {"question": f"Which? {PINGS}", "options": [PINGS, "Blue"]}
    server.script(calls("send_file", file="report.csv", caption=f"**Costs** {PINGS}"))
    server.script(calls("ask_user", questions=[question]), lambda request: says(request.last[-12:]))
    thread = chat.under(chat.sent[0])
    thread.say("Send it.")
    card = await thread.expect("Which?")
    assert [(file.name, file.upload) for file in thread.uploads] == [("report.csv", b"a,b")] * 2
    assert [file.text.partition(" &lt;")[0] for file in thread.uploads] == ["From https://a.org", "*Costs*"]
    thread.press(card, "Blue")
    await thread.expect("Answer: Blue")
    assert card.buttons == []

    server.script(says(text := "one two three four five six seven", seconds_per_word=0.2))
    chat.say("Count.")
    preview = await chat.expect(" …")
    await slack.api.until(lambda: preview.text == text)
    await server.settled()
    assert chat.sent[-1] is preview


async def test_a_channel_answers_owners_in_threads(slack):
    await slack.start()
    channel, requests = slack.chat(channel=CHANNEL), slack.server.model.requests
    assert "/invite" in await slack.chat(channel="C0OTHER").slash("group")
    await channel.slash("group")
    await channel.expect("I answer you here")
    channel.say("ping-chatter")
    channel.say("!deploy ping-now")
    slack.chat(STRANGER, CHANNEL).post(f"{MENTION} ping-stranger")
    thread = channel.under(channel.post(f"{MENTION} ping-mention"))
    await thread.expect("pong-mention.")

    await slack.server.stop()
    await slack.start()
    slack.chat(STRANGER, CHANNEL, thread.thread).say("Lunch is at one.")
    thread.post("<@U0PARTNER> what do you think?")
    thread.say("ping-reply")
    await thread.expect("pong-reply.")
    assert "Stranger wrote in the group:] Lunch is at one." in requests[-1].last
    assert "pong-mention" in str(requests[-1])

    theirs = channel.under(slack.chat(STRANGER, CHANNEL).say("The printer is broken."))
    theirs.say("ping-aside")
    theirs.post(f"Help, {MENTION}")
    await theirs.expect("pong-aside.")
    assert "a quoted message of Stranger: The printer is broken." in requests[-1].last

    slack.server.script(calls("ask_user", questions=[{"question": "Which?", "options": ["Red", "Blue"]}]))
    thread.say("Ask me.")
    card = await thread.expect("Which?")
    slack.chat(STRANGER, CHANNEL).press(card, "Red")
    await slack.all_acknowledged()
    slack.chat(PARTNER, CHANNEL).press(card, "Blue")
    await thread.expect("ok")
    assert "Answer: Blue" in requests[-1].last
    assert len(requests) == 5


async def test_a_thread_has_its_parent_and_its_own_task(slack):
    await slack.start()
    chat, server = slack.chat(), slack.server
    server.script(says("Free: Saturday at 19:00."), says("Sunday is free too."))
    chat.say("Book the usual.")
    thread = chat.under(await chat.expect("Free"))
    thread.say("make it Sunday")
    await thread.expect("Sunday is free too.")
    assert "Saturday at 19:00" in server.model.requests[-1].last
    assert "the usual" not in str(server.model.requests[-1])

    async def stop(where, how):
        started = asyncio.Event()
        server.script(lambda _: started.set() or asyncio.sleep(60))
        where.say("Take your time.")
        await started.wait()
        count = len(where.sent)
        await how()
        await slack.api.until(lambda: len(where.sent) > count)
        assert not server.rows("SELECT 1 FROM turns WHERE ended_at IS NULL")

    await stop(chat, lambda: chat.slash("cancel"))
    await stop(thread, lambda: asyncio.sleep(0, thread.say("!cancel")))

    server.script(calls("wait", seconds=1, reason="for the oven"), says("It is ready."))
    thread.say("Tell me later.")
    await thread.expect("It is ready.")
    assert "It is ready." not in chat.texts()


async def test_emoji_answer_an_approval(slack):
    await slack.start()
    chat, server = slack.chat(), slack.server
    server.script(outward(slack, "denied"), says("Left."), outward(slack, "allowed"), says("Written."))
    chat.say("Write.")
    await chat.expect("Approve")
    chat.say(":-1::skin-tone-3:")
    await chat.expect("Left.")
    thread = chat.under(chat.sent[-1])
    thread.say("Write.")
    thread.react(await thread.expect("Approve"), "+1::skin-tone-2")
    await thread.expect("Written.")
    assert [(server.folder / name).exists() for name in ("denied", "allowed")] == [False, True]


async def test_a_yes_in_a_thread_answers_the_card_above_it_or_in_it(slack):
    await slack.start()
    chat, server = slack.chat(), slack.server
    server.script(outward(slack, "above"), says("First."), outward(slack, "within"), says("Second."))
    chat.say("Write.")
    thread = chat.under(await chat.expect("Approve"))
    yes = thread.say("yes")
    await chat.expect("First.")
    thread.redeliver(yes)
    thread.say("Another.")
    await thread.expect("Approve")
    assert "In reply to your message" in server.model.requests[-1].last
    thread.say("yes")
    await thread.expect("Second.")
    assert all((server.folder / name).exists() for name in ("above", "within"))
    thread.say("ping-more")
    await thread.expect("pong-more.")
    assert "In reply to" not in server.model.requests[-1].last

    channel = slack.chat(channel=CHANNEL)
    early = channel.post(f"{MENTION} ping-early")
    await slack.all_acknowledged()
    await channel.slash("group")
    channel.redeliver(early)
    channel.say("Lunch is at one.")
    thread = channel.under(channel.post(f"{MENTION} ping-lunch"))
    await thread.expect("pong-lunch.")
    assert "Lunch is at one." in server.model.requests[-1].last
    thread.say("!new")
    thread.say("ping-afresh")
    await thread.expect("pong-afresh.")
    assert "pong-lunch" not in str(server.model.requests[-1])
    assert channel.under(early).texts() == []
