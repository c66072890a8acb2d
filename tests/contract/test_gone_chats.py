"""What a chat will not take reaches the owner in a direct chat, on any channel."""

import pytest

from tests.schedule.test_jobs import heartbeat, once
from tests.support import slack_api
from tests.support.server import OWNER, OWNERS, calls, says
from tests.support.slack import slack_for
from tests.support.whatsapp import GROUP as WHATSAPP_GROUP
from tests.support.whatsapp import whatsapp

GROUP = -100


@pytest.mark.parametrize(("where", "fate"), [(OWNER, "deleted_topics"), (GROUP, "closed_topics")])
async def test_a_reminder_for_a_topic_that_has_gone_arrives_and_its_buttons_work(server, chat, where, fate):
    api = server.telegram
    chat.say("/group", chat=where)
    await api.until(lambda: api.sent)
    before = len(api.texts(GROUP))
    getattr(api, fate).add((where, 7))
    await server.stop()
    heartbeat(server).write_text(f"## {once(1)}\nchat: telegram|{where}|7\nRemind me to stretch\n")
    await server.start()
    card = await chat.expect("⏰ stretch")
    assert card.thread is None and "closed or deleted" in card.text
    chat.press(card, "Done")
    await api.shows(OWNER, "Answered: Done")
    assert len(api.texts(GROUP)) == before
    assert server.rows("SELECT delivery FROM runs") == [("delivered",)]


async def test_a_file_and_a_question_follow_a_blocked_chat_and_no_other_owner_gets_them(stopped):
    (stopped.files / "list.txt").write_text("milk")
    async with whatsapp(stopped) as service, slack_for(stopped) as slack:
        await stopped.start()
        await slack.connected()
        await service.connected()
        stopped.telegram.blocked.add(OWNER)
        service.log_out()
        question = {"question": "Which shop?", "options": ["near", "far"]}
        stopped.script(calls("send_file", file="list.txt"), calls("ask_user", questions=[question]))
        stopped.script(lambda request: says(f"Result: {request.last}"))
        stopped.chat().say("My list, please.")
        chat = slack.chat()
        chat.press(await chat.expect("Which shop?"), "far")
        await chat.expect("Answer: far")
        assert [sent.upload for sent in chat.uploads] == [b"milk"]
        assert not stopped.telegram.texts(OWNERS[1])
        await stopped.settled()
        assert not list((stopped.home / "spool").glob("*.txt"))


async def test_a_reply_for_a_group_that_has_gone_goes_to_the_owner_on_that_channel(stopped):
    def archived(method, arguments):
        if method == "chat.postMessage" and arguments["channel"] == "C0TEAM":
            raise slack_api.ApiError("is_archived")

    async with whatsapp(stopped) as service, slack_for(stopped) as slack:
        await stopped.start()
        await slack.connected()
        group, channel = service.chat(group=WHATSAPP_GROUP), slack.chat(channel="C0TEAM")
        for chat in (group, channel):
            chat.say("/group")
            await chat.expect("I answer you here")
        service.left_groups.add(WHATSAPP_GROUP)
        slack.api.fault = archived
        group.say("@wolfeel ping-left")
        channel.post(f"<@{slack_api.BOT}> ping-archived")
        assert "not participating" in (await service.chat().expect("pong-left.")).text
        assert "Unarchive" in (await slack.chat().expect("pong-archived.")).text
        assert not stopped.chat().texts()
