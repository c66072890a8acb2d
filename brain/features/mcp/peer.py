"""Calls in both directions between the server and its MCP child. Cancelling one cancels its handler."""

import asyncio
import contextlib
import itertools
import pickle
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.tasks import Tasks
from brain.core.base.worker import LENGTH, pack

GONE = "The MCP helper process ended. If a call was running, its outcome is unknown: check before you repeat it."


class Peer:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        handlers: Mapping[str, Callable[..., Awaitable[Any]]],
    ) -> None:
        self._reader, self._writer, self._handlers = reader, writer, handlers
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._tasks = Tasks()

    @property
    def closed(self) -> bool:
        return self._writer.is_closing()

    def close(self) -> None:
        self._writer.close()

    async def call(self, method: str, *args: object) -> Any:
        if self.closed:
            raise Problem(GONE)
        number = next(self._numbers)
        reply = self._calls[number] = asyncio.get_running_loop().create_future()
        self._send("call", number, (method, args))
        try:
            return await reply
        except asyncio.CancelledError:
            self._send("cancel", number, None)
            raise
        finally:
            del self._calls[number]

    async def run(self) -> None:
        """Until either side closes or dies."""
        try:
            with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
                    self._receive(*pickle.loads(await self._reader.readexactly(size)))
        finally:
            self.close()
            for number in self._calls:
                self._receive("failure", number, GONE)
            await self._tasks.close()

    def _receive(self, kind: str, number: int, value: Any) -> None:
        if kind == "call":
            task = self._serving[number] = self._tasks.start(self._serve(number, *value))
            task.add_done_callback(lambda _: self._serving.pop(number))
        elif kind == "cancel":
            if number in self._serving:
                self._serving[number].cancel()
        elif (reply := self._calls.get(number)) and not reply.done():
            if kind == "result":
                reply.set_result(value)
            else:
                reply.set_exception(Problem(value))

    async def _serve(self, number: int, method: str, args: tuple[object, ...]) -> None:
        try:
            self._send("result", number, await self._handlers[method](*args))
        except Exception as error:
            self._send("failure", number, str(error) if isinstance(error, Problem) else repr(error))

    def _send(self, kind: str, number: int, value: object) -> None:
        if not self.closed:
            self._writer.write(pack((kind, number, value)))
