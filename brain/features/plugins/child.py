"""One running plugin. Its code is not ours, so it speaks JSON, has a clean environment, and is killed if it hangs.

The server calls load, assess, run and undo. Within a run, the plugin may call the methods of its context.
"""

import asyncio
import math
import os
import subprocess
from typing import Any

from brain.core.base import network
from brain.core.base.children import Child, Process
from brain.core.base.errors import Problem
from brain.core.base.peer import Gone, Handler
from brain.core.base.wire import JSON

GRACE_SECONDS = 2
_PASSED = frozenset([*"PATH HOME USER LANG LC_ALL LC_CTYPE TZ TMPDIR".split(), *network.VARIABLES])
# A shell waits for the server's end of a pipe to close, then ends the whole process group.
_TETHER = f'exec 3<&0 </dev/null; (read _ <&3; sleep {GRACE_SECONDS}; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def clean_environment(*prefixes: str) -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k.upper() in _PASSED or k.upper().startswith(prefixes)}


class Tethered(Process):
    """It ends with the server even if it hangs, and its output is kept."""

    async def start(self, *descriptors: int, stdin: int = subprocess.DEVNULL) -> None:
        self.command = ["/bin/sh", "-c", _TETHER, "sh", *self.command]
        self.on_output = lambda text: None
        theirs, ours = os.pipe()
        try:
            await super().start(*descriptors, stdin=theirs)
        except BaseException:
            os.close(ours)
            raise
        finally:
            os.close(theirs)
        self.ended.add_done_callback(lambda _: os.close(ours))


async def _no_chat(method: str, arguments: object) -> None:
    raise Problem("Only a running tool can use the chat.")


class RunningPlugin(Child):
    def __init__(self, name: str, process: Tethered) -> None:
        super().__init__(process, JSON, grace=GRACE_SECONDS)
        self._name = name
        self._cancelled: set[int] = set()  # calls that it has yet to end

    async def request(self, method: str, request: dict[str, Any], seconds: float, serve: Handler | None = None) -> Any:
        try:
            async with asyncio.timeout(None if seconds == math.inf else seconds):
                return await self.call(method, request, serve=serve or _no_chat)
        except TimeoutError:
            raise Problem(f"The skill {self._name} did not finish in {seconds:g} s, and was stopped.") from None
        except Gone:
            why = f"crashed (status {await self.aclose()})"
            if self.garbled:
                why = f"sent a result that is unreadable or over {JSON.longest // 2**20} MB"
            raise Problem(f"The skill {self._name} {why}. {self.process.last_lines(8)}".strip()) from None

    async def settled(self) -> None:
        """Waits until each cancelled call has ended, so that a new one is not killed along with one that hangs."""
        while self._cancelled and not self.closed:
            await asyncio.sleep(0.02)

    def _cancel(self, number: int) -> None:
        super()._cancel(number)
        self._cancelled.add(number)
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._kill_if_open, number)

    def _kill_if_open(self, number: int) -> None:
        if number in self._cancelled:
            self.close()
            self.process.kill()

    def _receive(self, kind: str, number: int, value: Any) -> None:
        if kind in ("result", "failure"):
            self._cancelled.discard(number)
        super()._receive(kind, number, value)
