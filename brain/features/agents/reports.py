"""From an agent's last words to its parent: as a call's result if the parent asks, and else as a message."""

from collections.abc import Sequence

from brain.core.base.messages import Note
from brain.core.chat import activity
from brain.core.store import conversations, turns
from brain.core.store.conversations import Entry
from brain.core.store.database import Tx
from brain.core.store.turns import Call
from brain.core.turns import control
from brain.core.turns.control import Ended
from brain.features.agents import rows
from brain.features.agents.rows import Agent
from brain.toolkit import background, results

_ENDINGS = {"done": "reports", "failed": "failed", "stopped": "was stopped"}


def text_of(agent: Agent) -> str:
    return f"[{agent.label} {_ENDINGS[agent.state]}:]\n{agent.report or '(It said nothing.)'}"


def take(tx: Tx, call: Call, parent: int, batch: Sequence[int]) -> list[Agent] | None:
    """The reports of a whole batch, or without one, any that are ready. None means that the call must wait."""
    turns.require_open(tx, call.turn)
    if (ready := _ready_reports(tx, call, parent, batch)) is not None:
        for agent in ready:
            rows.update(tx, agent.id, read_by=call.id)
    return ready


def begin_wait(tx: Tx, call: Call, parent: int, batch: Sequence[int]) -> None:
    if _ready_reports(tx, call, parent, batch) is not None:  # since the tool looked
        turns.answer_call(tx, call.id, True)
    elif conversations.has_entries(tx, parent):
        control.interrupt_waiting(tx, parent)
    else:
        rows.begin_wait(tx, call.id)


def _ready_reports(tx: Tx, call: Call, parent: int, batch: Sequence[int]) -> list[Agent] | None:
    """None while there is something to wait for."""
    busy = {agent.id for agent in rows.running_under(tx, parent)}
    if batch:
        return None if busy & {*batch} else rows.started_by(tx, call.id)
    over = (agent for agent in rows.under(tx, parent) if agent.state != "running")
    return [agent for agent in over if agent.read_by in (None, call.id, rows.ON_REQUEST)] or (None if busy else [])


def cancel(tx: Tx, agent: Agent) -> None:
    """For the parent, which needs no report of it."""
    if agent.state == "running":
        _close(tx, agent, "stopped", rows.AS_MESSAGE)
    control.cancel(tx, agent.id)


def on_ended(tx: Tx, ended: Ended) -> None:
    conversation = ended.conversation
    if ended.ending == "stopped":
        return
    if ended.ending == "failed" and conversation.kind != "chat":
        for child in rows.running_under(tx, conversation.id):
            cancel(tx, child)
    else:
        _post_unread(tx, conversation.id)
    if (agent := rows.find(tx, conversation.id)) and agent.state == "running":
        report = tx.mask("\n\n".join(filter(None, (agent.report, ended.text))))
        rows.update(tx, agent.id, report=report)
        if not (activity.is_busy(tx, agent.id) or rows.running_under(tx, agent.id)):
            _close(tx, agent, ended.ending, None)
            _notify_parent(tx, agent.parent)
    elif conversation.kind == "job" and turns.follows_a_result(tx, ended.turn):
        # A job delivers one result. What its agents brought in after that would otherwise reach nobody.
        text = results.without_token(ended.text)
        if text:
            background.deliver_answer(tx, ended._replace(text=text))


def on_stopped(tx: Tx, conversation: int) -> None:
    """Reports that were ready are kept for whoever asks, and start no turn after a /stop."""
    for member in conversations.family(tx, conversation):
        for agent in rows.unread(tx, member):
            _close(tx, agent, "stopped" if agent.state == "running" else agent.state, rows.ON_REQUEST)
    if (own := rows.find(tx, conversation)) and own.state == "running":
        idle_chat = conversations.get(tx, own.parent).kind == "chat" and not turns.open_turn(tx, own.parent)
        _close(tx, own, "stopped", rows.ON_REQUEST if idle_chat else None)
        if not idle_chat:
            _notify_parent(tx, own.parent)


def _close(tx: Tx, agent: Agent, state: str, read_by: int | None) -> None:
    rows.update(tx, agent.id, state=state, read_by=read_by)
    tx.emit(rows.CHANGED, agent.board)


def _notify_parent(tx: Tx, parent: int) -> None:
    if turn := turns.open_turn(tx, parent):
        for call in rows.end_waits(tx, turn.id):
            turns.answer_call(tx, call, True)
    else:
        _post_unread(tx, parent)


def _post_unread(tx: Tx, parent: int) -> None:
    for agent in (agent for agent in rows.unread(tx, parent) if agent.state != "running"):
        rows.update(tx, agent.id, read_by=rows.AS_MESSAGE)
        report = Note(conversations.labelled(text_of(agent), agent.outside))
        conversations.enqueue(tx, conversations.get(tx, parent), Entry((report,), agent.outside))
