"""How much may happen without approval after outside content. A conversation and its agents share one allowance.

Outside content could steer the model into leaking data by its choice of link or its timing. Bits measure that leak.
"""

import math
from typing import NamedTuple

from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

BITS = 64
"""What the choice among known links may convey, for each message of the owner's."""
MOST_CHANGES = 10
MOST_WRITES = 40
# A job has no message of the owner's, so it draws on the bits that earlier messages left unused.
MOST_BITS_SAVED = 16 * BITS
PAUSE_SECONDS = 15
"""The unit in which the time between two look-ups is counted. An ordinary step of the model is shorter."""
_SAVED = "gate.bits"
_NOTICED = "gate.noticed"
_UNBOUNDED = 10**9


class Cost(NamedTuple):
    bits: float = 0
    changes: int = 0
    writes: int = 0

    def at_least(self, other: "Cost") -> "Cost":
        return Cost(max(self.bits, other.bits), max(self.changes, other.changes), max(self.writes, other.writes))


FREE = Cost()


def left(tx: Tx, conversation: Conversation) -> Cost:
    sql = "SELECT bits, changes, writes, lifted FROM allowances WHERE conversation = ?"
    bits, changes, writes, lifted = tx.one(sql, conversations.root(tx, conversation.id)) or (0, 0, 0, False)
    bits_left = max(0, min(BITS - bits, _saved(tx)))
    if lifted:
        return Cost(bits_left, _UNBOUNDED, _UNBOUNDED)
    return Cost(bits_left, MOST_CHANGES - changes, MOST_WRITES - writes)


def spend(tx: Tx, conversation: int, cost: Cost) -> None:
    if cost == FREE:
        return
    sql = """INSERT INTO allowances (conversation, bits, changes, writes) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET bits = bits + ?2, changes = changes + ?3, writes = writes + ?4"""
    tx.run(sql, conversations.root(tx, conversation), *cost)
    tx.remember(_SAVED, str(_saved(tx) - cost.bits))


def of_pause(tx: Tx, conversation: Conversation) -> float:
    """The bits that the model could convey by how long it let pass since the last look-up, or the owner's message."""
    root = conversations.root(tx, conversation.id)
    whose, _, at = tx.recall(_NOTICED).partition(" ")
    since = max(history.owner_wrote_at(tx, root), float(at) if whose == str(root) else 0) or tx.now
    return math.log2(1 + max(0, tx.now - since) // PAUSE_SECONDS)


def note_noticed(tx: Tx, conversation: int) -> None:
    """Another host can see that a call runs now. Only the latest is kept, which can only overstate a pause."""
    tx.remember(_NOTICED, f"{conversations.root(tx, conversation)} {tx.now}")


def renew(tx: Tx, conversation: int) -> None:
    """The owner has written."""
    tx.run("DELETE FROM allowances WHERE conversation = ?", conversation)
    _credit(tx)


def extend(tx: Tx, conversation: int, bound: str) -> None:
    """The owner has approved a call that was past the bound on "changes" or on "links"."""
    change = {"changes": "lifted = 1", "links": "bits = 0"}[bound]
    tx.run(f"UPDATE allowances SET {change} WHERE conversation = ?", conversations.root(tx, conversation))
    if bound == "links":
        _credit(tx)


def _saved(tx: Tx) -> float:
    return float(tx.recall(_SAVED) or 0)


def _credit(tx: Tx) -> None:
    if (saved := _saved(tx)) < MOST_BITS_SAVED:
        tx.remember(_SAVED, str(min(saved + BITS, MOST_BITS_SAVED)))
