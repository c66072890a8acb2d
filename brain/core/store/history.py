"""The messages of a conversation."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import replace

from brain.core.base.messages import Image, Message, Note, Part, Text, ToolCall, ToolResult, dump_parts, load_parts
from brain.core.store.database import Tx

WITHHELD = "[Withheld: the provider's content filter refused a request that held this.]"


def masked(parts: tuple[Part, ...], mask: Callable[[str], str]) -> tuple[Part, ...]:
    def hide(part: Part) -> Part:
        if isinstance(part, Image):
            return part
        if isinstance(part, ToolCall):
            return replace(part, arguments=mask(part.arguments))
        return part if (text := mask(part.text)) == part.text else replace(part, text=text)

    return tuple(map(hide, parts))


def append(tx: Tx, conversation: int, turn: int, message: Message) -> int:
    tx.update("conversations", conversation, active_at=tx.now)
    return tx.insert(
        "messages",
        conversation=conversation,
        turn=turn,
        role=message.role,
        parts=dump_parts(masked(message.parts, tx.mask)),
        model=message.model,
        opaque=_without_secrets(tx, json.dumps(message.opaque)) if message.opaque else None,
        outside=tx.value("SELECT outside FROM conversations WHERE id = ?", conversation),
        created_at=tx.now,
    )


def after(tx: Tx, conversation: int, last: int = 0) -> list[Message]:
    rows = tx.all("SELECT * FROM messages WHERE conversation = ? AND id > ? ORDER BY id", conversation, last)
    return [from_row(tx, row) for row in rows]


def latest(tx: Tx, conversation: int, role: str = "") -> Message | None:
    sql = "SELECT * FROM messages WHERE conversation = ?1 AND ?2 IN ('', role) ORDER BY id DESC LIMIT 1"
    return from_row(tx, row) if (row := tx.one(sql, conversation, role)) else None


def from_row(tx: Tx, row: sqlite3.Row) -> Message:
    # Masked again, because a value may have become a secret since it was written.
    parts = masked(load_parts(row["parts"]), tx.mask)
    if row["withheld"]:
        return Message(row["role"], _placeholders(row["role"], parts), row["model"], {}, row["id"])
    opaque = row["opaque"] and _without_secrets(tx, row["opaque"])
    return Message(row["role"], parts, row["model"], json.loads(opaque or "{}"), row["id"])


def _placeholders(role: str, parts: tuple[Part, ...]) -> tuple[Part, ...]:
    """Calls and results must still pair up."""
    if role == "tool":
        return tuple(replace(part, text=WITHHELD) for part in parts if isinstance(part, ToolResult))
    calls = (replace(part, arguments="{}") for part in parts if isinstance(part, ToolCall))
    return Note(WITHHELD) if role == "user" else Text(WITHHELD), *calls


def _without_secrets(tx: Tx, opaque: str) -> str | None:
    """Reasoning is signed, so any that holds a secret is dropped rather than masked."""
    return opaque if tx.mask(opaque) == opaque else None


def revise(tx: Tx, conversation: int) -> None:
    """Call after any change but an append, so that copies in memory are dropped."""
    tx.run("UPDATE conversations SET revision = revision + 1 WHERE id = ?", conversation)
