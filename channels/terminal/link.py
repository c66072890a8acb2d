"""The client's end of the socket. After a restart it resends what was not accepted, and shows nothing twice."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from channels.terminal import wire

MOST_CHARACTERS = 2_000_000
RESTART_SECONDS = 15  # a brain of our own, started sooner, would lock out a server that is coming back
CONNECT_SECONDS = 60


class Link:
    def __init__(self, home: Home, seat: str, start_brain: Callable[[], Awaitable[None]], *, interactive: bool) -> None:
        self.commands: dict[str, str] = {}
        self.busy = True
        self.attached = False
        self.unaccepted: dict[str, wire.Frame] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._home = home
        self._hello = {"chat": seat, "interactive": interactive}
        self._start_brain = start_brain
        self._writer: asyncio.StreamWriter | None = None
        self._latest = self._accepted = ""
        self._shown: set[int] = set()
        self._changed = asyncio.Event()
        self._server_is_expected = False

    def say(self, text: str, files: Sequence[Path] = (), *, piped: str = "", at: float = 0) -> None:
        if len(text) + len(piped) > MOST_CHARACTERS:
            raise Problem(f"A message holds at most {MOST_CHARACTERS:,} characters. Attach this as a file.")
        self._latest, self.busy = os.urandom(12).hex(), True
        paths = [str(file.absolute()) for file in files]
        frame = {"id": self._latest, "text": text, "files": paths, "piped": piped, "at": at or time.time()}
        self.unaccepted[self._latest] = frame
        if self._writer:
            wire.write(self._writer, "say", **frame)

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    async def run(self, show: Callable[[wire.Frame], Awaitable[None]]) -> None:
        """Gives each message and draft to `show`, until it is cancelled."""
        while True:
            reader, writer = await self._connect()
            self._writer = writer
            try:
                wire.write(writer, "hello", after=self._accepted, **self._hello)
                for frame in self.unaccepted.values():
                    wire.write(writer, "say", **frame)
                async for frame in wire.frames(reader):
                    await self._hear(frame, writer, show)
                    self._announce()
            finally:
                self._writer, self.attached = None, False
                writer.close()
            self._announce()

    async def _hear(
        self, frame: wire.Frame, writer: asyncio.StreamWriter, show: Callable[[wire.Frame], Awaitable[None]]
    ) -> None:
        match frame["type"]:
            case "hello":
                self.commands, self.attached = frame["commands"], True
                self._server_is_expected = not frame["borrowed"]
            case "accepted":
                self._accepted = frame["id"]
                self.unaccepted.pop(frame["id"], None)
            case "idle":
                self.busy = frame["after"] != self._latest
            case "draft":
                self.busy = True
                await show(frame)
            case "message":
                if frame["id"] not in self._shown:
                    await show(frame)
                    self._shown.add(frame["id"])
                wire.write(writer, "shown", id=frame["id"])
            case "error":
                raise Problem(frame["text"])

    def _announce(self) -> None:
        self._changed.set()
        self.on_change()

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        since = time.monotonic()
        while True:
            with contextlib.suppress(FileNotFoundError, ConnectionError):
                return await wire.connect(self._home.socket)
            waited = time.monotonic() - since
            if self._server_is_expected and not self.busy:
                since = time.monotonic()  # With nothing to ask, it can wait for ever.
            elif waited > CONNECT_SECONDS:
                raise Problem(f"Wolfeel is running, but does not answer on {self._home.socket}. Restart it.")
            elif not self._server_is_expected or waited > RESTART_SECONDS:
                await self._start_brain()
            await asyncio.sleep(0.2 if self._server_is_expected else 0.01)
