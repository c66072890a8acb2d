"""What a job will need while the owner sleeps, for the card that creates it to grant."""

import re
from collections.abc import Sequence

from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.safety import grants
from brain.core.safety.grants import Grant
from brain.core.tools.registry import Registry
from brain.features.schedule.job import ADDRESS


def wanted(registry: Registry, instruction: str, named: Sequence[str]) -> list[Grant]:
    """The tools that the model named, and those that the instruction suggests. Only the card grants any."""
    tools = {tool.name: tool for skill in registry.skills for tool in registry.offered(skill, group=False)}
    if unknown := [name for name in named if name not in tools]:
        raise Problem(f"allow takes names of tools, and none that is connected is named {unknown[0]}. Use tool_search.")
    words = re.findall(r"\w+", ADDRESS.sub("", instruction).casefold())
    return [
        grants.for_tool(name, tool.does)
        for name, tool in tools.items()
        if (tool.effect is Effect.QUERY and name in named)
        or (tool.effect is Effect.PRIVATE and (name in (*named, *words) or _cued(words, tool.cues)))
    ]


def _cued(words: list[str], cues: Sequence[str]) -> bool:
    return any(word.startswith(tuple(cues)) for word in words)
