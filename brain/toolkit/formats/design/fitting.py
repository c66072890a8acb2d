"""Estimates the room that text takes, since only the program that shows it knows for certain."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

LINE = 1.2
PADDING = 1.3  # ems, on the two sides of a table's cell together
_LONGEST_WORD, _LONGEST_LINE = 16, 32  # ems; a longer word is broken, and a longer cell asks for no more room


@functools.cache
def _letter(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(letter) in "WF" or letter in "mMW%@":
        return 1
    if letter in "سشصض":
        return 1.25
    return 0.31 if letter in "iljtfI.,:;'!- ا" else 0.72 if letter.isupper() else 0.6


def ems(text: str) -> float:
    """A little more than Arial needs, since other fonts stand in for it."""
    return sum(map(_letter, text))


def height(paragraphs: Iterable[tuple[str, float]], width: float) -> float:
    """In points, for paragraphs with their font sizes."""
    total = 0.0
    for text, size in paragraphs:
        room = max(width / size, 1)
        for line in text.replace("\v", "\n").split("\n"):
            lines, used = 1.0, 0.0
            for word in map(ems, line.split()):
                if used and used + word > room:
                    lines, used = lines + 1, 0
                lines, used = lines + word // room, used + word % room + 0.28
            total += lines * size * LINE
    return total


def columns(
    rows: Sequence[Sequence[str]], figures: Sequence[bool], width: float, size: float, smallest: float
) -> tuple[list[float], float]:
    """Widths that add up to `width`, and the largest font size, up to `size`, at which no figure or word is broken."""
    least, most = list[float](), list[float]()  # in ems: what each column needs, and what it could use
    for (head, *cells), unbroken in zip(zip(*rows, strict=True), figures, strict=True):
        lines = {line for cell in cells for line in cell.split("\n")}
        words = lines if unbroken else {word for line in lines for word in re.findall(r"\S+", line)}
        needed = max((ems(word) for word in {*words, *head.split()}), default=0) * 1.12  # bold is wider
        least.append((needed if unbroken else min(needed, _LONGEST_WORD)) + PADDING)
        most.append(max(least[-1], min(max(map(ems, {*lines, head})) * 1.12, _LONGEST_LINE) + PADDING) + 2 * unbroken)
    # Prose in a column one word wide is unreadable, so the letters shrink before that.
    columns = list(zip(least, most, figures, strict=True))
    wanted = sum(low if figure else max(low, min(high, 9)) for low, high, figure in columns)
    size = max(smallest, min(size, int(2 * width / wanted) / 2))
    room = width / size
    widest = max((high for high, figure in zip(most, figures, strict=True) if figure), default=0)
    even = [widest if figure else high for high, figure in zip(most, figures, strict=True)]
    # Prose wraps sooner than anything else is squeezed.
    prose = [high > 16 for high in most]
    short = sum(high for high, long in zip(most, prose, strict=True) if not long)
    prose_needs = 16 * sum(prose) + (_LONGEST_WORD if sum(prose) > 1 else 0)
    if sum(most) <= room:
        shares = even if sum(even) <= room else most
    elif any(prose) and room - short >= prose_needs:
        scale = (room - short) / (sum(most) - short)
        shares = [high * scale if long else high for high, long in zip(most, prose, strict=True)]
    else:
        most = [low if figure else high for low, high, figure in columns]
        spare = min(max(room - sum(least), 0) / (sum(most) - sum(least) or 1), 1)
        shares = [low + (high - low) * spare for low, high in zip(least, most, strict=True)]
    return [width * share / sum(shares) for share in shares], size
