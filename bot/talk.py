"""A chat in the terminal: with the running server, or else with a brain in this process."""

import asyncio
import contextlib
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bot.lock import AlreadyRunning, is_running
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from channels.terminal.link import Link
from channels.terminal.manifest import TERMINAL
from channels.terminal.script import Script
from channels.terminal.seats import take_seat

if TYPE_CHECKING:
    from channels.terminal.channel import TerminalChannel
    from channels.terminal.screen import Screen


async def talk(home: Home, text: str | None = None, files: Sequence[Path] = (), piped: str = "") -> int:
    """One message, or with None a whole chat. Returns the exit status."""
    home.create()
    async with contextlib.AsyncExitStack() as stack:
        brain = EmbeddedBrain(home, stack)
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
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        first = ended.pop()
        if first.cancelled():
            return 128 + signal.SIGTERM
        status = first.result() or 0
        await brain.finish_for_others(seat)
        return status


class EmbeddedBrain:
    """The brain inside this process, for when no server is running."""

    def __init__(self, home: Home, stack: contextlib.AsyncExitStack) -> None:
        self._home, self._stack = home, stack
        self._channel: TerminalChannel | None = None
        self._listening: asyncio.Task[Problem] | None = None

    async def start(self) -> None:
        """Does nothing while another process has the home."""
        if self._listening and self._listening.done():
            raise self._listening.result()
        if is_running(self._home):  # Asked first, because the imports are slow.
            return
        with contextlib.suppress(AlreadyRunning):
            from bot.server import running
            from brain.core.base.settings import Settings
            from channels.terminal.channel import TerminalChannel

            brain = await self._stack.enter_async_context(running(self._home, Settings(self._home), only=TERMINAL))
            if isinstance(channel := brain.channels[TERMINAL], TerminalChannel):
                self._channel, channel.borrowed = channel, True
            self._listening = brain.tasks.start(brain.supervisor.host(TERMINAL).run())

    async def finish_for_others(self, seat: str) -> None:
        """Lets the turns of other clients end. One that stays attached then starts a brain of its own."""
        while self._channel and any(other.busy and other.chat.id != seat for other in self._channel.clients):
            await asyncio.sleep(0.02)
