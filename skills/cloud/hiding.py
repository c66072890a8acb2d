"""Descriptions of ordinary resources carry passwords too: in environment variables, start-up scripts and the like."""

import json
import re
from typing import Any

from brain.core.base.errors import Problem

HIDDEN = "[hidden]"
_FIELD = re.compile(
    r"^(env|environment|userdata|masterauth|parametervalue|headervalue|headers)$|variables$|last-applied"
    r"|password$|secret$|(?<!next)token$|(private|client|shared|secret|api|access)_?key$",
    re.I,
)
_ENVIRONMENT = re.compile(r"^( *)Environment:\n(?:\1 .*\n?|\n)+", re.M)
_JSON_START = re.compile(r"^[\[{]", re.M)


def in_text(text: str) -> str:
    """For `kubectl describe`."""
    return _ENVIRONMENT.sub(rf"\1Environment: {HIDDEN}\n", text)


def in_json(text: str) -> str:
    """Warnings may stand before or after it."""
    if not (start := _JSON_START.search(text)):
        return text
    try:
        value, end = json.JSONDecoder().raw_decode(text, start.start())
    except ValueError:
        raise Problem("The output is not whole JSON, so passwords in it cannot be hidden. Ask for less.") from None
    return text[: start.start()] + json.dumps(_hide(value), ensure_ascii=False) + in_json(text[end:])


def _hide(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_hide(item, name) for item in value]
    if not isinstance(value, dict):
        return value
    if name == "items" and value.keys() == {"key", "value"}:  # a machine's metadata
        return value | {"value": HIDDEN}
    return {key: HIDDEN if _FIELD.search(key) else _hide(item, key) for key, item in value.items()}
