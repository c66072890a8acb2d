"""The channels that this process runs, and how each is doing."""

from collections.abc import Sequence

from brain.core.base.tasks import Tasks
from brain.core.chat.channel import Channel
from brain.core.chat.health import ChannelHealth
from brain.core.store.database import Journal


class Channels(dict[str, Channel]):
    def __init__(self, channels: Sequence[Channel], journal: Journal, tasks: Tasks) -> None:
        self._journal, self._tasks = journal, tasks
        self.health: dict[str, ChannelHealth] = {}
        self.unusable: dict[str, str] = {}
        """Channels that are set up wrongly, and what is wrong."""
        for channel in channels:
            self.add(channel)

    def add(self, channel: Channel) -> None:
        self[channel.name] = channel
        self.health.setdefault(channel.name, ChannelHealth(channel.name, self._journal, self._tasks))
        self.unusable.pop(channel.name, None)

    def states(self) -> dict[str, str]:
        """For each channel that is set up, "connected" or what is wrong."""
        return {name: health.trouble or "connected" for name, health in self.health.items()} | self.unusable
