"""Times every command that needs no answer, on a usual home and a tenfold one: python -m benchmarks.commands"""

import asyncio
import time

from benchmarks.harness import bench_server, print_table, round_trip
from benchmarks.scale import fill_with_messages
from bot.installed import FEATURES
from brain.core.brain import commands_of
from tests.support.server import OWNER

SHELL = (
    "--help",
    "audit",
    "chat ping-shell",
    "completion bash",
    "connect",
    "doctor",
    "doctor --health",
    "jobs",
    "logs",
    "secret",
    "skill list",
    "trace",
    "backup",
    "export",
)


async def in_chat(server, name):
    """Milliseconds to the command's first message. What it leaves open is then cancelled."""
    await round_trip(server, OWNER, name)
    await server.settled()
    sent, start = len(server.telegram.sent), time.perf_counter()
    server.telegram.say(OWNER, f"/{name}")
    first, *_ = await server.telegram.until(lambda: server.telegram.sent[sent:], 60)
    await server.settled()
    server.telegram.say(OWNER, "/plan off" if name == "plan" else "/cancel")
    return (first.changed_at - start) * 1000


async def in_shell(server, line):
    start = time.perf_counter()
    await server.run(*line.split(), timeout=300)
    return (time.perf_counter() - start) * 1000


async def measure(messages):
    async with bench_server() as server:
        server.env["SEND_PACING"] = "no"
        await server.start()
        await server.stop()
        fill_with_messages(server, messages)
        await server.start()
        await asyncio.sleep(10)  # the rows are indexed meanwhile
        # /local would start a download.
        names = [command.name for command in commands_of(FEATURES) if command.name != "local"]
        figures = {f"/{name}, ms": await in_chat(server, name) for name in names}
        return figures | {f"wolfeel {line}, ms": await in_shell(server, line) for line in SHELL}


async def main():
    print_table({f"{messages:,} messages": await measure(messages) for messages in (10_000, 100_000)})


if __name__ == "__main__":
    asyncio.run(main())
