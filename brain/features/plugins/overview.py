"""A line about each skill, for the model and for the command line."""

from brain.core.base.phrases import shorten
from brain.core.tools.registry import Registry
from brain.core.tools.skill import Skill


def line(registry: Registry, skill: Skill, width: int = 100) -> str:
    facts = ["core" if skill.core else "built in" if skill.built_in else "own"]
    if skill.tools:
        facts.append("1 tool" if len(skill.tools) == 1 else f"{len(skill.tools)} tools")
    if any(skill is off for off in registry.disabled):
        facts.append("disabled")
    elif missing := registry.lacks(skill):
        facts.append(f"lacks {', '.join(missing)}")
    return f"{skill.name} ({'; '.join(facts)}): {shorten(skill.description, width)}"


def lines(registry: Registry) -> list[str]:
    skills = sorted(registry.skills + registry.disabled, key=lambda skill: (skill.built_in, skill.name))
    return [f"Broken: {fault}" for fault in registry.faults] + [line(registry, skill) for skill in skills]
