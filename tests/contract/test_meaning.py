"""A message is taken for what its sender meant: an edit, a sentence that starts with a slash, a reply to a file."""

import io

from PIL import Image

from bot.installed import FEATURES
from brain.core.base.chats import Chat
from brain.core.brain import commands_of
from brain.core.chat.channel import Incoming
from tests.support import slack_api
from tests.support.server import OWNER, STRANGER
from tests.support.slack import slack_for
from tests.support.whatsapp import GROUP as WHATSAPP_GROUP
from tests.support.whatsapp import STRANGER as NEIGHBOUR
from tests.support.whatsapp import e2e, whatsapp

GROUP = -100
Image.new("RGB", (64, 48), "red").save(_picture := io.BytesIO(), "JPEG")
PHOTO = _picture.getvalue()


async def test_an_edit_counts_only_when_it_changes_the_words(server, chat):
    api, requests = server.telegram, server.model.requests
    first = chat.say("ping-first")
    await chat.expect("pong-first.")
    undo = chat.say("/undo")
    await api.until(lambda: len(chat.texts()) == 2)
    kept = chat.say("ping-kept")
    await chat.expect("pong-kept.")
    api.edit(kept, "ping-kept")
    api.edit(undo, "/undo")
    api.edit({**undo, "message_id": 5}, "/undo")  # from before anything that is remembered
    api.edit({**first, "message_id": 6, "date": first["date"] - 3 * 86400}, "ping-old")
    api.edit(chat.say("/stauts"), "/status")
    await chat.expect("Running for")
    await server.settled()
    assert len(requests) == 2 and len(chat.texts()) == 5

    for tag in ("other", "kept"):
        api.edit(kept, f"ping-{tag} ")
        await chat.expect(f"pong-{tag}.")
    assert "pong-kept." in str(requests[-1])


async def test_an_edit_that_changes_nothing_is_not_answered_on_whatsapp(stopped):
    async with whatsapp(stopped) as service:
        await stopped.start()
        chat = service.chat()
        said = chat.say("ping-once")
        await chat.expect("pong-once.")
        same = {"type": "MESSAGE_EDIT", "key": {"ID": said.Info.ID}, "editedMessage": {"conversation": "ping-once"}}
        chat.say(e2e.Message(protocolMessage=same))
        chat.say("ping-next")
        await chat.expect("pong-next.")
        assert chat.texts() == ["pong-once.", "pong-next."]


async def test_a_sentence_that_starts_with_a_commands_name_goes_to_the_model(person):
    await person.say("/home is full, why? ping-disk")
    await person.expect("pong-disk.")
    assert not person.server.rows("SELECT 1 FROM saved WHERE name = 'home'")


def test_which_words_a_command_takes():
    commands = commands_of(FEATURES)

    def is_command(text):
        return bool(commands.read(Incoming(chat=Chat("telegram", "1"), id="1", sender="1", sent_at=0, text=text)))

    sentences = """/home is full, why?|/home ممتلئ|/local has no space|/run is mounted noexec|/model is slow
        |/usage of my disk went up, why?|/homes fills up|/start the car|/undo what you did to my calendar
        |/plan is great|/new doesn't work. Why?|/memory is full, why?|/resume keeps failing"""
    orders = """/home|/home !|/stop please|/cancel it now|/start CODE|/new is this right?|/model gpt-5|/modle gpt-5
        |/timezone New York|/link whatsapp +44 7700 900 123|/memory what do I like?|/approve ABCD always
        |/new is it raining|/new is Lisbon warm?|/plan a trip to Rome|/secret is hunter2, no?"""
    assert [text for text in sentences.split("|") if is_command(text.strip())] == []
    assert [text for text in orders.split("|") if not is_command(text.strip())] == []


def pictures(server):
    return str(server.model.requests[-1]).count("data:image/")


async def test_a_reply_to_a_groups_photo_brings_the_photo_once(stopped):
    async with whatsapp(stopped) as service, slack_for(stopped) as slack:
        await stopped.start()
        await slack.connected()
        api = stopped.telegram
        api.say(OWNER, "/group", chat=GROUP)
        photo = api.say(STRANGER, chat=GROUP, photo=api.photo(PHOTO))
        api.say(OWNER, "@rig_bot ping-telegram", chat=GROUP, reply_to_message=photo)
        await api.shows(GROUP, "pong-telegram.")
        assert pictures(stopped) == 1

        own = api.say(OWNER, photo=api.photo(PHOTO), caption="ping-own")
        await api.shows(OWNER, "pong-own.")
        api.say(OWNER, "ping-again", reply_to_message=own)
        await api.shows(OWNER, "pong-again.")
        assert pictures(stopped) == 1

        group = service.chat(group=WHATSAPP_GROUP)
        group.say("/group")
        quoted = {"imageMessage": {"mimetype": "image/jpeg", **service.store(PHOTO)}}
        author = f"{NEIGHBOUR}@s.whatsapp.net"
        group.say_with("@wolfeel ping-whatsapp", stanzaID="3A01", participant=author, quotedMessage=quoted)
        await group.expect("pong-whatsapp.")
        assert pictures(stopped) == 1

        channel = slack.chat(channel="C0TEAM")
        channel.say("/group")
        thread = channel.under(slack.chat("U0STRANGER", "C0TEAM").send_file("cat.jpg", PHOTO))
        for tag in ("slack", "more"):
            thread.post(f"<@{slack_api.BOT}> ping-{tag}")
            await thread.expect(f"pong-{tag}.")
            assert pictures(stopped) == 1
