"""Holds one connection for each server in use, and ends them all when its socket to Wolfeel closes."""

import asyncio
import logging
import warnings
from collections import defaultdict
from typing import Any

from brain.core.base.messages import Json
from brain.core.base.peer import Peer
from brain.core.base.wire import PICKLE, server_socket
from brain.features.mcp.child.connection import Connection
from brain.features.mcp.config import ServerCall


class Child:
    def __init__(self) -> None:
        handlers: Any = {"call": self._call, "test": self._test, "authorize": self._authorize, "close": self._close}
        self._peer = Peer(PICKLE, handlers)
        self._connections: dict[str, Connection] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self) -> None:
        await self._peer.connect(server_socket())
        await self._peer.run()
        await asyncio.gather(*(connection.close() for connection in self._connections.values()))

    async def _call(self, job: ServerCall, tool: str, arguments: Json, read_only: bool) -> Json:
        connection = await self._connect(job)
        return await connection.call(job, tool, arguments, read_only)

    async def _test(self, job: ServerCall) -> None:
        before = self._connections.get(job.server.name)
        if (connection := await self._connect(job)) is before:
            await connection.list_again()

    async def _authorize(self, job: ServerCall, redirect: str) -> None:
        signing_in = Connection(self._peer, job, redirect)
        try:
            await signing_in.opened()
        finally:
            await signing_in.close()
        await self._close(job.server.name)  # It has the old tokens.

    async def _close(self, name: str) -> None:
        async with self._locks[name]:
            if connection := self._connections.pop(name, None):
                await connection.close()

    async def _connect(self, job: ServerCall) -> Connection:
        name = job.server.name
        async with self._locks[name]:
            old = self._connections.get(name)
            if old and old.reach == job.server.reach and await old.is_alive():
                return old
            if old:
                await old.close()
            connection = self._connections[name] = Connection(self._peer, job)
            await connection.opened()
            return connection


def main() -> None:
    # The SDK logs addresses and replies, and only the server can mask them. Failures go back as results.
    logging.disable()
    warnings.simplefilter("ignore")
    asyncio.run(Child().run())
