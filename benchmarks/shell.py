"""What the sandbox adds to a command, and how the server bears 1 GB of output: `python -m benchmarks.shell`."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import psutil

from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.safety.sandbox import programs
from brain.core.store import conversations
from brain.core.store.database import Journal
from brain.core.tools.changes import restoring, runs
from tests.support.server import OWNERS, calls, eventually, prepared_server, says

ROUNDS = 50
FLOOD = "yes $'\\e[32mINFO\\e[0m one line of a busy log' | head -c 1000000000"


def spread(seconds):
    return f"median {statistics.median(seconds) * 1000:.1f} ms, worst {max(seconds) * 1000:.1f} ms"


async def compare(context, command, rounds=ROUNDS, prepare=""):
    """As a tool runs it: with what it changes kept, and entered in the journal."""
    argv, bare, confined = ["bash", "-c", command], [], []
    for _ in range(rounds):
        context.call.turn += 1
        for times in (bare, confined):
            subprocess.run(["bash", "-c", prepare], cwd=context.home.files, check=True)
            start = time.perf_counter()
            if times is bare:
                subprocess.run(argv, cwd=context.home.files, check=True)
            else:
                async with runs.Recorder(context.home, context.journal, 1, context.call.turn).recording() as record:
                    assert (await programs.run(context.home, argv, record=record)).status == 0
            times.append(time.perf_counter() - start)
    added = (statistics.median(confined) - statistics.median(bare)) * 1000
    print(f"  {command}: adds {added:.0f} ms (bare {spread(bare)}; sandboxed {spread(confined)})")


async def cpu_time(context, command):
    """Of the server and every child, the command's own included. A busy machine changes it far less than the wait."""
    start = sum(psutil.Process().cpu_times()[:4])
    for _ in range(ROUNDS):
        context.call.turn += 1
        async with runs.Recorder(context.home, context.journal, 1, context.call.turn).recording() as record:
            await programs.run(context.home, ["bash", "-c", command], record=record)
    print(f"  {command}: {(sum(psutil.Process().cpu_times()[:4]) - start) / ROUNDS * 1000:.0f} ms of CPU")


async def overhead(folder):
    home = Home(folder / "plain")
    home.create()
    async with Journal(home.journal) as journal:
        conversation = await journal.step(conversations.create, Chat("terminal", "benchmark"))
        context = SimpleNamespace(home=home, journal=journal, conversation=conversation, call=SimpleNamespace(turn=0))
        for count in (0, 10_000):
            print(f"With {count:,} unchanged files:")
            for number in range(count):
                (file := home.files / f"old-{number // 100}/{number}.txt").parent.mkdir(exist_ok=True)
                file.write_text("unchanged")
            for command in ("true", "date >> note.txt"):
                await compare(context, command)
                await cpu_time(context, command)
        print("Changing 10,000 files:")
        await compare(context, "cp -r old-* new", 3, prepare="rm -rf new; mkdir new")
        await compare(context, "rm -r new", 3, prepare="mkdir -p new; cp -r old-* new")
        start = time.perf_counter()
        await restoring.undo(home, journal, context.call.turn)
        print(f"  undoing that: {time.perf_counter() - start:.1f} s")


async def reply_time(server, chat):
    start, word = time.perf_counter(), f"Reply {time.time_ns()}"
    server.script(says(word))
    chat.say("Hello.")
    await chat.expect(word)
    return time.perf_counter() - start


async def flood(server):
    chat, other, process = server.chat(), server.chat(OWNERS[1]), psutil.Process(server.process.pid)
    await chat.use("shell_exec", command="true")
    quiet = [await reply_time(server, other) for _ in range(ROUNDS)]
    before = peak = process.memory_info().rss
    # In the background, so that the scripted model has only the other chat to answer.
    await chat.use("shell_exec", command=f"until [ -e go ]; do sleep 0.01; done; {FLOOD}", background=True)
    (server.files / "go").touch()
    start, busy, ended = time.perf_counter(), [], asyncio.create_task(chat.expect("finished", 120))
    while not ended.done():
        busy.append(await reply_time(server, other))
        peak = max(peak, process.memory_info().rss)
    await ended
    log = max(path.stat().st_size for path in server.workspace.glob("tool-output/*/*"))
    print(
        f"1 GB: {time.perf_counter() - start:.1f} s, server +{(peak - before) / 2**20:.1f} MB, log {log / 2**20:.0f} MB"
    )
    print(f"another chat's reply, idle: {spread(quiet)}\nanother chat's reply, meanwhile: {spread(busy)}")


async def cancel(server):
    chat, pid = server.chat(), server.files / "pid"
    server.script(calls("shell_exec", command="trap '' TERM; (setsid sleep 60 & echo $! > p; mv p pid); sleep 60"))
    chat.say("Run it.")
    await eventually(pid.exists)
    start = time.perf_counter()
    chat.say("/cancel")
    await eventually(lambda: not psutil.pid_exists(int(pid.read_text())))
    print(f"/cancel ends a detached child that ignores SIGTERM in {time.perf_counter() - start:.2f} s")


async def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        await overhead(Path(folder))
        async with prepared_server(Path(folder)) as server:
            await server.start()
            await flood(server)
            await cancel(server)


if __name__ == "__main__":
    asyncio.run(main())
