"""Agents as the journal has them. Each is a conversation with a parent, and shares its number."""

import json
from dataclasses import dataclass
from typing import Literal

from brain.core.base.errors import Problem
from brain.core.store.database import Event, Tx, record

KIND = "agent"
AS_MESSAGE, ON_REQUEST = 0, -1
"""Values of `read_by` that are no call."""

CHANGED = Event[int]()
"""Something on this board has changed."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    id: int
    parent: int
    outside: str
    name: str
    phase: str
    tools: list[str] | None
    board: int
    state: Literal["running", "done", "failed", "stopped"]
    report: str
    read_by: int | None

    @property
    def label(self) -> str:
        return f"Agent {self.id} ({self.name})"


def add(tx: Tx, conversation: int, name: str, phase: str, tools: list[str] | None, board: int) -> None:
    listed = None if tools is None else json.dumps(tools)
    tx.insert("agents", id=conversation, name=name, phase=phase, tools=listed, board=board, state="running")


def update(tx: Tx, agent: int, **columns: object) -> None:
    tx.update("agents", agent, **columns)


def find(tx: Tx, conversation: int) -> Agent | None:
    return next(iter(_where(tx, "id = ?", conversation)), None)


def under(tx: Tx, parent: int) -> list[Agent]:
    return _where(tx, "parent = ?", parent)


def running_under(tx: Tx, parent: int) -> list[Agent]:
    return _where(tx, "parent = ? AND state = 'running'", parent)


def unread(tx: Tx, parent: int) -> list[Agent]:
    return _where(tx, "parent = ? AND read_by IS NULL", parent)


def running(tx: Tx) -> set[int]:
    return set(tx.column("SELECT id FROM agents WHERE state = 'running'"))


def on_board(tx: Tx, board: int) -> list[Agent]:
    return _where(tx, "board = ?", board)


def note_start(tx: Tx, call: int, agent: int) -> None:
    tx.insert("agent_starts", call=call, agent=agent, at=tx.now)


def started_by(tx: Tx, call: int) -> list[Agent]:
    return _where(tx, "id IN (SELECT agent FROM agent_starts WHERE call = ?)", call)


def starts_since(tx: Tx, agents: list[int], since: float) -> int:
    sql = "SELECT count(*) FROM agent_starts WHERE at >= ? AND agent IN (SELECT value FROM json_each(?))"
    return int(tx.value(sql, since, json.dumps(agents)))


def begin_wait(tx: Tx, call: int) -> None:
    tx.run("INSERT OR IGNORE INTO agent_waits VALUES (?)", call)


def end_waits(tx: Tx, turn: int) -> list[int]:
    return tx.column("DELETE FROM agent_waits WHERE call IN (SELECT id FROM calls WHERE turn = ?) RETURNING call", turn)


def set_phases(tx: Tx, board: int, phases: list[str]) -> None:
    tx.run("REPLACE INTO workflow_plans VALUES (?, ?)", board, json.dumps(phases))


def phases(tx: Tx, board: int) -> list[str]:
    return list(json.loads(tx.value("SELECT phases FROM workflow_plans WHERE board = ?", board) or "[]"))


def named(tx: Tx, parent: int, name: str) -> Agent:
    """One of the parent's own, by number or by name. Of several with one name, the latest."""
    own, wanted = under(tx, parent), name.casefold().strip()
    number = wanted.removeprefix("agent").strip(" #")
    if found := [a for a in own if str(a.id) == number] or [a for a in own if a.name.casefold() == wanted]:
        return found[-1]
    known = ", ".join(agent.label for agent in own[-20:]) or "none"
    raise Problem(f"You have no agent {name}. Yours: {known}.")


def may_call(tx: Tx, conversation: int, tool: str) -> bool:
    """tool_search and tool_call are always allowed, since the others are reached through them."""
    agent = find(tx, conversation)
    return agent is None or agent.tools is None or tool in (*agent.tools, "tool_search", "tool_call")


def _where(tx: Tx, condition: str, *values: object) -> list[Agent]:
    sql = f"SELECT agents.*, parent, outside FROM agents JOIN conversations USING (id) WHERE {condition} ORDER BY id"
    return [record(Agent, row, tools=json.loads(row["tools"] or "null")) for row in tx.all(sql, *values)]
