"""A SOCKS5 proxy that is the browser's one way out, so the address rules hold for every connection that it makes."""

import asyncio
import contextlib
import ipaddress
from collections import deque

from brain.core.base.errors import Problem
from brain.core.base.proxies import proxy_for_pages
from brain.toolkit.fetch.addresses import Allowed, checked_addresses, parse_url
from brain.toolkit.fetch.tunnels import tunnel

CONNECT_SECONDS = 6
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))


class Proxy:
    def __init__(self) -> None:
        self.allowed: Allowed = ()
        self.refusals: deque[str] = deque(maxlen=20)

    async def start(self) -> str:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            _, methods = await reader.readexactly(2)
            await reader.readexactly(methods)
            writer.write(b"\x05\x00")  # No login is needed.
            *_, kind = await reader.readexactly(4)  # 1 is an IPv4 address, 4 an IPv6 one, and 3 a name after its length
            name = await reader.readexactly({1: 4, 4: 16}.get(kind) or (await reader.readexactly(1))[0])
            host = name.decode() if kind == 3 else str(ipaddress.ip_address(name))
            try:
                far_reader, far_writer = await self._connect(host, int.from_bytes(await reader.readexactly(2)))
            except Problem as problem:
                self.refusals.append(str(problem))
                writer.write(_REFUSED)
                return
            writer.write(_GRANTED)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        url = parse_url(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        for address in await checked_addresses(url, self.allowed):
            with contextlib.suppress(OSError):
                if proxy := proxy_for_pages(str(url if port == 80 else url.copy_with(scheme="https"))):
                    return await asyncio.open_connection(sock=await tunnel(proxy, address, port, CONNECT_SECONDS))
                return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
        raise Problem(f"Could not connect to {host}. It may be down; try again later.")


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
