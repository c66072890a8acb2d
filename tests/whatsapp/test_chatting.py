import asyncio
import io
import json
import re
import signal
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tests.support.server import calls, eventually, says
from tests.support.whatsapp import BOT, GROUP, OWNER, STRANGER, e2e, events, lid, whatsapp

FRIEND = "447700900777"


def picture(form="JPEG"):
    Image.new("RGB", (64, 48), "red").save(data := io.BytesIO(), form)
    return data.getvalue()


def kept(server, words):
    return [path.name for path in server.home.rglob("*") if path.is_file() and words.encode() in path.read_bytes()]


@pytest.fixture
async def service(stopped):
    async with whatsapp(stopped, owners="0044 7700-900 123") as service:
        await stopped.start()
        yield service
    assert "Traceback" not in stopped.log()


@pytest.fixture
async def own_number(stopped):
    async with whatsapp(stopped, number=OWNER, owners="") as service:
        service.echo = True
        await stopped.start()
        yield service
    assert {sent.chat for sent in service.sent} == {OWNER}
    assert not any("cut off" in text for text in service.chat().texts())
    assert not {"SendPresence", "MarkRead", "SendChatPresence"} & set(service.calls)


async def test_the_owner_is_known_by_number_or_alias_and_nobody_else_is_heard(stopped, service):
    chat = service.chat()
    service.chat(STRANGER).say("👍 ping-stranger")
    service.chat("1" + OWNER).say("ping-stranger")
    service.chat(lid(FRIEND)).say("ping-stranger")
    service.chat(group="status@broadcast").say("ping-stranger")
    service.emit(events.HistorySyncEv())
    first = service.chat(lid(OWNER)).say("ping-lid", alt=OWNER, device=12)
    await chat.expect("pong-lid.")
    service.known_lids[lid(OWNER)] = OWNER
    service.chat(lid(OWNER)).say("ping-mapped", device=3)
    await chat.expect("pong-mapped.")
    assert f"{lid(FRIEND)}: WhatsApp gave no number" in stopped.log()
    await service.until(lambda: first.Info.ID in service.read)
    assert {sent.chat for sent in service.sent} == {OWNER}
    assert not kept(stopped, "ping-stranger")
    assert "SendPresence" in service.calls


async def test_what_people_send_reaches_the_model(stopped, service):
    chat, requests = service.chat(), stopped.model.requests
    first = chat.say("ping-lid")
    answer = await chat.expect("pong-lid.")

    async def model_reads(words, send):
        count = len(requests)
        send()
        await eventually(lambda: len(requests) > count)
        await stopped.settled()
        assert words in requests[-1].last

    def album():
        chat.say(e2e.Message(albumMessage={"expectedImageCount": 2}))
        for _ in range(2):
            photo = {"mimetype": "image/jpeg", **service.store(picture())}
            piece = {"messageAssociation": {"associationType": "MEDIA_ALBUM"}}
            chat.say(e2e.Message(imageMessage=photo, messageContextInfo=piece))

    def say(**fields):
        return lambda: chat.say(e2e.Message(**fields))

    await model_reads("photo.jpg", album)
    assert str(requests[-1]).count("data:image/") == 2
    await model_reads("costs_1.csv", lambda: chat.send_file("../costs 1.csv", b"a,b", "Sum it."))
    assert [path.read_bytes() for path in stopped.workspace.glob("uploads/*/*.csv")] == [b"a,b"]
    await model_reads("your message: pong-lid.", lambda: chat.reply(answer, "Again?"))
    await model_reads("forwarded from someone", lambda: chat.say_with("/new offer", isForwarded=True))
    quoted = {"participant": f"{OWNER}@s.whatsapp.net", "quotedMessage": {"conversation": "words"}}
    await model_reads("of the owner's: words", lambda: chat.say_with("This.", stanzaID=first.Info.ID, **quoted))
    await model_reads("of someone: words", lambda: chat.say_with("This.", stanzaID="FORWARDED", **quoted))
    spoken = {"audioMessage": {"PTT": True, "mimetype": "audio/ogg; codecs=opus"}}
    await model_reads("(voice.ogg)", lambda: chat.say_with("This.", stanzaID="VOICE", quotedMessage=spoken))
    edit = {"type": "MESSAGE_EDIT", "key": {"ID": first.Info.ID}, "editedMessage": {"conversation": "Mended."}}
    await model_reads("now reads:]\n\nMended.", say(protocolMessage=edit))
    hidden = {"secretEncType": "MESSAGE_EDIT", "targetMessageKey": {"ID": first.Info.ID}}
    await model_reads("hides the new wording", say(secretEncryptedMessage=hidden))
    place = {"degreesLatitude": 51.5, "degreesLongitude": -0.1, "name": "Café"}
    await model_reads("[Location: Café; 51.500000, -0.100000]", say(locationMessage=place))
    await model_reads("[Contact: Dentist", say(contactMessage={"displayName": "Dentist"}))
    await model_reads("[Poll: Tea?; a]", say(pollCreationMessageV3={"name": "Tea?", "options": [{"optionName": "a"}]}))
    sticker = {"mimetype": "image/webp", **service.store(picture("WEBP"))}
    await model_reads("sticker.webp", say(stickerMessage=sticker))
    await model_reads("video.mp4", say(videoMessage={"mimetype": "video/mp4", **service.store(b"film")}))
    await model_reads("cannot be read here: order", say(orderMessage={"orderID": "1"}))


