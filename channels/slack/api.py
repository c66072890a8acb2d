"""Calls to the Web API, with failures in the core's terms."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from brain.core.base.authorities import tls_context
from brain.core.base.errors import Problem
from brain.core.base.http import seconds_from
from brain.core.base.proxies import proxy_for
from brain.core.chat.channel import ChatGone, MaybeSent, SendLater, Undeliverable
from channels.slack.app import NEEDED_SCOPES
from channels.slack.settings import APP_TOKEN_PAGE, BOT_TOKEN_PAGE

Json = dict[str, Any]
FAILURES = (SendLater, MaybeSent, Undeliverable)
# The libraries log whole requests and events. What matters of their failures is reported from here.
QUIET = logging.Logger("slack", logging.CRITICAL)

_NEVER_LEFT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_NOT_NOW = ("service_unavailable", "request_timeout", "team_added_to_org", "org_login_required")
_HALF_DONE = ("internal_error", "fatal_error")
_REINSTALL = "Add what is missing under OAuth & Permissions at api.slack.com/apps, then reinstall the app."
_INVITE = "Add the app to the channel with /invite."
_CURES = {
    "not_in_channel": _INVITE,
    "channel_not_found": _INVITE,
    "is_archived": "Unarchive the channel.",
    "messages_tab_disabled": "Turn on the Messages tab under App Home at api.slack.com/apps.",
    "user_not_found": "Check the member ids in SLACK_ALLOWED_USERS.",
}
_BARRED = ("restricted_action", "cannot_reply_to_message", "thread_not_found", "user_disabled", "ekm_access_denied")


class Refused(Undeliverable):
    """Slack will not take this request as it is."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Gone(Refused, ChatGone):
    """Slack takes nothing for this chat."""


class BadToken(SendLater):
    """Messages wait, since a corrected token will deliver them."""


