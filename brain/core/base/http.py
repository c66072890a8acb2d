"""HTTP clients that share one TLS context, and follow the proxy settings."""

import email.utils
import re
import time
from typing import Any

import httpx

from brain.core.base.authorities import tls_context
from brain.core.base.imports import hidden
from brain.core.base.proxies import any_set, proxy_for

# httpx's transport. It then imports HTTP/2, which takes 2 MB, only for a connection that speaks it.
with hidden("h2"):
    import httpcore  # noqa: F401


class _Routes(httpx.AsyncBaseTransport):
    """httpx would send loopback to the proxy too, and knows no networks in NO_PROXY."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if (proxy := proxy_for(str(request.url))) not in self._routes:
            secure = tls_context() if proxy and proxy.startswith("https:") else None
            through = proxy and httpx.Proxy(proxy, ssl_context=secure)
            self._routes[proxy] = httpx.AsyncHTTPTransport(verify=tls_context(), proxy=through, **self._options)
        try:
            return await self._routes[proxy].handle_async_request(request)
        except Exception as error:
            if type(error).__module__.startswith("socksio"):  # httpx lets these through, as when the proxy hangs up
                raise httpx.ProxyError(str(error)) from error
            raise

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()


def new_client(**options: Any) -> httpx.AsyncClient:
    if any_set() and options.get("trust_env", True) and "transport" not in options:
        options["transport"] = _Routes(**{name: options[name] for name in ("limits", "http2") if name in options})
    return httpx.AsyncClient(**{"verify": tls_context(), "timeout": httpx.Timeout(30, connect=10), **options})


def seconds_from(retry_after: str) -> float:
    """A Retry-After header, which is seconds or a date. 0 if it is neither."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after):
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else 0
