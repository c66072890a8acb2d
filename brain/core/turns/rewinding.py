"""Taking back a conversation's last turn, and having it answered again."""

import sqlite3

from brain.core.base.errors import Problem
from brain.core.base.messages import Message, load_parts
from brain.core.base.phrases import phrase
from brain.core.store import conversations, history
from brain.core.store.conversations import WAKE, Conversation, Entry
from brain.core.store.database import Tx
from brain.core.turns import instructions


def undo(tx: Tx, conversation: Conversation) -> None:
    _remove(tx, conversation, _last_turn(tx, conversation))
    # News of changed instructions may have gone with the message that it rode on, so they are told again.
    tx.update("conversations", conversation.id, told="{}")


def retry(tx: Tx, conversation: Conversation) -> None:
    """A turn that only read starts afresh. One that acted goes on from its last result, so nothing is done twice."""
    rows = _last_turn(tx, conversation)
    spoken = bool(tx.value("SELECT spoken FROM turns WHERE id = ?", rows[0]["turn"]))
    if not _acted(tx, conversation, rows):
        _remove(tx, conversation, rows)
        for row in filter(_is_a_message, rows):
            # The time and plan mode are told afresh, as they are now.
            parts = (
                p for p in load_parts(row["parts"]) if not (instructions.is_clock(p) or p == instructions.PLANNING)
            )
            conversations.enqueue(tx, conversation, Entry(tuple(parts), spoken=spoken, written_at=row["created_at"]))
        return
    done = max(row["id"] for row in rows if row["role"] == "tool")
    _remove(tx, conversation, [row for row in rows if row["id"] > done and not _is_a_message(row)])
    # The new turn takes over what is kept, so that /undo still takes back the whole exchange.
    turn = tx.insert("turns", conversation=conversation.id, state="running", started_at=tx.now, spoken=spoken)
    sql = "UPDATE messages SET turn = ?, withheld = 0 WHERE conversation = ? AND turn = ?"
    tx.run(sql, turn, conversation.id, rows[0]["turn"])
    history.append(tx, conversation.id, turn, Message("user", (instructions.AGAIN,)))
    tx.emit(WAKE, conversation.id)


def _last_turn(tx: Tx, conversation: Conversation) -> list[sqlite3.Row]:
    turn = tx.value("SELECT turn FROM messages WHERE conversation = ? ORDER BY id DESC LIMIT 1", conversation.id)
    if rows := tx.all("SELECT * FROM messages WHERE conversation = ? AND turn = ? ORDER BY id", conversation.id, turn):
        return rows
    raise Problem(phrase("There is nothing left to take back."))


def _is_a_message(row: sqlite3.Row) -> bool:
    """As opposed to the model's side, and to notes that only held for that attempt."""
    first, *_ = load_parts(row["parts"])
    passing = first in (instructions.EMPTY, instructions.AGAIN) or instructions.is_later(first)
    return row["role"] == "user" and not passing


def _acted(tx: Tx, conversation: Conversation, rows: list[sqlite3.Row]) -> bool:
    sql = """SELECT call_id FROM turns JOIN calls ON turn = turns.id WHERE conversation = ?1 AND outcome != 'refused'
        AND (NOT read_only OR calls.id IN (SELECT call FROM agent_starts)
            OR EXISTS (SELECT 1 FROM outbox WHERE conversation = ?1 AND turn = turns.id AND media IS NOT NULL))"""
    made = {call.id for row in rows for call in history.from_row(tx, row).calls}
    return not made.isdisjoint(tx.column(sql, conversation.id))


def _remove(tx: Tx, conversation: Conversation, rows: list[sqlite3.Row]) -> None:
    for row in rows:
        tx.run("DELETE FROM messages WHERE id = ?", row["id"])
    history.revise(tx, conversation.id)
