"""HTTP clients that share one TLS context, and follow the proxy settings."""

import email.utils
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from http.cookiejar import CookieJar
from typing import Any

import httpx

from brain.core.base.authorities import tls_context
from brain.core.base.imports import hidden
from brain.core.base.proxies import any_set, proxy_for

# httpx's transport. It then imports HTTP/2, which takes 2 MB, only for a connection that speaks it.
with hidden("h2"):
    import httpcore  # noqa: F401

MOST_IDLE_CONNECTIONS = 32
_Route = tuple[str | None, bytes]  # the proxy, and the host with its port


class Connections(httpx.AsyncBaseTransport):
    """A transport with one connection for each request in flight, which is then kept for the next.

    httpx's own pool is slow when it is shared, since every request rechecks all its connections. It would also send
    loopback to the proxy, and knows no networks in NO_PROXY.
    """

    def __init__(self, keep_seconds: float = 5, *, direct: bool = False) -> None:
        self._limits = httpx.Limits(keepalive_expiry=keep_seconds)
        self._direct = direct or not any_set()
        self._idle: list[tuple[_Route, httpx.AsyncHTTPTransport]] = []
        self._closed = False

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        route = (None if self._direct else proxy_for(str(request.url)), request.url.netloc)
        connection = self._take(route)
        try:
            response = await connection.handle_async_request(request)
        except BaseException as error:
            await self._keep(route, connection)
            if type(error).__module__.startswith("socksio"):  # httpx lets these through, as when the proxy hangs up
                raise httpx.ProxyError(str(error)) from error
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _Body(response.stream, partial(self._keep, route, connection))
        return response

    def _take(self, route: _Route) -> httpx.AsyncHTTPTransport:
        """The one that was used last is the likeliest to be open still."""
        for place in reversed(range(len(self._idle))):
            if self._idle[place][0] == route:
                return self._idle.pop(place)[1]
        proxy = route[0]
        secure = tls_context() if proxy and proxy.startswith("https:") else None
        through = httpx.Proxy(proxy, ssl_context=secure) if proxy else None
        return httpx.AsyncHTTPTransport(verify=tls_context(), proxy=through, limits=self._limits)

    async def _keep(self, route: _Route, connection: httpx.AsyncHTTPTransport) -> None:
        self._idle.append((route, connection))
        if self._closed or len(self._idle) > MOST_IDLE_CONNECTIONS:
            await self._idle.pop(0)[1].aclose()

    async def aclose(self) -> None:
        self._closed = True
        while self._idle:
            await self._idle.pop()[1].aclose()


class _Body(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, after_closing: Callable[[], Awaitable[None]]) -> None:
        self._stream, self._after_closing = stream, after_closing

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            await self._after_closing()


class NoCookies(CookieJar):
    """For an API. A cookie that one account was given must not go out with another's request."""

    def extract_cookies(self, response: object, request: object) -> None:
        pass


def new_client(**options: Any) -> httpx.AsyncClient:
    return httpx.AsyncClient(**{"transport": Connections(), "timeout": httpx.Timeout(30, connect=10), **options})


def seconds_from(retry_after: str) -> float:
    """A Retry-After header, which is seconds or a date. 0 if it is neither."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after):
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else 0
