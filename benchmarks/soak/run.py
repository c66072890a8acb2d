"""One soak: a storm of short lives, then one long life in which memory and open files are watched."""

import asyncio
import contextlib
import random
import signal
import sys
import time
from pathlib import Path

import psutil

from benchmarks.soak.checks import Evidence, Sample
from benchmarks.soak.faults import HOUR, JUMPS, Faults
from benchmarks.soak.model import MOST_FAULTS, Model
from benchmarks.soak.people import People
from benchmarks.soak.plan import in_topic, plan
from benchmarks.soak.platforms import Platforms
from tests.support.server import prepared_server
from tests.support.voices import CLIPS, MODELS

CLIP = CLIPS / "librivox_0880.ogg"
TICK = 0.03
START_SECONDS = 30
STALL_SECONDS = 60  # with no answer at all, after which the run ends and the checks say what is missing
SAMPLES = 30
DAMAGED = "state.db is damaged"


def can_hear():
    return CLIP.exists() and any((MODELS / "whisper").glob("*base*"))


async def soak(folder, size, seed, progress=lambda text: None):
    async with prepared_server(folder) as server, contextlib.AsyncExitStack() as stack:
        platforms = await Platforms().open(server, stack, size.chats)
        run = Run(server, platforms, size, seed, progress)
        await run.storm()
        await run.calm()
        await server.stop()
        return run.evidence()


