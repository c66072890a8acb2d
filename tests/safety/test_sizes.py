"""What must stay small however much waits or flows."""

import asyncio
import re
from pathlib import Path

import pytest

from bot.installed import CHANNELS, FEATURES
from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.brain import Brain
from brain.core.chat import prompts
from brain.core.store import conversations


def peak_mb(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's record of peak memory")
async def test_a_gigabyte_of_output_or_of_log_takes_little_memory(chat, server):
    await chat.use("shell_exec", command="true")
    before = peak_mb(server)
    assert "the end" in await chat.use("shell_exec", command="yes 'a line of a log' | head -c 1G; echo the end")
    with (server.files / "big.log").open("wb") as log:
        log.write(b"first\n" * 400_000)
        log.seek(2**30)  # a hole, which costs no disk
        log.write(b"\nlast line\n")
    assert "last line" in await chat.use("file_read", path="big.log", offset=-1)
    assert peak_mb(server) - before < 60


async def test_ten_thousand_waiting_turns_hold_no_task(tmp_path):
    def fill(tx):
        for number in range(10_000):
            conversation = conversations.create(tx, Chat("elsewhere", str(number)))
            tx.insert("turns", conversation=conversation.id, state="waiting", started_at=tx.now)
            prompts.add(tx, conversation.chat, "question", "Which?", [], conversation=conversation.id)
        tx.run("UPDATE outbox SET state = 'sent'")
        tx.emitted.clear()

    home = Home(tmp_path)
    home.create()
    brain = Brain(home, Settings(home), [], FEATURES, Path(__file__).parents[2] / "skills", given=[CHANNELS])
    await brain.start()
    await brain.journal.step(fill)
    await brain.stop()
    brain = Brain(home, Settings(home), [], FEATURES, Path(__file__).parents[2] / "skills", given=[CHANNELS])
    await brain.start()
    tasks = len(asyncio.all_tasks())
    await brain.stop()
    assert tasks < 20
