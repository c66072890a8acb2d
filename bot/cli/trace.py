import json
import zlib
from dataclasses import replace
from datetime import datetime

import click

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings, owner_zone
from brain.core.models.client import request_body
from brain.core.models.providers import Quirk, resolve
from brain.core.store.database import Tx
from brain.core.turns import assembly, compaction_view
from brain.toolkit.journal import in_journal

MOST_LISTED = 30


@click.command("trace")
@click.argument("number", type=click.IntRange(1, 2**62), required=False)
@click.option("--conversation", type=click.IntRange(1, 2**62), help="Only this conversation's requests.")
@click.option("--list", "listing", is_flag=True, help="List recent requests, with their numbers.")
@click.option("--raw", is_flag=True, help="The bytes as they were sent, not indented.")
def command(number: int | None, conversation: int | None, listing: bool, raw: bool) -> None:
    """Show the exact request that the model saw: the latest, or the one with this number."""
    home = Home.from_environment()
    settings = Settings(home)
    if not (rows := in_journal(home, assembly.sent_requests, number, conversation, MOST_LISTED if listing else 1)):
        raise Problem("No such request is on record. `wolfeel trace --list` shows those that are.")
    for row in reversed(rows):
        when = f"{datetime.fromtimestamp(row.at, owner_zone(settings)):%Y-%m-%d %H:%M:%S}"
        size = f"{row.counted:,}" if row.counted else f"about {row.estimate:,}"
        line = f"{row.id}  {when}  conversation {row.conversation}  {row.model}  {size} tokens"
        click.echo(line, err=not listing)
    if listing:
        return
    body = in_journal(home, _rebuild, home, settings, rows[0])
    if zlib.crc32(body) != rows[0].checksum:
        click.echo("This differs from what was sent: part of it has since been undone, forgotten or masked.", err=True)
    click.echo(body if raw else json.dumps(json.loads(body), indent=2, ensure_ascii=False), nl=not raw)


def _rebuild(tx: Tx, home: Home, settings: Settings, row: assembly.Sent) -> bytes:
    summary = compaction_view.latest(tx, row.conversation, up_to=row.summary)
    read = (message for message in compaction_view.originals(tx, summary) if message.id <= row.newest)
    messages = compaction_view.view(home, summary, read)
    request = assembly.build_request(row.conversation, assembly.stored_prefix(tx, row.prefix), messages)
    return request_body(replace(resolve(settings, row.model), quirks=Quirk(row.quirks)), request)
