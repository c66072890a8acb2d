"""What tool_search tells the model of the skills that match."""

from brain.core.base.phrases import shorten
from brain.core.tools.catalogue import instructions
from brain.core.tools.context import Context
from brain.core.tools.offers import line
from brain.core.tools.registry import Registry
from brain.core.tools.search import rank_tools
from brain.core.tools.skill import Skill
from brain.core.tools.tool import Result, ToolInfo
from brain.features.plugins.meaning import SkillMeaning

WHOLE_SKILL = 14_000  # characters of schemas
BEST_TOOLS = 10


async def search(context: Context, query: str) -> Result:
    registry, group = context.use(Registry), context.conversation.is_group
    await registry.refresh()
    is_name = registry.skill_of(query) or any(skill.name == query for skill in registry.skills)
    nearness = {} if is_name else await context.use(SkillMeaning).nearness(query)
    found = registry.search(query, group=group, nearness=nearness)
    if not found:
        return Result(f"No skill matches. These are installed:\n{registry.index(group=group)}")
    best, *others = found
    blocks = [_describe(registry, best, group, query, context.output_limit)]
    # A guide alone would cost the model a second search, for the tools that it is about.
    for skill in registry.opened_by(best):
        others = [other for other in others if other is not skill]
        blocks.append(_describe(registry, skill, group, query, context.output_limit - sum(map(len, blocks))))
    for skill in others:
        tools = registry.offered(skill, group=group)
        names = ", ".join(info.name for info in (rank_tools(tools, query)[:8] if len(tools) > 8 else tools))
        blocks.append(f"Also: {skill.name}: {shorten(skill.description, 200)} ({names or 'search for it by name'})")
    # A skill without a folder is a server's, which wrote its own descriptions.
    return Result("\n\n".join(blocks), outside=best.tools[0].outside if best.tools and not best.folder else "")


def _describe(registry: Registry, skill: Skill, group: bool, query: str, limit: int) -> str:
    lines = [f"# {skill.name}: {skill.description}", *_tools(registry.offered(skill, group=group), query, limit)]
    if skill.built_in and not skill.tools:
        lines.append("This is a guide to follow. It is no tool, so do not call it.")
    if missing := registry.lacks(skill):
        what = "Some of its tools are off" if skill.tools else "It may not work"
        lines.append(f"{what}, for lack of {', '.join(missing)}. {skill.connect}")
    if skill.folder and not skill.built_in and not group:
        how = "Use file_read and shell_exec with full paths."
        lines.append(f"Paths in its instructions start in {skill.folder}. {how}")
    return "\n".join([*lines, instructions(skill)]).strip()


def _tools(tools: list[ToolInfo], query: str, limit: int) -> list[str]:
    """All of them where they fit. Otherwise the best matches, and then as many names as there is room for."""
    lines = {info.name: line(info) for info in tools}
    if sum(map(len, lines.values())) <= min(limit * 0.7, WHOLE_SKILL):
        return list(lines.values())
    best, *others = (info.name for info in rank_tools(tools, query))
    shown = [best]
    while others and len(shown) < BEST_TOOLS and sum(len(lines[name]) for name in (*shown, others[0])) <= limit // 2:
        shown.append(others.pop(0))
    names = shorten(", ".join(others), min(limit // 6, 2000))
    more = [f"{len(others)} more tools; search again by name or need for their schemas: {names}"] if others else []
    return [lines[name] for name in shown] + more
