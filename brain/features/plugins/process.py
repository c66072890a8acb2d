"""A child process with a clean environment, which ends with the server even if it hangs."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path

from brain.core.base import network

log = logging.getLogger(__name__)
GRACE_SECONDS = 2
_PASSED = frozenset([*"PATH HOME USER LANG LC_ALL LC_CTYPE TZ TMPDIR".split(), *network.VARIABLES])
# A shell waits for the server's end of a pipe to close, then ends the whole process group.
_TETHER = f'exec 3<&0 </dev/null; (read _ <&3; sleep {GRACE_SECONDS}; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def clean_environment(*prefixes: str) -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k.upper() in _PASSED or k.upper().startswith(prefixes)}


class Process:
    def __init__(self, label: str) -> None:
        self._label = label
        self.printed = ""
        """The end of what it has written to its output and its errors."""

    async def start(self, command: Sequence[str], cwd: Path, env: Mapping[str, str], keep: Sequence[int] = ()) -> None:
        # Pipes of our own, because asyncio's would make `wait` last until every grandchild has closed them.
        tether, self._tether = os.pipe()
        output, theirs = socket.socketpair()
        try:
            self._process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _TETHER, "sh", *command),
                stdin=tether,
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
                cwd=cwd,
                env=env,
                pass_fds=keep,
                start_new_session=True,
            )
        except BaseException:
            os.close(self._tether)
            output.close()
            raise
        finally:
            os.close(tether)
            theirs.close()
        self.ended = asyncio.create_task(self._attend(output))
        """Its exit status. Whatever it started in its own process group has ended too."""

    def kill(self) -> None:
        if not self.ended.done():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    async def _attend(self, output: socket.socket) -> int:
        reading = asyncio.create_task(self._read(output))
        try:
            status = await self._process.wait()
            self.kill()
            await asyncio.wait([reading], timeout=0.3)
            return status
        finally:
            reading.cancel()
            os.close(self._tether)

    async def _read(self, output: socket.socket) -> None:
        with output:
            output.setblocking(False)
            while chunk := await asyncio.get_running_loop().sock_recv(output, 2**18):
                self.printed = (self.printed + chunk.decode(errors="replace"))[-20_000:]
                log.debug("%s printed %d bytes", self._label, len(chunk))
                await asyncio.sleep(0.01)  # One that prints without end must not keep the server busy.
