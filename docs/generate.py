"""Writes the reference pages from the code: python docs/generate.py [--check]"""

import sys
from pathlib import Path

import click

from bot.cli import wolfeel
from bot.installed import FEATURES
from bot.operations.declared import declared_settings
from brain.core.brain import commands_of
from brain.core.models.providers import PROVIDERS
from brain.core.tools.skill_file import read_skill

ROOT = Path(__file__).resolve().parents[1]
GENERATED = "<!-- Written by docs/generate.py from the code. -->"


def table(head, rows):
    lines = [head, ["---"] * len(head), *([str(cell).replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def shell_commands(group, path):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from shell_commands(command, f"{path} {name}")
        else:
            usage = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
            options = [f"`{max(p.opts, key=len)}`" for p in command.params if isinstance(p, click.Option)]
            yield f"`{f'{path} {name} {usage}'.strip()}`", command.get_short_help_str(200), " ".join(options)


def commands_page():
    chat = [(f"`{f'/{c.name} {c.usage}'.strip()}`", c.help, "yes" * c.in_groups) for c in commands_of(FEATURES)]
    shell = [("`wolfeel`", "Set up if needed, then run.", ""), *shell_commands(wolfeel, "wolfeel")]
    return f"""# Commands

## In a chat

Commands run at once, even during a turn, in any letter case. On Slack, write `/wolfeel cancel` or `!cancel`.
A sentence that only starts like a command, such as "/home is full, why?", goes to the model.

{table(["Command", "What it does", "In groups"], chat)}

## In a shell

{table(["Command", "What it does", "Options"], shell)}"""


def default(setting):
    if isinstance(setting.default, bool):
        return "yes" if setting.default else "no"
    return f"`{setting.default}`" if setting.default and isinstance(setting.default, str | int | float) else ""


def settings_page():
    keys = ", ".join(f"`{provider.keys[0]}`" for provider in PROVIDERS.values() if provider.keys)
    return f"""# Settings

Settings live in `.env` in the home folder, and real environment variables win over it. The home folder is
`WOLFEEL_HOME`, which only the environment can set, or else `~/.wolfeel`. Keys and the model are read at each use; the
channels' settings need a restart. Lists are separated by commas.
[Proxies and certificates](../running/network.md) have their own page.

A name that looks like a misspelt setting is reported at the start and after an edit. If you save a bad value while the
server runs, you are told, and the last good value holds until you correct it or restart.

{table(["Name", "Meaning", "Default"], [(f"`{s.name}`", s.help, default(s)) for s in declared_settings().values()])}

Each model provider's key has its usual name: {keys}."""


def tools_page():
    sections = []
    for path in sorted((ROOT / "skills").glob("*/SKILL.md")):
        skill = read_skill(path.parent, built_in=True)
        rows = [
            (f"`{t.name}({', '.join(t.parameters.get('properties', ()))})`{' ★' * t.core}", t.effect, t.description)
            for t in skill.tools
        ]
        sections += [f"## {skill.name}", skill.description]
        sections += [table(["Tool", "Effect", "What it does"], rows)] if rows else []
    intro = """Tools marked ★ are listed in every chat; [others join them](../using/prompt.md) as they are needed.
The effect is the tool's usual one: its paths and arguments can make a call stricter.
[Security](../running/security.md) says what each effect means."""
    return "\n\n".join(["# Tools", intro, *sections])


def main():
    stale = []
    for name, page in (("commands", commands_page), ("settings", settings_page), ("tools", tools_page)):
        path, text = ROOT / "docs" / "reference" / f"{name}.md", f"{GENERATED}\n{page()}\n"
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            stale.append(path.name)
    if stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run: uv run python docs/generate.py")


if __name__ == "__main__":
    main()
