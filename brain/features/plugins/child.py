"""One running plugin. The two sides exchange lines of JSON over a socket, so that printing cannot disturb them.

The server sends `{id, op, ...}`, where op is load, assess, run, cancel or answer. The plugin replies with
`{id, value}` or `{id, error}`, and before that may send `{id, ask, method, arguments}` to use the context.
"""

import asyncio
import contextlib
import itertools
import json
import math
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem, system_words
from brain.features.plugins.process import GRACE_SECONDS, Process

LONGEST_MESSAGE = 32 * 2**20
Serve = Callable[[str, dict[str, Any]], Awaitable[Any]]


class Child:
    def __init__(self, name: str) -> None:
        self._name = name
        self._process = Process(name)
        self._numbers = itertools.count(1)
        self._calls: dict[int, asyncio.Queue[dict[str, Any]]] = {}
        self._cancelled: set[int] = set()
        self._timer: asyncio.TimerHandle | None = None
        self.idle = math.inf
        """Seconds without a call after which it exits."""
        self.usable = True

    @property
    def printed(self) -> str:
        return self._process.printed

    async def start(self, command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            reader, self._writer = await asyncio.open_connection(sock=ours, limit=LONGEST_MESSAGE)
            try:
                await self._process.start([*command, str(theirs.fileno())], cwd, env, [theirs.fileno()])
            except BaseException:
                self._writer.close()
                raise
        self.ended = asyncio.create_task(self._attend(reader))

    async def call(self, request: dict[str, Any], timeout: float, serve: Serve | None = None) -> Any:
        if self.ended.done():
            raise Problem(self.ended.result())
        number = next(self._numbers)
        replies = self._calls[number] = asyncio.Queue()
        self._rest()
        self._send(request | {"id": number})
        try:
            async with asyncio.timeout(None if timeout == math.inf else timeout):
                while "ask" in (reply := await replies.get()):
                    await self._answer(reply, serve)
        except BaseException as error:
            self._cancel(number)
            if isinstance(error, TimeoutError):
                raise Problem(f"The skill {self._name} did not finish in {timeout:g} s, and was stopped.") from None
            raise
        if "error" in reply:
            raise Problem(str(reply["error"]))
        return reply.get("value")

    def retire(self) -> None:
        """It takes no more calls, and exits once those under way have ended."""
        self.usable, self.idle = False, 0
        self._rest()

    def stop(self) -> None:
        """The closed socket tells it to clean up and exit."""
        self.usable = False
        self._writer.close()
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._process.kill)

    async def _answer(self, asked: dict[str, Any], serve: Serve | None) -> None:
        try:
            if serve is None:
                raise Problem("Only a running tool can use the chat.")
            answer = {"value": await serve(asked["method"], asked["arguments"])}
        except (Problem, OSError) as error:
            answer = {"error": system_words(error) or str(error)}
        self._send({"op": "answer", "id": asked["ask"]} | answer)

    def _cancel(self, number: int) -> None:
        self._send({"op": "cancel", "id": number})
        self._cancelled.add(number)

        def insist() -> None:
            if number in self._calls:
                self.usable = False
                self._process.kill()

        asyncio.get_running_loop().call_later(GRACE_SECONDS, insist)

    async def settled(self) -> None:
        """Waits until each cancelled call has ended, so that a new one is not killed along with one that hangs."""
        while self._cancelled & self._calls.keys():
            await asyncio.sleep(0.02)
        self._cancelled.clear()

    def _send(self, message: dict[str, Any]) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message, default=str).encode() + b"\n")

    def _rest(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._calls and self.idle != math.inf:
            self._timer = asyncio.get_running_loop().call_later(self.idle, self.stop)

    async def _attend(self, reader: asyncio.StreamReader) -> str:
        reading = asyncio.create_task(self._read(reader))
        try:
            status = await asyncio.shield(self._process.ended)
            self.usable = False
            await asyncio.wait([reading], timeout=0.3)
        finally:
            reading.cancel()
            self._writer.close()
        why = reading.result() if reading.done() and not reading.cancelled() else ""
        last_words = "\n".join(self._process.printed.strip().splitlines()[-8:])
        error = f"The skill {self._name} {why or f'crashed (status {status})'}. {last_words}".strip()
        for replies in self._calls.values():
            replies.put_nowait({"error": error})
        self._calls.clear()
        return error

    async def _read(self, reader: asyncio.StreamReader) -> str:
        try:
            with contextlib.suppress(ConnectionError):
                while (line := await reader.readline()).endswith(b"\n"):
                    message = json.loads(line)
                    if replies := self._calls.get(message["id"]):
                        replies.put_nowait(message)
                        if "ask" not in message:
                            del self._calls[message["id"]]
                            self._rest()
        except (ValueError, KeyError, TypeError):
            self._process.kill()
            return f"sent a result that is unreadable or over {LONGEST_MESSAGE // 2**20} MB"
        return ""
