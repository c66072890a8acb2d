"""The server answers `wolfeel doctor` on a socket in its home, and a monitor on a loopback port if one is set."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from bot.operations.health import LIVE_SOCKET, SOCKET, Health
from brain.core.base.home import Home
from brain.core.base.parts import Parts
from brain.core.base.server_state import ServerState
from brain.core.base.settings import Setting, Settings, whole_number
from brain.core.base.tasks import Tasks
from brain.core.feature import Feature
from channels.terminal import wire


def _port(text: str) -> int:
    if (port := whole_number(text)) > 65535:
        raise ValueError(f"must be a port from 1 to 65535, not {port}")
    return port


HEALTH_PORT = Setting("HEALTH_PORT", "A port on 127.0.0.1 for `/health` and `/metrics`. Default: none.", 0, _port)


class Monitoring(Feature):
    def __init__(self, home: Home, settings: Settings, tasks: Tasks, server: ServerState, parts: Parts) -> None:
        self._home, self._settings, self._tasks, self._server, self._parts = home, settings, tasks, server, parts
        self._sockets = contextlib.ExitStack()
        self._one_at_a_time = asyncio.Lock()  # or each live check would count the other's model calls

    async def start(self) -> None:
        if not self._server.serving:
            return
        await self._listen(SOCKET, lambda _: self._parts.get(Health).report())
        await self._listen(LIVE_SOCKET, self._check_live)
        if port := self._settings[HEALTH_PORT]:
            from bot.operations.endpoints import Endpoints

            await self._parts.get(Endpoints).listen(port)

    async def stop(self) -> None:
        self._sockets.close()

    async def _check_live(self, reader: asyncio.StreamReader) -> dict[str, Any]:
        from bot.operations.doctor.live.run import LiveCheck

        if not (asked := await anext(wire.frames(reader), None)):
            return {}
        async with self._one_at_a_time:
            return await self._parts.get(LiveCheck).run(int(asked["wait"]))

    async def _listen(self, name: str, find: Callable[[asyncio.StreamReader], Awaitable[dict[str, Any]]]) -> None:
        async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.closing(writer):
                wire.write(writer, "health", **await find(reader))

        def visit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.start(answer(reader, writer))

        path = self._home.root / name
        with contextlib.suppress(OSError):  # The terminal channel meets the same obstacle, and reports it.
            server = await asyncio.start_unix_server(visit, sock=wire.listening_socket(path))
            self._sockets.callback(path.unlink, missing_ok=True)
            self._sockets.callback(server.close)
