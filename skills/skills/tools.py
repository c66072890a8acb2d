import ast
import os
import re
from dataclasses import replace
from pathlib import Path

from brain.core.base.home import read_text
from brain.core.base.phrases import phrase
from brain.core.base.translatable import Translatable
from brain.core.tools.catalogue import skill_path
from brain.core.tools.registry import Registry
from brain.core.tools.skill import Skill
from brain.features.plugins import installing, overview
from brain.features.plugins.catalogue import OwnCatalogue
from wolfeel import Context, Effect, Need, Problem, Result, tool

LONGEST_SOURCE = 100_000
ENTRIES = ("tools.py", "plugin/index.mjs", "plugin/index.js", "plugin/index.cjs")


@tool(Effect.READ)
async def skill_list(context: Context) -> str:
    """List every skill, with its state."""
    return "\n".join(overview.lines(context.use(Registry)))


@tool(Effect.READ, secrets="keep")
async def skill_search(context: Context, query: str) -> str:
    """Find skills by keyword, disabled ones too."""
    registry = context.use(Registry)
    off = [skill for skill in registry.disabled if query.lower() in f"{skill.name} {skill.description}".lower()]
    found = off + registry.search(query, group=False, limit=10)
    return "\n".join(overview.line(registry, skill, 200) for skill in found) or "No skill matches."


@tool(Effect.READ)
async def skill_read_source(context: Context, name: str) -> str:
    """Read a skill's SKILL.md and code."""
    folder = _folder(context, name)
    paths = [skill_path(folder), *(folder / file for file in (*ENTRIES, "requirements.txt", "package.json"))]
    readable = [path for path in paths if path.is_file() and not context.paths.is_private(path.resolve())]
    return "\n\n".join(f"# {path}\n{read_text(path)}" for path in readable)


@tool(Effect.LASTING)
async def skill_enable(context: Context, name: str) -> str:
    """Turn a disabled skill on again."""
    registry = context.use(Registry)
    await registry.switch(skill := registry.named(name), on=True)
    return f"{skill.name} is enabled."


@skill_enable.assess
def _enabling(context: Context, name: str) -> Need:
    # The owner may have turned it off for a reason.
    why = Translatable("enable the skill {name}", name=context.use(Registry).named(name).name)
    return Need(Effect.OUTWARD, why, repeatable=False)


@tool(Effect.UNDOABLE)
async def skill_disable(context: Context, name: str) -> Result:
    """Turn a skill off, and keep its files."""
    registry = context.use(Registry)
    if (skill := registry.named(name)) not in registry.skills:
        return Result(f"{skill.name} is disabled already.")
    await registry.switch(skill, on=False)
    notice = phrase("Turned off the skill {name}", name=skill.name)
    return Result(f"{skill.name} is disabled.", notice=notice, undo=skill.name)


@skill_disable.undo
async def _enable_again(context: Context, name: str) -> None:
    registry = context.use(Registry)
    await registry.switch(registry.named(name), on=True)


@skill_disable.assess
def _disabling(context: Context, name: str) -> Need:
    if (skill := context.use(Registry).named(name)).core:
        raise Problem(f"{skill.name} is a core skill, and cannot be disabled.")
    if skill.patterns:
        why = Translatable("disable the skill {name}, and its safety rules with it", name=skill.name)
        return Need(Effect.OUTWARD, why, repeatable=False)
    return Need(Effect.UNDOABLE, Translatable("disable the skill {name}", name=skill.name), explains=("name",))


@tool(Effect.OUTWARD)
async def skill_delete(context: Context, name: str) -> str:
    """Delete one of the owner's skills for good."""
    registry = context.use(Registry)
    installing.remove(folder := _own_folder(context, name))
    for skill in [skill for skill in registry.disabled if skill.folder == folder]:
        await registry.switch(skill, on=True)  # or a later skill of this name would start out disabled
    await registry.refresh()
    return f"Deleted {folder.name}."


@skill_delete.assess
def _deleting(context: Context, name: str) -> Need:
    why = Translatable("delete {folder} and all that is in it", folder=_own_folder(context, name))
    return Need(Effect.OUTWARD, why, repeatable=False)


@tool(Effect.CONTAINED)
async def skill_reload(context: Context) -> str:
    """Read the skills again, retry broken ones, and restart their code."""
    registry = context.use(Registry)
    context.use(OwnCatalogue).start_afresh()
    await registry.refresh()
    return "\n".join([f"{len(registry.skills)} skills are loaded.", *(f"Broken: {text}" for text in registry.faults)])


