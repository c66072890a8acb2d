"""The kinds of thing that a reply can claim, and which of them a tool can do, going by what it declares."""

import re
from collections.abc import Collection
from enum import Flag, auto

from brain.core.base.effects import Effect
from brain.core.safety.gate import ONLY_READ
from brain.core.tools.tool import ToolInfo


class Deed(Flag):
    NONE = 0
    DONE = auto()  # anything at all
    SAVED = auto()
    SENT = auto()
    DELETED = auto()
    SCHEDULED = auto()
    LATER = auto()  # Wolfeel will speak or act again without being asked
    ANY = DONE | SAVED | SENT | DELETED | SCHEDULED | LATER


_SENDS = r"\b(?:send|post|reply|forward)\b"
_ONLY_ADDS = r"\b(?:create|save|add|draft)\b"
_REMOVES = r"\b(?:delete|remove|trash|forget|cancel|stop)\b"
_TIMED = r"\b(?:calendar|event|due)s?\b"
_UNATTENDED = r"\b(?:remind|reminder|schedule|job|watch|alarm|timer|digest|countdown|later|heartbeat)s?\b"


def declaration(tool: ToolInfo) -> str:
    """Only the first sentence of its description, since later ones often say what the tool is not for."""
    purpose = tool.description.partition(". ")[0]
    return " ".join([tool.name, purpose, tool.does, *tool.parameters.get("properties", ())]).replace("_", " ").lower()


def of_call(name: str, declared: str, effects: Collection[str]) -> Deed:
    """Where a declaration leaves it open, the call counts: to deny a real deed could have the owner repeat it."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).lower()
    if all(effect in ONLY_READ for effect in effects):
        return Deed.NONE
    if re.search(_SENDS, name):
        return Deed.DONE | Deed.SENT | (subject(declared) if " schedule" in declared else Deed.NONE)
    found = Deed.DONE | Deed.SAVED | Deed.DELETED
    if Effect.OUTWARD in effects:
        found |= Deed.SENT | Deed.SCHEDULED
    if re.search(_REMOVES, name):
        return found & ~Deed.SCHEDULED
    if re.search(_ONLY_ADDS, name) and not re.search(rf"{_REMOVES}|\breplac", declared):
        found &= ~Deed.DELETED
    return found | subject(declared)


def subject(declared: str) -> Deed:
    """Whether the tool deals in things that have a time."""
    if re.search(_UNATTENDED, declared):
        return Deed.SCHEDULED | Deed.LATER
    return Deed.SCHEDULED if re.search(_TIMED, declared) else Deed.NONE
