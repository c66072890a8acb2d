"""What a WhatsApp message holds, as text and attachments."""

import base64
from typing import Any

from brain.core.base.media_types import suffix_for
from brain.core.chat.channel import PICTURE_TYPES
from channels.markup.plain import bracketed
from channels.whatsapp.child.library import Proto, e2e

Json = dict[str, Any]
_FILES = {
    "imageMessage": ("image", "photo"),
    "stickerMessage": ("image", "sticker"),
    "videoMessage": ("video", "video"),
    "ptvMessage": ("voice", "video-note"),
    "audioMessage": ("audio", "audio"),
    "documentMessage": ("document", "document"),
}
_TO_FETCH = ("URL", "directPath", "mediaKey", "fileSHA256", "fileEncSHA256", "fileLength", "mimetype")
# Parts that no person wrote as a message.
_MACHINERY = """messageContextInfo senderKeyDistributionMessage fastRatchetKeySenderKeyDistributionMessage
    protocolMessage pollUpdateMessage pinInChatMessage keepInChatMessage encReactionMessage encEventResponseMessage
    albumMessage placeholderMessage stickerSyncRmrMessage callLogMesssage call messageHistoryBundle
    messageHistoryNotice limitSharingMessage statusNotificationMessage groupRootKeyShare rootSecretDistributeMessage
    secretEncryptedMessage acp2SettingMessage associatedChildMessage""".split()


def part(message: Proto) -> tuple[str, Proto]:
    """The name and value of the field that carries the message, or ("", None)."""
    for field, value in message.ListFields():
        if field.name in _MACHINERY or value == "":
            continue
        return part(value.message) if isinstance(value, e2e.FutureProofMessage) else (field.name, value)
    return "", None


def context(message: Proto) -> Proto:
    return getattr(part(message)[1], "contextInfo", None) or e2e.ContextInfo()


def attachments(message: Proto) -> list[Json]:
    field, file = part(message)
    if field not in _FILES or getattr(file, "isLottie", False):
        return []
    (kind, stem), mime = _FILES[field], file.mimetype.partition(";")[0]
    if getattr(file, "PTT", False):
        kind = stem = "voice"
    elif mime in PICTURE_TYPES:
        kind = "image"
    # neonize downloads a video note only when it is called a video.
    keys = {name: getattr(file, name) for name in _TO_FETCH if file.HasField(name)}
    fetch = e2e.Message(**{field.replace("ptv", "video"): keys})
    reference = base64.b64encode(fetch.SerializeToString()).decode()
    name = getattr(file, "fileName", "") or stem + suffix_for(mime)
    return [{"kind": kind, "reference": reference, "name": name, "mime": mime, "size": file.fileLength}]


def text(message: Proto) -> str:
    field, value = part(message)
    match field:
        case "":
            return ""
        case "conversation":
            return str(value)
        case "extendedTextMessage":
            return str(value.text)
        case "stickerMessage":
            return bracketed("Sticker", value.accessibilityLabel)
        case "locationMessage":
            return bracketed("Location", value.name, value.address, _coordinates(value), value.comment)
        case "liveLocationMessage":
            return bracketed("Location", _coordinates(value), value.caption)
        case "contactMessage" | "contactsArrayMessage":
            cards = getattr(value, "contacts", [value])
            return "\n".join(bracketed("Contact", card.displayName, card.vcard) for card in cards)
    if isinstance(value, e2e.PollCreationMessage):
        return bracketed("Poll", value.name, " / ".join(option.optionName for option in value.options))
    if field in _FILES:
        return str(getattr(value, "caption", ""))
    return f"[A WhatsApp message that cannot be read here: {field.removesuffix('Message')}]"


def _coordinates(place: Proto) -> str:
    return f"{place.degreesLatitude:.6f}, {place.degreesLongitude:.6f}"
