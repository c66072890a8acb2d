import contextlib
import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets
from channels.markup.plain import harmless

POLL_SECONDS = 0.2


@click.command("logs")
@click.option("-n", "--last", default=50, show_default=True, type=click.IntRange(0, 10**9), help="How many lines.")
@click.option("-f", "--follow", is_flag=True, help="Go on showing new lines until Ctrl-C.")
def command(last: int, follow: bool) -> None:
    """Show the end of the server's log."""
    home = Home.from_environment()
    path, mask = home.logs / "wolfeel.log", Secrets(home, Settings(home)).mask

    def show(lines: bytes) -> None:
        # Masked again, because a value may have become a secret since it was logged.
        click.echo(harmless(mask(lines.decode(errors="replace"))), nl=False)

    try:
        with contextlib.suppress(KeyboardInterrupt):
            earlier = sorted(home.logs.glob("wolfeel.log.[0-9]"), reverse=True)
            lines = deque((line for old in earlier for line in old.read_bytes().splitlines(True)), last)
            news = _news(path)
            lines.extend(next(news).splitlines(True))
            show(b"".join(lines))
            if last and not lines:
                click.echo(f"Nothing has been logged in {home.logs}.", err=True)
            while follow:
                time.sleep(POLL_SECONDS)
                show(next(news))
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise Problem(f"Cannot read {error.filename} ({error.strerror}). Run `wolfeel doctor`.") from None


def _news(path: Path) -> Iterator[bytes]:
    """What the log has gained since the last time, even if it was rotated or emptied, or was not there yet."""
    while True:
        try:
            with path.open("rb") as file:
                while not _is_replaced(file, path):
                    yield file.read()
                rest = file.read()
        except FileNotFoundError:
            rest = b""
        yield rest


def _is_replaced(file: BinaryIO, path: Path) -> bool:
    try:
        now = path.stat()
    except FileNotFoundError:
        return True
    return not os.path.samestat(now, os.fstat(file.fileno())) or now.st_size < file.tell()
