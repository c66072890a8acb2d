"""A step in two questions, for a model that calls a tool whenever it is shown one.

It is asked which function fits, where answering is one of the choices, and only then for its answer. All of it is plain
text, so no server's template comes into it. The questions end the request and are never stored, so caches hold.
"""

import contextlib
import difflib
import json
import re
import secrets
from dataclasses import replace
from typing import Any

from brain.core.base.messages import Image, Json, Message, Note, Request, Text, ToolCall, ToolResult, ToolSchema
from brain.core.base.phrases import shorten

CLOSE_TURN = "close_turn"
MOST_CALLS = 6  # for one message
MOST_FAILURES = 2
LONGEST_REPEATED = 400
# One such choice is not enough: the model looks for a name that describes the message.
_ANSWERING = """chat(): Reply to a greeting, thanks or small talk, or compose a short text.
answer_question(): Answer from general knowledge, such as geography, history, language or advice.
read_attachment(): Answer a question about the attached file."""
_CHOOSE = "Which function fits that message best?"
_AS_JSON = 'Reply only with {"name": ..., "arguments": {...}}'
_JSON = json.JSONDecoder(strict=False)


def system(request: Request) -> str:
    return "\n".join([request.system, "\nYou have these functions:", *map(_signature, request.tools), _ANSWERING])


def _signature(tool: ToolSchema) -> str:
    return f"{tool.name}({', '.join(tool.parameters.get('properties', {}))}): {tool.description}"


def as_text(request: Request, *, answering: bool) -> Request:
    """The same request with no tools or calls in it, ending in one of the two questions."""
    messages = [piece for message in request.messages for piece in _as_dialogue(message)]
    question = _for_the_answer(request) if answering else _for_a_choice(_latest_turn(request))
    return replace(request, system=system(request), tools=[], messages=[*messages, Message("user", (Note(question),))])


def _as_dialogue(message: Message) -> list[Message]:
    """The program's notes get an exchange of their own. Beside the user's words, the model answers or repeats them."""
    if message.calls:
        written = (f'{{"name": "{call.name}", "arguments": {call.arguments}}}' for call in message.calls)
        text = "Done." if message.calls[0].name == CLOSE_TURN else "\n".join(written)
        return [Message("assistant", (Text(text),))]
    if message.role == "tool":
        results = [result for result in _results([message]) if result.name != CLOSE_TURN]
        notes = [Note(f"{'Error' if result.failed else 'Result'}:\n{result.text}") for result in results]
        return [Message("user", (*notes, *(part for part in message.parts if isinstance(part, Image))))]
    others = tuple(part for part in message.parts if not isinstance(part, Text))
    if message.role == "user" and others and message.text:
        return [Message("user", others), Message("assistant", (Text("OK."),)), Message("user", (Text(message.text),))]
    return [message]


def _for_a_choice(turn: list[Message]) -> str:
    if any(result.failed for result in _latest_results(turn)):
        return f"Correct that call, or choose another function for my message: {_words(turn)}\n\n{_AS_JSON}"
    if any(message.role == "assistant" for message in turn):  # Its reply was sent back.
        return f"My message was: {_words(turn)}\n\nWhich function does what is missing? {_AS_JSON}"
    notes = (part.text for message in turn for part in message.parts if isinstance(part, Note))
    if any(note.startswith("[Attached") for note in notes):
        return f"{_CHOOSE} For a question about the file, read_attachment. {_AS_JSON}"
    if re.search(r"https?://", _words(turn)):
        return f"{_CHOOSE} For a question about the link, web_fetch. {_AS_JSON}"
    return f"{_CHOOSE} If it asks for several things, give one object for each. {_AS_JSON}"


def _for_the_answer(request: Request) -> str:
    turn = _latest_turn(request)
    if any(result.failed for result in _latest_results(turn)):
        return f"That failed. Answer me in plain words, and say so if you cannot: {_words(turn)}"
    if any(message.role == "assistant" for message in turn):
        return f"Now answer me in plain words: {_words(turn)}"
    # Any instruction pulls it towards English, so there is one only where it might copy its own JSON.
    return "Answer in plain words." if any(message.calls for message in request.messages) else ""


def may_choose(request: Request) -> bool:
    """After calls that worked it only repeats them, so then it answers. If that is sent back, it chooses again."""
    turn = _latest_turn(request)
    latest, results = _latest_results(turn), _results(turn)
    if latest and not any(result.failed for result in latest):
        return False
    return len(results) < MOST_CALLS and sum(result.failed for result in results) < MOST_FAILURES


def chosen(request: Request, text: str) -> list[ToolCall]:
    """The calls in its reply to the first question. With none, it is time for the answer."""
    made = {(call.name, call.arguments) for message in _latest_turn(request) for call in message.calls}
    wanted = dict.fromkeys((name, json.dumps(given, ensure_ascii=False)) for name, given in _read(text))
    calls = [new_call(*call) for call in wanted if call not in made and _was_offered(request, call[0])]
    return calls[:MOST_CALLS]


def new_call(name: str, arguments: str) -> ToolCall:
    return ToolCall(f"call_{secrets.token_hex(12)}", name, arguments)


def is_a_choice(request: Request, text: str) -> bool:
    """Whether what should be its answer is only another choice, which the user must not get."""
    names = [name for name, _ in _read(text)] if text.lstrip().startswith("{") else []
    return any(_was_offered(request, name) or f"{name}()" in _ANSWERING for name in names)


def _read(text: str) -> list[tuple[str, Json]]:
    """It wraps its JSON in words or a code block, and now and then leaves out the last brace."""
    text = text.strip().removesuffix("```").rstrip() + "}"
    calls, at = list[tuple[str, Any]](), 0
    with contextlib.suppress(ValueError, RecursionError):
        while True:
            value, at = _JSON.raw_decode(text, text.index("{", at))
            match value:
                case {"name": str(name), "arguments": dict(arguments)}:
                    calls.append((name, arguments))
                case {"name": str(name), **arguments}:
                    calls.append((name, arguments))
    return calls


def _was_offered(request: Request, name: str) -> bool:
    """A name that it made up, such as translate, stands for something that it can answer by itself."""
    if difflib.get_close_matches(name[:100], [tool.name for tool in request.tools], cutoff=0.85):
        return True
    told = (part.text for message in request.messages for part in message.parts if isinstance(part, Note | ToolResult))
    return "_" in name and f"{name}()" not in _ANSWERING and any(name in text for text in told)


def _latest_turn(request: Request) -> list[Message]:
    """From the user's newest words or file on."""
    starts = (at for at, message in enumerate(request.messages) if message.role == "user" and _is_users(message))
    return request.messages[max(starts, default=0) :]


def _is_users(message: Message) -> bool:
    return bool(message.text) or any(isinstance(p, Note) and p.text.startswith("[Attached") for p in message.parts)


def _words(turn: list[Message]) -> str:
    return shorten(turn[0].text, LONGEST_REPEATED) if turn else ""


def _results(messages: list[Message]) -> list[ToolResult]:
    return [part for message in messages for part in message.parts if isinstance(part, ToolResult)]


def _latest_results(turn: list[Message]) -> list[ToolResult]:
    """Those since the model's last message."""
    last = max((at for at, message in enumerate(turn) if message.role == "assistant"), default=0)
    return _results(turn[last:])
