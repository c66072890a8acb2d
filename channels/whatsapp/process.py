"""The server's end of the child that runs neonize: lines of JSON over a socket pair."""

import asyncio
import collections
import contextlib
import itertools
import json
import logging
import os
import re
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any

from brain.core.base.tasks import Tasks
from brain.core.chat.channel import ChatGone, MaybeSent, SendLater, Undeliverable
from channels.whatsapp.folder import Folder

log = logging.getLogger(__name__)
Json = dict[str, Any]
STOP_SECONDS = 4
FAILURES = (SendLater, MaybeSent, Undeliverable)
_BY_NAME = {failure.__name__: failure for failure in (*FAILURES, ChatGone)}
_PROGRAM = "from channels.whatsapp.child.main import main; main()"
# Until a phone is linked, neonize holds its events back, and only prints what becomes of the attempt.
_LOGIN = re.compile(r"Login event: (\S+)\n")
_LOGIN_NEWS = {
    "timeout": "expired",
    "err-client-outdated": "outdated",
    "passkey-request": "passkey",
    "passkey-confirmation": "passkey",
    "err-scanned-without-multidevice": "refused",
    "error": "refused",
}


class Child:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.events: asyncio.Queue[Json] = asyncio.Queue()
        """News of the connection. The last one is {"event": "exited"}."""
        self.output: collections.deque[str] = collections.deque(maxlen=30)
        self._writer = writer
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._ended = False

    async def call(self, verb: str, patience: float = 100, /, **arguments: object) -> Any:
        """Raises as `Channel.send` does."""
        if self._ended or self._writer.is_closing():
            raise SendLater("The WhatsApp client is restarting")
        number = next(self._numbers)
        reply = self._calls[number] = asyncio.get_running_loop().create_future()
        self._writer.write(json.dumps({"call": number, "verb": verb, "arguments": arguments}).encode() + b"\n")
        try:
            answer = await asyncio.wait_for(reply, patience)
        except TimeoutError:
            raise MaybeSent("WhatsApp did not answer") from None
        finally:
            del self._calls[number]
        if "failure" in answer:
            raise _BY_NAME[answer["failure"]](answer["why"])
        return answer["result"]

    async def listen(self, reader: asyncio.StreamReader, spooled: Callable[[], None]) -> None:
        try:
            with contextlib.suppress(ConnectionError):
                while (line := await reader.readline()).endswith(b"\n"):
                    news = json.loads(line)
                    if "call" in news:
                        self._answer(news)
                    elif news["event"] == "spooled":
                        spooled()
                    else:
                        self.events.put_nowait(news)
        finally:
            self._ended = True
            for number in self._calls:
                self._answer({"call": number, "failure": "MaybeSent", "why": "The WhatsApp client stopped"})
            self.events.put_nowait({"event": "exited"})

    def _answer(self, answer: Json) -> None:
        if (reply := self._calls.get(answer["call"])) and not reply.done():
            reply.set_result(answer)

    async def keep_output(self, stream: asyncio.StreamReader) -> None:
        line = ""
        while printed := await stream.read(2**12):
            self.output.append(text := printed.decode(errors="replace"))
            log.debug("neonize: %s", text.rstrip())
            for status in _LOGIN.findall(line + text):
                if status in _LOGIN_NEWS:
                    self.events.put_nowait({"event": _LOGIN_NEWS[status]})
            line = (line + text).rpartition("\n")[2][-100:]


@contextlib.asynccontextmanager
async def running_child(folder: Folder, spooled: Callable[[], None] = lambda: None) -> AsyncIterator[Child]:
    """The child stops when its socket closes, so it never outlives this process."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-c", _PROGRAM, str(theirs.fileno()), str(folder.home)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs.fileno()],
            cwd="/",
            env={**os.environ, "NEONIZE_BOT_TAG": "off"},  # or each direct message says that a business bot sent it
            start_new_session=True,
        )
    assert process.stdout
    reader, writer = await asyncio.open_unix_connection(sock=ours, limit=2**22)
    child, tasks = Child(writer), Tasks()
    tasks.start(child.listen(reader, spooled))
    printing = tasks.start(child.keep_output(process.stdout))
    try:
        yield child
    finally:
        writer.close()
        if not (await asyncio.wait([printing], timeout=STOP_SECONDS))[0]:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        if await process.wait():
            log.warning("The WhatsApp client ended with %s. %s", process.returncode, "".join(child.output)[-2000:])
        await tasks.close()
