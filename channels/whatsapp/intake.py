"""Hands the spool to the core. An entry is removed only once the core has it, or once it is known to be private."""

import contextlib
import json
import logging
import re
from datetime import datetime
from pathlib import Path

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase
from brain.core.base.settings import Settings, owner_zone
from brain.core.base.tasks import Lanes, Tasks
from brain.core.chat.channel import Attachment, Host, Incoming, Quote
from channels.whatsapp.connection import Connection
from channels.whatsapp.folder import PULSE_SECONDS, Folder, RecentIds
from channels.whatsapp.process import FAILURES, Json

log = logging.getLogger(__name__)
BATCH = 100
_PAIRING = re.compile(r"\s*/(?:pair|start)\s+\S", re.IGNORECASE)
_BY_NAME = re.compile(r"\s*@wolfeel\b[\s,:]*", re.IGNORECASE)


class Intake:
    def __init__(self, host: Host, settings: Settings, folder: Folder, connection: Connection, sent: RecentIds) -> None:
        self.tasks = Tasks()
        self._host = host
        self._settings = settings
        self._folder = folder
        self._connection = connection
        self._sent = sent
        self._typed = RecentIds(folder.root / "typed")
        self._unreadable: set[str] = set()
        self._lane = Lanes[Path](self.tasks, self._drain)

    def wake(self) -> None:
        self._lane.wake(self._folder.spool)

    async def _drain(self, spool: Path) -> None:
        waiting = sorted(spool.glob("*.json"))
        for start in range(0, len(waiting), BATCH):
            paths = waiting[start : start + BATCH]
            taken = [pair for path in paths if (pair := await self._read(path))]
            if taken:
                await self._host.accept(*(message for message, _ in taken))
            for path in paths:
                path.unlink()
            for message, entry in taken:
                if not (message.group or message.reaction or entry["from_me"]):
                    self.tasks.start(self._mark_read(message, entry["address"]))

    async def _read(self, path: Path) -> tuple[Incoming, Json] | None:
        try:
            entry = json.loads(path.read_bytes())
            message = await self._translate(entry)
        except (ValueError, LookupError, TypeError) as error:
            log.warning("A stored WhatsApp event is damaged: %r", error)
            await self._tell_of_gap(stored := path.stat().st_mtime, stored)
            return None
        return (message, entry) if message else None

    async def _translate(self, entry: Json) -> Incoming | None:
        if "gap" in entry:
            await self._tell_of_gap(entry["heard"], entry["gap"])
            return None
        if entry["id"] in self._sent:
            return None
        owner = await self._owner_among(entry["senders"])
        sender = owner or entry["senders"][0]
        if not (owner or entry["group"] or _PAIRING.match(entry.get("text", ""))):
            reason = "WhatsApp gave no number for it; /pair works" if "@" in sender else "that number is no owner"
            log.info("Ignored a WhatsApp message from %s: %s", sender, reason)
            return None
        if entry.get("unreadable"):
            if owner and not entry["group"]:
                await self._tell_of_unreadable(entry)
            return None
        if owner and not (entry["forwarded"] or entry["reaction"]):
            self._typed.add(entry["id"])
        return await self._incoming(entry, sender)

    async def _incoming(self, entry: Json, sender: str) -> Incoming:
        text, group, quoted = entry["text"], entry["group"], entry["quote"]
        called = _BY_NAME.match(text) if group else None
        replied = bool(quoted) and quoted["id"] in self._sent
        quote = None
        if quoted:
            # A quote does not say whether its words were forwarded, so only what was seen typed is an owner's.
            author = await self._owner_among(quoted["senders"]) if quoted["id"] in self._typed else ""
            files = tuple(Attachment(**attachment) for attachment in quoted.get("attachments", ()))
            quote = Quote(id=quoted["id"], text=quoted["text"], sender=author, attachments=files)
        return Incoming(
            chat=Chat("whatsapp", group or sender),
            id=entry["id"],
            sender=sender,
            sent_at=entry["sent_at"],
            sender_name=entry["name"],
            text=text[called.end() :] if called else text,
            attachments=tuple(Attachment(**attachment) for attachment in entry["attachments"]),
            quote=quote,
            forwarded_from="someone" if entry["forwarded"] else "",
            edit_of=entry["edit_of"],
            reaction=entry["reaction"],
            more_follows=entry["album"],
            group="WhatsApp group" if group else "",
            addressed=not group or bool(entry["mentioned"] or called or replied or text.startswith("/")),
        )

    async def _owner_among(self, names: list[str]) -> str:
        """A person has a number and a LID, and may have paired while only one of them was known."""
        for name in names:
            if await self._host.is_owner(name):
                return name
        return ""

    async def _mark_read(self, message: Incoming, address: str) -> None:
        if await self._host.is_owner(message.sender):
            with contextlib.suppress(*FAILURES):
                await self._connection.call("read", chat=address, message_id=message.id)

    async def _tell_of_gap(self, heard: float, alive: float) -> None:
        """What was lost may have waited at WhatsApp since the last message that was read."""
        notice = phrase(
            "I was cut off from WhatsApp without warning between {start} and {end}. "
            "If you wrote just then and get no answer, send it again.",
            start=self._clock(min(heard, alive), "%d %b %H:%M:%S"),
            end=self._clock(alive + PULSE_SECONDS + 1, "%d %b %H:%M:%S"),
        )
        await self._host.tell_owner(notice)

    async def _tell_of_unreadable(self, entry: Json) -> None:
        if entry["id"] not in self._unreadable:
            notice = phrase(
                "WhatsApp did not let me open your message of {time}. If no answer follows, send it again, "
                "and not as view-once.",
                time=self._clock(entry["sent_at"], "%H:%M"),
            )
            await self._host.tell_owner(notice)
            self._unreadable.add(entry["id"])

    def _clock(self, moment: float, pattern: str) -> str:
        return datetime.fromtimestamp(moment, owner_zone(self._settings)).strftime(pattern)
