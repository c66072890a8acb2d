import logging
import traceback

import pytest
from aiohttp.test_utils import TestServer as Loopback

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat.channel import Attachment, Button, ChatMoved, MaybeSent, Media, Outgoing, SendLater, Undeliverable
from channels.telegram.channel import TelegramChannel
from channels.telegram.settings import TELEGRAM_ALLOWED_USERS
from channels.telegram.setup import bot_username
from tests.support.telegram_api import TOKEN, ApiError, Drop, TelegramApi

CHAT = Chat("telegram", "1")


@pytest.fixture
async def api():
    api = TelegramApi()
    async with Loopback(api.app) as api.server:
        api.url = str(api.server.make_url(""))
        yield api


@pytest.fixture
async def channel(api, tmp_path, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    monkeypatch.setenv("TELEGRAM_API_URL", api.url)
    channel = TelegramChannel(Settings(Home(tmp_path)), Home(tmp_path))
    yield channel
    await channel.close()


def failing(error, only=""):
    def fault(method, _):
        if method.startswith(only):
            raise error

    return fault


async def test_a_card_is_sent_edited_and_deleted(api, channel):
    chat = Chat("telegram", "-100", "7")
    card = await channel.send(chat, Outgoing(text="<b>Run?</b>", buttons=(Button("Yes", "y"), Button("No", "n"))))
    [sent] = api.sent
    assert (sent.text, sent.thread, [b["callback_data"] for b in sent.buttons]) == ("Run?", 7, ["y", "n"])
    for _ in range(2):
        await channel.edit(chat, card, Outgoing(text="Ran."))
    assert (sent.text, sent.buttons) == ("Ran.", [])
    assert all(args["link_preview_options"] == {"is_disabled": True} for _, _, args in api.calls)
    await channel.delete(chat, card)
    assert api.sent == []


async def test_rejected_html_goes_as_plain_text(api, channel):
    [part] = channel.render("**See** [this](https://a.org/?a&b) `<b>`")
    await channel.send(CHAT, Outgoing(text=part + "\n1 < 2"))
    assert api.texts(1) == ["See this (https://a.org/?a&b) <b>\n1 < 2"]


@pytest.mark.parametrize(
    ("error", "expected", "arrived"),
    [
        (ApiError(429, "Too Many Requests: retry after 7", retry_after=7), SendLater, 0),
        (ApiError(502, f"Bad Gateway for /bot{TOKEN}/sendMessage"), SendLater, 0),
        (ApiError(401, "Unauthorized"), SendLater, 0),
        (ApiError(504, "Gateway Timeout"), MaybeSent, 0),
        (Drop(), MaybeSent, 1),
        (ApiError(403, "Forbidden: bot was blocked by the user"), Undeliverable, 0),
        (ApiError(400, "Bad Request: chat not found"), Undeliverable, 0),
        (ApiError(413, "Request Entity Too Large"), Undeliverable, 0),
        (ApiError(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=-1009), ChatMoved, 0),
    ],
)
async def test_failures_say_what_to_do_and_hide_the_token(api, channel, caplog, error, expected, arrived):
    caplog.set_level(logging.WARNING, "aiohttp")  # the other end
    caplog.set_level(logging.DEBUG)
    api.fault = failing(error)
    with pytest.raises(expected) as raised:
        await channel.send(CHAT, Outgoing(text="hi"))
    assert (len(api.calls), len(api.sent)) == (1, arrived)
    assert getattr(raised.value, "seconds", None) == (7 if getattr(error, "code", 0) == 429 else None)
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(raised.value))


async def test_no_connection_means_nothing_was_sent(api, channel):
    await api.server.close()
    with pytest.raises(SendLater):
        await channel.send(CHAT, Outgoing(text="hi"))


@pytest.mark.parametrize(
    ("kind", "data", "refused", "arrives_as"),
    [
        ("image", b"\x89PNG", "none", "photo"),
        ("image", b"<svg/>", "none", "document"),
        ("voice", b"OggS", "none", "voice"),
        ("voice", b"OggS", "sendVoice", "document"),
        ("document", b"a,b", "none", "document"),
    ],
)
async def test_files_arrive_one_way_or_another(api, channel, tmp_path, kind, data, refused, arrives_as):
    api.fault = failing(ApiError(400, "Bad Request: VOICE_MESSAGES_FORBIDDEN"), refused)
    (path := tmp_path / "file").write_bytes(data)
    await channel.send(CHAT, Outgoing(text="<i>here</i>", media=Media(path=path, kind=kind, name="a.bin", seconds=2)))
    assert [(sent.kind, sent.upload, sent.text) for sent in api.sent] == [(arrives_as, data, "here")]


async def test_downloads_stop_at_telegrams_limit(api, channel, tmp_path):
    small, large = (Attachment(kind="document", reference=api.attach(b"x" * n)["file_id"]) for n in (3, 21 * 2**20))
    await channel.download(small, tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == b"xxx"
    with pytest.raises(Problem, match="20 MB"):
        await channel.download(large, tmp_path / "b")


async def test_drafts_only_where_they_work(api, channel):
    assert await channel.draft(CHAT, "so **far", 1)
    assert not await channel.draft(Chat("telegram", "-100"), "so far", 1)
    api.fault = failing(ApiError(404, "Not Found"))
    assert not await channel.draft(CHAT, "so far", 1)
    assert api.drafts == [(1, "so **far")]


async def test_the_set_up_proves_a_token(api):
    assert await bot_username(f" {TOKEN}\n", api.url) == "rig_bot"
    for wrong in ("1:mistyped", "mistyped"):
        with pytest.raises(Problem, match="TELEGRAM_BOT_TOKEN") as raised:
            await bot_username(wrong, api.url)
        assert "mistyped" not in str(raised.value)


def test_owners_are_numbers(tmp_path, monkeypatch):
    settings = Settings(Home(tmp_path))
    monkeypatch.setenv("TELEGRAM_ALLOWED_USERS", '["12"; 34 56,, 12]')
    assert settings[TELEGRAM_ALLOWED_USERS] == ("12", "34", "56")
    for wrong in ("@owner", "+15550100", "-100"):
        monkeypatch.setenv("TELEGRAM_ALLOWED_USERS", wrong)
        with pytest.raises(Problem, match="TELEGRAM_ALLOWED_USERS takes numeric user ids"):
            settings[TELEGRAM_ALLOWED_USERS]
