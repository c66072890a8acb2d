import asyncio
import getpass
import sys
import time

import click

from bot.operations import health, service, units
from brain.core.base.errors import Problem
from brain.core.base.home import Home

START_SECONDS = 20


@click.group("service")
def command() -> None:
    """Keep the server running, with systemd or launchd."""


@command.command()
def install() -> None:
    """Start the server now, and again after every crash and restart."""
    from bot.installed import CHANNELS

    home, manager = Home.from_environment(), service.local_manager()
    if asyncio.run(health.ask(home)) and not (manager.file.exists() and manager.is_running()):
        raise Problem(f"Wolfeel is already running on {home.root}. Stop it, so that the service can take over.")
    try:
        for line in service.install(home, CHANNELS):
            click.echo(line)
    except OSError as error:
        raise Problem(f"Cannot write {error.filename} ({error.strerror}). Check that its folder is yours.") from None
    deadline = time.monotonic() + START_SECONDS
    while not (asyncio.run(health.ask(home)) or {}).get("healthy"):
        if time.monotonic() > deadline:
            raise Problem("The service is installed, but is not working yet. `wolfeel doctor` says why.")
        time.sleep(0.2)
    click.echo("Wolfeel is running as a service. `wolfeel logs -f` shows what it does.")


@command.command()
def uninstall() -> None:
    """Stop the service and remove it. The home folder stays."""
    if not (manager := service.local_manager()).file.exists():
        click.echo("No service is installed.")
        return
    manager.remove()
    click.echo("The service is removed. Your data is untouched.")


@command.command()
def status() -> None:
    """Say whether the service is running, and fail if it is not."""
    if not (manager := service.local_manager()).file.exists():
        click.echo("No service is installed. `wolfeel service install` adds it.")
    elif manager.is_running():
        click.echo(f"Running, from {manager.file}.")
        return
    else:
        click.echo("Installed, but not running. `wolfeel doctor` says why, and `wolfeel service install` starts it.")
    sys.exit(3)  # as systemctl does


@command.command("print")
@click.option("--system", is_flag=True, help="A stricter unit for /etc/systemd/system, which runs as you.")
def print_(system: bool) -> None:
    """Print the unit or agent, to install by hand."""
    here = service.installation(Home.from_environment())
    text = units.systemd_unit(here, system_user=getpass.getuser()) if system else service.local_manager().text(here)
    click.echo(text, nl=False)
