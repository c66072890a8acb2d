"""The address of a chat."""

import functools
from typing import NamedTuple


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
