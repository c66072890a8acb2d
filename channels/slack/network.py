"""Sessions that follow the proxy settings. The SDK knows neither SOCKS nor NO_PROXY."""

from typing import Any

import aiohttp

from brain.core.base.authorities import tls_context
from brain.core.base.proxies import proxy_for


def http_proxy(url: str) -> str | None:
    """For each request of a session whose connector is `connector(url)`."""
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
