"""Fetches what came with a message. Whatever goes wrong is said in the chat, and the chat moves on."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from brain.chat import router
from brain.chat.channel import Attachment, Incoming, MediaKind
from brain.chat.router import Reading
from brain.errors import Problem
from brain.formats.media_types import suffix_for
from brain.home import conversation_folder
from brain.models.messages import Note
from brain.phrases import phrase
from brain.pictures import prepare_picture

if TYPE_CHECKING:
    from brain.core import Brain

log = logging.getLogger(__name__)
DOWNLOAD_SECONDS = 300
RETRY_PAUSES = (1, 3)


class Upload(NamedTuple):
    message: Incoming
    attachment: Attachment
    conversation: int
    path: Path

    def as_file(self) -> Reading:
        """The model is given the path, and reads the file when it needs to."""
        size = self.path.stat().st_size
        note = Note(f"[Attached {self.attachment.kind}, {size:,} bytes: {self.path} ]")
        return Reading(parts=(note,), outside=f"the file {self.attachment.name or self.path.name}")


class Attachments:
    def __init__(self, brain: "Brain") -> None:
        self._brain = brain
        self.readers: dict[MediaKind, Callable[[Upload], Awaitable[Reading]]] = {"image": self._see}
        self.warm_ups: defaultdict[MediaKind, list[Callable[[], None]]] = defaultdict(list)
        """Called as a download of that kind starts."""

    async def read(self, row: int, message: Incoming) -> tuple[Reading, ...]:
        """Safe to repeat: a file that has arrived is not fetched again."""
        if not message.attachments:
            return ()
        conversation = await self._brain.journal.step(router.conversation_for, message)
        folder = conversation_folder(self._brain.home.uploads.resolve(), conversation.id)
        readings = []
        with self._brain.courier.typing(message.chat):
            for index, attachment in enumerate(message.attachments):
                path = folder / f"{row}{f'.{index}' if index else ''}-{_file_name(attachment)}"
                readings.append(await self._read(Upload(message, attachment, conversation.id, path)))
        return tuple(readings)

    async def _read(self, upload: Upload) -> Reading:
        name = upload.attachment.name or upload.attachment.kind
        reader = self.readers.get(upload.attachment.kind)
        try:
            for warm_up in self.warm_ups[upload.attachment.kind]:
                warm_up()
            await self._download(upload)
            return await reader(upload) if reader else upload.as_file()
        except Exception as error:
            if not isinstance(error, Problem):
                log.exception("Could not read %s", upload.path)
            why = str(error) or type(error).__name__
        if upload.path.exists():
            kept = upload.as_file()
            notice = phrase("I kept {name}, but could not read it: {why}", name=name, why=why)
            return Reading(parts=kept.parts, outside=kept.outside, notice=notice)
        missing = (Note(f"[An attached {upload.attachment.kind} could not be fetched, and the owner knows.]"),)
        notice = phrase("I could not fetch {name}: {why}", name=name, why=why)
        return Reading(parts=missing if upload.message.text else (), notice=notice)

    async def _download(self, upload: Upload) -> None:
        channel = self._brain.channels[upload.message.chat.channel]
        partial = upload.path.with_name(f".{upload.path.name}.part")
        upload.path.parent.mkdir(parents=True, exist_ok=True)
        pauses = list(RETRY_PAUSES)
        while not upload.path.exists():
            try:
                async with asyncio.timeout(DOWNLOAD_SECONDS):
                    await channel.download(upload.attachment, partial)
                partial.replace(upload.path)
            except Problem:
                raise
            except Exception as error:
                if not pauses or isinstance(error, TimeoutError):
                    why = getattr(error, "strerror", None) or type(error).__name__
                    raise Problem(f"the download failed ({why}). Send it again.") from error
                await asyncio.sleep(pauses.pop(0))
            finally:
                partial.unlink(missing_ok=True)

    async def _see(self, upload: Upload) -> Reading:
        picture = await prepare_picture(self._brain.workers, self._brain.home, upload.conversation, upload.path)
        kept = upload.as_file()
        return Reading(parts=(*kept.parts, picture.image), outside="a picture")


def _file_name(attachment: Attachment) -> str:
    """The sender's name for the file, safe in a path and in a shell command."""
    name = attachment.name or attachment.kind + suffix_for(attachment.mime)
    stem, dot, suffix = re.sub(r"[^\w.-]+", "_", name).strip("._").rpartition(".")
    return f"{stem[:50]}{dot}{suffix[: 10 if dot else 50]}" or attachment.kind
