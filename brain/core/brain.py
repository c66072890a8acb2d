"""The brain: its parts, and their start and stop."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.base.tasks import Tasks
from brain.core.base.workers import Workers
from brain.core.chat import owners
from brain.core.chat.attachments import Attachments
from brain.core.chat.channel import Channel
from brain.core.chat.commands import Command, Commands
from brain.core.chat.courier import Courier
from brain.core.chat.host import ChannelHost
from brain.core.chat.inbox import Inbox
from brain.core.chat.supervisor import Supervisor
from brain.core.models.client import Models
from brain.core.safety.secrets import Secrets
from brain.core.store.database import Journal, Tx
from brain.core.tools.registry import Registry
from brain.core.turns.assembly import Assembly
from brain.core.turns.instructions import create_starter_files
from brain.core.turns.loop import Loop
from brain.core.turns.runner import TurnRunner
from brain.features.sight.sight import Sight

log = logging.getLogger(__name__)
T = TypeVar("T")
WORKER_MEMORY_MB = 2048


class Brain:
    def __init__(
        self, home: Home, settings: Settings, channels: Sequence[Channel], commands: Iterable[Command], skills: Path
    ) -> None:
        self.home = home
        self.settings = settings
        self.channels = {channel.name: channel for channel in channels}
        self.commands = Commands(commands)
        self.secrets = Secrets(home, settings)
        self.journal = Journal(home.journal, self.secrets.mask)
        self.tasks = Tasks()
        env = {"OPENBLAS_NUM_THREADS": "1", "MPLCONFIGDIR": str(home.cache.absolute() / "matplotlib")}
        self.workers = Workers(size=4, memory_mb=WORKER_MEMORY_MB, env=env)
        self.models = Models(settings, Sight(self.workers, self.secrets).in_words)
        self.registry = Registry(home, settings, skills)
        self.courier = Courier(self)
        self.attachments = Attachments(self)
        self.inbox = Inbox(self, self.commands)
        self.assembly = Assembly(self)
        self.loop = Loop(self)
        self.runner = TurnRunner(self)
        self.hosts = {channel.name: ChannelHost(self, channel) for channel in channels}
        self.supervisor = Supervisor(self.tasks)
        self.unusable: dict[str, str] = {}
        """Channels that are set up wrongly, and what is wrong."""
        self.on_start: list[Callable[[], Awaitable[object]]] = []
        self.on_stop: list[Callable[[], Awaitable[object]]] = [self.workers.close, self.models.close]
        self.on_stop += [channel.close for channel in channels]
        self._only = ""
        self.started_at = 0.0
        self.crashed = False
        """Whether the run before this one ended without stopping."""
        self._services: dict[type, Any] = {Brain: self, Registry: self.registry}

    def service(self, kind: type[T]) -> T:
        """The one instance of a part that is built when it is first needed. Its constructor takes the brain."""
        if kind not in self._services:
            self._services[kind] = kind(self)  # type: ignore[call-arg]
        instance: T = self._services[kind]
        return instance

    @property
    def serving(self) -> bool:
        """False when a single command has started the brain for itself. Schedules and the like then stay still."""
        return not self._only

    def channel_states(self) -> dict[str, str]:
        """For each channel that is set up, "connected" or what is wrong."""
        return {name: host.trouble or "connected" for name, host in self.hosts.items()} | self.unusable

    async def add_channel(self, channel: Channel, preferred: Sequence[str]) -> None:
        """Runs a channel that was linked while serving, or reads a running one's owners again.

        `preferred` names every channel there may be, in the order of preference for notices.
        """
        self.channels[channel.name] = channel
        ranked = [self.channels[name] for name in preferred if name in self.channels]
        await self.journal.step(owners.load, ranked)  # first, or what the owner has already written is a stranger's
        if channel.name not in self.hosts:
            self.hosts[channel.name] = ChannelHost(self, channel)
            self.unusable.pop(channel.name, None)
            self.on_stop.append(channel.close)
            self.supervisor.watch(self.hosts[channel.name])

    def tends(self, chat: Chat) -> bool:
        return self._only in ("", chat.channel)

    async def start(self, only: str = "") -> None:
        """Takes up whatever the journal says is unfinished, on one channel or all. The caller then runs the hosts."""
        self._only = only
        create_starter_files(self.home)
        await self.journal
        await self.registry.refresh()
        with self.journal.past_damage():
            await self.journal.step(self._recover)
        with self.journal.past_damage():
            await self.runner.recover(crashed=self.crashed)
        for start in self.on_start:
            with self.journal.past_damage():
                await start()

    def _recover(self, tx: Tx) -> None:
        self.started_at, self.crashed = tx.now, bool(tx.recall(f"running.{self._only}"))
        tx.remember(f"running.{self._only}", "yes")
        owners.load(tx, list(self.channels.values()))
        self.inbox.recover(tx)
        self.courier.recover(tx)

    async def stop(self) -> None:
        try:
            await self.courier.finish_sends()
            await self.tasks.close()
            for stop in reversed(self.on_stop):
                with self.journal.past_damage():
                    await stop()
            if self.started_at:
                await self.journal.step(Tx.remember, f"running.{self._only}", "")
        finally:
            await self.journal.close()
