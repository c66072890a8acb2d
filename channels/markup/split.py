"""Markdown to messages, for any dialect: cut between blocks, else lines, else words, else characters."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from channels.markup import tables
from channels.markup.blocks import Block, Span, utf16_length

_MAY_BE_MARKUP = re.compile(r"[\\`*_\[<|~&\r\0]|^(?:[-+=>#:]|\d+[.)]|[^\S\n])|[^\S\n]$", re.MULTILINE)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_JOINER = "\u200d"
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))  # two of them make a flag


class Dialect(NamedTuple):
    write: Callable[[Block], str]
    links: re.Pattern[str] | None = None  # an address that does not match is written out after its label
    table: Callable[[Block], Block | None] = tables.grid  # None lays it out as records
    size: Callable[[str, int], tuple[float, ...]] = lambda written, limit: (utf16_length(written) / limit,)
    """The share that written text takes of each thing that a message has only so much of."""


def messages(markdown: str, limit: int, dialect: Dialect) -> list[str]:
    parts: list[list[str]] = []
    used: tuple[float, ...] = ()
    for block in _blocks(markdown, limit, dialect):
        for number, written in enumerate(_pieces(block, limit, dialect)):
            if not written.strip():
                continue
            gap = "\n" if block.tight else "\n\n"
            together = tuple(map(sum, zip(used, dialect.size(gap + written, limit), strict=False)))
            if parts and number == 0 and max(together) <= 1:
                parts[-1] += gap, written
                used = together
            else:
                parts.append([written])
                used = dialect.size(written, limit)
    return ["".join(part) for part in parts]


def _blocks(markdown: str, limit: int, dialect: Dialect) -> Iterator[Block]:
    markdown = _HALF_CHARACTER.sub("\ufffd", markdown)
    if not _MAY_BE_MARKUP.search(markdown):
        yield from (Block("prose", [Span(text)]) for text in re.split("\n\n+", markdown.strip("\n")))
        return
    from channels.markup.parser import parse  # slow to import, and plain sentences do without it

    def linkable(address: str) -> bool:
        return len(address) <= limit // 4 and bool(dialect.links and dialect.links.fullmatch(address))

    for block in parse(markdown, linkable):
        if block.kind != "table":
            yield block
        elif laid_out := dialect.table(block):
            yield laid_out
        else:
            yield from tables.records(block)


def _pieces(block: Block, limit: int, dialect: Dialect) -> Iterator[str]:
    """Each try writes at most one message's worth, so the time is linear."""
    text = block.text
    if len(text) <= limit and max(dialect.size(whole := dialect.write(block), limit)) <= 1:
        yield whole
        return
    offsets = [0, *accumulate(len(span.text) for span in block.spans)]
    start, reach = 0, limit
    while start < len(text):
        while True:
            end = _boundary(text, start, start + reach, block.kind == "prose")
            written = dialect.write(_slice(block, offsets, start, end))
            share = max(dialect.size(written, limit))
            if share <= 1 or end - start <= 1:
                break
            reach = max(1, min(int((end - start) / share), end - start - 1))
        if text[start:end].strip():
            yield written
        start, reach = end + text.startswith("\n", end), min(limit, reach * 2)


def _slice(block: Block, offsets: list[int], start: int, end: int) -> Block:
    spans = [
        block.spans[i]._replace(text=block.spans[i].text[max(start - offsets[i], 0) : end - offsets[i]])
        for i in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1))
    ]
    return block._replace(spans=spans, marker="", depth=0) if start else block._replace(spans=spans)


def _boundary(text: str, start: int, stop: int, prose: bool) -> int:
    """The best place at or before `stop` to end a piece. Prose does not pay for it with a nearly empty message."""
    if stop >= len(text):
        return len(text)
    third = start + (stop - start) // 3
    if (line := text.rfind("\n", (third if prose else start) + 1, stop + 1)) > 0:
        return line
    if (space := text.rfind(" ", third, stop)) >= 0:
        return space + 1
    return next((end for end in range(stop, max(start, stop - 32), -1) if _starts_character(text, end)), stop)


def _starts_character(text: str, at: int) -> bool:
    """False before an accent or a skin tone, and inside a joined emoji or a flag."""
    this = text[at]
    if _JOINER in (this, text[at - 1]) or unicodedata.category(this).startswith("M"):
        return False
    if "\U0001f3fb" <= this <= "\U0001f3ff" or "\U000e0020" <= this <= "\U000e007f":
        return False
    if this in _FLAG_LETTERS:
        before = text[max(0, at - 8192) : at]
        letters_before = len(before) - len(before.rstrip(_FLAG_LETTERS))
        return letters_before % 2 == 0
    return True
