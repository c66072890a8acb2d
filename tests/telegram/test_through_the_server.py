import io
import re

from PIL import Image

from tests.support.server import OWNER, STRANGER, eventually, says
from tests.support.telegram_api import TOKEN, ApiError, Drop

GROUP, SUPERGROUP = -100, -1009


def picture(colour):
    Image.new("RGB", (64, 48), colour).save(data := io.BytesIO(), "JPEG")
    return data.getvalue()


def fail(api, method, error, times=1):
    def fault(called, _):
        nonlocal times
        if called == method and times:
            times -= 1
            raise error

    api.fault = fault


async def enable_group(server):
    server.telegram.say(OWNER, "/group@rig_bot", chat=GROUP)
    await server.telegram.shows(GROUP, "I answer you here")


async def taken(api):
    """So that the next piece comes in a poll of its own."""
    await api.until(lambda: not api.unconfirmed)


async def test_a_stranger_is_not_answered(server, chat):
    server.telegram.say(STRANGER, "ping-stranger")
    server.telegram.say(STRANGER, "/start guess")
    chat.say("ping-owner")
    await chat.expect("pong-owner.")
    assert server.telegram.texts(STRANGER) == [] and len(server.model.requests) == 1


async def test_an_album_and_a_split_paste_are_one_message_each(stopped):
    stopped.constants["brain.core.chat.inbox.PIECE_SECONDS"] = 3
    await stopped.start()
    chat, api, requests = stopped.chat(), stopped.telegram, stopped.model.requests
    chat.say(photo=api.photo(picture("red")), media_group_id="a", caption="ping-album")
    await taken(api)
    chat.say(photo=api.photo(picture("blue")), media_group_id="a")
    await chat.expect("pong-album.")
    assert [str(request).count("data:image/") for request in requests] == [2]
    chat.say("ping-first ".ljust(4090, "x"))
    await taken(api)
    chat.say("ping-second")
    await chat.expect("pong-first. pong-second.")


async def test_a_file_is_kept_under_a_safe_name_and_one_too_large_is_named(server, chat):
    api, requests = server.telegram, server.model.requests
    chat.say(document=api.attach(b"a,b", file_name="../costs 1.csv"), caption="ping-file")
    await chat.expect("pong-file.")
    [saved] = server.workspace.glob("uploads/*/*.csv")
    assert saved.read_bytes() == b"a,b"
    assert saved.name in requests[-1].last
    chat.say(document=api.attach(bytes(21 * 2**20), file_name="film.mov"))
    await chat.expect("20 MB")


async def test_the_model_knows_what_is_quoted_or_forwarded(server, chat):
    api, requests = server.telegram, server.model.requests
    chat.say("ping-first")
    api.reply(OWNER, await chat.expect("pong-first."), "ping-quote")
    await chat.expect("pong-quote.")
    assert "pong-first." in requests[-1].last

    chat.say("/new ping-forward", forward_origin={"type": "channel", "chat": {"title": "Offers"}})
    await chat.expect("pong-forward.")
    assert "forwarded from Offers" in requests[-1].last


async def test_an_edit_is_a_correction_and_a_repeat_is_dropped(server, chat):
    api, requests = server.telegram, server.model.requests
    typo = chat.say("ping-tpyo")
    await chat.expect("pong-tpyo.")
    api.redeliver(typo)
    api.edit(typo, "ping-typo")
    await chat.expect("pong-typo.")
    assert "corrected" in requests[-1].last and len(requests) == 2


async def test_a_topic_has_its_own_conversation(server, chat):
    chat.say("ping-outside")
    await chat.expect("pong-outside.")
    chat.say("ping-topic", thread=7)
    assert (await chat.expect("pong-topic.")).thread == 7
    assert "ping-outside" not in str(server.model.requests[-1])


async def test_the_commands_are_in_the_menu(server):
    api = server.telegram
    await api.until(lambda: api.commands)
    assert {"help", "new", "stop"} <= {command["command"] for command in api.commands}


async def test_one_bad_update_blocks_no_other(stopped):
    chat = stopped.chat()
    chat.say("broken", chat=None)
    chat.say("ping-after")
    await stopped.start()
    await chat.expect("pong-after.")
    assert "could not be read" in stopped.log()


async def test_a_long_reply_goes_out_whole(server, chat):
    code = "\n".join(f"    step({n}) < 2" for n in range(300))
    prose = "\n\n".join(f"**Point {n}** 😀 " + "word " * 16 for n in range(40))
    server.script(says(reply := f"{prose}\n\n```python\n{code}\n```\n\nThe end."))
    assert len(reply) > 9000
    chat.say("Explain.")
    await chat.expect("The end.")
    assert code in "\n".join(chat.texts())
    assert re.findall(r"Point (\d+) 😀", "".join(chat.texts())) == [str(n) for n in range(40)]
    assert all(args["parse_mode"] == "HTML" for args in server.telegram.called("sendMessage"))


async def test_previews_leave_one_message(server, chat):
    api, text = server.telegram, "one two three four five six seven eight nine ten"
    await enable_group(server)
    server.script(*[says(text, seconds_per_word=0.4)] * 2)
    chat.say("Count.")
    chat.say("@rig_bot count.", chat=GROUP)
    await chat.expect(text)
    await api.shows(GROUP, text)
    await server.settled()
    assert api.drafts
    assert all(where == OWNER and text.startswith(draft) for where, draft in api.drafts)
    assert api.called("editMessageText")
    assert api.called("sendChatAction")
    assert chat.texts() == api.texts(GROUP)[1:] == [text]


