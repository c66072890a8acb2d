"""Mends the harmless slips in a call's arguments, and shows how to write a call that cannot be mended."""

import contextlib
import difflib
import json
import re
from collections.abc import Collection
from typing import Any

from brain.core.base.messages import Json

LONGEST_SHOWN = 120
_ALIKE = (
    {"path", "file", "filename", "filepath"},
    {"output", "path", "filename"},
    {"content", "text", "body", "message", "fact", "instruction"},
    {"query", "q", "search", "keyword"},
    {"command", "cmd"},
    {"url", "link", "address"},
    {"when", "time", "schedule"},
    {"place", "location", "city", "town"},
    {"to", "recipient"},
    {"sender", "from"},
    {"title", "summary"},
)
_FILLERS = frozenset({"file", "name", "str", "string", "text", "date", "time", "datetime", "search", "list"})


def mended(schema: Json, given: Any) -> Any:
    """What the value most likely meant. Whatever has two readings is left as it is, to be refused."""
    kind = schema.get("type")
    if isinstance(given, str) and kind in ("array", "object"):
        with contextlib.suppress(ValueError, RecursionError):
            given = decoded if isinstance(decoded := json.loads(given), list | dict) else given
    if kind == "array" and isinstance(items := schema.get("items", {}), dict):
        if isinstance(given, str) and items.get("type") in ("integer", "number"):
            given = given.split(", ")  # "1,200" may be one number
        return [mended(items, item) for item in (given if isinstance(given, list) else [given])]
    if kind and isinstance(given, list) and len(given) == 1:
        given = given[0]
    if kind == "object" and schema.get("properties"):
        if isinstance(given, str) and len(required := schema.get("required") or []) == 1:
            given = {required[0]: given}
        return _mended_object(schema, given) if isinstance(given, dict) else given
    same = (choice for choice in schema.get("enum") or () if str(choice).lower() == str(given).strip().lower())
    return next(same, given)


def _mended_object(schema: Json, given: Json) -> Json:
    properties = {name: spec if isinstance(spec, dict) else {} for name, spec in schema["properties"].items()}
    required = schema.get("required") or []
    if len(given) == 1 and not given.keys() & properties.keys():
        ((name, value),) = given.items()
        if name in ("arguments", "parameters", "properties") and isinstance(value, dict):
            given = value
        elif len(required) == 1 and isinstance(value, str) and not _meant(name, properties):
            given = {required[0]: value}
    # An empty string is a value only where text is taken. Elsewhere it stands for "not given", as null does.
    takes_text = {name for name, spec in properties.items() if spec.get("type") == "string" and "enum" not in spec}
    found: Json = {}
    for name, value in given.items():
        if name not in properties:
            name = _meant(name, [each for each in properties if given.get(each) is None and each not in found]) or name
        if value is not None and (value != "" or name in takes_text):
            found[name] = mended(properties.get(name, {}), value)
    return found


def _meant(name: str, free: Collection[str]) -> str:
    """The one parameter that the name can stand for, or ""."""
    stem = _stem(name)
    # For a typing error, which "read" for "unread" and "cc" for "bcc" are not.
    similar = [each for each in free if abs(len(each) - len(name)) <= 1 and each[:1] == name[:1]]
    for candidates in (
        [each for each in free if _stem(each) == stem],
        [each for each in free if any({stem, _stem(each)} <= set(map(_stem, alike)) for alike in _ALIKE)],
        difflib.get_close_matches(name, similar, cutoff=0.8),
    ):
        if candidates:
            return candidates[0] if len(candidates) == 1 else ""
    return ""


def _stem(name: str) -> str:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+", name)]
    return "".join([word for word in words if word not in _FILLERS] or words[:1]).removesuffix("s")


def corrected(name: str, schema: Json, given: Json, wrong: Collection[str] = ()) -> str:
    """The call with what was right in it, and a placeholder for each argument that is wrong or missing."""
    required, arguments = schema.get("required") or [], {}
    for key, spec in (schema.get("properties") or {}).items():
        if key in given and key not in wrong:
            arguments[key] = given[key] if len(str(given[key])) <= LONGEST_SHOWN else "<as before>"
        elif key in given or key in required:
            arguments[key] = _placeholder(spec)
    return f"{name} with {json.dumps(arguments, ensure_ascii=False)}"


def _placeholder(schema: Any) -> Any:
    match schema:
        case {"anyOf": [first, *_]}:
            return _placeholder(first)
        case {"enum": list(choices)}:
            return f"<one of: {', '.join(map(str, choices))}>"
        case {"type": "array"}:
            return [_placeholder(schema.get("items"))]
        case {"properties": dict(properties)}:
            return {key: _placeholder(properties.get(key)) for key in schema.get("required") or properties}
        case {"type": str(kind)}:
            return f"<{kind}>"
    return "<value>"
