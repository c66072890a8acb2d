"""Telegram's HTML."""

import html
import re

from channels.markup.blocks import Block, Span, emboldened, utf16_length, write_spans
from channels.markup.split import Dialect, messages

MAX_ENTITIES = 100  # Telegram ignores the formatting after these, and with it the targets of links
_TAGS = {"bold": "b", "italic": "i", "strike": "s", "code": "code"}
# Telegram silently drops a link whose host it does not like. A tg:// link could mention a person.
_WEB_ADDRESS = re.compile(r"https?://([a-z0-9][a-z0-9-]*\.)+[a-z]{2,}(:\d{1,4})?([/?#]\S*)?", re.IGNORECASE)
_LINK = re.compile(r'<a href="([^"]*)">(.*?)</a>', re.DOTALL)
_TAG = re.compile(r'</?(?:b|i|s|code|pre|blockquote)(?: class="[^"]*")?>')


def render(markdown: str, limit: int) -> list[str]:
    """Parts of at most `limit` UTF-16 units of visible text, which also fit as `plain_text`."""
    parts = messages(markdown, limit, Dialect(_write, _WEB_ADDRESS, size=_size))
    return [re.sub("</blockquote>(\n+)<blockquote>", r"\1", part) for part in parts]


def plain_text(part: str) -> str:
    """A rendered part without its markup, and with the targets of its links."""
    bare = _LINK.sub(lambda link: link[2] if link[1] == link[2] else f"{link[2]} ({link[1]})", _TAG.sub("", part))
    return html.unescape(bare)


def _size(written: str, limit: int) -> tuple[float, float]:
    return utf16_length(plain_text(written)) / limit, written.count("</") / MAX_ENTITIES


def _write(block: Block) -> str:
    if block.kind == "rule":
        return "———"
    if block.kind == "code":
        code = _escape(block.head + block.text)
        if block.language:
            code = f'<code class="language-{block.language}">{code}</code>'
        return f"<pre>{code}</pre>"
    text = block.lead("    ") + write_spans(emboldened(block.spans) if block.heading else block.spans, _escape, _wrap)
    return f"<blockquote>{text}</blockquote>" if block.quoted and text.strip() else text


def _wrap(style: str, text: str, span: Span) -> str:
    if style == "link":
        address = _escape(span.link).replace('"', "&quot;")
        return f'<a href="{address}">{text}</a>'
    if style == "code":
        text = _escape(text)
    return f"<{_TAGS[style]}>{text}</{_TAGS[style]}>" if text.strip() else text


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
