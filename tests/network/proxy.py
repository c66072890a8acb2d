"""A loopback proxy that speaks SOCKS5 or HTTP, and takes every host to be 127.0.0.1."""

import asyncio
import base64
import contextlib
import ipaddress
from urllib.parse import urlsplit


class Proxy:
    def __init__(self):
        self.hosts = []
        self.socks = True
        self.login = None  # (user, password), when it wants one
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            if ((first := await reader.readexactly(1)) == b"\5") != self.socks:
                return
            host, port, onward = await (
                self._socks(reader, writer) if self.socks else self._http(first, reader, writer)
            )
            self.hosts.append(host)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            far_writer.write(onward)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))

    async def _socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await counted()
        writer.write(b"\5\2" if self.login else b"\5\0")
        if self.login:
            await reader.readexactly(1)
            if ((await counted()).decode(), (await counted()).decode()) != self.login:
                writer.write(b"\1\1")
                raise PermissionError
            writer.write(b"\1\0")
        named = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if named else str(ipaddress.ip_address(await reader.readexactly(4)))
        port = int.from_bytes(await reader.readexactly(2))
        writer.write(b"\5\0\0\1" + bytes(6))
        return host, port, b""

    async def _http(self, first, reader, writer):
        head = first + await reader.readuntil(b"\r\n\r\n")
        if self.login and base64.b64encode(":".join(self.login).encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            raise PermissionError
        method, target = head.decode().split()[:2]
        place = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        return place.hostname, place.port, b"" if method == "CONNECT" else head


async def _pipe(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
