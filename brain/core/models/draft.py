"""A model's response while it arrives, whichever wire format brings it."""

import functools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from brain.core.base.messages import Json, Message, Part, Request, Response, Text, ToolCall, ToolResult, Usage
from brain.core.models import text_calls
from brain.core.models.errors import ModelError
from brain.core.models.history import PORTABLE_ID, new_call_id
from brain.core.models.providers import Model, Quirk
from brain.core.models.visible import Visible

MAX_CHARACTERS = 2_000_000
_COUNTED_ID = re.compile(r".{0,7}|.*[_-]\d{1,6}")
# The model is looping if this many characters are one piece, of up to a third of them, repeated.
_LOOP_CHARACTERS = 900


class Looping(Exception):
    """The model repeats itself, and would go on until its limit."""


@dataclass(slots=True)
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Draft:
    def __init__(
        self,
        model: Model,
        request: Request,
        on_text: Callable[[str], None] | None,
        on_retract: Callable[[], None] | None,
    ) -> None:
        self.calls: list[PartialCall] = []
        self.opaque: Json = {}
        self.usage = Usage()
        self.ending: Literal["done", "length", "refusal"] = "done"
        self.finished = False  # the model has finished, though its usage may still follow
        self.closed = False  # nothing more will follow
        self.malformed_call: Literal["", "perhaps", "surely"] = ""  # its text is a call that cannot be run
        self.size = 0
        self.progressed_at = time.monotonic()
        self.visible = Visible(
            lambda text: on_text(_valid_unicode(text)) if on_text else None,
            on_retract or (lambda: None),
            functools.cache(lambda: _prompt_text(request)),
            calls=bool(request.tools),
            hold_back=Quirk.BEGINS_IN_REASONING in model.quirks,
        )
        self._model, self._request = model, request
        self._may_loop = Quirk.MAY_LOOP in model.quirks
        self._has_text = False
        self._tail = ""

    @property
    def empty(self) -> bool:
        return not (self._has_text or self.calls)

    def count(self, text: str) -> str:
        """Adds the text to the response's size, and returns it."""
        self.size += len(text)
        if text.strip():  # Some gateways keep a stream alive with spaces.
            self.progressed_at = time.monotonic()
        if self.size > MAX_CHARACTERS:
            raise ModelError("The model kept writing without end, so it was stopped. Ask again, or try another model.")
        return text

    def write(self, text: str) -> None:
        self._has_text = self._has_text or bool(text)
        self.visible.feed(self.count(text))
        if self._may_loop:
            tail = self._tail = (self._tail + text)[-_LOOP_CHARACTERS:]
            if len(tail) == _LOOP_CHARACTERS and tail.find(tail[: _LOOP_CHARACTERS * 2 // 3], 1) > 0:
                self.finished, self.ending = True, "length"
                raise Looping

    def response(self) -> Response:
        text = _valid_unicode(self.visible.finish(has_calls=bool(self.calls)))
        tools = self._request.tools
        marked = self.visible.call_text
        bare = text_calls.read_bare(text, tools) if tools and not marked else []
        if bare:
            text = ""
        if not self.calls:  # When there are real calls, any in the text only repeat them.
            found = text_calls.read_marked(marked, tools) if marked else bare
            self.calls = [PartialCall("", name, [arguments]) for name, arguments in found]
            if marked and not found:
                self.malformed_call = "surely"
            elif not found and text_calls.may_be_a_call(text, tools):
                self.malformed_call = "perhaps"
        if text and not self.malformed_call:
            self.visible.show_the_rest()
        parts: list[Part] = [Text(text)] if text else []
        if self.calls:
            parts += self._tool_calls()
        message = Message("assistant", tuple(parts), model=self._model.name, opaque=self.opaque)
        return Response(message=message, usage=self.usage, ending=self.ending)

    def _tool_calls(self) -> list[ToolCall]:
        taken = {call.id for message in self._request.messages for call in message.calls}
        calls = []
        for call in self.calls:
            # An id such as call_0 may have been used in history that has since been summarised.
            unique = call.id not in taken and PORTABLE_ID.fullmatch(call.id) and not _COUNTED_ID.fullmatch(call.id)
            call_id = call.id if unique else new_call_id()
            taken.add(call_id)
            calls.append(ToolCall(call_id, call.name, _valid_unicode("".join(call.arguments)).strip() or "{}"))
        return calls


def _prompt_text(request: Request) -> str:
    """The newest message of the user's, and what tools have returned since."""
    texts: list[str] = []
    for message in reversed(request.messages):
        texts += [part.text for part in message.parts if isinstance(part, ToolResult)]
        if message.role == "user" and message.text:
            return "\n".join([*texts, message.text])
    return "\n".join(texts)


def _valid_unicode(text: str) -> str:
    """Joins surrogate pairs that arrived in two pieces. A lone half could be neither stored nor sent."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
