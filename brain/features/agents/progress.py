"""The board: one message that shows the phases and agents. It has the number of the turn that began the work."""

from collections.abc import Mapping

from brain.core.base.phrases import phrase, plain, shorten
from brain.core.chat import outbox
from brain.core.chat.channel import Channel, Edits
from brain.core.store import conversations, turns
from brain.core.store.database import Tx
from brain.core.store.turns import Call, Turn
from brain.features.agents import rows
from brain.features.agents.rows import Agent

MARKS = {"running": "⏳", "failed": "❌", "done": "✅", "stopped": "✖️"}
MOST_SHOWN = 40


def board_for(tx: Tx, turn: Turn) -> int:
    """Work that is still going on keeps its board, although a report or a message has begun another turn."""
    own = rows.find(tx, turn.conversation)
    at_work = [own] if own else rows.running_under(tx, turn.conversation)
    return at_work[0].board if at_work else turn.id


def plan(tx: Tx, call: Call, phases: list[str]) -> None:
    board = board_for(tx, turns.require_open(tx, call.turn))
    rows.set_phases(tx, board, [shorten(tx.mask(phase), 60) for phase in phases])
    tx.emit(rows.CHANGED, board)


def show(tx: Tx, channels: Mapping[str, Channel], board: int) -> None:
    top = conversations.get(tx, turns.get(tx, board).conversation)
    # Nobody watches a scheduled job, and a channel that cannot edit would get a message for every step.
    if top.grantee or not isinstance(channels.get(top.chat.channel), Edits):
        return
    agents, planned = rows.on_board(tx, board), rows.phases(tx, board)
    phases: dict[str, tuple[str, list[Agent]]] = {name.casefold(): (name, []) for name in ["", *planned]}
    for agent in agents[-MOST_SHOWN:]:
        phases.setdefault(agent.phase.casefold(), (agent.phase, []))[1].append(agent)
    over = sum(agent.state != "running" for agent in agents)
    lines: list[str] = [phrase("Agents: {over} of {count} finished", over=over, count=len(agents))] if agents else []
    for name, members in phases.values():
        if name:
            mark = next((MARKS[state] for state in MARKS if any(a.state == state for a in members)), "⬜")
            lines.append(f"{mark} **{plain(name)}**")
        lines += (f"{'· ' if name else ''}{MARKS[agent.state]} {plain(agent.name)}" for agent in members)
    if lines:
        outbox.update(tx, top.chat, f"agents:{board}", "\n".join(lines), conversation=top.id)
