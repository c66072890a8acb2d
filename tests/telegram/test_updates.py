import pytest

from brain.core.base.chats import Chat
from brain.core.chat.channel import Quote
from channels.telegram.updates import Translator
from tests.support.telegram_api import BOT, TelegramApi

GROUP = -100
FILE = {"file_id": "f", "file_size": 3}
PLACE = {"latitude": 48.85, "longitude": 2.29}


@pytest.fixture
def translator():
    translator = Translator()
    translator.me = BOT
    return translator


@pytest.fixture
def read(translator):
    return lambda text=None, **fields: translator.translate({"message": written(text, **fields)})


def written(text=None, user=1, **fields):
    return TelegramApi().say(user, text, **fields)


@pytest.mark.parametrize(
    ("fields", "text", "kind"),
    [
        ({"voice": FILE}, "", "voice"),
        ({"video_note": FILE}, "", "voice"),
        ({"audio": FILE, "caption": "a song"}, "a song", "audio"),
        ({"video": FILE}, "", "video"),
        ({"animation": FILE, "document": FILE}, "", "video"),
        ({"document": {**FILE, "mime_type": "image/png"}}, "", "image"),
        ({"sticker": {**FILE, "emoji": "🎉"}}, "[Sticker: 🎉]", "image"),
        ({"sticker": {**FILE, "is_video": True}}, "[Sticker]", None),
        ({"location": PLACE}, "[Location: 48.85, 2.29]", None),
        ({"location": PLACE, "venue": {"location": PLACE, "title": "Tower"}}, "[Place: Tower; 48.85, 2.29]", None),
        ({"contact": {"first_name": "Desk", "phone_number": "+1555"}}, "[Contact: Desk; +1555]", None),
        ({"poll": {"question": "Day?", "options": [{"text": "Mo"}, {"text": "Tu"}]}}, "[Poll: Day?; Mo / Tu]", None),
        ({"paid_media": {}}, "[A Telegram message that cannot be read here: paid media]", None),
        ({"poll": {}}, "[A Telegram message that could not be read]", None),
    ],
)
def test_every_kind_arrives(read, fields, text, kind):
    message = read(**fields)
    assert (message.text, [file.kind for file in message.attachments]) == (text, [kind] if kind else [])


def test_hidden_links_are_written_out(read):
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://a.org/"}
    assert read("😀 this one", entities=[link]).text == "😀 this (https://a.org/) one"


@pytest.mark.parametrize(
    ("typed", "text", "addressed"),
    [
        ("hello all", "hello all", False),
        ("@Rig_Bot, hello", "hello", True),
        ("😀 ask @rig_bot", "😀 ask @rig_bot", True),
        ("@rig_bot2 hello", "@rig_bot2 hello", False),
        ("/status", "/status", True),
        ("/start@RIG_BOT code", "/start code", True),
        ("/status@other_bot", "/status@other_bot", False),
    ],
)
def test_group_addressing(read, typed, text, addressed):
    message = read(typed, chat=GROUP)
    assert (message.text, message.addressed, message.group) == (text, addressed, "Group")


def test_an_album_is_addressed_by_its_caption(read):
    mention = [{"type": "mention", "offset": 0, "length": 8}]
    first = read(chat=GROUP, photo=[FILE], media_group_id="a", caption="@rig_bot look", caption_entities=mention)
    rest = [read(chat=GROUP, photo=[FILE], media_group_id=album) for album in "ab"]
    assert [(m.addressed, m.more_follows) for m in (first, *rest)] == [(True, True), (True, True), (False, True)]


def test_only_a_nearly_full_text_waits_for_more(read):
    assert [read("x" * length).more_follows for length in (3000, 4090)] == [False, True]


def test_quotes_name_whose_words_they_are(read):
    mine = written("booked", **{"from": BOT})
    forwarded = written("pay now", forward_origin={"type": "hidden_user", "sender_user_name": "Shop"})
    assert read("ok", reply_to_message=mine).quote == Quote(id="1000", text="booked", sender="", sender_name="Bot")
    assert read("ok", reply_to_message=mine, chat=GROUP).addressed
    assert read("ok", reply_to_message=written("a b"), quote={"text": "b"}).quote.text == "b"
    assert read("ok", reply_to_message=written("hi", user=2)).quote.sender == "2"
    assert read("ok", reply_to_message=forwarded).quote.sender == "someone"
    assert read("ok", external_reply={"origin": {}}, quote={"text": "far"}).quote.sender == "someone"
    assert read("found", via_bot={"first_name": "Search"}).forwarded_from == "Search"


def test_only_topics_are_threads(read):
    in_topic = read("hi", chat=GROUP, thread=7, reply_to_message=written(forum_topic_created={}, **{"from": BOT}))
    assert (in_topic.chat.thread, in_topic.quote, in_topic.addressed) == ("7", None, False)
    assert read("hi", chat=GROUP, message_thread_id=7).chat.thread == ""


def test_notices_and_moving_locations_start_nothing(read, translator):
    assert read(pinned_message={}) is None
    assert read(chat=GROUP, new_chat_members=[BOT]) is None
    assert translator.translate({"edited_message": written(location=PLACE, edit_date=5)}) is None


def test_two_edits_in_one_second_differ(translator):
    first, second = (translator.translate({"edited_message": written(text, edit_date=5)}) for text in "ab")
    assert len({first.id, second.id, first.edit_of}) == 3


def test_a_reaction_finds_its_topic(translator):
    chat, up = Chat("telegram", str(GROUP), "7"), [{"type": "emoji", "emoji": "👍"}]
    translator.sent(chat, "5")
    where = {"chat": {"id": GROUP, "type": "supergroup"}, "message_id": 5, "user": {"id": 1}, "date": 9}
    added, removed = (
        translator.translate({"update_id": 1, "message_reaction": {**where, "old_reaction": old, "new_reaction": new}})
        for old, new in (([], up), (up, []))
    )
    assert (added.chat, added.text, added.quote.id, added.reaction, added.addressed) == (chat, "👍", "5", True, True)
    assert removed is None
