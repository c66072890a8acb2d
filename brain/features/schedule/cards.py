"""A job has one open card at most. Its later runs go on meanwhile, without the calls that would need another."""

from brain.core.chat import prompts
from brain.core.chat.prompts import Prompt
from brain.core.store import conversations, turns
from brain.core.store.database import Tx
from brain.core.turns import control
from brain.features.schedule import run_rows
from brain.features.schedule.run_rows import Run

RENEW_SECONDS = 20 * 3600  # so that a daily job asks afresh each day, whatever the clocks do
NOT_ASKED = (
    "Not run: it needs the owner, who has yet to answer this job's earlier question. "
    "Do what can be done without it, and say what is left."
)


def of_run(tx: Tx, run: Run) -> list[Prompt]:
    family = conversations.family(tx, run.conversation) if run.conversation else []
    return [card for member in family for card in _holding_calls(tx, member)]


def on_suspended(tx: Tx, call: int) -> None:
    """The new card has not left yet, so one that is withdrawn here is never seen."""
    if not (waiting := turns.find_call(tx, call)):
        return
    turn = turns.get(tx, waiting.turn)
    new = _holding_calls(tx, turn.conversation)
    if not new or not (run := run_rows.of_conversation(tx, conversations.root(tx, turn.conversation))):
        return
    for other in run_rows.open_of_job(tx, run.job):
        if other.id != run.id and other.state == "running" and other.conversation and (old := of_run(tx, other)):
            if run.cause != "hand" and tx.believed - old[0].created_at < RENEW_SECONDS:
                _go_on_without(tx, turn.id, new)
                return
            control.cancel(tx, other.conversation)


def _holding_calls(tx: Tx, conversation: int) -> list[Prompt]:
    return [card for card in prompts.waiting(tx, conversation=conversation) if card.call]


def _go_on_without(tx: Tx, turn: int, cards: list[Prompt]) -> None:
    # What was to come after the call may depend on it.
    for call in turns.latest_calls(tx, turn):
        if call.state in ("waiting", "proposed"):
            turns.finish_call(tx, call, "refused", NOT_ASKED)
    for card in cards:
        prompts.settle(tx, card, None)
    turns.resume(tx, turn)
