"""Starts and ends the child processes of workers, plugins, MCP and channels. The sandbox has its own way."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from brain.core.base.peer import Handler, Peer
from brain.core.base.wire import Codec

KEPT_OUTPUT = 20_000
LAST_WORDS_SECONDS = 0.3  # for what a process wrote just before it ended


def python(module: str, *arguments: str, options: Sequence[str] = ()) -> list[str]:
    """The command that runs a module's `main`."""
    return [sys.executable, "-I", *options, "-c", f"from {module} import main; main()", *arguments]


@dataclass(eq=False)
class Process:
    """A program in a process group of its own, all of which ends when the program does."""

    command: Sequence[str]
    cwd: Path | str = "/"
    env: Mapping[str, str] | None = None
    on_output: Callable[[str], None] | None = None  # Without it, output goes to our standard error.
    printed: str = ""  # the end of what `on_output` was given

    async def start(self, *descriptors: int, stdin: int = subprocess.DEVNULL) -> None:
        """It inherits the `descriptors`, and finds their numbers in its last arguments."""
        # A socket of our own, because with asyncio's pipes `wait` lasts until every grandchild has closed them.
        output, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as on_failure:
            on_failure.enter_context(output)
            self._process = await asyncio.create_subprocess_exec(
                *self.command,
                *map(str, descriptors),
                stdin=stdin,
                stdout=theirs.fileno() if self.on_output else 2,
                stderr=subprocess.STDOUT,
                cwd=self.cwd,
                env=self.env,
                pass_fds=descriptors,
                start_new_session=True,
            )
            on_failure.pop_all()
        self.ended = asyncio.create_task(self._watch(output))
        """Its exit status."""

    def kill(self) -> None:
        if not self.ended.done():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def last_lines(self, count: int) -> str:
        return "\n".join(self.printed.strip().splitlines()[-count:])

    async def _watch(self, output: socket.socket) -> int:
        reading = asyncio.create_task(self._read(output))
        try:
            status = await self._process.wait()
            self.kill()
            await asyncio.wait([reading], timeout=LAST_WORDS_SECONDS)
            return status
        finally:
            reading.cancel()

    async def _read(self, output: socket.socket) -> None:
        with output:
            output.setblocking(False)
            while self.on_output and (chunk := await asyncio.get_running_loop().sock_recv(output, 2**18)):
                text = chunk.decode(errors="replace")
                self.printed = (self.printed + text)[-KEPT_OUTPUT:]
                self.on_output(text)
                await asyncio.sleep(0.01)  # One that prints without end must not keep the server busy.


class Child(Peer):
    """A process that takes calls. It exits when its socket closes, and is killed if that takes over `grace` seconds."""

    def __init__(
        self, process: Process, codec: Codec, handlers: Mapping[str, Handler] | None = None, *, grace: float
    ) -> None:
        super().__init__(codec, handlers)
        self.process, self._grace = process, grace

    async def start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            await self.connect(ours)
            try:
                await self.process.start(theirs.fileno())
            except BaseException:
                super().close()
                raise
        self.ended = asyncio.create_task(self._watch())
        """Its exit status."""

    def close(self) -> None:
        super().close()
        if not self.process.ended.done():
            asyncio.get_running_loop().call_later(self._grace, self.process.kill)

    async def aclose(self) -> int:
        self.close()
        return await asyncio.shield(self.ended)

    async def _watch(self) -> int:
        reading = asyncio.create_task(self.run())
        try:
            status = await asyncio.shield(self.process.ended)
            await asyncio.wait([reading], timeout=LAST_WORDS_SECONDS)
            return status
        finally:
            reading.cancel()  # Something that it started may still hold the socket.
