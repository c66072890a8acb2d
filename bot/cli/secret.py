import sys

import click

from brain.core.base.home import Home
from brain.core.base.masks import is_guessable
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets


@click.command("secret")
@click.argument("name", required=False)
@click.argument("value", required=False)
@click.option("--delete", is_flag=True, help="Forget the secret.")
def command(name: str | None, value: str | None, delete: bool) -> None:
    """Store a secret that the agent knows by NAME only, or list the names.

    Without VALUE it is asked for, or read from a pipe, and so stays out of your shell's history.
    """
    home = Home.from_environment().create()
    settings = Settings(home)
    secrets = Secrets(home, settings)
    if name is None:
        click.echo("\n".join(secrets.names()) or "No secrets are stored.")
    elif delete:
        secrets.remove(name)
        click.echo(f"Deleted {name.upper()}.")
    else:
        value = value or (click.prompt("Value", hide_input=True) if sys.stdin.isatty() else sys.stdin.read())
        name = secrets.save(name, value)
        click.echo(f"Saved. The agent writes it as {{{{secret:{name}}}}}.")
        if is_guessable(value.strip()):
            click.echo("A short word or number cannot be masked everywhere: the agent sees it if a file holds it.")
        if settings.overrides_secret(name):
            click.echo(f"As a setting, it loses to the other value in {settings.place(name)}. Remove it there.")
