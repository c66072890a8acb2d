"""The address of a chat."""

from typing import NamedTuple


class Chat(NamedTuple):
    channel: str
    id: str
    thread: str = ""

    @property
    def key(self) -> str:
        return "|".join(self)

    @classmethod
    def from_key(cls, key: str) -> "Chat":
        return cls(*key.split("|"))
