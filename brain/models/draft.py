"""A model's response while it arrives, whichever wire format brings it."""

import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from brain.models.errors import ModelError
from brain.models.history import PORTABLE_ID
from brain.models.messages import Json, Message, Part, Request, Response, Text, ToolCall, Usage
from brain.models.providers import Model

MAX_CHARACTERS = 2_000_000
_OPENINGS = ("<think>", "<thinking>", "<thought>")
_COUNTED_ID = re.compile(r".{0,7}|.*[_-]\d{1,6}")
# A loop is one piece of up to 300 characters, again and again for this long.
_LOOP_CHARACTERS = 900


class Looping(Exception):
    """The model repeats itself, and would go on until its limit."""


@dataclass(slots=True)
class Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Draft:
    def __init__(self, on_text: Callable[[str], None] | None, *, may_loop: bool = False) -> None:
        self.calls: list[Call] = []
        self.opaque: Json = {}
        self.usage = Usage()
        self.ending: Literal["done", "length", "refusal"] = "done"
        self.whole = False  # the model has finished, though its usage may still follow
        self.over = False  # nothing more will follow
        self._on_text = on_text
        self._text: list[str] = []
        self._held = ""  # the start, until it is clear whether it is reasoning in tags
        self._closing = ""
        self._may_loop = may_loop
        self._tail = ""
        self.size = 0
        self.progressed_at = time.monotonic()

    @property
    def empty(self) -> bool:
        return not (self._text or self._held or self.calls)

    def count(self, text: str) -> str:
        self.size += len(text)
        if text.strip():  # Some gateways keep a stream alive with spaces.
            self.progressed_at = time.monotonic()
        if self.size > MAX_CHARACTERS:
            raise ModelError("The model kept writing without end, so it was stopped. Ask again, or try another model.")
        return text

    def write(self, text: str) -> None:
        self.count(text)
        if not self._text:
            text = self._after_reasoning(text)
        if text:
            self._text.append(text)
            if self._on_text:
                self._on_text(_whole_characters(text))
            if self._may_loop:
                tail = self._tail = (self._tail + text)[-_LOOP_CHARACTERS:]
                if len(tail) == _LOOP_CHARACTERS and tail.find(tail[: _LOOP_CHARACTERS * 2 // 3], 1) > 0:
                    self.whole, self.ending = True, "length"
                    raise Looping

    def _after_reasoning(self, text: str) -> str:
        """Tags count only at the start, so that an answer may speak of them."""
        held = self._held + text
        while True:
            if self._closing:
                _, closed, rest = held.partition(self._closing)
                if not closed:
                    self._held = held[-len(self._closing) :]
                    return ""
                held, self._closing = rest, ""
            start = held.lstrip()
            if not (opening := next((tag for tag in _OPENINGS if start.startswith(tag)), "")):
                break
            held, self._closing = start[len(opening) :], "</" + opening[1:]
        undecided = any(tag.startswith(start) for tag in _OPENINGS)
        self._held = held if undecided else ""
        return "" if undecided else held.lstrip("\r\n")

    def response(self, model: Model, request: Request) -> Response:
        text = _whole_characters("".join(self._text) or ("" if self._closing else self._held.strip()))
        # Some templates write the opening tag themselves, so that only the closing one arrives.
        before, closed, after = text.partition("\n</think>\n")
        if closed and "<think>" not in before and "```" not in before:
            text = after.lstrip("\n")
        parts: list[Part] = [Text(text)] if text else []
        if self.calls:
            parts += self._tool_calls(request)
        message = Message("assistant", tuple(parts), model=model.name, opaque=self.opaque)
        return Response(message=message, usage=self.usage, ending=self.ending)

    def _tool_calls(self, request: Request) -> list[ToolCall]:
        taken = {part.id for message in request.messages for part in message.parts if isinstance(part, ToolCall)}
        calls = []
        for call in self.calls:
            # An id such as call_0 may have been used in history that has since been summarised.
            unique = call.id not in taken and PORTABLE_ID.fullmatch(call.id) and not _COUNTED_ID.fullmatch(call.id)
            call_id = call.id if unique else f"call_{secrets.token_hex(12)}"
            taken.add(call_id)
            calls.append(ToolCall(call_id, call.name, _whole_characters("".join(call.arguments)).strip() or "{}"))
        return calls


def _whole_characters(text: str) -> str:
    """Joins surrogate pairs that arrived in two pieces. A lone half could be neither stored nor sent."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
