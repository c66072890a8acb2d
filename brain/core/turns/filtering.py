"""What a provider's content filter refuses is withheld from later requests, or it would block them all.

The stored messages stay as they are, so /retry with another model sends them whole.
"""

from collections.abc import Iterable

from brain.core.base.phrases import phrase
from brain.core.chat import outbox
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.store.history import SHOWN, SUSPECTED, WITHHELD
from brain.core.store.turns import Turn
from brain.core.turns import compaction_view, control


def refused(tx: Tx, turn: Turn, why: str) -> None:
    """Withholds what is new since the model last answered. If that did not help, it withholds older messages."""
    conversation = conversations.get(tx, turn.conversation)
    rows = history.stored(tx, conversation.id)
    answered = max((row.id for row in rows if row.role == "assistant"), default=0)
    new = [row for row in rows if row.id > answered]
    asked = {row.id for row in rows if row.turn == turn.id and row.role == "user"}
    results = [row.id for row in new if row.role == "tool" and row.turn == turn.id and not row.withheld]
    others = [row.id for row in rows if not row.withheld and row.id not in asked]
    if results:
        _mark(tx, conversation, results, WITHHELD)
    elif conversation.kind != "chat":  # A job or an agent has only its task, so there is nothing to leave out.
        control.fail_turn(tx, turn, why)
    elif others and any(row.withheld for row in new) and all(row.withheld != SUSPECTED for row in rows):
        _mark(tx, conversation, others, SUSPECTED)
        compaction_view.drop_all(tx, conversation.id)
    else:
        _mark(tx, conversation, (row.id for row in rows if row.withheld == SUSPECTED), SHOWN)
        _mark(tx, conversation, (row.id for row in new), WITHHELD)
        cure = phrase("I leave that message out from now on. Try other words, or /model and then /retry.")
        control.fail_turn(tx, turn, f"{why}\n\n{cure}")


def accepted(tx: Tx, conversation: Conversation) -> None:
    if history.confirm_suspects(tx, conversation.id):
        text = phrase(
            "The provider's filter refuses something earlier in this conversation, so I go on without it all."
        )
        outbox.add(tx, conversation.chat, text, conversation=conversation.id)


def _mark(tx: Tx, conversation: Conversation, messages: Iterable[int], state: int) -> None:
    history.change(tx, conversation.id, messages, withheld=state)
    # They may have carried a notice of changed instructions, which must then be given again.
    conversations.set_sections_seen(tx, conversation.id, {})
