"""A page's properties, between Notion's typed values and plain ones."""

import re
import uuid
from datetime import datetime, tzinfo
from typing import Any

from brain.toolkit.services.api import Json
from wolfeel import Problem

LONGEST_RUN = 2000  # Notion counts UTF-16 units, of which a character takes up to two
_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])")


def identifier(text: str) -> str:
    """In a link, `p=` is the page that is open, while `v=` and the fragment are only a view and a block."""
    place, _, query = text.lower().partition("#")[0].partition("?")
    if not (found := _ID.findall(" ".join([place, *re.findall(r"(?:^|&)p=([^&]*)", query)]))):
        raise Problem("Give a Notion id or link. notion_search finds one by its title.")
    return str(uuid.UUID(found[-1]))


def title_of(thing: Json) -> str:
    titles = (value["title"] for value in thing.get("properties", {}).values() if value["type"] == "title")
    return plain(thing["title"] if "title" in thing else next(titles, [])) or "Untitled"


def plain(value: Any) -> str:
    if isinstance(value, list):
        runs = all("plain_text" in item for item in value)
        return ("" if runs else ", ").join(map(plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    if label := value.get("plain_text") or value.get("name"):
        return str(label)
    if "start" in value:
        return "/".join(filter(None, (value["start"], value.get("end"))))
    if "prefix" in value:
        return "-".join(filter(None, (value["prefix"], plain(value["number"]))))
    if value.get("type") in value:
        return plain(value[value["type"]]) + (" and more" if value.get("has_more") else "")
    return str(value.get("id") or value.get("state") or "")


def shown(page: Json) -> list[str]:
    values = ((name, plain(value)) for name, value in page.get("properties", {}).items() if value["type"] != "title")
    return [f"{name}: {value}" for name, value in values if value]


def columns(source: Json) -> str:
    def kind(column: Json) -> str:
        options = plain((column.get(column["type"]) or {}).get("options"))
        return f"{column['type']}: {options}" if options else str(column["type"])

    return "; ".join(f"{name} ({kind(column)})" for name, column in source["properties"].items())


def rich_text(text: str) -> list[Json]:
    step = LONGEST_RUN // 2
    return [{"type": "text", "text": {"content": text[at : at + step]}} for at in range(0, len(text), step)]


def typed(values: Json, title: str | None, known: Json, zone: tzinfo) -> Json:
    """`known` is the properties of the page or of its database."""
    result: Json = {} if title is None else {"title": {"title": rich_text(title)}}
    for given, value in values.items():
        name = given if given in known else next((n for n in known if n.casefold() == given.casefold().strip()), None)
        if name is None:
            raise Problem(f'There is no property "{given}". There are: {", ".join(known)}.')
        kind = known[name]["type"]
        try:
            result["title" if kind == "title" else name] = {kind: _value(kind, value, zone)}
        except (KeyError, TypeError, ValueError):
            raise Problem(f'"{given}" is a {kind} property, and cannot be set to {value!r}.') from None
    return result


def _value(kind: str, value: Any, zone: tzinfo) -> Any:
    if isinstance(value, dict):
        raise TypeError
    empty = value in (None, "")
    several = [] if empty else value if isinstance(value, list) else [value]
    match kind:
        case "multi_select":
            return [{"name": str(each)} for each in several]
        case "relation" | "people":
            return [{"id": identifier(str(each))} for each in several]
        case _ if isinstance(value, list):
            raise TypeError
        case "title" | "rich_text":
            return rich_text("" if empty else str(value))
        case "checkbox":
            return not empty and {"true": True, "yes": True, "false": False, "no": False}[str(value).lower()]
        case "number":
            return None if empty else value if type(value) is int else float(value)
        case "select" | "status":
            return None if empty else {"name": str(value)}
        case "url" | "email" | "phone_number":
            return None if empty else str(value)
        case "date":
            ends = (_moment(end.strip(), zone) for end in str(value).split("/", 1))
            return None if empty else dict(zip(("start", "end"), ends, strict=False))
    raise TypeError


def _moment(text: str, zone: tzinfo) -> str:
    """Notion would take a time without a zone for UTC."""
    moment = datetime.fromisoformat(text)
    return moment.date().isoformat() if len(text) <= 10 else moment.replace(tzinfo=moment.tzinfo or zone).isoformat()
