import os
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from brain.core.base.errors import Problem


@click.command("completion")
@click.argument("shell", required=False, type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str | None) -> None:
    """Print the script that completes wolfeel's commands with Tab.

    \b
    In ~/.bashrc or ~/.zshrc:       eval "$(wolfeel completion)"
    In ~/.config/fish/config.fish:  wolfeel completion fish | source
    """
    if not (completion := get_completion_class(shell or Path(os.environ.get("SHELL", "")).name)):
        raise Problem("Name your shell, as in `wolfeel completion bash`. It can be bash, zsh or fish.")
    click.echo(completion(context.find_root().command, {}, "wolfeel", "_WOLFEEL_COMPLETE").source())
