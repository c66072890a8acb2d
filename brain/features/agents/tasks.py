"""Giving agents work. A call may run again, after a crash or a wait, and then starts nothing twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from brain.core.base.errors import Problem
from brain.core.base.messages import Note
from brain.core.base.phrases import shorten
from brain.core.safety import origins
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import Conversation, Entry
from brain.core.store.database import Tx
from brain.core.store.turns import Call
from brain.core.turns import control
from brain.features.agents import progress, rows
from brain.features.agents.named import Named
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
    named: Named = field(default_factory=Named)
    tools: list[str] | None = None


def spawn(tx: Tx, call: Call, tasks: Sequence[Task]) -> list[Agent]:
    turn = turns.require_open(tx, call.turn)
    if started := rows.started_by(tx, call.id):
        return started
    lineage = conversations.lineage(tx, turn.conversation)
    if len(lineage) > MOST_LEVELS:
        raise Problem(f"Agents nest {MOST_LEVELS} deep at most. Do this part yourself.")
    _require_room(tx, lineage[-1], len(tasks), len(tasks))
    parent, board = lineage[0], progress.board_for(tx, turn)
    for task in tasks:
        name, tools = shorten(tx.mask(task.name.strip() or task.text), 60), _tools(tx, parent, task)
        if parent.outside and task.model:
            origins.note_model_name(tx)
        model, think = task.named.model or task.model or parent.model, task.named.think or parent.think
        own = {"title": name, "model": model, "think": think, "parent": parent.id, "is_group": parent.is_group}
        child = conversations.create(tx, parent.chat, rows.KIND, grantee=parent.grantee, **own)
        rows.add(tx, child.id, name, shorten(tx.mask(task.phase), 60), tools, board)
        limit = "" if tools is None else f" You may call only these tools: {', '.join(tools) or 'none'}."
        role = task.named.instructions and f"[The owner's instructions:]\n{task.named.instructions}\n[The task:]\n"
        _give(tx, call, parent, child.id, f"[{_RULES}{limit}]\n{role}{task.text}")
    tx.emit(rows.CHANGED, board)
    return rows.started_by(tx, call.id)


def send(tx: Tx, call: Call, name: str, text: str) -> Agent:
    """An agent that waits, even for an approval, gives that up and reads the message."""
    turn = turns.require_open(tx, call.turn)
    if started := rows.started_by(tx, call.id):
        return started[0]
    lineage, agent = conversations.lineage(tx, turn.conversation), rows.named(tx, turn.conversation, name)
    _require_room(tx, lineage[-1], 1, agent.state != "running")
    board = progress.board_for(tx, turn)
    unread = agent.report if agent.read_by in (None, rows.ON_REQUEST) else ""
    rows.update(tx, agent.id, state="running", board=board, report=unread, read_by=None)
    control.interrupt_waiting(tx, agent.id)
    _give(tx, call, lineage[0], agent.id, f"[From the agent that started you, not from the owner:]\n{text}")
    tx.emit(rows.CHANGED, board)
    return agent


def _give(tx: Tx, call: Call, parent: Conversation, agent: int, text: str) -> None:
    rows.note_start(tx, call.id, agent)
    conversations.update(tx, agent, planning=parent.planning)
    # A Note, because the gate takes Text for the owner's own words.
    conversations.enqueue(tx, conversations.get(tx, agent), Entry((Note(text),), parent.outside))


def _tools(tx: Tx, parent: Conversation, task: Task) -> list[str] | None:
    """An agent cannot hand on more than it has."""
    own = rows.find(tx, parent.id)
    if task.tools is None:
        return own.tools if own else None
    return [tool for tool in task.tools if rows.may_call(tx, parent.id, tool)]


def _require_room(tx: Tx, top: Conversation, tasks: int, agents: int) -> None:
    family = conversations.family(tx, top.id)
    busy = len(rows.running(tx).intersection(family))
    if busy + agents > MOST_AT_ONCE:
        raise Problem(f"{busy} agents are at work, and {MOST_AT_ONCE} is the limit. Start fewer, or wait for some.")
    # Not for each turn, since a report can start a turn, which could then start agents for ever.
    given = rows.starts_since(tx, family, history.owner_wrote_at(tx, top.id))
    if given + tasks > MOST_PER_MESSAGE:
        raise Problem(
            f"Agents have had {given} tasks since the owner last wrote, and {MOST_PER_MESSAGE} is the limit. "
            "Finish with what you have."
        )
