"""The scheduler with no jobs, a few, and many: python -m benchmarks.schedule [COUNT ...]"""

import asyncio
import sys
import time
from datetime import UTC, datetime

from benchmarks.harness import bench_server, cpu_seconds, memory_mb, print_table, round_trip
from tests.support.server import OWNER, eventually

IDLE_SECONDS = 5


def far_jobs(count):
    """None falls due while the benchmark runs."""
    day = f"{datetime.fromtimestamp(time.time() + 3 * 86400, UTC):%A}"
    return "".join(f"## Weekly ({day} {n // 60 % 24}:{n % 60:02})\nReport on topic {n}.\n\n" for n in range(count))


async def first_answer(server, tag):
    began = time.perf_counter()
    server.launch()
    await round_trip(server, OWNER, tag)
    return (time.perf_counter() - began) * 1000


async def measure(count):
    async with bench_server() as server:
        await first_answer(server, "warm")
        await server.stop()
        path = server.workspace / "brain" / "brainstem" / "heartbeat.md"
        if count:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(far_jobs(count))
        figures = {"Start to first answer, new file (ms)": await first_answer(server, "new")}
        await eventually(lambda: server.rows("SELECT count(*) FROM jobs") == [(count,)], 120)
        await asyncio.sleep(1)
        await server.stop()
        figures["Start to first answer, known file (ms)"] = await first_answer(server, "known")
        await asyncio.sleep(1)
        before, asked = cpu_seconds(server), len(server.model.requests)
        await asyncio.sleep(IDLE_SECONDS)
        figures["Idle CPU (%)"] = (cpu_seconds(server) - before) / IDLE_SECONDS * 100
        figures["Idle model calls"] = len(server.model.requests) - asked
        figures["Idle memory (MB)"] = memory_mb(server)

        began, due = time.perf_counter(), int(time.time()) + 4
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"## Once ({datetime.fromtimestamp(due, UTC):%Y-%m-%d %H:%M:%S})\nReminder: stretch\n")
        await eventually(lambda: server.rows("SELECT count(*) FROM jobs") == [(count + 1,)], 120)
        figures["A save takes effect (ms)"] = (time.perf_counter() - began) * 1000
        await server.telegram.shows(OWNER, "stretch", 120)
        figures["A due reminder arrives (ms)"] = (time.time() - due) * 1000
        return figures


async def main():
    print_table({f"{count:,} jobs": await measure(count) for count in map(int, sys.argv[1:] or (0, 10, 200))})


if __name__ == "__main__":
    asyncio.run(main())
