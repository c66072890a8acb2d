"""Which of the owners an account belongs to. One person may have several accounts, and one home several owners."""

import json
import re
from typing import NamedTuple

from brain.core.base.chats import Chat, title_of
from brain.core.chat import owners
from brain.core.safety import invisible
from brain.core.store.database import Tx

LONGEST_NAME = 40
_KEPT = "speaker."


class Speaker(NamedTuple):
    label: str  # what their facts are filed under; "" for the first owner, whose facts need none
    name: str = ""  # as their chat app gives it


def of(tx: Tx, chat: Chat, sender: str | None = None) -> Speaker:
    """For a direct chat. The first message that names its `sender` settles it, and a later name moves nothing."""
    if kept := tx.recall(_key(chat)):
        return Speaker(*json.loads(kept))
    direct = owners.direct_chats(tx)
    accounts = [each.id for each in direct if each.channel == chat.channel]
    if chat.id not in accounts:  # a second terminal
        return Speaker("")
    name, known = tidy(sender or ""), _known(tx)
    has_the_first = any(key.startswith(f"{chat.channel}|") and not each.label for key, each in known.items())
    leads = chat.id == accounts[0] and not has_the_first
    if (namesake := named(tx, name)) and not (leads and chat.channel == direct[0].channel):
        label = namesake.label
    elif leads:
        label = ""
    else:
        label = name or tidy(f"{title_of(chat.channel)} {chat.id}")
    if sender is not None:
        assign(tx, chat, Speaker(label, name))
    return Speaker(label, name)


def assign(tx: Tx, chat: Chat, speaker: Speaker) -> None:
    tx.remember(_key(chat), json.dumps(speaker))


def everyone(tx: Tx) -> list[Speaker]:
    """One for each account that has written, the first owner's first."""
    return sorted(_known(tx).values())


def named(tx: Tx, name: str) -> Speaker | None:
    return next((each for each in everyone(tx) if name and name.casefold() in map(str.casefold, each)), None)


def first_name(tx: Tx) -> str:
    """What to call the first owner to another."""
    return next((each.name for each in everyone(tx) if each.name and not each.label), "the first owner")


def tidy(name: str) -> str:
    return " ".join(re.sub(r"[\[\]<>]", " ", invisible.removed(name)).split())[:LONGEST_NAME].strip()


def _known(tx: Tx) -> dict[str, Speaker]:
    kept = tx.recall_all(_KEPT)
    values = json.loads(f"[{','.join(kept.values())}]")  # One parse is far quicker than one for each.
    return {key.removeprefix(_KEPT): Speaker(*value) for key, value in zip(kept, values, strict=True)}


def _key(chat: Chat) -> str:
    return _KEPT + chat._replace(thread="").key