@tool(Effect.OUTWARD, secrets="keep")
async def skill_create(context: Context, skill_md: str, plugin_code: str = "") -> Result:
    """Create or replace a skill. skill_md starts with a name and a description between --- lines. plugin_code has
    `from wolfeel import tool` and typed functions under @tool; without it, any old code is kept."""
    registry = context.use(Registry)
    _, folder, files = await _plan(context, skill_md, plugin_code)
    skill = await installing.write(context.home, registry, context.use(OwnCatalogue), folder, files)
    notes = [f"Saved {overview.line(registry, skill)}", *(text for text in registry.clashes if f"{folder}:" in text)]
    if skill.tools:
        notes.append(f"Call its tools now with tool_call: {', '.join(info.name for info in skill.tools)}.")
    if registry.lacks(skill):
        notes.append(skill.connect)
    return Result("\n".join(notes), notice=phrase("Saved the skill {name}.", name=skill.name))


@skill_create.assess
async def _creating(context: Context, skill_md: str, plugin_code: str) -> Need:
    skill, folder, _ = await _plan(context, skill_md, plugin_code)
    why = [f"{'replace' if folder.exists() else 'add'} the skill {skill.name}"]
    if skill.plugin:
        why.append("run its code outside the sandbox, now and whenever it is used")
        why += [f"install {', '.join(skill.plugin.dependencies)}"] if skill.plugin.dependencies else []
        why += [f"let it read {', '.join(skill.settings)}"] if skill.settings else []
    return Need(Effect.OUTWARD, "; ".join(why), scope=f"skill:{folder}:{folder.exists()}", repeatable=False)


async def _plan(context: Context, skill_md: str, code: str) -> tuple[Skill, Path, dict[str, str | None]]:
    """Finds what is wrong without running anything, so that the owner is not asked about it."""
    if len(skill_md) + len(code) > LONGEST_SOURCE:
        raise Problem(f"A skill can have {LONGEST_SOURCE:,} characters, since the owner has to read it. Split it.")
    skill_md, entry = skill_md.replace("\r\n", "\n"), _entry(code)
    reader = "brain.core.tools.skill_file:read_skill_text"
    skill: Skill = await context.work(reader, skill_md, Path("SKILL.md"), entry)
    registry, name = context.use(Registry), installing.folder_name(skill.name)
    same = [s for s in registry.skills + registry.disabled if s.name.lower() in (skill.name.lower(), name)]
    if any(other.built_in or not other.folder for other in same):
        raise Problem(f"The skill {skill.name} is built in, and cannot be replaced. Choose another name.")
    folder = (same and same[0].folder) or context.home.skills / name
    kept = next((file for file in ENTRIES if (folder / file).exists()), "")
    if kept and not entry:
        skill = await context.work(reader, skill_md, Path("SKILL.md"), kept)
    files: dict[str, str | None] = dict.fromkeys(ENTRIES) | {entry: code} if entry else {}
    return replace(skill, folder=folder), folder, files | {skill_path(folder).name: skill_md}


def _entry(code: str) -> str:
    if not code.strip():
        return ""
    try:
        ast.parse(code)
    except (SyntaxError, ValueError) as error:
        if re.search(r"^\s*export\s", code, re.M):
            return "plugin/index.mjs"
        if "module.exports" in code:
            return "plugin/index.cjs"
        raise Problem(f"Nothing was saved. plugin_code, line {getattr(error, 'lineno', 1)}: {error}") from None
    if "wolfeel" not in code:
        raise Problem(
            "Nothing was saved. Start plugin_code with `from wolfeel import tool`, and put @tool on functions."
        )
    return "tools.py"


def _folder(context: Context, name: str) -> Path:
    broken = {path.name.lower().lstrip("."): path for path in context.use(OwnCatalogue).broken}
    if not (folder := broken.get(name.lower()) or context.use(Registry).named(name).folder):
        raise Problem(f"{name} is an MCP server, and has no folder. Use the mcp tools.")
    return folder


def _own_folder(context: Context, name: str) -> Path:
    folder = _folder(context, name)
    if not (folder.is_relative_to(context.home.skills) and os.path.lexists(folder)):
        raise Problem(f"{name} is built in, and cannot be deleted.")
    return folder
