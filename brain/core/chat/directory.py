"""The people of the household by name, and where each is reached. Every home's journal has a copy."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from brain.core.base.chats import Chat
from brain.core.store.database import Tx


class Listed(NamedTuple):
    """One account. A person's first is the one to write to."""

    name: str
    chat: Chat
    is_own: bool  # it gives this home its orders


def save(tx: Tx, people: Sequence[Listed]) -> None:
    tx.remember("directory", json.dumps(people))


def load(tx: Tx) -> list[Listed]:
    return [Listed(name, Chat(*chat), is_own) for name, chat, is_own in json.loads(tx.recall("directory") or "[]")]


def chats(tx: Tx) -> dict[str, Chat]:
    """For each name, the chat to write to."""
    found: dict[str, Chat] = {}
    for each in load(tx):
        found.setdefault(each.name, each.chat)
    return found
