"""Memory after five years of use: python -m benchmarks.memory [MESSAGES]

Words are drawn by Zipf's law from 50,000. A query is three to eight words of one old message, so most hold words that
tens of thousands of messages share. Searches are timed from the model's call to its result, through the real server.
"""

import asyncio
import contextlib
import itertools
import random
import sqlite3
import statistics
import sys
import time
from datetime import UTC, date, timedelta

from benchmarks.harness import bench_server, median_trip, memory_mb, print_table, round_trip
from brain.core.base.home import Home
from brain.core.base.messages import Text, dump_parts
from brain.features.memory import facts
from brain.features.memory.index import Index
from brain.features.memory.layout import KINDS, Layout
from brain.features.memory.search import Query, search
from tests.support.server import OWNER, OWNERS

DAYS = 5 * 365
RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("bcdfghklmnprstvaeiou", k=RANDOM.randint(4, 9))) for _ in range(50_000)]
# The very commonest words of a language are stop words, which a search leaves out.
SHARES = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(WORDS))))


def sentence(length):
    return " ".join(RANDOM.choices(WORDS, cum_weights=SHARES, k=length))


def fill(server, count):
    texts, begun = [sentence(RANDOM.randint(5, 35)) for _ in range(count)], time.time() - DAYS * 86400
    with contextlib.closing(sqlite3.connect(server.home / "state.db")) as journal, journal:
        journal.executemany(
            "INSERT INTO conversations (id, chat, kind, is_group, title, created_at, active_at)"
            " VALUES (?, 'telegram|1|', 'chat', 0, 'old', 1, 1)",
            ((100 + n,) for n in range(count // 40 + 1)),
        )
        journal.executemany(
            "INSERT INTO messages (conversation, turn, role, parts, model, outside, created_at)"
            " VALUES (?, 0, ?, ?, '', '', ?)",
            (
                (
                    100 + n // 40,
                    ("user", "assistant")[n % 2],
                    dump_parts((Text(text),)),
                    begun + n / count * DAYS * 86400,
                )
                for n, text in enumerate(texts)
            ),
        )
    folder = server.workspace / "brain" / "hippocampus"
    for kind in KINDS:
        facts.add(folder / "knowledge" / f"{kind}.md", [facts.Fact(sentence(10), "2026-01-01", 1) for _ in range(200)])
    for name in ("episodes", "consolidated"):
        (folder / name).mkdir(exist_ok=True)
    for number in range(1, DAYS):
        day = date.today() - timedelta(number)
        (folder / "episodes" / f"{day}.md").write_text(f"# {day}\n\n## 09:00\n{sentence(30)}\n")
        (folder / "consolidated" / f"{day:%G-W%V}.md").write_text(f"- {sentence(15)}\n")
    return texts


async def timed_search(chat, **arguments):
    result = await chat.use("memory_search", **arguments)
    called, answered = chat.server.model.requests[-2:]
    del chat.server.model.requests[:]
    return (answered.at - called.at) * 1000, result


def search_alone(server, words, options):
    """Without the turn around it, and whatever else the machine is doing. It includes the look for changed files."""
    with contextlib.closing(Index(Layout(Home(server.home)))) as index:
        start = time.process_time()
        index.update(UTC, 1000)
        search(index.db, Query(words, date.today(), **{name: date.fromisoformat(day) for name, day in options.items()}))
        return (time.process_time() - start) * 1000


async def searches(server, texts):
    figures, chats = {}, (server.chat(user) for user in OWNERS[1:])
    year = {"since": str(date.today() - timedelta(700)), "until": str(date.today() - timedelta(335))}
    within = texts[len(texts) * (DAYS - 690) // DAYS : len(texts) * (DAYS - 345) // DAYS]
    for name, options, among in (("search", {}, texts), ("within one year", year, within)):
        times, alone, found = [], [], 0
        for chat in itertools.islice(chats, 20):
            for text in RANDOM.sample(among, 10):
                words = RANDOM.sample(text.split(), min(len(text.split()), RANDOM.randint(3, 8)))
                took, result = await timed_search(chat, query=" ".join(words), **options)
                times.append(took)
                alone.append(search_alone(server, " ".join(words), options))
                found += text in result
        figures[name] = {
            "median, ms": statistics.median(times),
            "95th percentile, ms": statistics.quantiles(times, n=20)[-1],
            "the search alone, 95th percentile, ms of CPU": statistics.quantiles(alone, n=20)[-1],
            "the message was found, %": 100 * found / len(times),
        }
    return figures


async def started(server):
    await server.stop()
    start = time.perf_counter()
    server.launch()
    await round_trip(server, OWNER, f"c{time.monotonic_ns()}")
    return time.perf_counter() - start, await median_trip(server, OWNER), memory_mb(server)


async def main(count):
    async with bench_server() as empty, bench_server() as full:
        for server in (empty, full):
            server.env["SEND_PACING"] = "no"
            await server.start()
            await server.stop()
        texts = fill(full, count)
        await full.start()
        start, trips, chat = time.perf_counter(), [], full.chat(OWNER + 99)
        while "being rebuilt" in (await timed_search(chat, query="anything"))[1]:
            trips.append(await median_trip(full, OWNER + 98, 3))
            await asyncio.sleep(1)
        rebuild = {"seconds": time.perf_counter() - start, "message to answer meanwhile, ms": statistics.median(trips)}
        print_table({"rebuild": rebuild | {"index, MB": (full.workspace / "brain/cortex.db").stat().st_size / 2**20}})
        print_table(await searches(full, texts))
        start = time.perf_counter()
        await chat.use("memory_save", fact="The safe word is quokka")
        await chat.use("memory_forget", text="quokka")
        print_table({"forgetting": {"seconds": time.perf_counter() - start}})
        runs = [[await started(server) for server in (empty, full)] for _ in range(7)]
        names = ("start to first answer, s", "message to answer, ms", "memory, MB")
        print_table(
            {
                home: {name: statistics.median(run[column][row] for run in runs) for row, name in enumerate(names)}
                for column, home in enumerate(("empty", f"{count:,} messages"))
            }
        )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 500_000))
