"""One message and its answer. Standard output holds that answer, and nothing else."""

import asyncio
import contextlib
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from channels.markup.plain import harmless, unescaped
from channels.terminal.link import Link
from channels.terminal.wire import Frame

FAILED = 1
INTERRUPTED = 130
STOP_SECONDS = 3


class Script:
    def __init__(self, link: Link, text: str, files: Sequence[Path], piped: str) -> None:
        self._link = link
        self._text, self._files, self._piped = text, files, piped
        self._typed_at = time.time()
        self._asked = False
        self._status = 0

    async def run(self) -> int:
        """Returns the exit status."""
        asking = asyncio.create_task(self._ask())
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, asking.cancel)
        try:
            await asking
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            await self._stop()
            return INTERRUPTED
        finally:
            loop.remove_signal_handler(signal.SIGINT)
        return self._status

    async def show(self, frame: Frame) -> None:
        ours = self._asked and not frame["unasked"]
        if ours and frame["failure"]:
            self._status = FAILED
        text = frame["text"] if frame["by_model"] else unescaped(frame["text"])
        stream = sys.stdout if ours and not frame["failure"] else sys.stderr
        print(harmless("\n".join(filter(None, (text, frame["file"])))), file=stream, flush=True)

    async def _ask(self) -> None:
        link = self._link
        await link.until(lambda: link.attached)
        # What is left from earlier goes first, so that it cannot pass for the answer. A command may be meant to end it.
        if self._text.strip().lower() not in ("/stop", "/cancel"):
            notice = asyncio.get_running_loop().call_later(3, _explain_the_wait)
            try:
                await link.until(lambda: not link.busy)
            finally:
                notice.cancel()
        self._asked = True
        link.say(self._text, self._files, piped=self._piped, at=self._typed_at)
        await link.until(lambda: not link.busy)

    async def _stop(self) -> None:
        self._asked = False
        if self._link.attached:
            self._link.say("/stop")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._link.until(lambda: not self._link.busy), STOP_SECONDS)


def _explain_the_wait() -> None:
    print("Waiting for an earlier turn to end. Ctrl-C stops it.", file=sys.stderr)
