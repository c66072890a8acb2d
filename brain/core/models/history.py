"""Turns stored history into what any provider accepts, and serialises each exchange only once."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brain.core.base.messages import Image, Json, Message, Note, Part, Request, Text, ToolCall, ToolResult
from brain.core.models.providers import Model, Quirk

PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
NO_ANSWER = "(no answer)"
_NO_MESSAGE = "(no message)"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Picture:
    mime: str
    data: str  # base64

    @property
    def url(self) -> str:
        return f"data:{self.mime};base64,{self.data}"


@dataclass(slots=True)
class UserTurn:
    """All that reached the model between two of its messages. It is never empty."""

    results: list[ToolResult] = field(default_factory=list)
    content: list[str | Picture] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(item for item in self.content if isinstance(item, str))

    @property
    def pictures(self) -> list[Picture]:
        return [item for item in self.content if isinstance(item, Picture)]


@dataclass(slots=True)
class AssistantTurn:
    """One message of the model's. It has text or calls, and each call's arguments are a JSON object."""

    text: str
    calls: list[ToolCall]
    opaque: Json


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def dump(value: Any) -> bytes:
    return _encode(value).encode(errors="replace")  # Providers refuse half of a surrogate pair.


def with_list(head: Json, name: str, items: list[bytes]) -> bytes:
    """`head` with one more field: a list whose items are already serialised."""
    return b"".join((dump(head)[:-1], f',"{name}":['.encode(), b",".join(items), b"]}"))


def serialise(
    model: Model,
    request: Request,
    encode_user: Callable[[Model, UserTurn], list[Json]],
    encode_assistant: Callable[[Model, AssistantTurn], list[Json]],
) -> list[bytes]:
    """The history as a wire format's JSON items. User and assistant turns alternate, with the user first and last."""
    key = (model.name, model.quirks.value)
    items: list[bytes] = []
    parts: tuple[Part, ...] = ()
    for message in request.messages:
        if message.role != "assistant":
            parts += message.parts
            continue
        source = (key, parts, message.parts)
        cached = message.encoded.get("exchange")
        if not cached or cached[0] != source:
            exchange = encode_user(model, _user_turn(model, parts, old=True))
            exchange += encode_assistant(model, _assistant_turn(model, message))
            cached = message.encoded["exchange"] = (source, dump(exchange)[1:-1])
        items.append(cached[1])
        parts = ()
    items.append(dump(encode_user(model, _user_turn(model, parts, old=False)))[1:-1])
    return items


def _user_turn(model: Model, parts: tuple[Part, ...], *, old: bool) -> UserTurn:
    turn = UserTurn()
    for part in parts:
        if isinstance(part, Text | Note):
            if part.text.strip():
                turn.content.append(part.text)
        elif isinstance(part, Image):
            turn.content.append(_picture(model, part, old=old))
        elif isinstance(part, ToolResult):
            if Quirk.NO_TOOLS in model.quirks:
                turn.content.append(f"[Result of {part.name}]\n{part.text}")
            else:
                text = part.text if part.text.strip() else "(no output)"
                turn.results.append(ToolResult(_id(model, part.call_id), _name(part.name), text, part.failed))
    if not turn.results and not turn.content:
        turn.content.append(_NO_MESSAGE)
    return turn


def _picture(model: Model, image: Image, *, old: bool) -> Picture | str:
    if Quirk.NO_IMAGES in model.quirks or (old and Quirk.NO_OLD_IMAGES in model.quirks):
        return "[An image was left out here, because this model could not take it. Say so if it matters.]"
    try:
        return Picture(image.mime, base64.b64encode(Path(image.path).read_bytes()).decode())
    except OSError:
        return "[An image was left out here, because its file is gone.]"


def _assistant_turn(model: Model, message: Message) -> AssistantTurn:
    text = "\n".join(part.text for part in message.parts if isinstance(part, Text | Note) and part.text.strip())
    calls = [ToolCall(_id(model, call.id), _name(call.name), _json_object(call.arguments)) for call in message.calls]
    if calls and Quirk.NO_TOOLS in model.quirks:
        return AssistantTurn("\n".join([text, *(f"[Used {c.name} with {c.arguments}]" for c in calls)]).strip(), [], {})
    own = message.model == model.name and Quirk.NO_REASONING not in model.quirks
    return AssistantTurn(text or ("" if calls else NO_ANSWER), calls, message.opaque if own else {})


def _id(model: Model, call_id: str) -> str:
    if Quirk.SHORT_IDS in model.quirks or not PORTABLE_ID.fullmatch(call_id):
        return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]
    return call_id


def _name(name: str) -> str:
    """A name that a model made up must not make the whole history invalid."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"


def _json_object(arguments: str) -> str:
    try:
        value = json.loads(arguments)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        value = None
    return arguments if isinstance(value, dict) else _encode({"invalid_arguments": arguments})
