"""Calls to the Bot API, with failures in the core's terms and the token kept out of them."""

import logging
import re
import warnings
from datetime import timedelta
from typing import Any

import httpx

from brain.core.base.http import Connections, NoCookies
from brain.core.chat.channel import ChatGone, ChatMoved, MaybeSent, MessageRejected, SendLater
from channels.telegram.library import Bot, HTTPXRequest, error

Json = dict[str, Any]
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)
_GONE = re.compile(
    r"(?:chat|thread) not found|topic_(?:closed|deleted|id_invalid)|chat_(?:write_forbidden|restricted)|channel_private"
    r"|peer_id_invalid|rights to send (?:text|a message)|need administrator rights",
    re.IGNORECASE,
)


class Refused(MessageRejected):
    """Telegram will not take this request as it is."""

    def about(self, *words: str) -> bool:
        return any(word in str(self).lower() for word in words)


class BadToken(SendLater):
    """Messages wait, since a corrected token will deliver them."""


class Conflict(SendLater):
    """Something else receives this bot's updates."""


class Api:
    def __init__(self, token: str, url: str) -> None:
        # These log addresses and error pages, which hold the token.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        logging.getLogger("httpcore").setLevel(logging.WARNING)
        logging.getLogger("telegram").setLevel(logging.CRITICAL)
        # Plain JSON is deliberate: the library's objects fail a whole batch for one update that they cannot read.
        warnings.filterwarnings("ignore", message=r"Please use 'Bot\.")
        warnings.filterwarnings("ignore", message=r".*`retry_after` will be of type")
        self._secret = token.rpartition(":")[2]
        self._polls, self._calls = _connections(), _connections()
        self._bot = Bot(token, f"{url}/bot", f"{url}/file/bot", request=self._calls, get_updates_request=self._polls)

    async def call(self, method: str, seconds: float = 30, /, **arguments: Any) -> Any:
        try:
            return await self._bot.do_api_request(method, arguments, read_timeout=seconds)
        except error.TelegramError as failure:
            raise self._translated(failure) from None

    async def fetch(self, file_id: str) -> bytes:
        file = await self.call("getFile", file_id=file_id)
        try:
            return await self._calls.retrieve(f"{self._bot.base_file_url}/{file['file_path']}")
        except error.TelegramError as failure:
            raise self._translated(failure) from None

    async def close(self) -> None:
        await self._polls.shutdown()
        await self._calls.shutdown()

    def _translated(self, failure: error.TelegramError) -> Exception:
        reason = " ".join(failure.message.replace(self._secret, "…").split())[:200]
        match failure:
            case error.RetryAfter(retry_after=pause):
                seconds = pause.total_seconds() if isinstance(pause, timedelta) else pause
                return SendLater("Telegram asked for a pause", seconds)
            case error.ChatMigrated():
                return ChatMoved(str(failure.new_chat_id))
            case error.InvalidToken():
                return BadToken("Telegram does not accept TELEGRAM_BOT_TOKEN")
            case error.Conflict():
                return Conflict(reason)
            case error.Forbidden():
                cure = "Unblock the bot and press Start in its chat, or add it to the group again."
                return ChatGone(f"Telegram does not let the bot write there ({reason}). {cure}")
            case error.BadRequest() if _GONE.search(reason):
                return ChatGone(f"that chat or topic is closed or deleted, or the bot may not write there ({reason}).")
            case _ if isinstance(failure, error.BadRequest) or "too large" in reason.lower():
                return Refused(f"Telegram refused it ({reason}).")
        cause = failure.__cause__
        unanswered = isinstance(cause, httpx.HTTPError | OSError) and not isinstance(cause, _NEVER_LEFT)
        garbled = not isinstance(failure, error.NetworkError)
        if unanswered or garbled or "gateway time" in reason.lower():
            return MaybeSent(f"Telegram did not answer ({reason})")
        return SendLater(f"Telegram cannot be reached ({reason})")


def _connections() -> HTTPXRequest:
    # A connection outlives the model's thinking, so that the reply needs no new handshake.
    transport = Connections(keep_seconds=45)
    return HTTPXRequest(
        read_timeout=30,
        write_timeout=30,
        connect_timeout=10,
        media_write_timeout=120,
        httpx_kwargs={"transport": transport, "cookies": NoCookies()},
    )
