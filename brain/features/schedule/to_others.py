"""Reminders for other people of the household. Such a job stays its maker's, and only its words cross, as a message."""

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, phrase
from brain.core.chat import directory
from brain.core.store.conversations import HOUSEHOLD
from brain.core.store.database import Tx
from brain.features.schedule.job import Job

_PERSON = "person|"  # then whom it is for, "|", and whom it is from
NO_GROUP = "no group"


def marker(tx: Tx, here: Chat, person: str) -> str:
    """For `Job.chat`. A first name will do, if only one person has it."""
    wanted, names = person.strip().casefold(), list(directory.chats(tx))
    found = [name for name in names if name.casefold() == wanted]
    if len(found := found or [name for name in names if name.casefold().split()[0] == wanted]) != 1:
        raise Problem(f"Name one of the household's people: {', '.join(names) or 'nobody has joined yet'}.")
    sender = next((each.name for each in directory.load(tx) if each.chat[:2] == here[:2]), "")
    return f"{_PERSON}{found[0]}|{sender}".rstrip("|")


def person_of(marker: str) -> str:
    return marker.split("|")[1] if marker.startswith(_PERSON) else ""


def letters(tx: Tx, job: Job, words: Markdown) -> list[tuple[Chat, Markdown]]:
    """What to send to whom. Empty if the reminder is for this home's own chat, or its person has gone."""
    chats, person = directory.chats(tx), person_of(job.chat)
    if (group := tx.recall(HOUSEHOLD)) and (person or group == NO_GROUP):
        text = phrase("⏰ From the household: {words}", words=words)
        return [(chat, text) for name, chat in chats.items() if person in ("", name)]
    if person not in chats:
        return []
    # The file can be edited, so the sender is believed only if they are of this home.
    own = [each.name for each in directory.load(tx) if each.is_own]
    sender = next((name for name in own if job.chat.endswith(f"|{name}")), own[0] if own else "")
    return [(chats[person], phrase("⏰ From {name}: {words}", name=sender, words=words))]
