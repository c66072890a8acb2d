"""The few lines of a long file that its message seems to ask about."""

import re
from collections import Counter

from brain.core.base.phrases import shorten

MOST = 4
RARE = 8  # lines; a word in more of them points to none
LONGEST_LINE = 500
STEM = 6  # letters
_WORD = re.compile(r"[^\W_]*\d[^\W_]+|[^\W\d_]{4,}")
_PAGE = re.compile(r"\[(?:Page|Slide) \d+")
_ROW = re.compile(r"\d+(?P<header> \(header\))?: (?P<cells>.*)")


def in_text(text: str, asked: str, shown: str) -> list[str]:
    """Each with the line after it, since a sentence or a heading often goes on there."""
    lines = [line for line in text.split("\n") if line.strip()]
    best = [at for at in _ranked(lines, asked) if lines[at] not in shown][:MOST]
    found: dict[int, str] = {}
    for at in sorted(best):
        page = next((before for before in range(at, -1, -1) if _PAGE.match(lines[before])), at)
        found |= {each: _around(lines[each], asked) for each in (page, at, at + 1) if each < len(lines)}
    return list(found.values())


def in_table(text: str, asked: str) -> list[str]:
    """With each cell's column. All of the best matches or none, since some of them would be added up as if all."""
    rows = [row for line in text.split("\n") if (row := _ROW.fullmatch(line))]
    header = next((row["cells"].split(" | ") for row in rows if row["header"]), [])
    lines = [row["cells"] for row in rows if not row["header"]]
    scores = _ranked(lines, asked)
    best = [lines[at].split(" | ") for at, score in scores.items() if score == max(scores.values())]
    if len(best) > MOST or any(len(cells) > len(header) for cells in best):
        return []
    return [shorten("; ".join(map(": ".join, zip(header, cells, strict=False))), LONGEST_LINE) for cells in best]


def _ranked(lines: list[str], asked: str) -> dict[int, int]:
    """The lines that have a rare word of the message, those with the most of its words first."""
    wanted = _stems(asked[:1000])
    matched = [wanted & _stems(line) for line in lines]
    counts = Counter(stem for stems in matched for stem in stems)
    scores = {at: len(stems) for at, stems in enumerate(matched) if any(counts[stem] <= RARE for stem in stems)}
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM] if word.isalpha() else word for word in _WORD.findall(text.casefold())}


def _around(line: str, asked: str) -> str:
    if len(line) <= LONGEST_LINE:
        return line
    places = [place for stem in _stems(asked[:1000]) if (place := line.lower().find(stem)) >= 0]
    start = max(min(places, default=0) - LONGEST_LINE // 3, 0)
    return ("…" if start else "") + shorten(line[start:], LONGEST_LINE)
