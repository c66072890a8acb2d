"""What is to be said, kept until a platform has taken it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase
from brain.core.chat import owners
from brain.core.chat.channel import Media, Origin
from brain.core.store.database import Event, Tx, record

Action = Literal["send", "update", "edit", "delete"]
FOR_AN_EDIT = "for an edit"
"""The slot of a message that says what an edit shows, and so goes only to a channel that cannot edit."""

QUEUED = Event[Chat]()
CLOSED = Event["Item"](contained=True)
"""An item has been sent whole, or has failed for good."""


@dataclass(frozen=True, kw_only=True)
class Item:
    id: int
    chat: Chat
    action: Action
    text: str
    media: Media | None
    conversation: int | None
    turn: int | None
    prompt: int | None
    slot: str
    target: str
    replaces: int | None
    is_report: bool
    stands_for: int | None
    receipt: int | None
    created_at: float
    state: Literal["pending", "sent", "failed"]
    parts: str | None
    sent_parts: int
    doubts: int
    shown_at: float | None
    platform_id: str
    error: str


def add(
    tx: Tx,
    chat: Chat,
    text: str = "",
    *,
    media: Media | None = None,
    conversation: int | None = None,
    turn: int | None = None,
    prompt: int | None = None,
    action: Action = "send",
    slot: str = "",
    target: str = "",
    replaces: int | None = None,
    is_report: bool = False,
) -> int:
    """Queues Markdown, or a file with a short caption. A file under `Home.spool` is removed once it is sent."""
    tx.emit(QUEUED, chat)
    return tx.insert(
        "outbox",
        chat=chat.key,
        action=action,
        text=tx.mask(text),
        media=media and json.dumps(asdict(media), default=str),
        conversation=conversation,
        turn=turn,
        prompt=prompt,
        slot=slot,
        target=target,
        replaces=replaces,
        is_report=is_report,
        created_at=tx.now,
    )


def update(tx: Tx, chat: Chat, slot: str, text: str, *, conversation: int | None = None) -> None:
    """Keeps one message up to date. A channel that cannot edit gets a new message each time."""
    sql = "SELECT * FROM outbox WHERE slot = ? AND slot != '' AND chat = ? ORDER BY id"
    earlier = tx.all(sql, slot, chat.key)
    if not earlier:
        add(tx, chat, text, conversation=conversation, slot=slot)
    elif earlier[-1]["text"] != text:
        for row in earlier[1:]:
            drop_unsent(tx, row["id"])
        add(tx, chat, text, conversation=conversation, slot=slot, action="update", replaces=earlier[0]["id"])


def first_in_slot(tx: Tx, chat: Chat, slot: str) -> int | None:
    first: int | None = tx.value(
        "SELECT min(id) FROM outbox WHERE slot = ? AND slot != '' AND chat = ?", slot, chat.key
    )
    return first


def report(tx: Tx, chat: Chat, text: str) -> int:
    """Queues news of another channel. It stands for itself, and so goes further if this chat has gone."""
    item = add(tx, chat, text, is_report=True)
    tx.update("outbox", item, stands_for=item)
    return item


def tell_owner(tx: Tx, text: str) -> None:
    add(tx, owners.home(tx), text)


def drop_unsent(tx: Tx, item: int) -> bool:
    return bool(tx.run("DELETE FROM outbox WHERE id = ? AND state = 'pending' AND doubts + sent_parts = 0", item))


def find(tx: Tx, item: int | None) -> Item | None:
    if not (row := tx.one("SELECT * FROM outbox WHERE id = ?", item)):
        return None
    media = row["media"] and json.loads(row["media"])
    media = media and record(Media, media, path=Path(media["path"]))
    return record(Item, row, chat=Chat.from_key(row["chat"]), media=media)


def next_for(tx: Tx, chat: Chat) -> Item | None:
    # Left to choose, SQLite walks everything that the chat was ever sent.
    sql = "SELECT id FROM outbox INDEXED BY outbox_pending WHERE chat = ? AND state = 'pending' ORDER BY id LIMIT 1"
    return find(tx, tx.value(sql, chat.key))


def shown_as(tx: Tx, chat: Chat, platform_id: str) -> Item | None:
    return find(tx, tx.value("SELECT item FROM sent WHERE chat = ? AND platform_id = ?", chat.key, platform_id))


def origin(tx: Tx, item: Item) -> Origin:
    sql = """SELECT 1 FROM turns WHERE id = ? AND state = 'failed' AND NOT EXISTS (
        SELECT 1 FROM outbox WHERE conversation = turns.conversation AND turn = turns.id AND outbox.id > ?)"""
    failure = bool(tx.one(sql, item.turn, item.id))
    job = tx.one("SELECT 1 FROM conversations WHERE id = ? AND subject != ''", item.conversation)
    by_model = bool(item.turn and not item.prompt and not failure)
    return Origin(item.id, item.conversation, by_model, failure, bool(item.is_report or job))


def begin_part(tx: Tx, item: Item, parts: list[str]) -> bool:
    """Committed before the send, so that after a crash the part is known to be in doubt."""
    last = item.sent_parts + 1 >= len(parts)
    sql = "UPDATE outbox SET doubts = doubts + 1, parts = ?, shown_at = ? WHERE id = ? AND state = 'pending'"
    return bool(tx.run(sql, json.dumps(parts) if len(parts) > 1 else None, tx.now if last else None, item.id))


def part_not_sent(tx: Tx, item: Item) -> None:
    tx.update("outbox", item.id, doubts=item.doubts, shown_at=item.shown_at)


def part_sent(tx: Tx, item: Item, platform_id: str, *, last: bool) -> None:
    tx.update("outbox", item.id, sent_parts=item.sent_parts + 1, doubts=0, platform_id=platform_id)
    if item.action != "edit":
        tx.run("REPLACE INTO sent SELECT chat, platform_id, id FROM outbox WHERE id = ?", item.id)
    if last:
        close(tx, item)


def close(tx: Tx, item: Item, error: str = "") -> None:
    tx.update("outbox", item.id, state="failed" if error else "sent", parts=None, error=tx.mask(error))
    if closed := find(tx, item.id):
        tx.emit(CLOSED, closed)


def erase(tx: Tx, conversation: int) -> None:
    """Drops what is unsent. Cards that were shown still lose their buttons, and their text with them."""
    for number in tx.column("SELECT id FROM outbox WHERE conversation = ? AND state = 'pending'", conversation):
        if item := find(tx, number):
            close(tx, item, "its conversation was erased.")
            if item.action == "edit" and (card := find(tx, item.replaces)):
                add(tx, item.chat, phrase("(erased)"), action="edit", target=card.platform_id)


def move_chat(tx: Tx, channel: str, old_id: str, new_id: str) -> None:
    """A platform gave a chat a new id. Everything bound to the chat follows it."""
    old, new = Chat(channel, old_id).key, Chat(channel, new_id).key
    tables = tx.column("SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name = 'chat'")
    # Message ids start again in the new chat, so the old ones must not be mistaken for them.
    tx.run("DELETE FROM sent WHERE substr(chat, 1, length(?1)) = ?1", old)
    tx.run("DELETE FROM inbox WHERE substr(chat, 1, length(?1)) = ?1 AND state = 'done'", old)
    tx.run("UPDATE outbox SET platform_id = '' WHERE substr(chat, 1, length(?1)) = ?1", old)
    for table, column in [("chats", "key"), ("saved", "value"), *((table, "chat") for table in tables)]:
        moved = f"?2 || substr({column}, length(?1) + 1)"
        tx.run(f"UPDATE OR REPLACE {table} SET {column} = {moved} WHERE substr({column}, 1, length(?1)) = ?1", old, new)
    tx.run("UPDATE OR REPLACE enabled_groups SET id = ? WHERE channel = ? AND id = ?", new_id, channel, old_id)
    for chat in pending_chats(tx):
        tx.emit(QUEUED, chat)


def pending_chats(tx: Tx) -> list[Chat]:
    return [Chat.from_key(key) for key in tx.column("SELECT DISTINCT chat FROM outbox WHERE state = 'pending'")]
