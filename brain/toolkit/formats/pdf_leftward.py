"""A page with Arabic or Hebrew as text to search. Only lines that PDFium may have disordered are set out anew."""

import functools
import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

from brain.toolkit.formats import pdf_letters
from brain.toolkit.formats.bidi import RIGHT_LETTER
from brain.toolkit.formats.layout import Piece
from brain.toolkit.formats.text import right_to_left

_LETTERS = "\u05d0-\u05ea\u0620-\u064a\u0671-\u06d3"
_WORD = re.compile(f"[{_LETTERS}]+")
# Words and stops, with a number or a Latin word here and there.
_APART = rf"(?<![^ ])(?:\d+(?:[.,]\d+)?|[A-Za-z]+)(?= *+(?:[{_LETTERS}]|$))"
_PLAIN = re.compile(f"(?:[{_LETTERS} .,:!،؛؟]++|{_APART})*+")


def searchable(textpage: Any, text: str) -> str:
    """`text` has one character at each of PDFium's indexes."""
    lefts = pdf_letters.loose_boxes(textpage, range(len(text)))[::4].tolist()
    is_right = functools.cache(functools.partial(right_to_left, text))
    parts: list[str] = []
    lines = [(line.span(), _if_plain(line, lefts)) for line in re.finditer(r"[^\r\n]+", text)]
    for plain, group in itertools.groupby(lines, key=lambda line: bool(line[1])):
        spans, texts = zip(*group, strict=True)
        if plain:
            parts += texts
        else:
            glyphs = pdf_letters.glyphs(textpage, "\n" * spans[0][0] + text[spans[0][0] : spans[-1][1]])
            parts += map(_in_drawn_order, pdf_letters.pieces(glyphs, is_right()).values())
    return "\n".join(parts)


def _if_plain(line: re.Match[str], lefts: list[float]) -> str:
    """The line, if each word stands to the left of the last, and each letter too."""
    if not RIGHT_LETTER.search(text := line[0]):
        return text
    if not _PLAIN.fullmatch(text):
        return ""
    own = lefts[line.start() : line.end()]
    words = [word.span() for word in _WORD.finditer(text)]
    places = list(itertools.chain.from_iterable(own[start:end] for start, end in words))
    if places != sorted(places, reverse=True) or len(set(places)) * 2 < len(places):
        return ""
    for start, end in _ligatures(own):
        if _WORD.fullmatch(text, start, end):
            text = text[:start] + pdf_letters.turned_round(text[start:end]) + text[end:]
    return text


def _ligatures(lefts: Sequence[float]) -> Iterator[tuple[int, int]]:
    """The letters of one glyph share its place."""
    shared = bytes(map(operator.eq, lefts, lefts[1:]))
    return ((run.start(), run.end() + 1) for run in re.finditer(b"\1+", shared))


def _in_drawn_order(pieces: list[Piece]) -> str:
    lines = (list(line) for _, line in itertools.groupby(pieces, key=lambda piece: round(piece.baseline)))
    backward = (line[::-1] if any(RIGHT_LETTER.search(piece.text) for piece in line) else line for line in lines)
    return "\n".join(" ".join(piece.text for piece in line) for line in backward)
