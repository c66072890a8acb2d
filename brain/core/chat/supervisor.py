"""Runs every channel, whether it was there at the start or was linked later."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.tasks import Tasks
from brain.core.chat import owners
from brain.core.chat.channel import Channel
from brain.core.chat.channels import Channels
from brain.core.chat.commands import Commands
from brain.core.chat.host import ChannelHost
from brain.core.chat.inbox import Inbox
from brain.core.store.database import Journal

RETRY_SECONDS = 900  # a refused token or a suspended account may be let in again


class Stop(NamedTuple):
    channel: str
    problem: Problem


class ChannelSupervisor:
    def __init__(self, journal: Journal, tasks: Tasks, channels: Channels, inbox: Inbox, commands: Commands) -> None:
        self._journal, self._tasks, self._channels = journal, tasks, channels
        self._inbox, self._commands = inbox, commands
        self._watched: set[str] = set()
        self.running: set[str] = set()
        self.stops: asyncio.Queue[Stop] = asyncio.Queue()
        """Each time that a channel could not go on."""

    def host(self, name: str) -> ChannelHost:
        channel, health = self._channels[name], self._channels.health[name]
        return ChannelHost(channel, health, self._journal, self._inbox, self._commands)

    def watch(self, name: str) -> None:
        if name not in self._watched:
            self._watched.add(name)
            self.running.add(name)
            self._tasks.start(self._keep_running(name))

    async def add(self, channel: Channel, preferred: Sequence[str]) -> None:
        """Runs a channel that was linked while serving, or reads a running one's owners again.

        `preferred` names every channel there may be, in the order of preference for notices.
        """
        self._channels.add(channel)
        ranked = [self._channels[name] for name in preferred if name in self._channels]
        await self._journal.step(owners.load, ranked)  # First, or the owner's waiting messages would be ignored.
        self.watch(channel.name)

    async def _keep_running(self, name: str) -> None:
        host = self.host(name)
        while True:
            problem = await host.run()
            self.running.discard(name)
            self.stops.put_nowait(Stop(name, problem))
            await asyncio.sleep(RETRY_SECONDS)
            self.running.add(name)
