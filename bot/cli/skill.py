import asyncio
import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import click

from brain.core.base.errors import Problem
from brain.core.base.home import Home, write_atomically
from brain.core.base.settings import Settings
from brain.core.tools.skill_file import read_skill
from brain.features.plugins import catalogue, installing, managing

SKILL_MD = """---
name: "{name}"
description: Greet someone by name
triggers: []
---
Say here when to use this skill, and how.
"""
TOOLS_PY = '''from wolfeel import Effect, tool


@tool(Effect.READ, trusted=True)
def {function}(name: str = "world") -> str:
    """Greet someone by name."""
    return f"Hello, {{name}}."
'''


@click.group("skill")
def command() -> None:
    """Make, add, try and list skills. A running server notices on the next message."""
    logging.disable(logging.WARNING)  # Faults are printed where they belong.


@command.command("list")
def list_() -> None:
    """List the skills, and what is wrong with any."""
    asyncio.run(_list(Home.from_environment().create()))


async def _list(home: Home) -> None:
    async with catalogue.loaded(home, Settings(home)) as (registry, _):
        click.echo(managing.overview(registry))


@command.command()
@click.argument("name")
@click.option("--no-code", is_flag=True, help="Instructions only.")
def new(name: str, no_code: bool) -> None:
    """Start a skill that already works."""
    home, name = Home.from_environment().create(), installing.folder_name(name)
    if (folder := home.skills / name).exists():
        raise Problem(f"{folder} is already there. Choose another name.")
    function = "greet_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in name[:50])
    if not no_code:
        write_atomically(folder / "tools.py", TOOLS_PY.format(function=function))
    write_atomically(folder / "SKILL.md", SKILL_MD.format(name=name))
    click.echo(f"Made {folder}\nEdit it, then try it: wolfeel skill test {name}" + ("" if no_code else f" {function}"))


@command.command()
@click.argument("source")
@click.option("--only", multiple=True, help="Of several skills, add this one.")
@click.option("--replace", is_flag=True, help="Replace a skill that is already there.")
def add(source: str, only: tuple[str, ...], replace: bool) -> None:
    """Add the skills in a folder, a zip file or a git repository. Their code will run with your rights."""
    home = Home.from_environment().create()
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = installing.fetch(source, Path(scratch))
        if unknown := set(only) - {folder.name for folder in folders}:
            raise Problem(f"It has no skill {min(unknown)}. It has: {', '.join(folder.name for folder in folders)}.")
        for folder in (folder for folder in folders if not only or folder.name in only):
            try:
                skill = read_skill(folder, built_in=False)
                if (target := home.skills / installing.folder_name(skill.name)).exists() and not replace:
                    raise Problem(f"{target} is already there. Add --replace to replace it.")
                installing.copy_in(home, folder, target)
            except (Problem, OSError) as error:
                failures.append(str(error).replace(f"{scratch}/", ""))
                continue
            note = f" It has code, which runs outside the sandbox: {skill.plugin.entry}" if skill.plugin else ""
            click.echo(f"Added {skill.name} in {target}.{note}")
    if failures:
        raise Problem("\n".join(failures))


@command.command()
@click.argument("skill")
@click.argument("tool", required=False)
@click.argument("arguments", default="{}")
def test(skill: str, tool: str | None, arguments: str) -> None:
    """Load SKILL, a name or a folder, and show its tools. With TOOL, run it on ARGUMENTS, a JSON object, unasked."""

    asyncio.run(_test(Home.from_environment().create(), skill, tool, arguments))


async def _test(home: Home, skill: str, tool: str | None, arguments: str) -> None:
    async with catalogue.loaded(home, Settings(home)) as (registry, own):
        folder = next((path for path in (home.skills / skill, Path(skill)) if path.is_dir()), None)
        if folder is None and (named := registry.named(skill)).built_in:
            raise Problem(f"{named.name} is built in. Try it with: wolfeel chat")
        found = await own.examine((folder or named.folder or Path()).absolute())
        if tool is None:
            click.echo(f"{found.name} loads: {found.description}")
            for info in found.tools:
                click.echo(f"{info.name} ({info.effect}): {info.description} {json.dumps(info.parameters)}")
            click.echo("".join(f"Lacks {name}\n" for name in registry.lacks(found)), nl=False)
            return
        if not found.plugin or tool not in (names := [info.name for info in found.tools]):
            raise Problem(f"It has no tool {tool}." + (f" It has: {', '.join(names)}." if found.plugin else ""))
        child = await own.plugins.child(found)
        request = {"tool": tool, "arguments": _object(arguments)}
        try:
            result = await child.request("run", request, found.plugin.timeout, _in_terminal)
        finally:
            await own.aclose()  # first, so that all its output is in
            click.echo(child.process.printed, nl=False, err=True)
    if result.get("failed"):
        raise Problem(result["text"])
    click.echo(result["text"])


def _object(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        raise Problem("""The arguments must be a JSON object in quotes, such as '{"name": "Ada"}'.""") from None


async def _in_terminal(method: str, arguments: dict[str, Any]) -> Any:
    if method == "ask":
        return click.prompt(" ".join([arguments["question"], *(f"[{option}]" for option in arguments["options"])]))
    click.echo(f"[{method}] {' '.join(str(value) for value in arguments.values() if value)}")
    return True