class Run:
    def __init__(self, server, platforms, size, seed, progress):
        self._server, self._platforms, self._size, self._progress = server, platforms, size, progress
        self._chance = random.Random(seed)
        self._faults = Faults(server, platforms, random.Random(f"faults {seed}"), size.faults)
        self._model = Model(server, self._faults)
        audio = CLIP.read_bytes() if size.voice_notes else b""
        messages = plan(size, self._chance)
        self._people = People(messages, platforms, self._model, random.Random(f"people {seed}"), audio)
        self._samples, self._exits, self._unheeded = [], 0, []
        self._stormy = round(size.messages * (1 - size.calm))
        server.command = [sys.executable, "-P", str(Path(__file__).with_name("launcher.py")), str(self._faults.clock)]
        server.env["MODEL_RETRIES"] = str(MOST_FAULTS)  # so that an outage outlasts them within a short life
        server.env |= {"HF_HUB_OFFLINE": "1", "STT_MODEL": "base"}
        if size.voice_notes:
            (server.home / "models").symlink_to(MODELS)

    async def _pass(self, seconds, until=lambda: False):
        """The people act for so long, or until the condition holds or the server has gone."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and self._server.process.poll() is None and not until():
            self._people.act()
            await asyncio.sleep(TICK)

    async def _start(self):
        before = self._platforms.connections()
        self._server.launch()
        await self._pass(START_SECONDS, lambda: all(map(int.__gt__, self._platforms.connections(), before)))

    async def _kill(self):
        self._exits += self._server.process.poll() is not None
        self._faults.counts["kills"] += 1
        await self._server.stop(signal.SIGKILL)

    async def _release(self, up_to, seconds):
        first, steps = self._people.released, max(1, round(seconds / TICK))
        for step in range(1, steps + 1):
            self._people.released = first + (up_to - first) * step / steps
            await self._pass(TICK / 2)

    async def storm(self):
        size, chance, people = self._size, self._chance, self._people
        lives, share = range(size.kills), self._stormy / size.kills
        full, jumps = chance.sample(lives, size.full_disks), chance.sample(lives, size.clock_jumps)
        outages = chance.sample(lives, size.outages)
        downs, flickers, pages = (
            chance.sample(lives, count) for count in (size.provider_outages, size.flickers, size.damaged_pages)
        )
        closing = {chat: chance.choice(lives) for chat in range(size.chats) if in_topic(chat)}
        await self._start()  # Slack is read back only as far as the first connection.
        for life in lives:
            roll, jump, linger = chance.random(), chance.choice(JUMPS), chance.random()
            await self._pass(10, lambda: people.backlog < size.chats * 2)
            await self._release(share * (life + 0.5), 0.3)
            if life in flickers:
                with self._faults.flicker():
                    await self._release(share * (life + 0.52), 0.5)
                    await self._pass(1.5)
                await self._pass(0.5)
            if life in downs:
                await self._provider_outage(share * (life + 0.53))
            if life in pages:
                await self._damage(share * (life + 0.54))
            if life in jumps:
                self._faults.jump_clock(jump)
            for chat in (chat for chat, when in closing.items() if when == life):
                self._faults.close_topic(chat)
            if life in outages:
                await self._outage(share * (life + 0.55), power_cut=not outages.index(life) % 2)
            if roll < 0.1:
                await self._faults.cut_sockets()
                await self._pass(1)
            if life in full:
                with self._faults.full_disk():
                    await self._release(share * (life + 0.6), 1.5)
                    if full.index(life) % 2:
                        await self._kill_and_start(life, share)
                        continue
                await self._pass(1.5)
            await self._release(share * (life + 0.8), linger * 0.4)
            await self._kill_and_start(life, share, hurried=roll > 0.85 and life + 1 not in (*full, size.kills))

    async def _outage(self, up_to, *, power_cut):
        """After a power cut, the server is back before the network."""
        async with self._faults.outage():
            await self._release(up_to, 1)
            if power_cut:
                await self._kill()
                self._server.launch()
            self._faults.pass_time(self._chance.randrange(1, 9) * HOUR)
            await self._pass(3)
        await self._pass(2)

    async def _provider_outage(self, up_to):
        self._faults.counts["provider outages"] += 1
        self._faults.provider_down = True
        await self._release(up_to, 0.3)
        await self._pass(3)
        await self._kill()
        self._faults.pass_time(self._chance.randrange(1, 9) * HOUR)
        await self._start()
        await self._pass(3)
        self._faults.provider_down = False

    async def _damage(self, up_to):
        def notices():
            return sum(DAMAGED in one.text for chat in range(self._size.chats) for one in self._platforms.shown(chat))

        await self._kill()
        mend, before = self._faults.damage_a_page(), notices()
        await self._start()
        await self._release(up_to, 0.5)
        met = (self._server.home / "state.db.damaged").exists
        await self._pass(3, met)
        if met():
            self._faults.counts["pages met"] += 1
            await self._pass(START_SECONDS, lambda: notices() > before)
            await self._pass(3)
            if notices() == before or self._model.asked_at > time.monotonic() - 1:
                self._unheeded.append("the model was still called" if notices() > before else "nobody was told")
        await self._kill()
        mend()
        await self._start()

    async def _kill_and_start(self, life, share, *, hurried=False):
        """A hurried start is not waited for, so the next kill may find the server still recovering."""
        await self._kill()
        self._people.released = share * (life + 1)
        self._people.act()
        if hurried:
            self._server.launch()
        else:
            await self._start()
        self._progress(f"{life + 1} kills, {self._people.answered} answers")

    async def calm(self):
        size, people = self._size, self._people
        self._faults.catch_clock_up()
        for step in range(1, SAMPLES + 1):
            await self._release(self._stormy + (size.messages - self._stormy) * step / SAMPLES, TICK)
            if not await self._while_answers_come(lambda: people.backlog < size.chats):
                return
            self._sample()
            # Conversations end as they do over days. One that went on for ever would grow until its compaction.
            self._faults.pass_time(4 * HOUR * (step % 3 == 0))
            self._progress(f"{size.kills} kills, {people.answered} answers")
        self._faults.rate = 0
        await self._while_answers_come(lambda: people.finished)

    async def _while_answers_come(self, until):
        while not until():
            before = self._people.answered
            await self._pass(STALL_SECONDS, until)
            if self._people.answered == before and not until():
                return False
        return True

    def _sample(self):
        """Of the two processes that live as long as the server. Workers come and go."""
        with contextlib.suppress(psutil.NoSuchProcess):
            both = [psutil.Process(pid) for pid in (self._server.process.pid, self._platforms.whatsapp.pid)]
            megabytes = sum(process.memory_info().rss for process in both) / 2**20
            self._samples.append(Sample(self._people.answered, megabytes, sum(process.num_fds() for process in both)))

    def evidence(self):
        self._exits += self._server.process.returncode != 0
        return Evidence(
            messages=self._people.messages,
            shown={chat: self._platforms.shown(chat) for chat in range(self._size.chats)},
            strays=self._platforms.strays(),
            histories=self._model.histories,
            lines=self._model.lines(),
            refused=self._server.model.refused,
            samples=self._samples,
            faults=self._faults.counts,
            exits=self._exits,
            unheeded=self._unheeded,
        )
