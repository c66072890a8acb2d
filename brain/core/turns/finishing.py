"""A guided model seldom follows one call with another, so the program takes the usual next steps for it."""

import json
import re
from pathlib import Path

from brain.core.base.messages import Message, ToolCall
from brain.core.models import guided
from brain.core.store import history, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.store.turns import Call, Turn
from brain.core.tools.changes import rows as changes
from brain.core.turns import receipts

SEND_FILE = "send_file"
_QUESTION_MARK = re.compile("[?？؟]")


def finish(tx: Tx, conversation: Conversation, turn: Turn, latest: list[Call], folder: Path) -> bool:
    """After its calls have worked, this sends what they wrote in the folder, and then lets the receipt be the answer.

    Both are ordinary calls, which pass the gate. Returns whether it added any.
    """
    if not latest or any(call.outcome != "ok" or call.is_late for call in latest):
        return False
    asking = history.last(tx, turn.conversation, "assistant")
    mark = json.loads((asking and asking.opaque) or "{}")
    if guided.ALSO_ANSWERS not in mark or conversation.kind not in ("chat", "job"):
        return False
    next_calls = _sending(tx, turn, folder)
    if not next_calls and conversation.kind == "chat" and not mark[guided.ALSO_ANSWERS] and _says_it_all(tx, turn):
        next_calls = [guided.new_call(guided.CLOSE_TURN, "{}")]
    if next_calls:
        history.append(tx, turn.conversation, turn.id, Message("assistant", tuple(next_calls), opaque=mark))
    for call in next_calls:
        turns.add_call(tx, turn.id, call)
    return bool(next_calls)


def _sending(tx: Tx, turn: Turn, folder: Path) -> list[ToolCall]:
    if any(call.name == SEND_FILE for call in turns.calls_of(tx, turn.id)):
        return []
    files, folder = changes.summary(tx, turn.id), folder.resolve()
    made = [path for path in (*files.created, *files.changed) if path.resolve().is_relative_to(folder)]
    named = [json.dumps({"file": str(path)}, ensure_ascii=False) for path in made if path.is_file()]
    return [guided.new_call(SEND_FILE, arguments) for arguments in named[: guided.MOST_CALLS]]


def _says_it_all(tx: Tx, turn: Turn) -> bool:
    """Whether the receipt and the files do: nothing was asked or looked up."""
    done = [call for call in turns.calls_of(tx, turn.id) if call.outcome == "ok"]
    said = (row.message.text for row in history.stored(tx, turn.conversation, turn.id) if row.role == "user")
    if any(call.read_only for call in done) or any(map(_QUESTION_MARK.search, said)):
        return False
    return bool(receipts.lines_of(tx, turn.id)) or any(call.name == SEND_FILE for call in done)
