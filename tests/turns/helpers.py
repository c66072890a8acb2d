"""A server whose clock a test can move, and other things that these tests share. The machine's clock stays."""

import sys
from pathlib import Path

from brain.core.base.home import write_atomically

LAUNCHER = Path(__file__).parents[2] / "benchmarks" / "soak" / "launcher.py"
HOUR, DAY = 3600, 86400


def set_clock(server, offset):
    write_atomically(server.folder / "clock", str(offset))
    server.command = [sys.executable, "-P", str(LAUNCHER), str(server.folder / "clock")]


async def later(server, offset):
    """Starts the server again at that time, which it then believes at once."""
    await server.settled()
    await server.stop()
    set_clock(server, offset)
    await server.start()


def write_jobs(server, text):
    path = server.workspace / "brain" / "brainstem" / "heartbeat.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


async def answer(chat, text, expected):
    chat.say(text)
    return (await chat.expect(expected)).text


def last_request(server):
    """Of a turn, since nightly work may come between."""
    return next(request for request in reversed(server.model.requests) if request.tools)
