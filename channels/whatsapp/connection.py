"""Keeps a child connected for ever, and says what is wrong when it is not."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from brain.core.base.home import stamp
from brain.core.base.phrases import duration
from brain.core.base.tasks import backoff
from brain.core.chat.channel import ChatGone, Host, MaybeSent, SendLater
from channels.whatsapp import folder as files
from channels.whatsapp.age import UPGRADE
from channels.whatsapp.process import FAILURES, Child, Json

CONNECT_SECONDS = 120  # neonize reconnects by itself; after this long a new child tries
LOOK_SECONDS = 1  # while paused, how soon a new link is noticed
_RELINK = "Send /link whatsapp in another chat, or run: wolfeel link whatsapp"
_RETRYING = "Check the network; Wolfeel keeps trying."


class Trouble(NamedTuple):
    why: str
    pause: float = 0  # before the next try; set where the owner must know


NOT_LINKED = Trouble(f"No phone is linked. {_RELINK}", math.inf)
_TROUBLES = {
    "qr": NOT_LINKED,
    "logged_out": Trouble(f"WhatsApp logged this device out. {_RELINK}", math.inf),
    "damaged": Trouble(f"The stored link is damaged. {_RELINK}", math.inf),
    "replaced": Trouble(
        "Another program is using this WhatsApp link, such as a copy of this home. Stop it, or log the device out "
        "on the phone. Then send /link whatsapp in another chat.",
        900,
    ),
    "outdated": Trouble(
        f"WhatsApp refuses this client as too old. Run `{UPGRADE}` (with Docker, rebuild the image without its cache) "
        "for a newer neonize, and restart Wolfeel.",
        3600,
    ),
    "silent": Trouble(f"WhatsApp has stopped answering. {_RETRYING}"),
    "busy": Trouble("The phone is being linked."),
    "exited": Trouble("The WhatsApp client stopped, and is being started again. The log has the details."),
}


def trouble_of(news: Json) -> Trouble:
    if news["event"] == "banned":
        wait = f" for {duration(news['seconds'])}" if news["seconds"] else ""
        cure = "Wolfeel tries again afterwards. The phone shows more, and a second ban may be for good."
        return Trouble(f"WhatsApp has banned this number{wait}. {cure}", news["seconds"] or 3600)
    detail = f" ({news['why']})" if news.get("why") else ""
    return _TROUBLES.get(news["event"]) or Trouble(f"WhatsApp cannot be reached{detail}. {_RETRYING}")


class Connection:
    def __init__(self, folder: files.Folder) -> None:
        self.ready = asyncio.Event()
        self._folder = folder
        self._child: Child | None = None
        self._unlinked = ""

    async def call(self, verb: str, seconds: float = 100, /, **arguments: object) -> Any:
        if self._unlinked:
            raise ChatGone(self._unlinked)
        if not (self._child and self.ready.is_set()):
            raise SendLater("WhatsApp is not connected")
        return await self._child.call(verb, seconds, **arguments)

    async def keep(self, host: Host, spooled: Callable[[], None]) -> None:
        pauses = backoff(longest=120)
        while True:
            link, started = stamp(self._folder.linked), time.monotonic()
            if link and self._folder.session.exists():
                self._unlinked = ""
                spooled()  # by the child that linked
                async with Child(self._folder, spooled) as child:
                    self._report(host, trouble := await self._watch(host, child))
                spooled()
            else:
                self._report(host, trouble := NOT_LINKED)
            if time.monotonic() - started > 60:
                pauses = backoff(longest=120)
            until = time.monotonic() + (trouble.pause or next(pauses))
            while (left := until - time.monotonic()) > 0 and stamp(self._folder.linked) == link:
                await asyncio.sleep(min(left, LOOK_SECONDS))

    def _report(self, host: Host, trouble: Trouble) -> None:
        self.ready.clear()
        self._unlinked = trouble.why if trouble.pause == math.inf else ""
        host.down(trouble.why, needs_owner=bool(trouble.pause))

    async def _watch(self, host: Host, child: Child) -> Trouble:
        """Returns when this child is of no more use."""
        self._child, well_at = child, time.monotonic()
        try:
            while True:
                match news := await self._next_news(child):
                    case {"event": "connected", "number": number}:
                        self.ready.set()
                        host.up()
                        await self._appear(host, child, number)
                    case {"event": "disconnected"} | {"event": "pulse", "connected": False}:
                        self._report(host, trouble := trouble_of(news))
                        if time.monotonic() - well_at > CONNECT_SECONDS:
                            return trouble
                    case {"event": "pulse" | "syncing"}:
                        pass
                    case _:
                        return trouble_of(news)
                if self.ready.is_set():
                    well_at = time.monotonic()
        finally:
            self.ready.clear()

    async def _next_news(self, child: Child) -> Json:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(files.PULSE_SECONDS):
                return await child.events.get()
        try:
            connected = await child.call("pulse", max(files.PULSE_SECONDS, 2))
        except (MaybeSent, SendLater):
            return {"event": "silent"}
        # An event that came during the call says more than its answer.
        if not child.events.empty():
            return child.events.get_nowait()
        return {"event": "pulse", "connected": connected and self.ready.is_set()}

    async def _appear(self, host: Host, child: Child, number: str) -> None:
        """Typing shows only while online. An owner's own number stays offline, or their phone would stop ringing."""
        if not await host.is_owner(number):
            with contextlib.suppress(*FAILURES):
                await child.call("appear", 5)
