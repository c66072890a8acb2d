"""What the server may ask of the child. Messages are built here, since neonize's builders need ffmpeg and libmagic."""

import base64
import io
import re
import time
from pathlib import Path

from PIL import Image

from brain.core.base.media_types import BYTES, media_type
from channels.whatsapp.child.content import Json
from channels.whatsapp.child.library import Proto, e2e, enums, jid

MAX_INLINE = 16 * 2**20
# What every phone plays or shows. Anything else goes as a document.
_PLAYABLE = {"video": ("video/mp4",), "audio": ("audio/mpeg", "audio/mp4", "audio/aac")}
_VOICE = "audio/ogg; codecs=opus"  # with any other spelling, phones drop the bubble
# whatsmeow's errors reach Python as text alone.
_IN_DOUBT = re.compile("message send response|before message send|failed to send message node")
_GONE = re.compile("not participating in that group|group does not exist|server returned error 40[134]")
_LATER = re.compile(
    r"not connected|device JID|timed out|timeout|disconnected before|failed to execute request|dial tcp|EOF"
    r"|connection reset|(?:error|status|code) (?:408|419|429|5\d\d)"
)


def failure(error: Exception) -> Json:
    """Which of the core's failures this is."""
    why = str(error) or type(error).__name__
    if isinstance(error, OSError):
        return {"failure": "Undeliverable", "why": f"the file cannot be used ({error.strerror})."}
    if _IN_DOUBT.search(why):
        return {"failure": "MaybeSent", "why": why}
    if _LATER.search(why):
        return {"failure": "SendLater", "why": why}
    if _GONE.search(why):
        return {"failure": "ChatGone", "why": f"WhatsApp does not let this number write there ({why})."}
    if re.search("download failed with status code 4", why):
        return {"failure": "Undeliverable", "why": "WhatsApp no longer has the file. Send it again."}
    return {"failure": "Undeliverable", "why": f"WhatsApp refused it ({why})."}


class Calls:
    def __init__(self, client: Proto) -> None:
        self._client = client

    def say(self, chat: str, text: str) -> str:
        # Given a plain string, neonize would turn "@123" into a mention.
        return str(self._client.send_message(jid(chat), e2e.Message(conversation=text)).ID)

    def post(self, chat: str, message: str) -> str:
        return str(self._client.send_message(jid(chat), e2e.Message.FromString(base64.b64decode(message))).ID)

    def edit(self, chat: str, message_id: str, text: str) -> str:
        return str(self._client.edit_message(jid(chat), message_id, e2e.Message(conversation=text)).ID)

    def delete(self, chat: str, message_id: str) -> str:
        return str(self._client.revoke_message(jid(chat), self._client.me.JID, message_id).ID)

    def typing(self, chat: str) -> None:
        state, medium = enums.ChatPresence.CHAT_PRESENCE_COMPOSING, enums.ChatPresenceMedia.CHAT_PRESENCE_MEDIA_TEXT
        self._client.send_chat_presence(jid(chat), state, medium)

    def read(self, chat: str, message_id: str) -> None:
        self._client.mark_read(message_id, chat=jid(chat), sender=jid(chat), receipt=enums.ReceiptType.READ)

    def appear(self) -> None:
        self._client.send_presence(enums.Presence.AVAILABLE)

    def pair(self, phone: str) -> str:
        return str(self._client.PairPhone(phone, show_push_notification=True))

    def download(self, reference: str, target: str) -> None:
        self._client.download_any(e2e.Message.FromString(base64.b64decode(reference)), target)

    def upload(self, path: str, kind: str, name: str, seconds: float, caption: str) -> Json:
        """Returns the message that shows the file, for `post`."""
        data = Path(path).read_bytes()
        shape, fields = _shape(data, kind, name, seconds)
        if captioned := bool(caption) and shape != "audio":
            fields["caption"] = caption
        stored = self._client.upload(data, enums.MediaType[f"Media{shape.title()}"])
        fields |= {
            "URL": stored.url,
            "directPath": stored.DirectPath,
            "mediaKey": stored.MediaKey,
            "mediaKeyTimestamp": int(time.time()),
            "fileSHA256": stored.FileSHA256,
            "fileEncSHA256": stored.FileEncSHA256,
            "fileLength": stored.FileLength,
        }
        message = e2e.Message(**{f"{shape}Message": fields}).SerializeToString()
        return {"message": base64.b64encode(message).decode(), "captioned": captioned}


def _shape(data: bytes, kind: str, name: str, seconds: float) -> tuple[str, Json]:
    mime = media_type(name) or BYTES
    if len(data) <= MAX_INLINE:
        if kind == "voice":
            return "audio", {"mimetype": _VOICE, "PTT": True, "seconds": max(1, round(seconds))}
        if mime in _PLAYABLE.get(kind, ()):
            return kind, {"mimetype": mime, "seconds": round(seconds) or None}
        if kind == "image" and (picture := _picture(data)):
            return "image", picture
    return "document", {"mimetype": mime, "fileName": name, "title": name}


def _picture(data: bytes) -> Json | None:
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
            fields = {"mimetype": image.get_format_mimetype(), "width": image.width, "height": image.height}
            image.thumbnail((72, 72))
            image.convert("RGB").save(thumbnail := io.BytesIO(), "JPEG")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return fields | {"JPEGThumbnail": thumbnail.getvalue()}
