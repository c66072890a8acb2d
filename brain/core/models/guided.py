"""A step in two questions, for a model that calls a tool whenever it is shown one.

It is asked which function fits, where answering is one of the choices, and only then for its answer. All of it is plain
text, so no server's template comes into it. The questions end the request and are never stored, so caches hold.
"""

import ast
import contextlib
import difflib
import json
import re
from dataclasses import replace
from typing import Any

from brain.core.base.messages import (
    DENIED,
    Image,
    Json,
    Message,
    Note,
    Request,
    Response,
    Text,
    ToolCall,
    ToolResult,
    ToolSchema,
    is_users,
)
from brain.core.base.phrases import shorten
from brain.core.models.history import new_call_id

CLOSE_TURN = "close_turn"
ALSO_ANSWERS = "guided_also_answers"  # in `opaque` of each message of calls: whether it chose to answer as well
MOST_CALLS = 6  # for one message
MOST_FAILURES = 2
LONGEST_REPEATED = 400
# One such choice is not enough: the model looks for a name that describes the message.
_ANSWERING = """chat(): Reply to a greeting, thanks or small talk, or compose a short text.
answer_question(): Answer from general knowledge, such as geography, history, language or advice.
read_attachment(): Answer a question about the attached file."""
_CHOOSE = "Which function fits that message best?"
_AS_JSON = 'Reply only with {"name": ..., "arguments": {...}}'
_CHOICE = re.compile(r'\{\s*"name"\s*:\s*"\w+"\s*,\s*"arguments"')
_JSON = json.JSONDecoder(strict=False)


def system(request: Request) -> str:
    return "\n".join([request.system, "\nYou have these functions:", *map(_signature, request.tools), _ANSWERING])


def _signature(tool: ToolSchema) -> str:
    return f"{tool.name}({', '.join(tool.parameters.get('properties', {}))}): {tool.description}"


def as_text(request: Request, *, answering: bool) -> Request:
    """The same request with no tools or calls in it, ending in one of the two questions."""
    messages = [piece for message in request.messages for piece in _as_dialogue(message)]
    question = _for_the_answer(request) if answering else _for_a_choice(request)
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


def _for_a_choice(request: Request) -> str:
    turn = _latest_turn(request)
    if any(result.failed for result in _latest_results(turn)):
        return f"Correct that call, or choose another function for my message: {_words(turn)}\n\n{_AS_JSON}"
    if any(message.role == "assistant" for message in turn):  # Its reply was sent back.
        return f"My message was: {_words(turn)}\n\nWhich function does what is missing? {_AS_JSON}"
    notes = (part.text for message in turn for part in message.parts if isinstance(part, Note))
    if any(note.startswith("[Attached") for note in notes):
        return f"{_CHOOSE} For a question about the file, read_attachment. {_AS_JSON}"
    if re.search(r"https?://", _words(turn)):
        return f"{_CHOOSE} For a question about the link, web_fetch. {_AS_JSON}"
    before = _latest_turn(replace(request, messages=request.messages[: -len(turn)]))
    if any(result.name in ("remind", "automation_edit") for result in _results(before)):
        return f"{_CHOOSE} To move the last reminder, automation_edit. For a new one, remind. {_AS_JSON}"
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
    """After calls that worked it mostly repeats them, so then it answers. If that is sent back, it chooses again."""
    latest = _latest_results(_latest_turn(request))
    return _may_call(request) and (not latest or any(result.failed for result in latest))


def _may_call(request: Request) -> bool:
    results = _results(_latest_turn(request))
    if any(DENIED in result.text for result in results):
        return False
    return len(results) < MOST_CALLS and sum(result.failed for result in results) < MOST_FAILURES


def chosen(request: Request, reply: Response) -> Response | None:
    """The reply as the new calls that it names, if there are any."""
    made = {(call.name, call.arguments) for message in _latest_turn(request) for call in message.calls}
    wanted = dict.fromkeys((name, json.dumps(given, ensure_ascii=False)) for name, given in _read(request, reply))
    calls = [new_call(*call) for call in wanted if call not in made and _was_offered(request, call[0])]
    if not (calls and _may_call(request)):
        return None
    mark = {ALSO_ANSWERS: any(not _was_offered(request, name) for name, _ in wanted)}
    message = replace(reply.message, parts=tuple(calls[:MOST_CALLS]), opaque=mark)
    return replace(reply, message=message, ending="done")


def as_answer(request: Request, reply: Response) -> Response:
    """It may go on with another call instead. The user must not get its JSON either way."""
    if not _CHOICE.search(reply.message.text):
        return reply
    return chosen(request, reply) or replace(reply, message=replace(reply.message, parts=()))


def new_call(name: str, arguments: str) -> ToolCall:
    return ToolCall(new_call_id(), name, arguments)


def _read(request: Request, reply: Response) -> list[tuple[str, Json]]:
    return _read_as_code(reply.message.text.strip(), request.tools) or _read_as_json(reply.message.text)


def _read_as_json(text: str) -> list[tuple[str, Json]]:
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


def _read_as_code(text: str, tools: list[ToolSchema]) -> list[tuple[str, Json]]:
    """It may also write a call as the functions are listed: remind(when="noon", text="Stretch")."""
    with contextlib.suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        match ast.parse(text, mode="eval").body if re.match(r"\w+\(", text) else None:
            case ast.Call(func=ast.Name(id=name), args=values, keywords=keywords):
                names: Json = next((tool.parameters.get("properties", {}) for tool in tools if tool.name == name), {})
                pairs = [*zip(names, values, strict=False), *((each.arg, each.value) for each in keywords)]
                given = {key: ast.literal_eval(value) for key, value in pairs}
                return [(name, json.loads(json.dumps(given)))]
    return []


def _was_offered(request: Request, name: str) -> bool:
    """A name that it made up, such as translate, stands for something that it can answer by itself."""
    if difflib.get_close_matches(name[:100], [tool.name for tool in request.tools], cutoff=0.85):
        return True
    told = (part.text for message in request.messages for part in message.parts if isinstance(part, Note | ToolResult))
    return "_" in name and f"{name}()" not in _ANSWERING and any(name in text for text in told)


def _latest_turn(request: Request) -> list[Message]:
    """From the user's newest message on."""
    starts = (at for at, message in enumerate(request.messages) if is_users(message))
    return request.messages[max(starts, default=0) :]


def _words(turn: list[Message]) -> str:
    return shorten(turn[0].text, LONGEST_REPEATED) if turn else ""


def _results(messages: list[Message]) -> list[ToolResult]:
    return [part for message in messages for part in message.parts if isinstance(part, ToolResult)]


def _latest_results(turn: list[Message]) -> list[ToolResult]:
    """Those since the model's last message."""
    last = max((at for at, message in enumerate(turn) if message.role == "assistant"), default=0)
    return _results(turn[last:])
