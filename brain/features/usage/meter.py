"""Writes a row of `usage` for every model call."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.base.messages import Usage
from brain.core.models.client import Attempt
from brain.core.models.providers import Model
from brain.core.store.conversations import Conversation
from brain.core.store.database import Event, Tx
from brain.features.usage import prices, rows

USED = Event[int]()
"""A row has been added to `usage`."""
UNPRICED = Event[None]()


def record_attempts(
    tx: Tx, conversation: Conversation | None, attempts: Sequence[Attempt], estimate: int, purpose: str = ""
) -> None:
    """What the provider did not count, because it never does or because the call broke off, is guessed."""
    for attempt in attempts:
        if attempt.billed:
            usage, written = attempt.usage, attempt.characters // 4
            output = (usage.output or written) if attempt.whole else max(usage.output, written)
            known = replace(usage, input=usage.input or estimate, output=output)
            record(tx, conversation, attempt.model, known, purpose, guessed=known != usage)


def record(
    tx: Tx, conversation: Conversation | None, model: Model, usage: Usage, purpose: str = "", *, guessed: bool = False
) -> None:
    pricing, cost = ("local", 0.0) if model.free else prices.price(tx, model.name, tx.believed, usage)
    purpose = purpose or (conversation.kind if conversation else "other")
    row = rows.add(
        tx, conversation, usage, model=model.name, purpose=purpose, guessed=guessed, pricing=pricing, cost=cost
    )
    tx.emit(USED, row)
    if pricing == "due":
        tx.emit(UNPRICED, None)
