"""Which of the owners an account belongs to. One person may have several accounts, and one home several owners."""

import itertools
import json
import re
from collections.abc import Iterable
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

    @property
    def called(self) -> str:
        """With the number that tells them from a namesake."""
        return self.label if not self.name or self.label.rpartition(" ")[0] == self.name else self.name


def of(tx: Tx, chat: Chat, sender: str | None = None) -> Speaker:
    """For a direct chat. The first message that names its `sender` settles it, and a later name moves nothing."""
    if kept := tx.recall(_key(chat)):
        return Speaker(*json.loads(kept))
    direct = owners.direct_chats(tx)
    accounts = [each.id for each in direct if each.channel == chat.channel]
    if chat.id not in accounts:  # a second terminal
        return Speaker("")
    name, known = tidy(sender or ""), _known(tx)
    here = {each.label for key, each in known.items() if key.startswith(f"{chat.channel}|")}
    leads = chat.id == accounts[0] and "" not in here
    namesakes = {each.label for each in known.values() if _is_called(each, name)}
    # People seldom have two accounts on one channel, and two people often have one name.
    if len(namesakes) == 1 and not namesakes & here and not (leads and chat.channel == direct[0].channel):
        (label,) = namesakes
    elif leads:
        label = ""
    else:
        taken = [text for each in known.values() for text in each]
        label = numbered(name or tidy(f"{title_of(chat.channel)} {chat.id}"), taken)
    if sender is not None:
        assign(tx, chat, Speaker(label, name))
    return Speaker(label, name)


def assign(tx: Tx, chat: Chat, speaker: Speaker) -> None:
    tx.remember(_key(chat), json.dumps(speaker))


def everyone(tx: Tx) -> list[Speaker]:
    """One for each account that has written, the first owner's first."""
    return sorted(_known(tx).values())


def named(tx: Tx, name: str) -> Speaker | None:
    return next((each for each in everyone(tx) if _is_called(each, name)), None)


def name_of(tx: Tx, chat: Chat) -> str:
    """Empty until the account has written."""
    return Speaker(*json.loads(kept)).name if (kept := tx.recall(_key(chat))) else ""


def numbered(name: str, taken: Iterable[str]) -> str:
    """The name, or "NAME 2" and so on if another has it."""
    used = {each.casefold() for each in taken}
    others = (f"{name[: LONGEST_NAME - 4].rstrip()} {number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], others) if each.casefold() not in used)


def first_name(tx: Tx) -> str:
    """What to call the first owner to another."""
    known = everyone(tx)
    labels = {each.label.casefold() for each in known}
    names = (each.name for each in known if each.name and not each.label and each.name.casefold() not in labels)
    return next(names, "the first owner")


def tidy(name: str) -> str:
    return " ".join(re.sub(r"[\[\]<>]", " ", invisible.removed(name)).split())[:LONGEST_NAME].strip()


def _is_called(speaker: Speaker, name: str) -> bool:
    return bool(name) and name.casefold() in map(str.casefold, speaker)


def _known(tx: Tx) -> dict[str, Speaker]:
    kept = tx.recall_all(_KEPT)
    values = json.loads(f"[{','.join(kept.values())}]")  # One parse is far quicker than one for each.
    return {key.removeprefix(_KEPT): Speaker(*value) for key, value in zip(kept, values, strict=True)}


def _key(chat: Chat) -> str:
    return _KEPT + chat._replace(thread="").key
