"""Runs every channel, whether it was there at the start or was linked later."""

import asyncio
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.tasks import Tasks
from brain.core.chat.host import ChannelHost

RETRY_SECONDS = 900  # a refused token or a suspended account may be let in again


class Stop(NamedTuple):
    host: ChannelHost
    problem: Problem


class Supervisor:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._watched: set[ChannelHost] = set()
        self.running: set[ChannelHost] = set()
        self.stops: asyncio.Queue[Stop] = asyncio.Queue()
        """Each time that a channel could not go on."""

    def watch(self, host: ChannelHost) -> None:
        if host not in self._watched:
            self._watched.add(host)
            self.running.add(host)
            self._tasks.start(self._keep(host))

    async def _keep(self, host: ChannelHost) -> None:
        while True:
            problem = await host.run()
            self.running.discard(host)
            self.stops.put_nowait(Stop(host, problem))
            await asyncio.sleep(RETRY_SECONDS)
            self.running.add(host)
