"""Calls in both directions over one socket. Cancelling a call cancels its handler."""

import asyncio
import contextlib
import itertools
import logging
import math
import socket
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from typing import Any

from brain.core.base.errors import Problem, system_words
from brain.core.base.tasks import Tasks
from brain.core.base.wire import LENGTH, Codec

log = logging.getLogger(__name__)
Handler = Callable[..., Awaitable[Any]]
CURRENT_CALL: ContextVar[int] = ContextVar("current_call")
"""In a handler, the number of the call that it answers."""


class Gone(Exception):
    """The socket closed before the answer came."""


class Peer:
    def __init__(self, codec: Codec, handlers: Mapping[str, Handler] | None = None) -> None:
        self._codec, self._handlers = codec, handlers or {}
        self._numbers = itertools.count(1)
        self._calls: dict[int, asyncio.Queue[tuple[str, int, Any]]] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._idle_seconds = math.inf
        self.on_event: Callable[[Any], None] = lambda event: None
        self.garbled = False
        """Whether it was closed for a message that was too long, or could not be read."""

    async def connect(self, connection: socket.socket) -> None:
        self._reader, self._writer = await asyncio.open_unix_connection(sock=connection)

    @property
    def closed(self) -> bool:
        return self._writer.is_closing()

    def close(self) -> None:
        self._writer.close()

    def close_when_idle(self, seconds: float) -> None:
        """From now on, it closes once none of its own calls has been open for so long."""
        self._idle_seconds = seconds
        if self._idle_timer:
            self._idle_timer.cancel()
        if not (self._calls or self.closed or seconds == math.inf):
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self.close)

    async def call(
        self,
        method: str,
        *args: object,
        timeout: float | None = None,
        on_progress: Callable[[Any], None] | None = None,
        serve: Handler | None = None,
        within: int | None = None,
    ) -> Any:
        """Raises the handler's `Problem`, `Gone`, or `TimeoutError` after `timeout` seconds of silence.

        `serve(method, *args)` answers the calls that the other side makes `within` this one, in the caller's task.
        """
        if self.closed:
            raise Gone
        number = next(self._numbers)
        self._send("call", number, (method, args, within))
        messages = self._calls[number] = asyncio.Queue()
        self.close_when_idle(self._idle_seconds)
        try:
            while True:
                kind, theirs, value = await asyncio.wait_for(messages.get(), timeout)
                if kind == "call" and serve:
                    await self._answer(theirs, serve, value[0], *value[1])
                elif kind == "progress" and on_progress:
                    on_progress(value)
                elif kind in ("result", "failure", "gone"):
                    break
        except BaseException:
            if number in self._calls:
                self._cancel(number)
            raise
        finally:
            self._calls.pop(number, None)
            self.close_when_idle(self._idle_seconds)
        if kind == "gone":
            raise Gone
        if kind == "failure":
            raise value if isinstance(value, Problem) else Problem(str(value))
        return value

    async def run(self) -> None:
        """Reads messages until either side closes or dies."""
        try:
            with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
                    if size > self._codec.longest:
                        raise ValueError("too long")
                    self._receive(*self._codec.loads(await self._reader.readexactly(size)))
        except Exception as error:
            log.warning("A message from another process could not be read (%s)", type(error).__name__)
            self.garbled = True
        finally:
            self.close()
            for number, messages in self._calls.items():
                messages.put_nowait(("gone", number, None))
            await self._tasks.close()

    def _receive(self, kind: str, number: int, value: Any) -> None:
        if kind == "event":
            self.on_event(value)
        elif kind == "cancel":
            if number in self._serving:
                self._serving[number].cancel()
        elif kind == "call" and value[2] is None:
            task = self._tasks.start(self._serve(number, value[0], value[1]))
            self._serving[number] = task
            task.add_done_callback(lambda _: self._served(number))
        elif messages := self._calls.get(value[2] if kind == "call" else number):
            messages.put_nowait((kind, number, value))
            if kind in ("result", "failure"):
                del self._calls[number]

    async def _serve(self, number: int, method: str, args: list[Any]) -> None:
        CURRENT_CALL.set(number)
        await self._answer(number, lambda: self._handlers[method](*args))

    def _served(self, number: int) -> None:
        if self._serving.pop(number).cancelled():
            self._send("failure", number, "Cancelled.")

    async def _answer(self, number: int, handler: Handler, *args: object) -> None:
        try:
            self._send("result", number, await handler(*args))
        except Exception as error:
            self._send("failure", number, error if isinstance(error, Problem) else system_words(error) or repr(error))

    def _cancel(self, number: int) -> None:
        self._send("cancel", number, None)

    def _send(self, kind: str, number: int, value: object) -> None:
        if not self.closed:
            self._writer.write(self._codec.pack(kind, number, value))
