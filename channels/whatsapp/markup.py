"""WhatsApp's markup. It has no escapes, so an invisible character keeps a literal mark from formatting."""

import functools
import re
from collections.abc import Sequence

from channels.markup.blocks import Block, Span, emboldened, separated, text_of, with_marks, write_spans
from channels.markup.split import Dialect, messages

_INVISIBLE = "\u2060"
_MARKS = {"bold": "*", "italic": "_", "strike": "~"}
_HAIR_SPACE = "\u200a"
_OPENING_MARK = re.compile(r"""(?<![^\s("'\[])[*_~`](?=\S)""")
_INNER_MARK = re.compile(r"""(?<=[^\s("'\[])(?<![^\W_])[*_~](?=\S)""")  # after punctuation, as in pkg/__init__.py
_QUOTE_MARK = re.compile(r"^>(?= )", re.MULTILINE)  # as in "> 5 kg", which is no quotation
_CLOSING_MARK = re.compile(r"(?<=\S)[*_~`](?![^\W_])")


def render(markdown: str, limit: int) -> list[str]:
    """Parts of at most `limit` UTF-16 units."""
    return messages(markdown, limit, Dialect(_write))


def _write(block: Block) -> str:
    if block.kind == "rule":
        return "———"
    if block.kind == "code":
        return f"```\n{_unfenced(block.head + block.text)}\n```"
    text = block.lead("    ") + _inline(emboldened(block.spans) if block.heading else block.spans)
    text = _QUOTE_MARK.sub(_INVISIBLE + ">", text)
    return "> " + text.replace("\n", "\n> ") if block.quoted else text


def _inline(spans: Sequence[Span]) -> str:
    text = text_of(spans)
    live = {mark for mark in set(_CLOSING_MARK.findall(text)) if text.count(mark) > 1}
    if live:  # A word may be set as code below, and a mark at its edge could then close too.
        live |= {mark for mark in "*_~" if text.count(mark) > 1} | {"`"}
    live |= {mark for style, mark in (_MARKS | {"code": "`"}).items() if any(getattr(span, style) for span in spans)}
    return write_spans(separated(spans, _gap), functools.partial(_escape, live=live), _wrap)


def _gap(one: Span, other: Span) -> tuple[str, str]:
    """A mark counts only at the edge of a word, and Chinese has no spaces to make one."""
    last, first = one.text[-1], other.text[0]
    if one.styled and not other.styled and first.isalnum() and not last.isspace():
        return "", _HAIR_SPACE
    if other.styled and not one.styled and last.isalnum() and not first.isspace():
        return _HAIR_SPACE, ""
    return "", ""


def _wrap(style: str, text: str, _: Span) -> str:
    if style != "code":
        return with_marks(_MARKS[style], text)
    return f"```{_INVISIBLE}{_unfenced(text)}{_INVISIBLE}```" if "`" in text else with_marks("`", text)


def _unfenced(code: str) -> str:
    """Three backticks would end the block, and marks in the rest of it would vanish."""
    return re.sub("`{3,}", lambda run: _INVISIBLE.join(run[0]), code)


def _escape(text: str, live: set[str]) -> str:
    """`live` are the marks that something in the block could close."""
    return re.sub(r"\S+", lambda word: _literal(word[0], live), _unfenced(text)) if live else _unfenced(text)


def _literal(word: str, live: set[str]) -> str:
    if "://" in word:
        return word
    if "`" not in word and live.intersection(_INNER_MARK.findall(word)):
        return f"`{word}`"  # A path is copied into a shell, where an invisible character would spoil it.
    return _OPENING_MARK.sub(lambda mark: _INVISIBLE + mark[0] if mark[0] in live else mark[0], word)
