"""A feature may object to a reply before anyone gets it. The model then has one more try in that turn."""

from typing import NamedTuple

from brain.core.base.messages import Message, Note, Text
from brain.core.chat import outbox
from brain.core.store import history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Inquiry, Tx
from brain.core.store.turns import Turn
from brain.core.turns import control

HELD_BACK = Note("[That reply was held back, and nobody has seen it.]")


class Reply(NamedTuple):
    turn: Turn
    text: str
    final: bool = True  # False for words beside calls that have yet to run


class Objection(NamedTuple):
    to_model: str  # what is wrong, and what to do about it
    rest: str  # the reply without what is wrong in it
    to_owner: str  # what the program says if the second try is no better

    @property
    def corrected(self) -> str:
        return f"{self.to_owner}\n\n{self.rest}".strip()


CHECK = Inquiry[[Reply], Objection | None](contained=True)


def objection_to(tx: Tx, reply: Reply) -> Objection | None:
    return next(filter(None, tx.ask(CHECK, reply)), None)


def had_second_try(tx: Tx, turn: Turn) -> bool:
    return any(HELD_BACK.text in row.parts for row in history.stored(tx, turn.conversation, turn.id))


def give(tx: Tx, turn: Turn, message: Message, text: str) -> None:
    """Stores the model's last message, and ends the turn with its text unless it is sent back."""
    objection = objection_to(tx, Reply(turn, text))
    if objection and had_second_try(tx, turn):
        # The history and the memory keep what the owner was really told.
        text = objection.corrected
        message, objection = Message("assistant", (Text(text),), message.model), None
    history.append(tx, turn.conversation, turn.id, message)
    if objection:
        _send_back(tx, turn, objection)
    else:
        control.end_turn(tx, turn, "done", text)


def true_part(tx: Tx, turn: Turn, aside: str) -> str:
    objection = objection_to(tx, Reply(turn, aside, final=False))
    return objection.rest if objection else aside


def say_aside(tx: Tx, conversation: Conversation, turn: Turn, *, calls_are_done: bool) -> None:
    """Words beside calls go out at once, unless only those calls could make them true."""
    if conversation.kind != "chat" or not (text := _latest_words(tx, turn)):
        return
    said = outbox.items(tx, conversation=conversation.id, turn=turn.id) if calls_are_done else []
    if any(tx.mask(item.text) == text for item in said):
        return
    if (true := true_part(tx, turn, text)) == text or (true and calls_are_done):
        outbox.add(tx, conversation.chat, true, conversation=conversation.id, turn=turn.id)


def close(tx: Tx, turn: Turn) -> bool:
    """For a turn that a call ends, so that the words beside it are its reply. False if it is sent back instead."""
    objection = objection_to(tx, Reply(turn, _latest_words(tx, turn)))
    if objection and not had_second_try(tx, turn):
        _send_back(tx, turn, objection)
        return False
    control.end_turn(tx, turn, "done", objection.to_owner if objection else "")
    return True


def _latest_words(tx: Tx, turn: Turn) -> str:
    latest = history.last(tx, turn.conversation, "assistant")
    return history.read(tx, latest).text.strip() if latest and latest.turn == turn.id else ""


def _send_back(tx: Tx, turn: Turn, objection: Objection) -> None:
    history.append(tx, turn.conversation, turn.id, Message("user", (HELD_BACK, Note(f"[{objection.to_model}]"))))
