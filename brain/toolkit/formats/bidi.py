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
_MIRRORED = str.maketrans("()[]", ")(][")


@functools.lru_cache(maxsize=4096)
def _kind(glyph: str) -> str:
    if RIGHT_LETTER.search(glyph) or glyph in "،؛؟":
        return "R"
    if glyph[0].isalpha():
        return "L"
    return "D" if glyph[0].isdigit() else "s" if glyph in ".,:/-٫٬" else " "


def in_reading_order(glyphs: list[str], page_is_right: bool) -> str:
    """A glyph may be several letters, which are in reading order already."""
    kinds = "".join(map(_kind, glyphs))
    right, left = (len(re.findall(f"{kind}+", kinds)) for kind in "RL")
    if right > left or (page_is_right and right * 3 >= left):
        text = _leftward(glyphs, kinds)
    else:
        glyphs = glyphs.copy()
        for run in reversed(list(_RIGHT_RUN.finditer(kinds))):
            glyphs[run.start() : run.end()] = [_leftward(glyphs[run.start() : run.end()], run[0])]
        text = "".join(glyphs)
    return unicodedata.normalize("NFC", text)


def _leftward(glyphs: list[str], kinds: str) -> str:
    glyphs = glyphs.copy()
    for run in reversed(list(_LEFT_RUN.finditer(kinds))):
        glyphs[run.start() : run.end()] = ["".join(glyphs[run.start() : run.end()])]
    text = "".join(reversed(glyphs))
    # Some programs store a bracket as it looks, and others as it is meant.
    return text.translate(_MIRRORED) if re.match(r"[^()\[\]]*[)\]].*[(\[]", text) else text