async def test_a_reply_with_a_number_answers_a_card(stopped, service):
    chat = service.chat()
    stopped.script(calls("file_write", path=str(stopped.folder / "out.txt"), content="x"), says("Written."))
    chat.say("Write it.")
    chat.reply(await chat.expect("/approve"), "1")
    await chat.expect("Written.")
    assert (stopped.folder / "out.txt").exists()


async def test_what_cannot_be_read_is_named_and_costs_no_model_call(stopped, service):
    chat = service.chat()
    first = chat.say("ping-lid")
    answer = await chat.expect("pong-lid.")
    chat.say(e2e.Message(protocolMessage={"type": "REVOKE", "key": {"ID": first.Info.ID}}))
    chat.say(e2e.Message(senderKeyDistributionMessage={"groupID": "x"}))
    chat.react(answer, "❤️")
    chat.say(e2e.Message(documentMessage=service.store(b"") | {"fileLength": 2**30}))
    await chat.expect("100 MB")
    chat.say(e2e.Message(documentMessage=service.store(b"") | {"directPath": "/gone"}))
    await chat.expect("no longer has the file")
    service.emit(events.UndecryptableMessageEv(Info=service.message("", OWNER).Info, IsUnavailable=True))
    await chat.expect("did not let me open")
    chat.say("/secret KEY hunter2hunter2")
    await chat.expect("Delete it yourself")
    assert len(stopped.model.requests) == 1
    assert not re.search("neonize|protobuf|_upb", Path(f"/proc/{stopped.process.pid}/maps").read_text())


async def test_an_owner_and_a_member_are_paired_by_codes(service):
    chat = service.chat()
    chat.say("/pair")
    pairing = re.search(r"/pair \w{12}", (await chat.expect("/pair")).text)[0]
    service.chat(STRANGER).say("/pair WRONG")
    (friend := service.chat(lid(FRIEND))).say(pairing)
    await friend.expect("Paired")
    friend.say("ping-friend", alt=FRIEND)
    await friend.expect("pong-friend.")
    assert service.chat(STRANGER).texts() == []

    chat.say("/invite Anna")
    (member := service.chat(STRANGER)).say(re.search(r"/pair \w{12}", (await chat.expect("Have Anna")).text)[0])
    await member.expect("Welcome, Anna")
    (group := service.chat(group=GROUP)).say("/group household")
    await group.expect("household's group")
    service.chat(STRANGER, GROUP).say_with(f"@{BOT} ping-member", mentionedJID=[f"{BOT}@s.whatsapp.net"])
    await group.expect("pong-member.")


async def test_in_a_group_it_answers_an_owner_who_addresses_it(stopped, service):
    group, other = service.chat(group=GROUP), service.chat(STRANGER, GROUP)
    group.say("/group")
    await group.expect("I answer you here")
    other.say_with(f"@{BOT} the key is blue", mentionedJID=[f"{BOT}@s.whatsapp.net"])
    group.say("Just chatting.")
    group.say_with(f"@{lid(BOT)[:-4]} ping-group", mentionedJID=[lid(BOT)])
    answer = await group.expect("pong-group.")
    assert "the key is blue" in str(stopped.model.requests[-1])
    group.reply(answer, "ping-replied")
    await group.expect("pong-replied.")
    assert len(group.texts()) == 3


async def test_long_replies_arrive_whole_and_files_as_their_kind(stopped, own_number):
    chat = own_number.chat()
    files = {"chart.png": picture("PNG"), "fake.png": b"no picture", "song.mp3": b"ID3", "film.mp4": b"film"}
    for name, data in files.items():
        (stopped.files / name).write_bytes(data)
    code = "\n".join(f"    step({n}) * 2" for n in range(300))
    prose = "\n\n".join(f"**Point {n}** 😀 " + "word " * 16 for n in range(40))
    stopped.script(*(calls("send_file", file=name) for name in files), says(f"{prose}\n\n```\n{code}\n```\nEnd."))
    chat.say("Send it all.")
    await chat.expect("End.")
    assert re.findall(r"\*Point (\d+)\* 😀", "".join(chat.texts())) == [str(n) for n in range(40)]
    assert code in "\n".join(chat.texts()).replace("\n```\n```", "")
    assert all(len(text) <= 4096 for text in chat.texts())
    assert [sent.kind for sent in chat.uploads] == ["image", "document", "audio", "video"]
    assert [sent.data for sent in chat.uploads] == list(files.values())


