"""What each reader has been given. The trigger `feeds_settle` counts it as seen when the turn ends well."""

import hashlib

from brain.core.store import conversations, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MOST_ITEMS = 2000
MOST_FEEDS = 1000


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def offer(tx: Tx, conversation: Conversation, turn: int, feeds: dict[str, list[str]]) -> dict[str, set[str]]:
    """Takes the keys of the items now in each feed, and returns those that were seen before this turn."""
    turns.require_open(tx, turn)
    grantee, seen = conversation.grantee, {}
    # What a sub-agent read has reached nobody until the turn that started it ends.
    while (parent := conversations.find(tx, conversation.parent)) and (outer := turns.open_turn(tx, parent.id)):
        conversation, turn = parent, outer.id
    for address, keys in feeds.items():
        feed = digest(address)
        before = (tx.value("SELECT items FROM feeds_seen WHERE subject = ? AND feed = ?", grantee, feed) or "").split()
        sql = "SELECT items FROM feeds_offered WHERE turn = ? AND subject = ? AND feed = ?"
        offered = (tx.value(sql, turn, grantee, feed) or "").split()
        after = list(dict.fromkeys(keys + offered + before))[:MOST_ITEMS]
        tx.run("REPLACE INTO feeds_offered VALUES (?, ?, ?, ?)", turn, grantee, feed, " ".join(after))
        seen[address] = set(before)
    least_recent = "SELECT rowid FROM feeds_seen ORDER BY rowid DESC LIMIT -1 OFFSET ?"
    tx.run(f"DELETE FROM feeds_seen WHERE rowid IN ({least_recent})", MOST_FEEDS)
    return seen
