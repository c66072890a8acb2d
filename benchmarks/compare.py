"""Measures bot servers side by side, as black boxes: python -m benchmarks.compare NAME=COMMAND ..."""

import argparse
import asyncio
import contextlib
import json
import shlex
import signal
import statistics
import time

from benchmarks.harness import bench_server, cpu_seconds, memory_mb, print_table, round_trip
from tests.support.model_api import Reply, pong
from tests.support.server import OWNER, OWNERS


@contextlib.asynccontextmanager
async def warmed(command):
    """A server that has answered once, so that first-run work is done."""
    async with bench_server(command) as server:
        del server.env["SEARCH_BY_MEANING"]  # as installed
        server.env["BOT_HOME"] = str(server.home)
        await server.start()
        await asyncio.sleep(0.3)
        await round_trip(server, OWNERS[-1], "ready")
        yield server


async def speed(command):
    async with warmed(command) as server:
        first = max((request for request in server.model.requests if request.tools), key=lambda r: len(str(r)))
        await server.stop()
        polls, start = len(server.telegram.called("getUpdates")), time.perf_counter()
        server.launch()
        await server.telegram.until(lambda: len(server.telegram.called("getUpdates")) > polls, 120)
        await round_trip(server, OWNERS[-2], "cold")
        figures = {"start to first answer, s": time.perf_counter() - start}

        trips = []
        for turn in range(20):  # five chats in turn, so that none exceeds a message a second
            trips.append(await round_trip(server, OWNERS[turn % 5], f"t{turn}"))
            await asyncio.sleep(0.25)
        figures["message to answer, median ms"] = statistics.median(trip[1] for trip in trips)
        figures["memory at rest, MB"] = memory_mb(server)
        figures["first request, KB"] = len(str(first).encode()) / 1000

        async def thinking(request):
            await asyncio.sleep(1)
            return await pong(request)

        # Three rounds, since CPU time is counted in hundredths of a second.
        server.model.script, chats = thinking, OWNERS[10:85]
        cpu, start = cpu_seconds(server), time.perf_counter()
        for at in range(0, len(chats), 25):
            await asyncio.gather(*(round_trip(server, chat, f"b{chat}") for chat in chats[at : at + 25]))
        figures["25 chats at once, 1 s model, s"] = (time.perf_counter() - start) / 3
        figures["CPU per turn, ms"] = (cpu_seconds(server) - cpu) / len(chats) * 1000
        return figures


async def after_a_tool(command):
    """The memory just after a command in the bot's own shell tool, whatever that is called."""

    async def run_a_command(request):
        if request.after_tool:
            return Reply("pong-tool." if "42" in request.last else "The command failed.")
        tools = [tool["function"] for tool in request.body["tools"]]
        shell = next(tool["name"] for tool in tools if "command" in tool["parameters"]["properties"])
        return Reply(calls=[(shell, {"command": "expr 6 '*' 7"})])

    async with warmed(command) as server:
        server.model.script = run_a_command
        await round_trip(server, OWNER, "tool")
        return {"memory after a tool, MB": memory_mb(server)}


async def crash(command, patience):
    """Three chats hold a running and a waiting message each; three more messages come while the bot is down."""
    async with warmed(command) as server:
        server.model.script = lambda _: asyncio.sleep(3600)
        asked = [(OWNER + i, f"{kind}{i}") for kind in ("run", "wait", "down") for i in range(3)]
        for chat, tag in asked[:6]:
            server.telegram.say(chat, f"ping-{tag}")
            await asyncio.sleep(1)
        await server.stop(signal.SIGKILL)
        for chat, tag in asked[6:]:
            server.telegram.say(chat, f"ping-{tag}")
        server.model.script = pong
        server.launch()

        def counts():
            return [" ".join(server.telegram.texts(chat)).count(f"pong-{tag}.") for chat, tag in asked]

        with contextlib.suppress(TimeoutError):
            await server.telegram.until(lambda: all(counts()), patience)
        await asyncio.sleep(2)
        return {
            "of 9 messages around a SIGKILL, unanswered": counts().count(0),
            "of 9 messages around a SIGKILL, answered twice": sum(count > 1 for count in counts()),
        }


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="+", metavar="NAME=COMMAND")
    parser.add_argument("--patience", type=float, default=90, help="seconds to wait for answers after the crash")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    results = {}
    for name, _, command in (bot.partition("=") for bot in arguments.bots):
        words = shlex.split(command)
        results[name] = await speed(words) | await after_a_tool(words) | await crash(words, arguments.patience)
    print(json.dumps(results)) if arguments.json else print_table(results)


if __name__ == "__main__":
    asyncio.run(main())
