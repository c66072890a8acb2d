import json
from datetime import datetime

import click

from brain.core.base.home import Home
from brain.core.base.settings import Settings, owner_zone
from brain.core.safety import grants
from brain.core.safety.invisible import spelled_out
from brain.toolkit.journal import in_journal


@click.command("audit")
@click.option("-n", "--last", default=50, show_default=True, type=click.IntRange(1), help="How many entries.")
@click.option("--tool", default="", help="Only this tool's.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object on each line.")
def command(last: int, tool: str, as_json: bool) -> None:
    """Show what the gate decided about each tool call."""
    home = Home.from_environment()
    zone = owner_zone(Settings(home))
    rows = in_journal(home, grants.decisions, tool, last)
    for row in reversed(rows):
        when = f"{datetime.fromtimestamp(row.at, zone):%Y-%m-%d %H:%M:%S}"
        line = f"{when}  {row.chat.rstrip('|')}  {row.decision} ({row.reason})  {row.tool} {row.arguments}"
        click.echo(json.dumps(row._asdict()) if as_json else spelled_out(" ".join(line.splitlines())))
    if not rows and not as_json:
        click.echo("No tool calls are on record.")
