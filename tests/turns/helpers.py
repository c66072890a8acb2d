"""A server whose clock a test can move, and other things that these tests share. The machine's clock stays."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from brain.core.base.home import write_atomically

LAUNCHER = Path(__file__).parents[2] / "benchmarks" / "soak" / "launcher.py"
HOUR, DAY = 3600, 86400


def zone_where_it_is(hour):
    """With it, a test that lets hours pass meets midnight and the nightly work at the same step whenever it runs."""
    ahead = (hour - datetime.now(UTC).hour + 12) % 24 - 12
    return ZoneInfo(f"Etc/GMT{-ahead:+}")


def set_hour(server, hour):
    server.zone = zone_where_it_is(hour)
    server.env["TIMEZONE"] = server.zone.key


def set_clock(server, offset):
    write_atomically(server.folder / "clock", str(offset))
    server.command = [sys.executable, "-P", str(LAUNCHER), str(server.folder / "clock")]


async def later(server, offset):
    """Starts the server again at that time, which it then believes at once."""
    await server.settled()
    await server.stop()
    set_clock(server, offset)
    await server.start()


async def let_time_pass(server, offset):
    """As `later`, with Telegram's clock moved too, and with no nightly work even if its hour is passed."""
    server.rows("DELETE FROM saved WHERE name GLOB 'nightly.*'")
    await later(server, offset)
    server.telegram.clock_offset = offset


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
