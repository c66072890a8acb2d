"""Turns and their tool calls, as rows."""

import json
from dataclasses import dataclass
from typing import Literal

from brain.core.base.messages import Image, Message, Note, Part, ToolResult, dump_parts, load_parts
from brain.core.store import history
from brain.core.store.conversations import WAKE
from brain.core.store.database import Event, Tx

Outcome = Literal["ok", "failed", "refused", "stopped", "unknown"]


class TurnOver(Exception):
    """The turn was stopped while this step was being prepared."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    id: int
    conversation: int
    state: Literal["running", "waiting", "done", "stopped", "failed"]
    started_at: float
    ended_at: float | None
    steps: int
    spoken: bool
    strikes: int
    alone: bool
    delay: float
    clocked_at: float


@dataclass(frozen=True, kw_only=True)
class Call:
    id: int
    turn: int
    call_id: str
    name: str
    arguments: str
    state: Literal["proposed", "waiting", "approved", "started", "done"]
    fingerprint: str
    read_only: bool
    answers: str
    wake_at: float | None
    outcome: str
    result: str | None
    ends_turn: bool
    created_at: float
    ended_at: float | None

    @property
    def is_late(self) -> bool:
        """It was approved after the model had gone on without it, so no message of the model's awaits its result."""
        return not self.call_id


TURN_STARTED = Event[Turn]()
CALL_STARTED = Event[Call]()
"""The call has passed the gate. One that has waited for an answer starts again."""
CALL_ENDED = Event[Call]()
"""The call has its outcome. One that was refused never started."""
SUSPENDED = Event[int](deferred=True)
"""This call has begun to wait, and any card for it has been raised."""
ALARM_SET = Event[float]()


def start_turn(tx: Tx, conversation: int) -> Turn:
    turn = require_open(tx, tx.insert("turns", conversation=conversation, state="running", started_at=tx.now))
    tx.emit(TURN_STARTED, turn)
    return turn


def open_turn(tx: Tx, conversation: int) -> Turn | None:
    row = tx.one("SELECT * FROM turns WHERE conversation = ? AND ended_at IS NULL", conversation)
    return Turn(**row) if row else None


def require_open(tx: Tx, turn: int) -> Turn:
    row = tx.one("SELECT * FROM turns WHERE id = ? AND ended_at IS NULL", turn)
    if row is None:
        raise TurnOver
    return Turn(**row)


def pause(tx: Tx, turn: int) -> None:
    tx.update("turns", turn, state="waiting", strikes=0, alone=False)


def resume(tx: Tx, turn: int) -> None:
    if tx.run("UPDATE turns SET state = 'running' WHERE id = ? AND ended_at IS NULL", turn):
        tx.emit(WAKE, tx.value("SELECT conversation FROM turns WHERE id = ?", turn))


def get_call(tx: Tx, call: int) -> Call:
    return Call(**tx.all("SELECT * FROM calls WHERE id = ?", call)[0])


def latest_calls(tx: Tx, turn: int) -> list[Call]:
    """The calls of the model's latest message, until their results have joined the history."""
    sql = "SELECT * FROM calls WHERE turn = ? AND (state != 'done' OR result IS NOT NULL) ORDER BY id"
    return [Call(**row) for row in tx.all(sql, turn)]


def start_call(tx: Tx, call: int) -> None:
    tx.update("calls", call, state="started")
    tx.emit(CALL_STARTED, get_call(tx, call))


def finish_call(tx: Tx, call: Call, outcome: Outcome, text: str, images: tuple[Image, ...] = ()) -> None:
    parts: tuple[Part, ...] = (ToolResult(call.call_id, call.name, tx.mask(text), failed=outcome != "ok"), *images)
    tx.update("calls", call.id, state="done", outcome=outcome, result=dump_parts(parts), wake_at=None, ended_at=tx.now)
    tx.update("turns", call.turn, strikes=0, alone=False)
    tx.emit(CALL_ENDED, get_call(tx, call.id))


def suspend_call(tx: Tx, call: int, wake_at: float | None = None) -> None:
    tx.update("calls", call, state="waiting", wake_at=wake_at)
    tx.emit(SUSPENDED, call)
    if wake_at is not None:
        tx.emit(ALARM_SET, wake_at)


def answer_call(tx: Tx, call_id: int, answer: object) -> None:
    """Gives a waiting tool what it waited for. None says that the owner wrote something else instead."""
    call = get_call(tx, call_id)
    if call.state == "waiting":
        answers = tx.mask(json.dumps([*json.loads(call.answers), answer], ensure_ascii=False))
        tx.update("calls", call.id, state="approved", answers=answers, wake_at=None)
        resume(tx, call.turn)


def run_late(tx: Tx, call: int) -> None:
    tx.run("INSERT OR IGNORE INTO late_calls VALUES (?)", call)


def take_late_calls(tx: Tx, turn: Turn) -> list[Call]:
    """Gives the turn a copy of each call of its conversation that has been approved late."""
    sql = """SELECT call FROM late_calls CROSS JOIN calls ON calls.id = call CROSS JOIN turns ON turns.id = turn
        WHERE conversation = ?"""
    if not (late := tx.column(f"{sql} ORDER BY call", turn.conversation)):
        return []
    for call in (get_call(tx, number) for number in late):
        same = {key: getattr(call, key) for key in ("name", "arguments", "fingerprint", "read_only", "created_at")}
        tx.insert("calls", turn=turn.id, call_id="", state="approved", **same)
        tx.run("DELETE FROM late_calls WHERE call = ?", call.id)
    return latest_calls(tx, turn.id)


def drop_late_calls(tx: Tx, conversation: int) -> None:
    sql = "SELECT 1 FROM calls JOIN turns ON turns.id = turn WHERE calls.id = late_calls.call AND conversation = ?"
    tx.run(f"DELETE FROM late_calls WHERE EXISTS ({sql})", conversation)


def append_results(tx: Tx, turn: Turn) -> None:
    calls = latest_calls(tx, turn.id)
    parts: list[Part] = [part for call in calls for part in load_parts(call.result or "[]")]
    if parts:
        parts.sort(key=lambda part: isinstance(part, Image))
        message = Message("user", tuple(map(_as_note, parts))) if calls[0].is_late else Message("tool", tuple(parts))
        history.append(tx, turn.conversation, turn.id, message)
        tx.run("UPDATE calls SET result = NULL WHERE turn = ? AND result IS NOT NULL", turn.id)


def _as_note(part: Part) -> Part:
    return Note(f"[The result of {part.name}:]\n{part.text}") if isinstance(part, ToolResult) else part
