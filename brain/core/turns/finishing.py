"""A guided model does not follow one call with another, so the program takes the usual next steps for it."""

import json
import re

from brain.core.base.messages import Message, ToolCall
from brain.core.models import guided
from brain.core.store import history, turns
from brain.core.store.database import Tx
from brain.core.store.turns import Call, Turn
from brain.core.tools.changes import rows as changes
from brain.core.turns import receipts

SEND_FILE = "send_file"
MOST_SENT = 3
_QUESTION_MARK = re.compile("[?？؟]")


def finish(tx: Tx, turn: Turn, latest: list[Call]) -> bool:
    """After calls that changed something, it sends the files that they made, and lets the receipt be the answer.

    Both are ordinary calls, which pass the gate. Returns whether it added any.
    """
    if not latest or any(call.outcome != "ok" or call.read_only or call.is_late for call in latest):
        return False
    next_calls = _sending(tx, turn) or _closing(tx, turn, latest)
    if next_calls:
        history.append(tx, turn.conversation, turn.id, Message("assistant", tuple(next_calls)))
    for call in next_calls:
        turns.add_call(tx, turn.id, call)
    return bool(next_calls)


def _sending(tx: Tx, turn: Turn) -> list[ToolCall]:
    if any(call.name == SEND_FILE for call in turns.calls_of(tx, turn.id)):
        return []
    files = changes.summary(tx, turn.id)
    made = [path for path in (*files.created, *files.changed) if path.is_file()][:MOST_SENT]
    return [guided.new_call(SEND_FILE, json.dumps({"file": str(path)}, ensure_ascii=False)) for path in made]


def _closing(tx: Tx, turn: Turn, latest: list[Call]) -> list[ToolCall]:
    if not any(call.name == SEND_FILE for call in latest):
        said = (history.read(tx, row) for row in history.stored(tx, turn.conversation, turn.id) if row.role == "user")
        if not receipts.lines_of(tx, turn.id) or any(_QUESTION_MARK.search(message.text) for message in said):
            return []
    return [guided.new_call(guided.CLOSE_TURN, "{}")]
