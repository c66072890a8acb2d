"""What a Telegram message holds, as text and attachments."""

from brain.core.chat.channel import PICTURE_TYPES, Attachment, MediaKind
from channels.markup.plain import bracketed
from channels.telegram import rich
from channels.telegram.api import Json

_FILES: dict[str, tuple[MediaKind, str, str]] = {
    "voice": ("voice", "voice.ogg", "audio/ogg"),
    "video_note": ("voice", "video-note.mp4", "video/mp4"),
    "audio": ("audio", "audio.mp3", ""),
    "video": ("video", "video.mp4", "video/mp4"),
    "animation": ("video", "animation.mp4", "video/mp4"),  # before "document", which repeats it
    "document": ("document", "document", ""),
}
_ENVELOPE = (
    "message_", "date", "from", "chat", "sender_", "reply_", "forward_", "is_", "has_", "edit_", "via_",
    "quote", "external_reply", "effect_id", "media_group_id", "author_", "link_preview", "show_",
)  # fmt: skip


def attachments(message: Json) -> tuple[Attachment, ...]:
    if "rich_message" in message:
        blocks = ({**block, "voice": block.get("voice_note")} for block in rich.parts(message["rich_message"]))
        return tuple(file for block in blocks for file in attachments(block))
    if sizes := message.get("photo"):
        largest = max(sizes, key=lambda size: size.get("width", 0) * size.get("height", 0))
        return (_attachment(largest, "image", "photo.jpg", "image/jpeg"),)
    if (sticker := message.get("sticker")) and not (sticker.get("is_animated") or sticker.get("is_video")):
        return (_attachment(sticker, "image", "sticker.webp", "image/webp"),)
    for field, (kind, name, mime) in _FILES.items():
        if file := message.get(field):
            picture = file.get("mime_type") in PICTURE_TYPES
            return (_attachment(file, "image" if picture else kind, name, mime),)
    return ()


def _attachment(file: Json, kind: MediaKind, name: str, mime: str) -> Attachment:
    return Attachment(
        kind=kind,
        reference=file["file_id"],
        name=file.get("file_name") or name,
        mime=file.get("mime_type") or mime,
        size=file.get("file_size", 0),
    )


def entities(message: Json) -> list[tuple[Json, str]]:
    """Each entity with the words that it covers."""
    units = _units(message)
    found = message.get("entities") or message.get("caption_entities") or []
    return [(e, _decoded(units[2 * e["offset"] : 2 * (e["offset"] + e["length"])])) for e in found]


def text(message: Json) -> str:
    written = rich.text(message.get("rich_message", {}).get("blocks", [])) or _with_links(message)
    words = "\n".join(filter(None, [_description(message), written]))
    if words or attachments(message):
        return words
    kind = next((field for field in message if not field.startswith(_ENVELOPE)), "unknown")
    return f"[A Telegram message that cannot be read here: {kind.replace('_', ' ')}]"


def _with_links(message: Json) -> str:
    units, start, pieces = _units(message), 0, []
    links = [entity for entity, words in entities(message) if entity.get("url", words) != words]
    for end, address in sorted((2 * (link["offset"] + link["length"]), link["url"]) for link in links):
        pieces += [_decoded(units[start:end]), f" ({address})"]
        start = end
    return "".join([*pieces, _decoded(units[start:])])


def _units(message: Json) -> bytes:
    """Entities count in UTF-16 units, of two bytes each."""
    return str(message.get("text") or message.get("caption") or "").encode("utf-16-le", "surrogatepass")


def _decoded(units: bytes) -> str:
    return units.decode("utf-16-le", "replace")


def _description(message: Json) -> str:
    match message:
        case {"venue": venue}:
            return bracketed("Place", venue.get("title"), venue.get("address"), _coordinates(venue["location"]))
        case {"location": location}:
            return bracketed("Location", _coordinates(location))
        case {"contact": contact}:
            return bracketed("Contact", name(contact), contact.get("phone_number"), contact.get("vcard"))
        case {"sticker": sticker}:
            return bracketed("Sticker", sticker.get("emoji"))
        case {"poll": poll}:
            return bracketed("Poll", poll["question"], " / ".join(option["text"] for option in poll["options"]))
        case {"checklist": checklist}:
            return bracketed("Checklist", checklist["title"], " / ".join(task["text"] for task in checklist["tasks"]))
        case {"dice": dice}:
            return bracketed("Dice", dice["emoji"], str(dice["value"]))
    return ""


def _coordinates(location: Json) -> str:
    return f"{location['latitude']}, {location['longitude']}"


def name(who: Json) -> str:
    """Of a person, a group or a channel."""
    return who.get("title") or " ".join(filter(None, [who.get("first_name"), who.get("last_name")]))
