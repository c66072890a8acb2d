"""The few lines of a long file that its message seems to ask about."""

import re
from collections import Counter, defaultdict

from brain.core.base.phrases import shorten

MOST_PASSAGES = 4
MOST_ROWS = 8
LONGEST_ASKED = 1000
RARE = 8  # lines; a word in more of them points to none
LONGEST_LINE = 500
STEM = 6  # letters
_WORD = re.compile(r"[^\W_]*\d[^\W_]+|[^\W\d_]{3,}")
_PAGE = re.compile(r"\[(?:Page|Slide) \d+")
_ROW = re.compile(r"\d+(?P<header> \(header\))?: (?P<cells>.*)")


def in_text(text: str, asked: str, shown: str) -> list[str]:
    """Each with the line after it, since a sentence or a heading often goes on there."""
    lines = [line for line in text.split("\n") if line.strip()]
    best = [at for at in _ranked(lines, asked) if lines[at] not in shown][:MOST_PASSAGES]
    found: dict[int, str] = {}
    for at in sorted(best):
        page = next((before for before in range(at, -1, -1) if _PAGE.match(lines[before])), at)
        found |= {each: _around(lines[each], asked) for each in (page, at, at + 1) if each < len(lines)}
    return list(found.values())


def in_table(text: str, asked: str) -> list[str]:
    """For each word, all of its rows or only their count, since some of them would be added up as if all."""
    rows = [row for line in text.split("\n") if (row := _ROW.fullmatch(line))]
    header = next((row["cells"].split(" | ") for row in rows if row["header"]), [])
    words = {stem: word for word in _WORD.findall(asked[:LONGEST_ASKED]) for stem in _stems(word)}
    matches = defaultdict[str, list[list[str]]](list)
    for cells in (row["cells"] for row in rows if not row["header"]):
        for stem in sorted(words.keys() & _stems(cells)):
            matches[words[stem]].append(cells.split(" | "))
    found, room = [], MOST_ROWS
    for word, its_rows in sorted(matches.items(), key=lambda item: len(item[1])):
        if len(its_rows) > room or any(len(cells) > len(header) for cells in its_rows):
            found.append(f'Rows with "{word}": {len(its_rows):,}, not listed here.')
            continue
        room -= len(its_rows)
        found.append(f'Rows with "{word}": {len(its_rows)}.')
        found += ["; ".join(map(": ".join, zip(header, cells, strict=False))) for cells in its_rows]
    return found if room < MOST_ROWS else []


def _ranked(lines: list[str], asked: str) -> list[int]:
    """The lines that have a rare word of the message, those with the longest and rarest first."""
    wanted = _stems(asked[:LONGEST_ASKED])
    matched = [wanted & _stems(line) for line in lines]
    counts = Counter(stem for stems in matched for stem in stems)
    found = [at for at, stems in enumerate(matched) if any(counts[stem] <= RARE for stem in stems)]
    return sorted(found, key=lambda at: -sum(len(stem) / counts[stem] for stem in matched[at]))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM] if word.isalpha() else word for word in _WORD.findall(text.casefold())}


def _around(line: str, asked: str) -> str:
    if len(line) <= LONGEST_LINE:
        return line
    places = [place for stem in _stems(asked[:LONGEST_ASKED]) if (place := line.lower().find(stem)) >= 0]
    start = max(min(places, default=0) - LONGEST_LINE // 3, 0)
    return ("…" if start else "") + shorten(line[start:], LONGEST_LINE)
