"""Taking back a conversation's last turn, and having it answered again."""

from brain.core.base.errors import Problem
from brain.core.base.messages import Message, Part, is_clock, load_parts
from brain.core.base.phrases import phrase
from brain.core.chat import outbox
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import WAKE, Conversation, Entry
from brain.core.store.database import Tx
from brain.core.store.turns import Call
from brain.core.turns import control, instructions, replies


def undo(tx: Tx, conversation: Conversation) -> None:
    _remove(tx, conversation, _last_turn(tx, conversation))


def retry(tx: Tx, conversation: Conversation) -> None:
    """A turn that only read starts afresh. One that acted goes on from its last result, so nothing is done twice."""
    rows = _last_turn(tx, conversation)
    spoken = bool(turns.get(tx, rows[0].turn).spoken)
    if not _acted(tx, conversation, rows):
        _remove(tx, conversation, rows)
        for row in filter(_is_a_message, rows):
            parts = tuple(part for part in load_parts(row.parts) if not _is_told_afresh(part))
            conversations.enqueue(tx, conversation, Entry(parts, spoken=spoken, written_at=row.created_at))
        return
    done = max(row.id for row in rows if row.role == "tool")
    history.remove(tx, conversation.id, [row.id for row in rows if row.id > done and not _is_a_message(row)])
    # The new turn takes over what is kept, so that /undo still takes back the whole exchange.
    turn = turns.add(tx, conversation.id, state="running", started_at=tx.now, spoken=spoken)
    history.change(tx, conversation.id, (row.id for row in rows), turn=turn, withheld=history.SHOWN)
    history.append(tx, conversation.id, turn, Message("user", (instructions.AGAIN,)))
    tx.emit(WAKE, conversation.id)


def _remove(tx: Tx, conversation: Conversation, rows: list[history.Stored]) -> None:
    history.remove(tx, conversation.id, (row.id for row in rows))
    if any(instructions.is_change(part) for row in rows for part in load_parts(row.parts)):
        conversations.set_sections_seen(tx, conversation.id, {})  # The notice must be given again.


def _last_turn(tx: Tx, conversation: Conversation) -> list[history.Stored]:
    if last := history.last(tx, conversation.id):
        return history.stored(tx, conversation.id, last.turn)
    raise Problem(phrase("There is nothing left to take back."))


def _is_told_afresh(part: Part) -> bool:
    """The time, plan mode and changed instructions may all be different now."""
    return is_clock(part) or part == instructions.PLANNING or instructions.is_change(part)


def _is_a_message(row: history.Stored) -> bool:
    """Whether it was written to the model, and is more than a note that held only for that attempt."""
    first, *_ = load_parts(row.parts)
    temporary = first in (instructions.EMPTY, instructions.AGAIN, replies.HELD_BACK) or instructions.is_later(first)
    return row.role == "user" and not temporary


def _acted(tx: Tx, conversation: Conversation, rows: list[history.Stored]) -> bool:
    def acted(call: Call) -> bool:
        sent = outbox.items(tx, conversation=conversation.id, turn=call.turn)
        return not call.read_only or any(tx.ask(control.STARTED_WORK, call.id)) or any(item.media for item in sent)

    made = {call.id for row in rows for call in row.message.calls}
    calls = turns.calls_in(tx, conversation.id)
    return any(acted(call) for call in calls if call.call_id in made and call.outcome != "refused")
