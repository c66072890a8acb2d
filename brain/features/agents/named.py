"""Named agents: a file for each in brain/agents/, with its instructions, and perhaps its own model and tools."""

import re
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.phrases import shorten
from brain.core.base.settings import comma_list
from brain.core.models.thinking import LEVELS
from brain.core.store.conversations import Conversation
from brain.toolkit.pages import Page, Shelf

MOST_LISTED = 30
_ITEM = re.compile(r"^\s*- +(.+)$", re.MULTILINE)


class Named(NamedTuple):
    name: str = ""
    instructions: str = ""
    model: str = ""
    think: str = ""
    tools: list[str] | None = None


def shelf(home: Home) -> Shelf:
    return Shelf(home.brain / "agents", "named agent", ("description", "model", "think", "tools"))


def find(home: Home, conversation: Conversation, name: str) -> Named:
    if not name.strip():
        return Named()
    if conversation.is_group:
        raise Problem("Named agents are the owner's private instructions, so a group has none. Leave out agent.")
    return read(shelf(home).find(name))


def read(page: Page) -> Named:
    markers = page.sound().markers
    model, think = markers.get("model", ""), markers.get("think", "").lower()
    if think and think not in LEVELS:
        raise Problem(f'{page.path} says "think: {think}". Write off, normal, high or max.')
    tools = None
    if "tools" in markers:  # They may also be a list on the lines below. A list that is not found allows nothing.
        tools = list(comma_list(markers["tools"] or ",".join(_ITEM.findall(page.front))))
    return Named(page.id, page.text, "" if model.lower() == "inherit" else model, think, tools)


def listing(home: Home, conversation: Conversation) -> str:
    if conversation.is_group or conversation.parent or not (pages := shelf(home).all()):
        return ""
    lines = (f"- {page.id}: {shorten(page.markers.get('description') or page.text, 120)}" for page in pages)
    how = "The owner has set these up. Give one a task with delegate(task, agent=NAME), of the skill workflow."
    return "\n".join([how, *list(lines)[:MOST_LISTED]])