class Api:
    def __init__(self, bot_token: str, app_token: str, url: str) -> None:
        self.bot_token, self.app_token, self.url = bot_token, app_token, URL(url)
        self._direct: dict[str, str] = {}

    @functools.cached_property
    def session(self) -> aiohttp.ClientSession:
        # A connection outlives the model's thinking, so that the reply needs no new handshake.
        return aiohttp.ClientSession(
            connector=connector(str(self.url), keepalive_timeout=45),
            timeout=aiohttp.ClientTimeout(connect=10, sock_read=30),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    @functools.cached_property
    def client(self) -> AsyncWebClient:
        # The SDK's own retries could post a message twice.
        client = AsyncWebClient(
            self.bot_token, str(self.url), ssl=tls_context(), session=self.session, retry_handlers=[], logger=QUIET
        )
        client.proxy = http_proxy(str(self.url))
        return client

    async def aclose(self) -> None:
        if "session" in vars(self):
            await self.session.close()

    async def call(self, method: str, /, **arguments: Any) -> AsyncSlackResponse:
        given = {name: value for name, value in arguments.items() if value is not None}
        with translated():
            if method.startswith("chat."):
                return await self.client.api_call(method, json=given)
            return await self.client.api_call(method, data=given)  # methods that read take no JSON

    def note_direct(self, user: str, conversation: str) -> None:
        self._direct[user] = conversation

    async def conversation(self, chat_id: str) -> str:
        """Slack's id for a chat. A direct chat goes by its person's id, which is known before they write."""
        if chat_id.startswith(("U", "W")) and chat_id not in self._direct:
            with nothing_sent():
                self._direct[chat_id] = (await self.call("conversations.open", users=chat_id))["channel"]["id"]
        return self._direct.get(chat_id, chat_id)

    async def identify(self) -> AsyncSlackResponse:
        """Proves the bot token and its scopes."""
        try:
            me = await self.call("auth.test")
        except BadToken as failure:
            raise Problem(str(failure)) from None
        except Refused as refusal:
            raise Problem(f"Slack does not accept SLACK_BOT_TOKEN ({refusal.code}). {BOT_TOKEN_PAGE}.") from None
        granted = me.headers.get("x-oauth-scopes", "").replace(",", " ").split()
        if granted and (missing := [scope for scope in NEEDED_SCOPES if scope not in granted]):
            raise Problem(f"SLACK_BOT_TOKEN lacks {', '.join(missing)}. {_REINSTALL}")
        return me

    async def open_socket(self) -> tuple[str, float]:
        """Proves the app token. Returns an address that works once, and the time by Slack's clock."""
        try:
            with translated():
                opened = await self.client.apps_connections_open(app_token=self.app_token)
        except (BadToken, Refused) as failure:
            why = f" ({failure.code})" if isinstance(failure, Refused) else ""
            raise Problem(f"Slack does not accept SLACK_APP_TOKEN{why}. {APP_TOKEN_PAGE}.") from None
        now, date = time.time(), opened.headers.get("Date")
        theirs = parsedate_to_datetime(date).timestamp() if date else now
        # Slack's clock comes in whole seconds, so ours is the better one while the two agree.
        return opened["url"], now if abs(now - theirs) < 3 else theirs


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _answered(error.response) from None
    except _NEVER_LEFT as error:
        raise SendLater(f"Slack cannot be reached ({type(error).__name__})") from None
    except (aiohttp.ClientError, OSError) as error:
        raise MaybeSent(f"Slack did not answer ({type(error).__name__})") from None


@contextlib.contextmanager
def nothing_sent() -> Iterator[None]:
    """For the steps before a message, which show nothing in the chat whatever became of them."""
    try:
        yield
    except MaybeSent as failure:
        raise SendLater(str(failure)) from None


def _answered(response: object) -> Exception:
    if not isinstance(response, AsyncSlackResponse):
        return MaybeSent("Slack's answer could not be read")
    body = response.data if isinstance(response.data, dict) else {}
    code, status = body.get("error", ""), response.status_code
    if status == 429 or code in ("ratelimited", "rate_limited"):
        return SendLater("Slack asked for a pause", seconds_from(response.headers.get("Retry-After", "")) or None)
    if code in _BAD_TOKEN:
        return BadToken(f"Slack does not accept SLACK_BOT_TOKEN ({code}). {BOT_TOKEN_PAGE}.")
    if code in _NOT_NOW or (not code and (status == 503 or 400 <= status < 500)):
        return SendLater(f"Slack cannot be reached ({code or f'HTTP {status}'})")
    if code in _HALF_DONE or not code:
        return MaybeSent(f"Slack did not answer ({code or f'HTTP {status}'})")
    if code == "missing_scope":
        return Refused(code, f"SLACK_BOT_TOKEN lacks {body.get('needed', 'a scope')}. {_REINSTALL}")
    refusal = Gone if code in _CURES or code.startswith(_BARRED) else Refused
    return refusal(code, f"Slack refused it ({code}). {_CURES.get(code, '')}".strip())


def http_proxy(url: str) -> str | None:
    """The SDK knows neither SOCKS nor NO_PROXY. So each request names an HTTP proxy, and `connector` does SOCKS."""
    proxy = proxy_for(url)
    return proxy if proxy and proxy.startswith("http") else None


def connector(url: str, **options: Any) -> aiohttp.TCPConnector:
    if not (proxy := proxy_for(url)) or proxy.startswith("http"):
        return aiohttp.TCPConnector(ssl=tls_context(), **options)
    import aiohttp_socks as socks

    class Connector(socks.ProxyConnector):
        async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
            try:
                return await super().connect(req, *args, **kwargs)
            except (socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError, EOFError) as error:
                raise aiohttp.ClientProxyConnectionError(req.connection_key, OSError(0, str(error))) from error

    return Connector.from_url(proxy, rdns=True, ssl=tls_context(), **options)
