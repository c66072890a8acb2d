"""Turns a server's form into one question for each field, and the answers into what its schema wants."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

import jsonschema
from mcp_types import ElicitResult

from brain.core.base.messages import Json
from brain.core.base.phrases import Markdown, code, phrase, plain, shorten
from brain.toolkit.signin import link

Ask = Callable[[str, list[tuple[str, str]]], Awaitable[str | None]]
"""Takes Markdown and options as (label, value). With no options, the answer is the owner's own words."""
MOST_FIELDS = 50
_FORMATS = {"date": "2031-12-31", "date-time": "2031-12-31T18:00:00Z", "uri": "https://example.org"}


async def fill_in(server: str, request: Json, ask: Ask) -> ElicitResult:
    head = phrase("The MCP server {name} asks: {message}", name=server, message=shorten(request["message"], 2000))
    schema = request.get("requestedSchema", {})
    fields: dict[str, Json] = schema.get("properties") or {}
    if len(fields) > MOST_FIELDS:
        return ElicitResult(action="decline")
    if not fields:
        return await _confirm(head, request.get("url"), ask)
    required, content, skipping = schema.get("required") or [], {}, False
    for number, (name, field) in enumerate(fields.items(), 1):
        label = shorten(": ".join(filter(None, (field.get("title") or name, field.get("description")))), 500)
        title = phrase("({number}/{count}) {label}", number=number, count=len(fields), label=label)
        if skipping and name not in required:
            step, value = "skip", None
        else:
            step, value = await _ask_field(f"{head}\n\n{title}", field, name in required, ask)
        if step in ("decline", "cancel"):
            return ElicitResult.model_validate({"action": step})
        skipping |= step == "skip all"
        if step != "value":
            value = field.get("default")
        if value is not None:
            content[name] = value
    return ElicitResult(action="accept", content=content)


async def _confirm(head: str, url: str | None, ask: Ask) -> ElicitResult:
    text = phrase("{head}\n\nIt wants you to open {link}", head=head, link=link(url)) if url else head
    answer = await ask(text, [(phrase("Done") if url else phrase("Accept"), "yes"), (phrase("Decline"), "no")])
    if answer == "yes":
        return ElicitResult(action="accept", content=None if url else {})
    return ElicitResult(action="decline" if answer else "cancel")


async def _ask_field(text: str, field: Json, required: bool, ask: Ask) -> tuple[str, Any]:
    """Returns "value" with one, or "skip", "skip all", "decline" or "cancel"."""
    ways_out = ["decline"] if required and "default" not in field else ["skip", "skip all", "decline"]
    if "default" in field:
        text += "\n\n" + phrase("If you skip it: {value}", value=code(json.dumps(field["default"], ensure_ascii=False)))
    if choices := _choices(field):
        values = dict(zip(("yes", "no") if field.get("type") == "boolean" else choices, choices.values(), strict=True))
        labels = {"skip": phrase("Skip"), "skip all": phrase("Skip all"), "decline": phrase("Decline")}
        options = [*zip(choices, values, strict=True), *((labels[way], f":{way}") for way in ways_out)]
        answer = await ask(text, options)
        if answer in values:
            return "value", values[answer]
        return answer.removeprefix(":") if answer else "cancel", None
    # No options here, or "2" would pick the second of them.
    other_words = Markdown(", ".join(f"**{plain(word)}**" for word in ways_out))
    text += "\n\n" + f"{_hint(field)} {phrase('You can also send: {words}.', words=other_words)}".lstrip()
    fault = ""
    while (answer := await ask(fault + text, [])) is not None:
        if (word := answer.strip(" .!").lower()) in ("skip", "skip all", "decline"):
            if word in ways_out:
                return word, None
            fault = phrase("This one cannot be skipped.") + "\n\n"
            continue
        try:
            return "value", value_of(answer.strip(), field)
        except ValueError as error:
            fault = phrase("That does not fit: {why}.", why=shorten(str(error), 300)) + "\n\n"
    return "cancel", None


def value_of(words: str, field: Json) -> Any:
    value: Any = words
    if field.get("type") in ("integer", "number"):
        # "1,500" is a different number in different countries, so it is asked again.
        if not re.fullmatch(r"[-+]?\d{1,30}(\.\d+|,\d{1,2})?", words):
            raise ValueError("write a plain number, such as 1500 or 2.5")
        value = float(words.replace(",", ".")) if re.search("[.,]", words) else int(words)
    elif field.get("type") == "array":
        choices = {label.lower(): choice for label, choice in _choices(field.get("items") or {}).items()}
        typed = [words] if words.lower() in choices else [word.strip() for word in re.split(r"[,;\n]", words)]
        value = list(dict.fromkeys(choices.get(word.lower(), word) for word in typed if word))
    try:
        jsonschema.validate(value, _without_references(field), format_checker=jsonschema.FormatChecker())
    except jsonschema.ValidationError as error:
        raise ValueError(error.message) from None
    return value


def _without_references(schema: Any) -> Any:
    """Forms have none, and the validator would fetch them."""
    if isinstance(schema, dict):
        return {key: _without_references(value) for key, value in schema.items() if not key.startswith("$")}
    return [_without_references(item) for item in schema] if isinstance(schema, list) else schema


def _choices(field: Json) -> dict[str, Any]:
    if field.get("type") == "boolean":
        return {phrase("Yes"): True, phrase("No"): False}
    if "enum" in field:
        return dict(zip(map(str, field.get("enumNames") or field["enum"]), field["enum"], strict=False))
    titled = [option for option in field.get("oneOf") or field.get("anyOf") or [] if "const" in option]
    return {str(option.get("title") or option["const"]): option["const"] for option in titled}


def _hint(field: Json) -> str:
    if choices := _choices(field.get("items") or {}):
        return phrase("Name any of these, with commas between: {choices}.", choices=", ".join(choices))
    example = _FORMATS.get(field.get("format", ""))
    return phrase("Write it like {example}.", example=code(example)) if example else ""
