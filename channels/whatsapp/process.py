"""The server's end of the child that runs neonize."""

import asyncio
import logging
import os
import re
from collections.abc import Callable
from typing import Any

from brain.core.base import children, wire
from brain.core.base.peer import Gone
from brain.core.chat.channel import ChatGone, MaybeSent, SendLater, Undeliverable
from channels.whatsapp.folder import Folder

log = logging.getLogger(__name__)
Json = dict[str, Any]
STOP_SECONDS = 4
FAILURES = (SendLater, MaybeSent, Undeliverable)
_BY_NAME = {failure.__name__: failure for failure in (*FAILURES, ChatGone)}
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
    def __init__(self, folder: Folder, spooled: Callable[[], None] = lambda: None) -> None:
        self.events: asyncio.Queue[Json] = asyncio.Queue()
        """News of the connection. The last one is {"event": "exited"}."""
        self._spooled = spooled
        self._line = ""  # what it has printed since the last line break
        command = children.python("channels.whatsapp.child.main", str(folder.home))
        env = {**os.environ, "NEONIZE_BOT_TAG": "off"}  # or each direct message says that a business bot sent it
        self.process = children.Process(command, env=env, on_output=self._on_output)
        self._peer = children.Child(self.process, wire.JSON, grace=STOP_SECONDS)
        self._peer.on_event = self._on_event

    async def __aenter__(self) -> "Child":
        await self._peer.start()
        self._peer.ended.add_done_callback(lambda _: self.events.put_nowait({"event": "exited"}))
        return self

    async def __aexit__(self, *_: object) -> None:
        if status := await self._peer.aclose():
            log.warning("The WhatsApp client ended with %s. %s", status, self.process.printed[-2000:])

    async def call(self, verb: str, seconds: float = 100, /, **arguments: object) -> Any:
        """Raises as `Channel.send` does."""
        if self._peer.closed:
            raise SendLater("The WhatsApp client is restarting")
        try:
            answer = await self._peer.call(verb, arguments, timeout=seconds)
        except TimeoutError:
            raise MaybeSent("WhatsApp did not answer") from None
        except Gone:
            raise MaybeSent("The WhatsApp client stopped") from None
        if "failure" in answer:
            raise _BY_NAME[answer["failure"]](answer["why"])
        return answer["result"]

    def _on_event(self, news: Json) -> None:
        if news["event"] == "spooled":
            self._spooled()
        else:
            self.events.put_nowait(news)

    def _on_output(self, text: str) -> None:
        log.debug("neonize: %s", text.rstrip())
        for status in _LOGIN.findall(self._line + text):
            if status in _LOGIN_NEWS:
                self.events.put_nowait({"event": _LOGIN_NEWS[status]})
        self._line = (self._line + text).rpartition("\n")[2][-100:]