async def test_a_thumb_approves_and_a_secret_is_deleted(stopped, own_number):
    chat = own_number.chat()
    outside = stopped.folder / "outside.txt"
    stopped.script(calls("file_write", path=str(outside), content="hello"), says("Written."))
    chat.say("Write it.")
    card = await chat.expect("/approve")
    assert "1. " in card.text
    chat.react(card, "👍🏽")
    await chat.expect("Written.")
    assert outside.read_text() == "hello"
    assert "Answered" in card.text
    secret = chat.say("/secret KEY hunter2hunter2")
    await chat.expect("Saved")
    assert own_number.revoked == [secret.Info.ID]


async def test_on_the_owners_own_number_no_contact_is_heard_or_written_to(stopped, own_number):
    service, chat, requests = own_number, own_number.chat(), stopped.model.requests
    for contact in (FRIEND, lid(FRIEND), GROUP):
        service.deliver(service.message("ping-private", OWNER, contact))
    service.chat(FRIEND).say("ping-private")
    service.deliver(service.message("ping-self", lid(OWNER), device=2))
    answer = await chat.expect("pong-self.")
    (stopped.files / "song.mp3").write_bytes(b"ID3")
    stopped.script(calls("send_file", file="song.mp3"), says("Sent."))
    chat.say("Send it.")
    await chat.expect("Sent.")
    await stopped.settled()
    count = len(requests)
    await stopped.stop()
    service.deliver(service.message(answer.message, OWNER, id=answer.id))
    service.deliver(service.message("ping-echo", OWNER, device=service.device))
    chat.say("ping-typed")
    # Whatever bug might address a contact, the channel refuses.
    sql = "UPDATE outbox SET chat = ?, state = 'pending', sent_parts = 0 WHERE platform_id = ?"
    stopped.rows(sql, f"whatsapp|{FRIEND}|", answer.id)
    voice = {"path": str(stopped.files / "song.mp3"), "kind": "voice", "name": "reply.ogg", "seconds": 2.6}
    sql = "UPDATE outbox SET media = ?, text = 'Heard?', state = 'pending', sent_parts = 0 WHERE platform_id = ?"
    stopped.rows(sql, json.dumps(voice), chat.uploads[0].id)
    await stopped.start()
    await chat.expect("Heard?")
    assert (chat.uploads[-1].kind, chat.uploads[-1].message.audioMessage.seconds) == ("voice", 3)
    await chat.expect("pong-typed.")
    await stopped.settled()
    assert any("is no owner" in text for text in chat.texts())
    assert len(requests) == count + 1
    assert "ping-echo" not in str(requests[-1])
    assert not kept(stopped, "ping-private")


async def test_nothing_is_lost_or_repeated(stopped):
    async with whatsapp(stopped) as service:
        await stopped.start()
        chat, requests = service.chat(), stopped.model.requests

        async def once_it_types(_):
            await eventually(lambda: service.typing)
            return says("pong-seen.")

        stopped.script(once_it_types)
        seen = chat.say("ping-seen")
        await chat.expect("pong-seen.")
        assert service.typing == [OWNER]

        service.disconnect()
        chat.say("ping-a", age=7200)
        chat.redeliver(seen)
        chat.say("ping-b", age=3600)
        service.reconnect()
        await chat.expect("pong-b.")
        assert re.findall(r"pong-(\w+)", " ".join(chat.texts())) == ["seen", "a", "b"]

        errors = ["server returned error 503", "timed out waiting for message send response"]
        service.fault = lambda call: errors.pop(0) if errors else None
        chat.say("ping-doubt")
        await chat.expect("may be a repeat")
        assert chat.texts()[-2:] == ["pong-doubt.", "pong-doubt.\n\n(may be a repeat)"]

        # The server alone dies, just after WhatsApp was told that these arrived.
        await stopped.settled()
        child = psutil.Process(service.pid)
        stopped.process.send_signal(signal.SIGSTOP)
        for number in range(20):
            chat.say(f"ping-n{number}")
        await service.until(lambda: not service.undelivered)
        stopped.process.kill()
        await eventually(lambda: not child.is_running() or child.status() == "zombie")
        stopped.process.wait()
        await stopped.start()
        await chat.expect("pong-n19.")
        assert re.findall(r"pong-n(\d+)", " ".join(chat.texts())) == [str(n) for n in range(20)]
        assert not any("cut off" in text for text in chat.texts())

        await stopped.settled()
        psutil.Process(service.pid).kill()
        assert re.search(r"between .*\d\d:\d\d:\d\d and", (await chat.expect("cut off")).text)
        await stopped.settled()
        await stopped.stop(signal.SIGKILL)
        await asyncio.sleep(0.05)
        (stopped.home / "whatsapp/spool/0.json").write_text('{"id": ')
        chat.say("ping-off")
        await stopped.start()
        await service.until(lambda: "pong-off." in chat.texts())
        await stopped.settled()
        assert sum("cut off" in text for text in chat.texts()) == 3
        assert sum("ping-off" in request.last for request in requests) == 1
        assert not list((stopped.home / "whatsapp/spool").iterdir())
