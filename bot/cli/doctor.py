import asyncio
import json
import sys
from typing import Any

import click

from bot.lock import AlreadyRunning
from bot.operations.health import ask
from brain.core.base import network
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from channels.markup.plain import harmless
from channels.terminal.manifest import TERMINAL

PRESS_SECONDS = 45
_MARKS = {"ok": ("✓", "green"), "absent": ("-", None), "warning": ("!", "yellow"), "failure": ("✗", "red")}


@click.command("doctor")
@click.option("--health", is_flag=True, help="Only ask the running server whether it is healthy.")
@click.option("--live", is_flag=True, help="Try each channel, model and account for real. It makes a few paid calls.")
@click.option("--wait", type=click.IntRange(0, 600), help="With --live: seconds to wait for a press of the button.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object on each line.")
def command(health: bool, live: bool, wait: int | None, as_json: bool) -> None:
    """Check that everything would work, and say how to cure what would not."""
    if (live and health) or (wait is not None and not live):
        raise click.UsageError("--health goes alone, and --wait only with --live.")
    if live:
        sys.exit(asyncio.run(_try(Home.from_environment(), wait, as_json)))
    sys.exit(asyncio.run((_ask if health else _examine)(Home.from_environment(), as_json)))


async def _examine(home: Home, as_json: bool) -> int:
    from bot.installed import CHANNELS
    from bot.operations.doctor.run import examine

    failures = 0
    async for area, (level, text) in examine(home, CHANNELS):
        failures += level == "failure"
        mark, colour = _MARKS[level]
        line = f"{click.style(mark, fg=colour)} {area:<12} " + harmless(text).replace("\n", "\n" + " " * 15)
        click.echo(json.dumps({"area": area.lower(), "level": level, "text": text}) if as_json else line)
    if not as_json:
        click.echo(f"\n{failures} to cure, marked ✗." if failures else "\nWolfeel is ready.")
    return 1 if failures else 0


async def _try(home: Home, wait: int | None, as_json: bool) -> int:
    from bot.operations.doctor.live import report

    if sys.stderr.isatty():
        click.echo("Trying everything for real. Look in your chat, and press the button if one asks.", err=True)
    if wait is None:
        wait = PRESS_SECONDS if sys.stdin.isatty() else 0
    found = await report.from_server(home, wait) or await _try_without_server(home)
    click.echo(json.dumps(found) if as_json else report.as_markdown(found))
    return 1 if report.failures(found) else 0


async def _try_without_server(home: Home) -> dict[str, Any]:
    from bot.operations.doctor.live import report, run
    from bot.server import running

    try:
        network.check()
        async with running(home, Settings(home), only=TERMINAL) as brain:
            return await brain.parts.get(run.LiveCheck).run(0)
    except AlreadyRunning:
        raise Problem("A `wolfeel chat`, or a server of an older version, is using this home. End it first.") from None
    except Problem as problem:
        return report.not_started(problem)


async def _ask(home: Home, as_json: bool) -> int:
    if not (state := await ask(home)):
        raise Problem(f"No server is running on {home.root}. Start it with `wolfeel serve`.")
    lines = [state["fault"], *(f"{name}: {trouble}" for name, trouble in state["channels"].items())]
    click.echo(json.dumps(state) if as_json else harmless("\n".join(filter(None, lines))))
    return 0 if state["healthy"] else 1
