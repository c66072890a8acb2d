"""The channels that this process runs, and how each is doing."""

from collections.abc import Iterator, Mapping, Sequence

from brain.core.base.tasks import Tasks
from brain.core.chat.channel import Channel
from brain.core.chat.health import ChannelHealth
from brain.core.store.database import Journal


class Channels(Mapping[str, Channel]):
    def __init__(self, channels: Sequence[Channel], journal: Journal, tasks: Tasks) -> None:
        self._journal, self._tasks = journal, tasks
        self._by_name: dict[str, Channel] = {}
        self.health: dict[str, ChannelHealth] = {}
        self.unusable: dict[str, str] = {}
        """Channels that are set up wrongly, and what is wrong."""
        for channel in channels:
            self.add(channel)

    def __getitem__(self, name: str) -> Channel:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def add(self, channel: Channel) -> None:
        self._by_name[channel.name] = channel
        self.health.setdefault(channel.name, ChannelHealth(channel.name, self._journal, self._tasks))
        self.unusable.pop(channel.name, None)

    def states(self) -> dict[str, str]:
        """For each channel that is set up, "connected" or what is wrong."""
        return {name: health.trouble or "connected" for name, health in self.health.items()} | self.unusable
