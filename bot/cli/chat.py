import asyncio
import os
import select
import stat
import sys
from pathlib import Path

import click

from bot.talk import talk
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from channels.terminal.link import MOST_CHARACTERS

PIPE_SECONDS = 3
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("chat")
@click.argument("message", nargs=-1)
@click.option("-f", "--file", "files", multiple=True, type=_FILE, help="Attach a file. May be repeated.")
def command(message: tuple[str, ...], files: tuple[Path, ...]) -> None:
    """Talk to your agent here.

    With MESSAGE or piped text, print the answer and exit: with 0, or with 1 if the turn failed.
    """
    if odd := next((file for file in files if not file.is_file()), None):
        raise Problem(f"{odd} is no ordinary file. Save it as one, or pipe it to standard input.")
    text, piped = " ".join(word for word in message if word != "-").strip(), ""
    if message or not sys.stdin.isatty():
        piped = _piped_text(wanted=not text or "-" in message)
        text, piped = (text, piped) if text else (piped, "")
        if not text and not files:
            raise Problem('There is nothing to send. Write wolfeel chat "your message", or run it in a terminal.')
        sys.exit(asyncio.run(talk(Home.from_environment(), text, files, piped)))
    sys.exit(asyncio.run(talk(Home.from_environment(), None, files)))


def _piped_text(*, wanted: bool) -> str:
    if not wanted:
        # A caller may leave standard input open, and never write to it.
        mode = os.fstat(0).st_mode
        if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
            return ""
        if not select.select([0], [], [], PIPE_SECONDS)[0]:
            click.echo("Going on without standard input, which is silent. Add - to wait for it.", err=True)
            return ""
    data = sys.stdin.buffer.read(4 * MOST_CHARACTERS + 4)
    if not data:
        return ""
    from brain.toolkit.formats.decoding import decode

    if (text := decode(data)) is None:
        raise Problem("Standard input is not text. Save it as a file, and attach that with --file.")
    return text.replace("\r\n", "\n").strip()
