from pathlib import Path

import click

from brain.core.base.home import Home


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--yes", "-y", is_flag=True, help="Import without asking.")
@click.option("--dry-run", is_flag=True, help="Only show what would be imported.")
def command(path: Path, yes: bool, dry_run: bool) -> None:
    """Bring in a Wolffish workspace. PATH is ~/.wolffish, or its workspace folder.

    PATH is only read, nothing of yours in Wolfeel is overwritten, and repeating it doubles nothing.
    """
    from bot.importer import steps
    from bot.importer.source import Source

    home = Home.from_environment()
    source = Source.at(path, home)
    if dry_run or not yes:
        preview = steps.carry_out(source, home, for_real=False)
        click.echo(preview.summary())
        if dry_run or not preview.new:
            return
        if not click.confirm("\nImport?"):
            click.echo("Nothing was changed.")
            return
        click.echo()
    click.echo(steps.carry_out(source, home, for_real=True).summary())
