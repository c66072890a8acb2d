"""Puts back the letters of ligatures that a font names wrongly, as when "first" comes out as "irst"."""

import ctypes
import operator
import re
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.toolkit.formats.pdf_letters import indexed_text, loose_boxes

# Each ligature stays one character, at its index in the page, until the text is set out.
_TH, _F_AND_ANOTHER = "\ufdd0", "\ufdd1"
_SPELLED = {ord(_TH): "Th", ord(_F_AND_ANOTHER): "f\ufffd"}
_BY_LAST_LETTER = {"i": "\ufb01\ufb03", "l": "\ufb02\ufb04", "h": _TH * 2}  # of two letters, and of three
_SUSPECT = re.compile("(?<!f)[il]|(?<!T)h|f(?![fil])|T(?!h)")
# Word names Calibri's ligatures by their numbers in the font.
_CALIBRI = {"Ɵ": "ti", "Ō": "ft", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf"}
_CALIBRI_IN_A_WORD = re.compile("(?<=[a-z])[ƟŌƩƫ]|(?<=[A-Za-z])[ƟƩƫƞ](?=[a-z])|Ɵ(?=[a-z]{2})")
_raw = pdfium.raw


def spelled(text: str) -> str:
    text = text.translate(_SPELLED) if _TH in text or _F_AND_ANOTHER in text else text
    return _CALIBRI_IN_A_WORD.sub(lambda match: _CALIBRI[match[0]], text) if any(map(text.count, _CALIBRI)) else text


def restored(textpage: Any, text: str) -> str:
    """Ghostscript names a ligature by its last letter, and others by its first. It is far wider than that letter."""
    if not _SUSPECT.search(text):
        return text
    indexed = indexed_text(textpage, text)
    wide = {at: times for at, times in _too_wide(textpage, indexed).items() if _stands_alone(textpage, at)}
    if not wide:
        return text
    by_last = any(indexed[at] in _BY_LAST_LETTER for at in wide)
    mended = list(indexed)
    for at, times in wide.items():
        if (letter := indexed[at]) in _BY_LAST_LETTER:
            mended[at] = _BY_LAST_LETTER[letter][times > 2.8]
        else:  # "ff", "fi" and "fl" are about as wide as each other.
            mended[at] = _TH if letter == "T" else "\ufb00" if by_last else _F_AND_ANOTHER
    return "".join(mended)


def _too_wide(textpage: Any, text: str) -> dict[int, float]:
    """By index, how many times as wide each is as the same letter in the same font and size."""
    places = [match.start() for match in _SUSPECT.finditer(text)]
    boxes = loose_boxes(textpage, places)
    sides = (map(round, map(operator.sub, boxes[far::4], boxes[near::4])) for far, near in ((2, 0), (1, 3)))
    looks = list(zip(map(text.__getitem__, places), *sides, strict=True))
    # One of each look is measured closely.
    measures = {look: _measure(textpage, at, look[0]) for look, at in dict(zip(looks, places, strict=True)).items()}
    plain = {font: (width, height) for font, width, height in sorted(measures.values(), reverse=True)}

    def times(font: Any, width: float, height: float) -> float:
        usual_width, usual_height = plain[font]
        # A small capital is wide too, but low.
        ratio = width / usual_width if usual_width and height > 0.93 * usual_height else 0
        return ratio * 1.25 if font[0] == "f" else ratio  # Alone, its hook reaches over the next letter.

    wide = {look for look, measure in measures.items() if 1.65 < times(*measure) < 4}
    own = {at: _measure(textpage, at, text[at]) for at, look in zip(places, looks, strict=True) if look in wide}
    return {at: times(*measure) for at, measure in own.items() if measure[0] in plain and times(*measure) > 1.65}


def _measure(textpage: Any, at: int, letter: str) -> tuple[Any, float, float]:
    """Its letter, font and size, the room that it takes, and the height of its ink."""
    _raw.FPDFText_GetMatrix(textpage, at, matrix := _raw.FS_MATRIX())
    font = _raw.FPDFTextObj_GetFont(_raw.FPDFText_GetTextObject(textpage, at))
    size = (_raw.FPDFText_GetFontSize(textpage, at), matrix.a, matrix.b, matrix.c, matrix.d)
    room, ink, side = textpage.get_charbox(at, loose=True), textpage.get_charbox(at), abs(matrix.b) > abs(matrix.a)
    kind = (letter, ctypes.cast(font, ctypes.c_void_p).value or 0, size)
    return kind, room[2 + side] - room[side], ink[3 - side] - ink[1 - side]


def _stands_alone(textpage: Any, at: int) -> bool:
    """The letters of a ligature that is named rightly share its box, or have equal parts of it."""

    def sides(index: int) -> tuple[float, float]:
        left, bottom, right, top = textpage.get_charbox(index)
        return round(right - left, 3), round(top - bottom, 3)

    return all(sides(near) != sides(at) for near in (at - 1, at + 1) if 0 <= near < textpage.count_chars())
