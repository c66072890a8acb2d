"""The address of a chat."""

import functools
from typing import NamedTuple

TITLES: dict[str, str] = {}  # by the channel's name; each manifest adds its own


def title_of(channel: str) -> str:
    """The channel's name as its platform spells it."""
    return TITLES.get(channel) or channel.title()


class Chat(NamedTuple):
    channel: str
    id: str
    thread: str = ""

    @property
    def key(self) -> str:
        return "|".join(self)

    @classmethod
    @functools.lru_cache(maxsize=1024)
    def from_key(cls, key: str) -> "Chat":
        return cls(*key.split("|"))
