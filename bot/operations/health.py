"""How a running server is doing, told on a socket in its home, so that asking needs no port."""

import asyncio
import contextlib
import json
import os
import sqlite3
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from bot.channels import TERMINAL
from brain.core.base.home import Home
from channels.terminal import wire

if TYPE_CHECKING:
    from brain.core.brain import Brain

JOURNAL_SECONDS, ANSWER_SECONDS = 4, 8
SOCKET, LIVE_SOCKET = "health.sock", "live.sock"


def faults(brain: "Brain") -> list[str]:
    broken = (f"A part of me is failing: {name}. See `wolfeel logs`." for name in [*brain.journal.broken.values()])
    return list(filter(None, [brain.journal.fault, *broken]))


async def report(brain: "Brain") -> dict[str, Any]:
    """Healthy means that the journal answers, no feature fails, and the owner can be reached on some platform."""
    fault = brain.secrets.mask(" ".join(faults(brain)))
    channels = {name: brain.secrets.mask(state) for name, state in brain.channel_states().items()}
    try:
        async with asyncio.timeout(JOURNAL_SECONDS):
            if not brain.journal.fault:
                await brain.journal.step(lambda tx: tx.remember("health.asked", str(tx.now)))
    except (TimeoutError, sqlite3.Error):
        fault = (
            brain.journal.fault
            or "The server cannot write to its database. Free some disk space, then see `wolfeel logs`."
        )
    reachable = any(state == "connected" for name, state in channels.items() if name != TERMINAL)
    return {"healthy": reachable and not fault, "fault": fault, "channels": channels, "pid": os.getpid()}


async def listen(brain: "Brain") -> None:
    await _listen(brain, SOCKET, lambda _: report(brain))
    one_at_a_time = asyncio.Lock()  # or each would count the other's model calls

    async def live(reader: asyncio.StreamReader) -> dict[str, Any]:
        from bot.operations.doctor.live.run import examine

        if not (asked := await anext(wire.frames(reader), None)):
            return {}
        async with one_at_a_time:
            return await examine(brain, int(asked["wait"]))

    await _listen(brain, LIVE_SOCKET, live)


async def _listen(brain: "Brain", name: str, find: Callable[[asyncio.StreamReader], Awaitable[dict[str, Any]]]) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            wire.write(writer, "health", **await find(reader))

    def visit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        brain.tasks.start(answer(reader, writer))

    async def stop() -> None:
        server.close()
        path.unlink(missing_ok=True)

    path = brain.home.root / name
    with contextlib.suppress(OSError):  # The terminal channel meets the same obstacle, and reports it.
        server = await asyncio.start_unix_server(visit, sock=wire.listening_socket(path))
        brain.on_stop.append(stop)


async def ask(home: Home) -> dict[str, Any] | None:
    """None when no server is running."""
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            reader, writer = await wire.connect(home.root / SOCKET)
            with contextlib.closing(writer):
                return dict(json.loads(await reader.readline()))
    except TimeoutError:
        fault = f"The server did not answer in {ANSWER_SECONDS} s. Restart it, and see `wolfeel logs`."
        return {"healthy": False, "fault": fault, "channels": {}}
    except (OSError, ValueError):
        return None
