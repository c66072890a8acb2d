"""A turn that cannot reach its model waits in the journal, and retries with a growing pause."""

from collections.abc import Callable

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.chat import outbox
from brain.core.models.errors import Outage
from brain.core.store import turns
from brain.core.store.conversations import Conversation, lineage
from brain.core.store.database import Tx
from brain.core.store.turns import ALARM_SET, Turn
from brain.core.turns import control

PAUSES = (5, 10, 20, 40, 80, 160, 300)
MOST_SUSPICIONS = 5
QUIET_SECONDS = 60  # for which background work waits before its chat is told
SPACING_SECONDS = 1  # between the turns that go on when it is over
_WAITS = """outage_waits JOIN turns ON turns.id = turn AND ended_at IS NULL
    JOIN conversations ON conversations.id = conversation"""


def hold(
    tx: Tx, may_wait: Callable[[Conversation], bool], turn: Turn, model: str, outage: Outage, *, paid: bool, asked: bool
) -> None:
    """`paid`: the failed call had produced output. `asked`: it carried a new message of the owner's."""
    line = lineage(tx, turns.require_open(tx, turn.id).conversation)
    conversation, root = line[0], line[-1]
    tx.run("INSERT OR IGNORE INTO outage_waits (turn, model, since) VALUES (?, ?, ?)", turn.id, model, tx.believed)
    (wait,) = tx.all("SELECT * FROM outage_waits WHERE turn = ?", turn.id)
    # A request that costs each time, or that fails while others are answered, must not be tried for ever.
    suspicions = wait["suspicions"] + bool(paid or (wait["others_answered"] and not outage.wait))
    if suspicions >= MOST_SUSPICIONS or not may_wait(root):
        again = phrase("{why} /retry tries again.", why=outage)
        control.fail_turn(tx, turn, again if conversation.kind == "chat" else phrase("{why}", why=outage))
        return
    retry_at = tx.believed + max(outage.wait, PAUSES[min(wait["tries"], len(PAUSES) - 1)])
    notified = _notify(tx, conversation, turn, outage, tx.believed - wait["since"], again=asked or not wait["notified"])
    sql = """UPDATE outage_waits SET model = ?, tries = tries + 1, suspicions = ?, others_answered = 0, retry_at = ?,
        notified = notified OR ? WHERE turn = ?"""
    tx.run(sql, model, suspicions, retry_at, notified, turn.id)
    turns.pause(tx, turn.id)
    tx.emit(ALARM_SET, retry_at)


def _notify(tx: Tx, conversation: Conversation, turn: Turn, outage: Outage, waited: float, *, again: bool) -> bool:
    """Each message of the owner's gets an answer. All other work of a chat shares one notice."""
    chat = conversation.chat
    if conversation.kind == "chat":
        text, due = phrase("{why} I keep trying, and answer when it is back. /stop gives up.", why=outage), again
    else:
        text = phrase(
            '"{title}" has failed for now: {why} I keep trying. It, and whatever else waits, will come late.',
            title=conversation.title,
            why=outage,
        )
        notified = f"SELECT 1 FROM {_WAITS} WHERE outage_waits.notified AND chat = ?"
        due = waited >= QUIET_SECONDS and not tx.one(notified, chat.key)
    if due:
        outbox.add(tx, chat, text, conversation=conversation.id)
    return due


def answered(tx: Tx, turn: Turn, model: str) -> None:
    """The model is back. Notes how late this turn is, and has the other turns that wait for it try again."""
    if since := tx.value("DELETE FROM outage_waits WHERE turn = ? RETURNING since", turn.id):
        for conversation in lineage(tx, turn.conversation):
            if late := turns.open_turn(tx, conversation.id):
                turns.update(tx, late.id, delay=max(late.delay, tx.believed - since))
    sql = "UPDATE outage_waits SET others_answered = 1 WHERE model = ? AND NOT others_answered RETURNING turn"
    _retry_soon(tx, tx.column(sql, model))


def try_now(tx: Tx) -> None:
    """For when something has changed that may help, such as the choice of model."""
    _retry_soon(tx, tx.column("SELECT turn FROM outage_waits"))


def _retry_soon(tx: Tx, waiting: list[int]) -> None:
    for place, turn in enumerate(sorted(waiting)):
        at = tx.believed + place * SPACING_SECONDS
        tx.run("UPDATE outage_waits SET retry_at = min(retry_at, ?) WHERE turn = ?", at, turn)
    if waiting:
        tx.emit(ALARM_SET, tx.believed)


def wake_due(tx: Tx, server: ServerState) -> float | None:
    """Returns when the next try is due."""
    tx.run("DELETE FROM outage_waits WHERE (SELECT ended_at FROM turns WHERE id = turn)")
    for turn, chat in tx.all(f"SELECT turn, chat FROM {_WAITS} WHERE retry_at <= ? ORDER BY turn", tx.believed):
        if server.handles(Chat.from_key(chat)):
            tx.run("UPDATE outage_waits SET retry_at = NULL WHERE turn = ?", turn)
            turns.resume(tx, turn)
    next_at: float | None = tx.value("SELECT min(retry_at) FROM outage_waits WHERE retry_at > ?", tx.believed)
    return next_at


def holds(tx: Tx, turn: Turn) -> bool:
    return tx.one("SELECT 1 FROM outage_waits WHERE turn = ?", turn.id) is not None
