"""Tool calls that a model wrote as text, because its server did not know its template or it made a mistake."""

import json
import re
from collections.abc import Sequence
from typing import Any

from brain.core.base.messages import Json, ToolSchema

_PREFIX = r"(?:[a-z]{1,12}:|[|｜]{1,2}DSML[|｜]{1,2})?"
CALL_MARKER = (
    rf"<{_PREFIX}(?:tool_calls?|function_calls?|tool_use|TOOLCALL)>|<{_PREFIX}(?:invoke|function_call)(?= )|<function="
    r"|<[|｜](?:tool.calls?.(?:section.)?(?:begin|start)|python_tag|tool_call)[|｜]?>|\]<\]minimax\[>\["
    r"|\[TOOL_CALLS?\]|<\|channel\|>commentary(?= )"
)
_CALL = re.compile(rf"(?:{CALL_MARKER})\s*(?:[<\[\]{{]|name=|to=|[\w.:-]+\s*[<>\[{{(]|[\w.:-]+\n|\Z)")
_INVOKE = re.compile(rf'<function=([\w.-]+)>|<{_PREFIX}invoke name="([\w.-]+)">')
_END_OF_INVOKE = re.compile(rf"</function>|</{_PREFIX}invoke>")
_PARAMETER = re.compile(rf'\s*<{_PREFIX}parameter(?:=([\w-]+)| name="([\w-]+)"[^>]{{0,40}})>')
_END_OF_PARAMETER = re.compile(rf"</{_PREFIX}parameter>")
_TAGS = re.compile(rf"(?:\s|{CALL_MARKER}|</[\w:]+>)*")
_BETWEEN_BARE = re.compile(r"(?:\s|</tool_call>)+")
_FENCED = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL)
_AS_CODE = re.compile(r"(?:```tool_(?:code|call)\s+)?\[?(?:print\()?(?:default_api\.)?(\w+)\(.*\)[\]\s`]*", re.DOTALL)
_JSON = json.JSONDecoder(strict=False)

TextCalls = list[tuple[str, str]]
"""Each call's name, and its arguments as JSON."""


def is_call(text: str) -> bool:
    """Whether what follows a marker is a call, however broken, and no sentence about the marker."""
    return bool(_CALL.match(text))


def read_marked(text: str, tools: Sequence[ToolSchema]) -> TextCalls:
    """The calls after a marker. Empty unless all can be read, since running only some could do harm."""
    try:
        return _from_tags(text, tools) if _INVOKE.search(text[:200]) else _from_json(text)
    except (ValueError, RecursionError):
        return []


def read_bare(text: str, tools: Sequence[ToolSchema]) -> TextCalls:
    """The calls in an answer that is nothing but their JSON. It is an answer unless it names listed tools."""
    calls = from_bare(text)
    return calls if {name for name, _ in calls} <= {tool.name for tool in tools} else []


def may_be_a_call(text: str, tools: Sequence[ToolSchema]) -> bool:
    """A call inside a code block, or written as Python, may be meant as an example, so it is never run."""
    if code := _AS_CODE.fullmatch(text.strip()):
        return any(tool.name == code[1] for tool in tools)
    return bool((fenced := _FENCED.fullmatch(text.strip())) and read_bare(fenced[1], tools))


def from_bare(text: str) -> TextCalls:
    """Whichever tools they name."""
    calls: TextCalls = []
    text, at = text.strip(), 0
    try:
        while at < len(text):
            value, at = _JSON.raw_decode(text, at)
            calls += _calls_in(value)
            at = between.end() if (between := _BETWEEN_BARE.match(text, at)) else at
    except (ValueError, RecursionError):
        return []
    return calls


def _from_json(text: str) -> TextCalls:
    calls: TextCalls = []
    at = 0
    while (tags := _TAGS.match(text, at)) and re.search(CALL_MARKER, tags[0]):
        value, at = _JSON.raw_decode(text, tags.end())
        calls += _calls_in(value)
    return calls


def _calls_in(value: Any) -> TextCalls:
    calls = []
    for call in value if isinstance(value, list) else [value]:
        match call.get("function", call) if isinstance(call, dict) else call:
            case {"description": _}:
                raise ValueError  # a tool's definition
            case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
                calls.append((name, given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)))
            case _:
                raise ValueError
    return calls


def _from_tags(text: str, tools: Sequence[ToolSchema]) -> TextCalls:
    calls, at = [], 0
    while invoke := _INVOKE.search(text, at):
        name = invoke[1] or invoke[2]
        at = invoke.end()
        arguments = {}
        schemas: Json = next((tool.parameters.get("properties", {}) for tool in tools if tool.name == name), {})
        while (parameter := _PARAMETER.match(text, at)) and (end := _END_OF_PARAMETER.search(text, parameter.end())):
            key, value = parameter[1] or parameter[2], text[parameter.end() : end.start()]
            arguments[key] = _typed(value.removeprefix("\n").removesuffix("\n"), schemas.get(key, {}))
            at = end.end()
        if not (closing := _END_OF_INVOKE.search(text, at)) or text[at : closing.start()].strip():
            raise ValueError
        calls.append((name, json.dumps(arguments, ensure_ascii=False)))
    return calls


def _typed(value: str, schema: Json) -> Any:
    """Tags carry no types. With no schema only lists and objects are decoded, as tools read numbers from text."""
    if schema.get("type") == "string" or not (schema.get("type") or value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return _JSON.decode(value)
    except ValueError:
        return value
