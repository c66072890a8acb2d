"""Connections through the owner's proxy to an IP address that has been checked, so that no name is looked up twice."""

import asyncio
import socket
import ssl
from typing import Any

import httpcore
from anyio.abc import SocketStream
from httpcore._backends.anyio import AnyIOStream
from python_socks import ProxyError
from python_socks.async_.asyncio import Proxy

from brain.core.base.errors import Problem


async def tunnel(proxy: str, address: str, port: int, seconds: float) -> socket.socket:
    """Raises OSError if the proxy cannot reach the address."""
    if proxy.startswith("https:"):
        raise Problem("Pages cannot be fetched through a proxy that begins with https://. Use its http:// address.")
    try:
        async with asyncio.timeout(seconds):
            return await Proxy.from_url(proxy).connect(address, port)
    except ProxyError as error:
        if error.error_code in (2, 403, 407) or "auth" in str(error).lower():
            raise Problem(
                "The proxy refused the connection. Check its password, or list the host in NO_PROXY."
            ) from None
        raise ConnectionError(str(error)) from None


class _Tunnels(httpcore.AsyncNetworkBackend):
    """httpx's own proxying would check the certificate against the IP address, and lose the Host of plain HTTP."""

    def __init__(self, proxy: str) -> None:
        self._proxy = proxy

    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *_: Any, **__: Any
    ) -> httpcore.AsyncNetworkStream:
        try:
            return AnyIOStream(await SocketStream.from_socket(await tunnel(self._proxy, host, port, timeout or 10)))
        except OSError as error:
            raise httpcore.ConnectError(str(error)) from error


def pool(proxy: str, context: ssl.SSLContext) -> httpcore.AsyncConnectionPool:
    """Each connection ends with its response."""
    return httpcore.AsyncConnectionPool(
        context, http2=True, max_keepalive_connections=0, network_backend=_Tunnels(proxy)
    )
