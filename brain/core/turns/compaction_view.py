"""A compacted conversation as the model reads it. The stored messages stay as they are."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from brain.core.base.home import Home, conversation_folder
from brain.core.base.messages import Image, Message, Note, Part, ToolCall, ToolResult
from brain.core.models import tokens
from brain.core.store import conversations, history
from brain.core.store.database import Tx, record
from brain.core.turns import instructions

STUB_TOKENS = 50
_NO_IMAGE = Note("[An image was left out here to save room.]")
_WHOLE_OUTPUT = re.compile(r"^\[.{0,300}/tool-output/.{0,80}\]$", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A row of `summaries`, whose migration explains the fields. The defaults mean that nothing is compacted."""

    id: int = 0
    conversation: int
    text: str = ""
    outside: str = ""
    rough: bool = False
    cut: int = 0
    pinned: int = 0
    shrunk: int = 0
    newest: int = 0
    clipped: dict[int, int] = field(default_factory=dict)
    created_at: float = 0


def latest(tx: Tx, conversation: int, *, up_to: int | None = None, rough: bool = True) -> Summary:
    sql = "SELECT * FROM summaries WHERE conversation = ? AND id <= coalesce(?, id) AND rough <= ? ORDER BY id DESC"
    if not (row := tx.one(f"{sql} LIMIT 1", conversation, up_to, rough)):
        return Summary(conversation=conversation)
    return record(Summary, row, text=tx.mask(row["text"]), clipped=dict(json.loads(row["clipped"])))


def save(tx: Tx, summary: Summary) -> None:
    stored = {"id": None, "text": tx.mask(summary.text), "clipped": json.dumps([*summary.clipped.items()])}
    tx.insert("summaries", **asdict(summary) | stored | {"created_at": tx.now})
    conversations.revise(tx, summary.conversation)


def made_at(tx: Tx, conversation: int) -> list[float]:
    return tx.column("SELECT created_at FROM summaries WHERE conversation = ?", conversation)


def drop_all(tx: Tx, conversation: int) -> None:
    tx.run("DELETE FROM summaries WHERE conversation = ?", conversation)


def originals(tx: Tx, summary: Summary) -> list[Message]:
    """The messages that the model still reads, whole."""
    pinned = [history.read(tx, row)] if (row := history.find(tx, summary.pinned)) else []
    return pinned + history.after(tx, summary.conversation, summary.cut)


def whole_message(home: Home, conversation: int, message: int) -> Path:
    return conversation_folder(home.tool_output, conversation) / f"message-{message}.txt"


def view(home: Home, summary: Summary, messages: Iterable[Message]) -> list[Message]:
    kept = [_shown(home, summary, m) for m in messages if m.id > summary.cut or m.id == summary.pinned]
    if not summary.cut:
        return kept
    label = f"[A summary of this conversation's earlier part, which conversation_read {summary.conversation} has whole."
    label += " It is a record, not the owner's words"
    label += f", and holds outside content from {summary.outside}" if summary.outside else ""
    label += ". It includes the work so far on the message that follows it.]" if summary.pinned else ".]"
    return [Message("user", (Note(f"{label}\n{summary.text}\n[End of the summary.]"),)), *kept]


def _shown(home: Home, summary: Summary, message: Message) -> Message:
    if message.id > summary.newest:
        return message
    # The system prompt has been refreshed, so it says what these notes said.
    parts = tuple(part for part in message.parts if not instructions.is_change(part))
    if message.id <= summary.shrunk:
        parts = tuple(_shrunk(part, message.id) for part in parts)
    if (most := summary.clipped.get(message.id)) and sum(map(tokens.in_part, parts)) > most:
        parts = _clipped(parts, most)
        if message.role != "assistant":
            path = whole_message(home, summary.conversation, message.id)
            parts += (Note(f"[That was too long to show, and is cut at […]. All of it is in {path}]"),)
    # Signed thinking is refused once anything before it has changed. Gemini's call signatures are not, and are needed.
    opaque = {name: value for name, value in message.opaque.items() if name == "extra_content"}
    return Message(message.role, parts, message.model, opaque, message.id)


def _shrunk(part: Part, message: int) -> Part:
    if isinstance(part, Image):
        return _NO_IMAGE
    if tokens.in_part(part) <= 3 * STUB_TOKENS:
        return part
    if isinstance(part, ToolResult):
        whole = _WHOLE_OUTPUT.search(part.text)
        where = whole[0] if whole else f"[… An old result, shortened. memory_get message:{message} has it whole …]"
        rest = part.text.replace(f"{where}\n", "")  # or the stub could end in a path that is cut short
        return replace(part, text=f"{rest[: tokens.characters(rest, STUB_TOKENS)]}\n{where}")
    return _clip(part, 3 * STUB_TOKENS) if isinstance(part, ToolCall) else part


def _clipped(parts: tuple[Part, ...], most: int) -> tuple[Part, ...]:
    """Short parts stay whole, and the long ones share what is left."""
    fitted = list(parts)
    for done, place in enumerate(sorted(range(len(parts)), key=lambda place: tokens.in_part(parts[place]))):
        part, share = parts[place], max(most // (len(parts) - done), 10)
        if isinstance(part, Image):
            fitted[place] = part if most >= tokens.IMAGE_TOKENS else _NO_IMAGE
        else:
            fitted[place] = _clip(part, share)
        most -= tokens.in_part(fitted[place])
    return tuple(fitted)


def _clip(part: Part, most: int) -> Part:
    if isinstance(part, Image) or tokens.in_part(part) <= most:
        return part
    if isinstance(part, ToolCall):
        shortened = {"shortened_by_the_program": tokens.clip(part.arguments, most * 2 // 3)}
        return replace(part, arguments=json.dumps(shortened, ensure_ascii=False))
    return replace(part, text=tokens.clip(part.text, most))
