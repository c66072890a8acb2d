"""What a Slack message holds, as plain text and attachments."""

import re
from collections.abc import Mapping

from brain.core.chat.channel import PICTURE_TYPES, Attachment, MediaKind
from channels.slack.api import Json

MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_SHORTCODE = re.compile(r":([\w+-]+):(?::skin-tone-\d:)?")
# The emoji that can answer a prompt. Left as a name, ":-1:" would read as option 1.
_EMOJI = {
    "+1": "👍", "thumbsup": "👍", "white_check_mark": "✅", "heavy_check_mark": "✔", "ballot_box_with_check": "☑",
    "ok_hand": "👌", "ok": "🆗", "-1": "👎", "thumbsdown": "👎", "x": "❌", "heavy_multiplication_x": "✖",
    "no_entry": "⛔", "no_entry_sign": "🚫", "question": "?", "grey_question": "?",
    **{name: str(n) for n, name in enumerate("one two three four five six seven eight nine".split(), 1)},
}  # fmt: skip


def emoji(name: str) -> str:
    return _EMOJI.get(name.partition("::")[0], "")


def plain_text(text: str, names: Mapping[str, str]) -> str:
    """The text as it was typed. Slack wraps links and mentions, and escapes three characters."""

    def unwrapped(found: re.Match[str]) -> str:
        target, label = found[1], found[2] or ""
        if target.startswith(("@", "#")):
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        if label in (target, re.sub(r"\A(?:https?://|mailto:|tel:)", "", target)):  # Slack made a link of it.
            return label or target
        return f"{label} ({target})" if label else target

    if not _SHORTCODE.sub("", text).strip():
        text = _SHORTCODE.sub(lambda found: emoji(found[1]) or found[0], text)
    return unescaped(_MARKUP.sub(unwrapped, text))


def unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def attachments(message: Json) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(
            kind=_kind(file),
            reference=file.get("url_private_download") or file.get("url_private") or file["id"],
            name=file.get("name") or "",
            mime=file.get("mimetype") or "",
            size=file.get("size") or 0,
        )
        for file in message.get("files") or []
        if file.get("mode") != "tombstone"
    )


def _kind(file: Json) -> MediaKind:
    mime = file.get("mimetype") or ""
    if file.get("subtype") == "slack_audio":  # a clip may be labelled as video
        return "voice"
    if mime in PICTURE_TYPES:
        return "image"
    return "audio" if mime.startswith("audio/") else "video" if mime.startswith("video/") else "document"


def shared(message: Json) -> list[Json]:
    """The messages that this one forwards. Other attachments are link previews."""
    return [attachment for attachment in message.get("attachments") or [] if attachment.get("is_share")]


def tables(message: Json) -> str:
    """Cells pasted from a spreadsheet, which Slack leaves out of the text."""
    pasted = [each for each in message.get("attachments") or [] if not (each.get("from_url") or each.get("is_share"))]
    blocks = [block for part in (message, *pasted) for block in part.get("blocks") or []]
    rows = [row for block in blocks if block.get("type") == "table" for row in block["rows"]]
    return "\n".join("\t".join(map(_words, row)) for row in rows)


def _words(element: Json | None) -> str:
    element = element or {}
    return str(element.get("text") or element.get("url") or "".join(map(_words, element.get("elements") or [])))
