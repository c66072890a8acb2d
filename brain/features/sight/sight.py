"""For a model that cannot see, each picture is replaced by the text that is recognised in it."""

from dataclasses import replace
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import read_text, write_atomically
from brain.core.base.messages import Image, Message, Note, Part, Request
from brain.core.base.workers import Workers
from brain.core.safety.secrets import Secrets

MOST_CHARACTERS = 5000  # about as many tokens as are counted for a picture
MOST_NEW = 8  # After a change of model, a long conversation's older pictures stay unread.


class PictureText:
    def __init__(self, workers: Workers, secrets: Secrets) -> None:
        self._workers, self._secrets = workers, secrets

    async def in_words(self, request: Request) -> Request:
        images = [part for message in request.messages for part in message.parts if isinstance(part, Image)]
        for image in images[-MOST_NEW:]:
            if Path(image.path).exists() and not image.words_file.exists():
                write_atomically(image.words_file, await self._recognised(image))
        return replace(request, messages=list(map(self._message, request.messages))) if images else request

    async def _recognised(self, image: Image) -> str:
        try:
            words: str = await self._workers.call("brain.toolkit.formats.ocr:read_file", Path(image.path).resolve())
        except Problem as problem:
            return f"[A picture, which you cannot see. Its text could not be recognised: {problem}]"
        return self._secrets.mask(words)

    def _message(self, message: Message) -> Message:
        if not any(isinstance(part, Image) for part in message.parts):
            return message
        return replace(message, parts=tuple(map(self._part, message.parts)))

    def _part(self, part: Part) -> Part:
        if not isinstance(part, Image) or not (words := self._secrets.mask(read_text(part.words_file))):
            return part
        cut = "\n[Its text goes on: read the rest with image_view and crop.]" * (len(words) > MOST_CHARACTERS)
        return Note(words[:MOST_CHARACTERS] + cut)
