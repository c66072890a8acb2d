"""A conversation's history, in a form that belongs to no provider."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]
DENIED = "The owner denied this call. Do not try to do it another way."
_CLOCK = re.compile(r"\[\S+ \d{4}-\d\d-\d\d \d\d:\d\d ")


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Note:
    """Text that the program adds for the model, such as the time. It is sent as text, and shown to nobody."""

    text: str


@dataclass(frozen=True, slots=True)
class Image:
    path: str  # a small JPEG or PNG under `Home.pictures`
    mime: str

    @property
    def words_file(self) -> Path:
        """What a model that cannot see reads in its place. It lies beside the picture, and goes with it."""
        return Path(self.path).with_suffix(".txt")


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str  # unique in the conversation
    name: str
    arguments: str  # as the model wrote them, so perhaps not valid JSON


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    name: str
    text: str
    failed: bool = False


Part = Text | Note | Image | ToolCall | ToolResult
_PARTS: dict[str, type[Part]] = {
    "text": Text,
    "note": Note,
    "image": Image,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
}
_TAGS = {kind: tag for tag, kind in _PARTS.items()}


@dataclass(slots=True)
class Message:
    """A "tool" message holds one result for each call of the message before it, then any images they returned.

    Several "user" messages may follow one another, or follow a "tool" message.
    """

    role: Literal["user", "assistant", "tool"]
    parts: tuple[Part, ...]
    model: str = ""  # the `provider/model` that wrote an assistant message
    opaque: Json = field(default_factory=dict)  # reasoning and signatures, replayed to that same model only
    id: int = 0  # its row in the journal
    encoded: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # a wire format's own cache

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True, kw_only=True)
class Request:
    system: str
    messages: list[Message]
    tools: list[ToolSchema] = field(default_factory=list)
    cache_key: str = ""  # the same for every request of one conversation
    conversation: int = 0  # the one whose history this is


@dataclass(frozen=True, kw_only=True)
class Usage:
    input: int = 0  # every token read, cached ones included
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True, kw_only=True)
class Response:
    message: Message
    usage: Usage
    ending: Literal["done", "length", "refusal"] = "done"


def is_clock(part: Part) -> bool:
    return isinstance(part, Note) and bool(_CLOCK.match(part.text))


def is_users(message: Message) -> bool:
    """Whether the user sent it. A file or a forwarded text has no words of theirs, but it comes with the time."""
    return message.role == "user" and bool(message.text or any(map(is_clock, message.parts)))


def dump_parts(parts: tuple[Part, ...]) -> str:
    rows = [{"type": _TAGS[type(part)]} | {f.name: getattr(part, f.name) for f in fields(part)} for part in parts]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":"))


def load_parts(stored: str) -> tuple[Part, ...]:
    return tuple(_PARTS[row.pop("type")](**row) for row in json.loads(stored))


def masked(parts: tuple[Part, ...], mask: Callable[[str], str]) -> tuple[Part, ...]:
    def hide(part: Part) -> Part:
        if isinstance(part, Image):
            return part
        if isinstance(part, ToolCall):
            return replace(part, arguments=mask(part.arguments))
        return part if (text := mask(part.text)) == part.text else replace(part, text=text)

    return tuple(map(hide, parts))
