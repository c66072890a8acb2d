"""Pictures: the model is shown them, or is given their text if it cannot see."""

from collections.abc import Mapping

from brain.core.base.home import Home
from brain.core.base.messages import Request
from brain.core.base.workers import Workers
from brain.core.chat.attachments import Reader, Reading, Upload
from brain.core.chat.channel import MediaKind
from brain.core.feature import Feature
from brain.features.sight.sight import PictureText
from brain.toolkit.pictures import prepare_picture


class Sight(Feature):
    def __init__(self, home: Home, workers: Workers, picture_text: PictureText) -> None:
        self._home, self._workers, self._picture_text = home, workers, picture_text

    def attachment_readers(self) -> Mapping[MediaKind, Reader]:
        return {"image": self._see}

    async def without_pictures(self, request: Request) -> Request:
        return await self._picture_text.in_words(request)

    async def _see(self, upload: Upload) -> Reading:
        picture = await prepare_picture(self._workers, self._home, upload.conversation, upload.path)
        return Reading(parts=(*upload.as_file().parts, picture.image), outside="a picture")
