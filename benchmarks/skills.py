"""What 500 skills cost, beside none: python -m benchmarks.skills"""

import asyncio
import json
import statistics
import time

from benchmarks import skill_set
from benchmarks.harness import bench_server, median_trip, memory_mb, print_table, round_trip
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.tools.registry import Registry
from brain.features.plugins.catalogue import OwnCatalogue
from tests.support.server import OWNER, calls, says

PLUGIN = 'from wolfeel import tool\n@tool("read")\ndef echo(text: str) -> str:\n    return text\n'


async def start_ms(server):
    begun = time.perf_counter()
    server.launch()
    await round_trip(server, OWNER, f"s{time.monotonic_ns()}")
    took = (time.perf_counter() - begun) * 1000
    await server.settled()
    await server.stop()
    return took


async def call_ms(server, tool, **arguments):
    """From the model's request for the call to the request that carries its result."""
    tag = f"Done {time.monotonic_ns()}."
    server.script(calls(tool, **arguments), says(tag))
    server.telegram.say(OWNER, "Go on.")
    await server.telegram.shows(OWNER, tag, 60)
    return (server.model.requests[-1].at - server.model.requests[-2].at) * 1000


async def in_process(server):
    home = Home(server.home)
    registry, own = Registry(home, Settings(home)), OwnCatalogue(home, Settings(home))
    registry.add_source(own)
    await registry.refresh()
    times = []
    for _ in range(200):
        begun = time.perf_counter()
        await registry.refresh()
        registry.index(group=False)
        times.append((time.perf_counter() - begun) * 1000)
    misses = [
        (text, skill, found)
        for text, skill in skill_set.requests()
        if skill not in (found := [s.name for s in registry.search(text, group=False)])
    ]
    await own.aclose()
    return statistics.median(times), misses


async def measure(server, starts):
    await server.start()
    figures = {"First request, bytes": len(json.dumps(server.model.requests[0].body, separators=(",", ":")))}
    figures["Start to first answer, ms"] = statistics.median(starts)
    figures["Message to answer, ms"] = await median_trip(server, OWNER)
    searches = sorted([await call_ms(server, "tool_search", query=text) for text, _ in skill_set.requests()[::3]])
    figures["tool_search, whole round, median ms"] = statistics.median(searches)
    figures["Memory, MB"] = memory_mb(server)
    figures["Refresh and index, ms"], misses = await in_process(server)
    figures["Right skill in the top three, %"] = 100 - 100 * len(misses) / len(skill_set.requests())
    (folder := server.workspace / "brain/cerebellum/echo").mkdir()
    (folder / "tools.py").write_text(PLUGIN)
    (folder / "SKILL.md").write_text("---\ndescription: Echo\n---\n")
    figures["Python plugin, first call, ms"] = await call_ms(server, "echo", text="a")
    figures["Python plugin, later calls, ms"] = statistics.median(
        [await call_ms(server, "echo", text=str(number)) for number in range(9)]
    )
    return figures, misses


async def main():
    async with bench_server() as bare, bench_server() as full:
        skill_set.write(full.workspace / "brain/cerebellum")
        starts = {bare: [], full: []}
        for _ in range(12):
            for server, times in starts.items():
                server.env["SEND_PACING"] = "no"
                times.append(await start_ms(server))
        without, _ = await measure(bare, starts[bare][1:])
        loaded, misses = await measure(full, starts[full][1:])
    print_table({"No skills": without, "500 skills": loaded})
    print(
        f"First start with 500 new skills: {starts[full][0]:.0f} ms. Of {len(skill_set.requests())} requests, missed:"
    )
    print(*misses, sep="\n")


if __name__ == "__main__":
    asyncio.run(main())
