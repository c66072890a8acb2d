import sqlite3
import time
from pathlib import Path

import click

from bot.operations.export import export
from brain.core.base.errors import Problem
from brain.core.base.home import Home

FORMATS = ("markdown", "json")


@click.command("export")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--format", "only_format", type=click.Choice(FORMATS, case_sensitive=False), help="Default: both.")
@click.option("--conversation", "only", multiple=True, type=int, help="Only this one. May be repeated.")
def command(folder: Path | None, only_format: str | None, only: tuple[int, ...]) -> None:
    """Write each conversation into FOLDER, as Markdown and as JSON."""
    home = Home.from_environment()
    folder = (folder or Path(time.strftime("wolfeel-export-%Y-%m-%d"))).expanduser().absolute()
    try:
        count = export(home, folder, [only_format] if only_format else FORMATS, only)
    except OSError as error:
        raise Problem(f"Cannot use {error.filename or folder} ({error.strerror}). Name another folder.") from None
    except sqlite3.DatabaseError as error:
        raise Problem(f"Cannot read {home.journal} ({error}). Run `wolfeel doctor`.") from None
    click.echo(f"Exported {count:,} conversation{'' if count == 1 else 's'} to {folder}.")