async def test_failed_sends_arrive_in_the_end(server, chat):
    api = server.telegram
    fail(api, "sendMessage", ApiError(429, "Too Many Requests: retry after 1", retry_after=1))
    chat.say("ping-limit")
    await chat.expect("pong-limit.")
    refused, taken = (at for at, method, _ in api.calls if method == "sendMessage")
    assert taken - refused >= 1

    fail(api, "sendMessage", Drop())
    chat.say("ping-drop")
    await chat.expect("may be a repeat")
    assert chat.texts() == ["pong-limit.", "pong-drop.", "pong-drop.\n\n(may be a repeat)"]

    api.blocked.add(OWNER)
    chat.say("ping-blocked")
    await eventually(lambda: server.rows("SELECT 1 FROM outbox WHERE error LIKE '%blocked by the user%'"))
    api.unblock(OWNER)
    chat.say("ping-back")
    await chat.expect("pong-back.")
    assert "could not be delivered" in server.model.requests[-1].last
    assert TOKEN not in server.log()


async def test_a_group_keeps_its_conversation_when_it_moves(server):
    api = server.telegram
    await enable_group(server)
    api.say(OWNER, "ping-unaddressed", chat=GROUP)
    api.migrated[GROUP] = SUPERGROUP
    api.say(OWNER, "@rig_bot what now? ping-before", chat=GROUP)
    await api.shows(SUPERGROUP, "pong-before.")

    api.say(OWNER, "@rig_bot ping-during", chat=SUPERGROUP)
    api.migrated[SUPERGROUP] = -2009
    api.say(OWNER, chat=SUPERGROUP, migrate_to_chat_id=-2009)
    api.say(OWNER, chat=-2009, migrate_from_chat_id=SUPERGROUP)
    await api.shows(-2009, "pong-during.")
    api.say(OWNER, "@rig_bot ping-after", chat=-2009)
    await api.shows(-2009, "pong-after.")
    assert "what now?" in str(server.model.requests[-1])


async def test_polling_outlasts_an_outage_and_a_rival(stopped):
    api, chat = stopped.telegram, stopped.chat()
    fail(api, "getMe", ApiError(502, "Bad Gateway"))
    chat.say("ping-early")
    await stopped.start()
    await chat.expect("pong-early.")
    fail(api, "getUpdates", ApiError(409, "Conflict: terminated by other getUpdates request"), times=2)
    chat.say("ping-wake")
    await api.shows(OWNER, "Another program")
    chat.say("ping-late")
    await chat.expect("pong-late.")
    assert sum("Another program" in text for text in chat.texts()) == 1


async def test_a_wrong_token_is_one_line(stopped):
    stopped.env["TELEGRAM_BOT_TOKEN"] = "1:mistyped"
    result = await stopped.run("serve", timeout=20)
    assert result.returncode != 0
    assert "TELEGRAM_BOT_TOKEN" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert "mistyped" not in result.stdout + result.stderr


async def test_a_draft_can_be_stopped_and_the_next_reply_has_its_own(server, chat):
    api = server.telegram
    server.script(says("first " * 200, seconds_per_word=0.1), says("second " * 15 + "end", seconds_per_word=0.1))
    chat.say("Go on at length.", thread=7)
    await api.until(lambda: api.drafts)
    api.stop_draft(OWNER)
    assert (await chat.expect("Stopped.")).thread == 7
    chat.say("Briefly, then.", thread=7)
    await chat.expect("second end")
    assert "second" in api.drafts[-1][1]
    assert len({args["draft_id"] for args in api.called("sendMessageDraft")}) == 2


async def test_pasted_formatted_text_is_read_with_its_pictures(server, chat):
    def words(text, kind="paragraph", **fields):
        return {"type": kind, "text": text, **fields}

    cells = [[{"text": "Day"}, {"text": "Cost"}], [{"text": "Mon"}, {"text": words("12", "bold")}], [{"colspan": 2}]]
    item = {"label": "1.", "has_checkbox": True, "is_checked": True, "blocks": [words("pack")]}
    blocks = [
        words("Trip", "heading", size=2),
        words(["ping-rich ", words("here", "url", url="https://a.org/x"), " m", words("2", "superscript")]),
        {"type": "list", "items": [item]},
        {"type": "table", "cells": cells, "caption": "Costs"},
        {"type": "details", "summary": "More", "blocks": [words("ls  -l", "pre", language="sh")]},
        {"type": "blockquote", "blocks": [words("Go.")], "credit": "Ann"},
        {"type": "collage", "blocks": [{"type": "photo", "photo": server.telegram.photo(picture("red"))}]},
        {"type": "mathematical_expression", "expression": "a^2"},
        words("new words", "not_invented_yet"),
    ]
    chat.say(rich_message={"blocks": blocks})
    await chat.expect("pong-rich.")
    request = server.model.requests[-1]
    assert (
        "## Trip\n\nping-rich here (https://a.org/x) m^2\n\n1. [x] pack\n\n| Day | Cost |\n| Mon | 12 |\n|  | |\n"
        "Costs\n\nMore\n```sh\nls  -l\n```\n\n> Go.\n> Ann\n\na^2\n\nnew words"
    ) in request.last
    assert str(request).count("data:image/") == 1

    await enable_group(server)
    mention = words("@rig_bot", "mention", username="rig_bot")
    chat.say(rich_message={"blocks": [words([mention, " ping-group"])]}, chat=GROUP)
    await server.telegram.shows(GROUP, "pong-group.")
