"""How the core holds up with a long conversation, a full home and many waiting turns: python -m benchmarks.scale"""

import asyncio
import json
import statistics
import time

from benchmarks.harness import bench_server, cpu_seconds, median_trip, memory_mb, print_table, round_trip
from tests.support.server import OWNER, OWNERS, calls, eventually

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
CONVERSATIONS = f"""{NUMBERS} INSERT INTO conversations (id, chat, kind, is_group, title, created_at, active_at)
    SELECT 1000 + i, 'telegram|' || (5000 + i) || '|', 'chat', 0, 'old', 1, 1 FROM n"""


def fill_with_messages(server, count=100_000):
    parts = json.dumps([{"type": "text", "text": "An ordinary sentence of an ordinary length, more or less. " * 3}])
    server.rows(CONVERSATIONS, count // 20)
    server.rows(
        f"""{NUMBERS} INSERT INTO messages (conversation, turn, role, parts, model, outside, created_at)
        SELECT 1001 + i % {count // 20}, 0, 'user', ?, '', '', 1 FROM n""",
        count,
        parts,
    )
    server.rows(
        f"""{NUMBERS} INSERT INTO outbox (chat, action, text, conversation, slot, target, is_report, created_at, state)
        SELECT 'telegram|{OWNER}|', 'send', ?, 1001 + i % {count // 20}, '', '', 0, 1, 'sent' FROM n""",
        count // 2,
        parts,
    )
    server.rows(
        f"""{NUMBERS} INSERT INTO inbox (chat, platform_id, received_at, state)
        SELECT 'telegram|{OWNER}|', -i, 1, 'done' FROM n""",
        count // 2,
    )


def fill_with_waiting_turns(server):
    server.rows(CONVERSATIONS, 10_000)
    server.rows(
        "INSERT INTO turns (conversation, state, started_at) SELECT id, 'waiting', 1 FROM conversations WHERE id > 1000"
    )
    server.rows(
        """INSERT INTO prompts (code, kind, chat, conversation, text, options, data, bare, free_text, created_at)
        SELECT 'c' || id, 'question', chat, id, 'Which?', '[]', 'null', 1, 1, 1 FROM conversations WHERE id > 1000"""
    )


async def home(fill):
    async with bench_server() as server:
        server.env["SEND_PACING"] = "no"
        await server.start()
        await server.stop()
        fill(server)
        await server.start()
        await asyncio.sleep(15)  # whatever follows an import of old rows, such as indexing, is not the subject
        await server.stop()
        start = time.perf_counter()
        server.launch()
        await round_trip(server, OWNER, "cold")
        figures = {"start to first answer, s": time.perf_counter() - start}
        figures["message to answer, ms"] = await median_trip(server, OWNER)
        cpu = cpu_seconds(server)
        await asyncio.sleep(3)
        return figures | {"memory, MB": memory_mb(server), "CPU in 3 idle s, ms": (cpu_seconds(server) - cpu) * 1000}


async def long_conversation():
    async with bench_server() as server:
        server.env |= {"SEND_PACING": "no", "MODEL_CONTEXT_TOKENS": "1000000"}
        await server.start()
        results = {}
        for turn in range(1, 1001):
            if turn in (21, 981):
                cpu, trips = cpu_seconds(server), []
            trip = await round_trip(server, OWNER, f"t{turn}")
            if 21 <= turn <= 40 or turn >= 981:
                trips.append(trip[1])
            if turn in (40, 1000):
                results[f"turn {turn}"] = {
                    "message to answer, ms": statistics.median(trips),
                    "server CPU per turn, ms": (cpu_seconds(server) - cpu) * 50,
                    "request, KB": len(str(server.model.requests[-1])) / 1000,
                }
            del server.model.requests[:-1]
        return results


async def cancel_while_busy():
    async with bench_server() as server:
        await server.start()
        times = []
        for user in OWNERS[:7]:
            chat = server.chat(user)
            server.script(calls("shell_exec", command="touch busy; yes"))
            chat.say("Work.")
            await eventually((server.files / "busy").exists)
            (server.files / "busy").unlink()
            await asyncio.sleep(0.2)
            start = time.perf_counter()
            chat.say("/cancel")
            times.append(((await chat.expect("Cancelled")).changed_at - start) * 1000)
        return {"median": {"/cancel during a busy turn, ms": statistics.median(times)}}


async def main():
    fills = {"empty": lambda _: None, "100,000 messages": fill_with_messages, "10,000 waiting": fill_with_waiting_turns}
    print_table({name: await home(fill) for name, fill in fills.items()})
    print_table(await long_conversation())
    print_table(await cancel_while_busy())


if __name__ == "__main__":
    asyncio.run(main())
