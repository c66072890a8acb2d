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
PAUSES = (0, 1, 2, 3, 4, 5, 7, 9, 12, 16, 22, 30, 45, 60)
"""The seconds after one look-up at which the next may leave. The model can only choose among them."""
PAUSE_BITS = 4  # for any of those, which leaves two of the sixteen codes for longer pauses
LONG_STEP_SECONDS = 15  # between the moments that follow
_SAVED = "gate.bits"
_UNBOUNDED = 10**9


class Cost(NamedTuple):
    bits: float = 0
    changes: int = 0
    writes: int = 0

    def at_least(self, other: "Cost") -> "Cost":
        return Cost(max(self.bits, other.bits), max(self.changes, other.changes), max(self.writes, other.writes))


FREE = Cost()


class Moment(NamedTuple):
    at: float
    bits: float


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


def next_moment(tx: Tx, conversation: int) -> Moment:
    """When a look-up that the model asks for now may leave, and what that choice of moment could convey."""
    root = conversations.root(tx, conversation)
    last = tx.value("SELECT noticed_at FROM allowances WHERE conversation = ?", root)
    since = math.ceil(last or history.owner_wrote_at(tx, root) or tx.now)
    if tx.now - since <= PAUSES[-1]:
        return Moment(since + next(pause for pause in PAUSES if since + pause >= tx.now), PAUSE_BITS)
    steps = math.ceil((tx.now - since - PAUSES[-1]) / LONG_STEP_SECONDS)
    # The shares 1/(n(n+1)) add up to one, so all of these moments together fit in the two spare codes.
    return Moment(since + PAUSES[-1] + steps * LONG_STEP_SECONDS, PAUSE_BITS - 1 + math.log2(steps * (steps + 1)))


def note_noticed(tx: Tx, conversation: int, at: float) -> None:
    """The next pause is counted from this moment."""
    sql = "INSERT INTO allowances (conversation, noticed_at) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET noticed_at = ?2"
    tx.run(sql, conversations.root(tx, conversation), at)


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
