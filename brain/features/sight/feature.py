"""Pictures: the model is shown them, or is given their text if it cannot see."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import Home, read_text, write_atomically
from brain.core.base.messages import Image, Message, Note, Part, Request
from brain.core.base.workers import Workers
from brain.core.chat.attachments import Reader, Reading, Upload
from brain.core.chat.channel import MediaKind
from brain.core.feature import Feature
from brain.core.safety.secrets import Secrets
from brain.toolkit.pictures import prepare_picture

MOST_CHARACTERS = 5000  # about as many tokens as are counted for a picture
MOST_NEW = 8  # After a change of model, a long conversation's older pictures stay unread.


class Sight(Feature):
    def __init__(self, home: Home, workers: Workers, secrets: Secrets) -> None:
        self._home, self._workers, self._secrets = home, workers, secrets

    def attachment_readers(self) -> Mapping[MediaKind, Reader]:
        return {"image": self._see}

    async def _see(self, upload: Upload) -> Reading:
        picture = await prepare_picture(self._workers, self._home, upload.conversation, upload.path)
        return Reading(parts=(*upload.as_file().parts, picture.image), outside="a picture")

    async def without_pictures(self, request: Request) -> Request:
        """Each picture is replaced by the text that is recognised in it."""
        images = [part for message in request.messages for part in message.parts if isinstance(part, Image)]
        if not images:
            return request
        for image in images[-MOST_NEW:]:
            if Path(image.path).exists() and not image.words_file.exists():
                write_atomically(image.words_file, await self._recognised(image))
        return replace(request, messages=list(map(self._in_words, request.messages)))

    async def _recognised(self, image: Image) -> str:
        try:
            words: str = await self._workers.call("brain.toolkit.formats.ocr:read_file", Path(image.path).resolve())
        except Problem as problem:
            return f"[A picture, which you cannot see. Its text could not be recognised: {problem}]"
        return self._secrets.mask(words)

    def _in_words(self, message: Message) -> Message:
        if not any(isinstance(part, Image) for part in message.parts):
            return message
        return replace(message, parts=tuple(map(self._part, message.parts)))

    def _part(self, part: Part) -> Part:
        if not isinstance(part, Image) or not (words := self._secrets.mask(read_text(part.words_file))):
            return part
        if len(words) > MOST_CHARACTERS:
            return Note(f"{words[:MOST_CHARACTERS]}\n[Its text goes on: read the rest with image_view and crop.]")
        return Note(words)
