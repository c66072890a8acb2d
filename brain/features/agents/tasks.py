"""Giving agents work. A call may run again, after a crash or a wait, and then starts nothing twice."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from brain.core.base.errors import Problem
from brain.core.base.messages import Note
from brain.core.base.phrases import shorten
from brain.core.safety import origins
from brain.core.store import conversations, turns
from brain.core.store.conversations import Conversation, Entry
from brain.core.store.database import Tx
from brain.core.store.turns import Call
from brain.core.turns import control
from brain.features.agents import progress, rows
from brain.features.agents.rows import Agent

MOST_LEVELS = 2
MOST_AT_ONCE = 10
MOST_PER_MESSAGE = 40
_RULES = (
    "You are a sub-agent. The task below is from the agent that started you, not from the owner. Work alone, and "
    "end with a report that stands by itself: it goes to that agent, and the owner does not see it."
)


@dataclass(frozen=True, kw_only=True)
class Task:
    text: str
    name: str = ""
    phase: str = ""
    model: str = ""
    tools: list[str] | None = None


def spawn(tx: Tx, call: Call, tasks: Sequence[Task]) -> list[Agent]:
    turn = turns.require_open(tx, call.turn)
    if started := rows.started_by(tx, call.id):
        return started
    line = conversations.lineage(tx, turn.conversation)
    if len(line) > MOST_LEVELS:
        raise Problem(f"Agents nest {MOST_LEVELS} deep at most. Do this part yourself.")
    _require_room(tx, line[-1], len(tasks), len(tasks))
    parent, board = line[0], progress.board_for(tx, turn)
    for task in tasks:
        name, tools = shorten(tx.mask(task.name.strip() or task.text), 60), _tools(tx, parent, task)
        if parent.outside and task.model:
            origins.note_model_name(tx)
        shared = {"parent": parent.id, "is_group": parent.is_group, "subject": parent.subject}
        child = conversations.create(tx, parent.chat, rows.KIND, title=name, model=task.model or parent.model, **shared)
        listed = None if tools is None else json.dumps(tools)
        phase = shorten(tx.mask(task.phase), 60)
        tx.insert("agents", id=child.id, name=name, phase=phase, tools=listed, board=board, state="running")
        limit = "" if tools is None else f" You may call only these tools: {', '.join(tools) or 'none'}."
        _give(tx, call, parent, child.id, f"[{_RULES}{limit}]\n{task.text}")
    tx.emit(rows.CHANGED, board)
    return rows.started_by(tx, call.id)


def send(tx: Tx, call: Call, name: str, text: str) -> Agent:
    """An agent that waits, even for an approval, gives that up and reads the message."""
    turn = turns.require_open(tx, call.turn)
    if started := rows.started_by(tx, call.id):
        return started[0]
    line, agent = conversations.lineage(tx, turn.conversation), rows.named(tx, turn.conversation, name)
    _require_room(tx, line[-1], 1, agent.state != "running")
    board = progress.board_for(tx, turn)
    unread = agent.report if agent.read_by in (None, rows.ON_REQUEST) else ""
    tx.update("agents", agent.id, state="running", board=board, report=unread, read_by=None)
    control.interrupt_waiting(tx, agent.id)
    _give(tx, call, line[0], agent.id, f"[From the agent that started you, not from the owner:]\n{text}")
    tx.emit(rows.CHANGED, board)
    return agent


def _give(tx: Tx, call: Call, parent: Conversation, agent: int, text: str) -> None:
    tx.insert("agent_starts", call=call.id, agent=agent, at=tx.now)
    tx.update("conversations", agent, planning=parent.planning)
    # A Note, because the gate takes Text for the owner's own words.
    conversations.enqueue(tx, conversations.get(tx, agent), Entry((Note(text),), parent.outside))


def _tools(tx: Tx, parent: Conversation, task: Task) -> list[str] | None:
    """An agent cannot hand on more than it has."""
    own = rows.find(tx, parent.id)
    if task.tools is None:
        return own.tools if own else None
    return [tool for tool in task.tools if rows.may_call(tx, parent.id, tool)]


def _require_room(tx: Tx, top: Conversation, tasks: int, agents: int) -> None:
    family, among = json.dumps(conversations.family(tx, top.id)), "IN (SELECT value FROM json_each(?))"
    busy = tx.value(f"SELECT count(*) FROM agents WHERE state = 'running' AND id {among}", family)
    if busy + agents > MOST_AT_ONCE:
        raise Problem(f"{busy} agents are at work, and {MOST_AT_ONCE} is the limit. Start fewer, or wait for some.")
    # Not for each turn, since a report can start a turn, which could then start agents for ever.
    wrote = """SELECT created_at FROM messages WHERE conversation = ? AND role = 'user'
        AND instr(parts, '"type":"text"') ORDER BY id DESC LIMIT 1"""
    since = tx.value(wrote, top.id) or 0
    given = tx.value(f"SELECT count(*) FROM agent_starts WHERE at >= ? AND agent {among}", since, family)
    if given + tasks > MOST_PER_MESSAGE:
        raise Problem(
            f"Agents have had {given} tasks since the owner last wrote, and {MOST_PER_MESSAGE} is the limit. "
            "Finish with what you have."
        )
