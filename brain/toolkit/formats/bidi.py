"""Puts a line of Arabic or Hebrew, given as it stands from left to right, into the order in which it is read."""

import functools
import re
import unicodedata

RIGHT_LETTER = re.compile(
    "[\u05d0-\u05f4\u0620-\u064a\u066e-\u06d3\u06fa-\u06ff\u0750-\u077f\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]"
)
# Over a letter for each glyph: R and L for letters, D for a digit, s for what may stand in a number, and a space.
_LEFT_RUN = re.compile(r"D*L(?:[^R]*L)?(?:[ s]?D+)*|D+(?:sD+)*")
_RIGHT_RUN = re.compile(r"R(?:[^L]*R)?")
OPENING, _CLOSING = "([{<«‹≤", ")]}>»›≥"
MIRRORED = dict(zip(OPENING + _CLOSING, _CLOSING + OPENING, strict=True))
# A vowel mark's glyph may be labelled with its letter too. No word has these.
_TANWIN_AGAIN = re.compile("\u0627\u064b? ?\u0627\u064b| +(?=[\u064b-\u0652])")


@functools.lru_cache(maxsize=4096)
def _kind(glyph: str) -> str:
    if RIGHT_LETTER.search(glyph) or glyph in "،؛؟":
        return "R"
    if glyph[0].isalpha():
        return "L"
    return "D" if glyph[0].isdigit() else "s" if glyph in ".,:/-٫٬" else " "


def in_reading_order(glyphs: list[str], page_is_right: bool) -> str:
    """A glyph may be several letters, which are in reading order already. A bracket is given as it looks."""
    kinds = "".join(map(_kind, glyphs))
    right, left = (len(re.findall(f"{kind}+", kinds)) for kind in "RL")
    quotes_it = left > right and re.fullmatch("[^R]*L.*R.*L[^R]*", kinds)
    if right > left or (page_is_right and right * 3 >= left and not quotes_it):
        text = _leftward(glyphs, kinds)
    else:
        glyphs = glyphs.copy()
        for run in reversed(_runs(_RIGHT_RUN, glyphs, kinds)):
            glyphs[run] = [_leftward(glyphs[run], kinds[run])]
        text = "".join(glyphs)
    return unicodedata.normalize("NFC", _TANWIN_AGAIN.sub(lambda match: match[0].strip() and "\u0627\u064b", text))


def _runs(pattern: re.Pattern[str], glyphs: list[str], kinds: str) -> list[slice]:
    """Each takes in the bracket that pairs with one of its own, as in "Acme (UK)"."""
    runs = []
    for match in pattern.finditer(kinds):
        start, end = match.span()
        unclosed = sum(map(glyphs[start:end].count, "([")) - sum(map(glyphs[start:end].count, ")]"))
        end += unclosed > 0 and glyphs[end : end + 1] in ([")"], ["]"])
        start -= unclosed < 0 and glyphs[start - 1 : start] in (["("], ["["])
        runs.append(slice(start, end))
    return runs


def _leftward(glyphs: list[str], kinds: str) -> str:
    read = [MIRRORED.get(glyph, glyph) for glyph in glyphs]
    for run in reversed(_runs(_LEFT_RUN, glyphs, kinds)):
        read[run] = ["".join(glyphs[run])]
    return "".join(reversed(read))
