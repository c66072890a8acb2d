import asyncio
import contextlib
import os
import select
import signal
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.lock import AlreadyRunning, hold_lock
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from channels.terminal.link import MOST_CHARACTERS, Link
from channels.terminal.script import Script
from channels.terminal.seats import take_seat

if TYPE_CHECKING:
    from channels.terminal.channel import TerminalChannel
    from channels.terminal.screen import Screen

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


async def talk(home: Home, text: str | None = None, files: Sequence[Path] = (), piped: str = "") -> int:
    """One message, or with None a whole chat. Returns the exit status."""
    home.create()
    async with contextlib.AsyncExitStack() as stack:
        brain = OwnBrain(home, stack)
        with take_seat(home, for_command=text is None or text.startswith("/")) as seat:
            link = Link(home, seat, brain.start, interactive=text is None)
            front: Script | Screen
            if text is None:
                from channels.terminal import screen

                front = screen.Screen(link, home, files)
            else:
                front = Script(link, text, files, piped)
            tasks = [asyncio.create_task(front.run()), asyncio.create_task(link.run(front.show))]
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(number, tasks[0].cancel)
            (first, *_), _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if first.cancelled():
            return 128 + signal.SIGTERM
        status = first.result() or 0
        await brain.finish_for_others(seat)
        return status


class OwnBrain:
    """The brain inside this process, for when no server is running."""

    def __init__(self, home: Home, stack: contextlib.AsyncExitStack) -> None:
        self._home = home
        self._stack = stack
        self._channel: TerminalChannel | None = None
        self._listening: asyncio.Task[Problem] | None = None

    async def start(self) -> None:
        """Does nothing while another process has the home."""
        if self._listening and self._listening.done():
            raise self._listening.result()
        with contextlib.suppress(AlreadyRunning):
            with hold_lock(self._home):
                pass  # Asked first, because the imports are slow.
            from bot.server import running
            from brain.core.base.settings import Settings
            from channels.terminal.channel import TerminalChannel

            brain = await self._stack.enter_async_context(running(self._home, Settings(self._home), only="terminal"))
            if isinstance(channel := brain.channels["terminal"], TerminalChannel):
                self._channel, channel.borrowed = channel, True
            self._listening = brain.tasks.start(brain.supervisor.host("terminal").run())

    async def finish_for_others(self, seat: str) -> None:
        """Lets the turns of other clients end. One that stays attached then starts a brain of its own."""
        while self._channel and any(other.busy and other.chat.id != seat for other in self._channel.clients):
            await asyncio.sleep(0.02)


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
