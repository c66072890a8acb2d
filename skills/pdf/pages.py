"""Page selections as people write them."""

import re
from collections.abc import Iterable

from brain.core.base.errors import Problem
from brain.toolkit.formats.text import consecutive

MOST_PAGES = 50_000
_END = r"\d{1,9}|last|end"
_PART = re.compile(rf"({_END})|({_END})?-({_END})?")


def select(written: str, count: int) -> list[int]:
    """Page numbers from 1, each once, in the order written. A range may run past the end, but not begin there."""
    text = re.sub(r"\b(pages?|pp?)(?![a-z])\.?|[\[\]\"']", " ", written.lower())
    text = re.sub(r"\s*(?:[-–—−:]|\.\.|\bto\b|\bthrough\b)\s*", "-", text)
    parts = re.findall(r"[^,;\s]+", re.sub(r"\band\b", ",", text))
    if parts in ([], ["all"]):
        return list(range(1, count + 1))
    chosen: dict[int, None] = {}
    for part in parts:
        chosen |= dict.fromkeys(_expand(part, count))
    return list(chosen)


def _expand(part: str, count: int) -> range:
    if part in ("odd", "even"):
        return range(1 + (part == "even"), count + 1, 2)
    match = _PART.fullmatch(part)
    if not match or not (match[1] or match[2]):  # "-3" could be the first three, or the third from the end
        raise Problem(f'{part!r} is not a page or a range. Write pages like "1-3,7", "10-" or "last".')
    ends = (match[1] or match[2], match[1] or match[3] or "last")
    first, last = (int(end) if end.isdigit() else count for end in ends)
    if not 1 <= first <= count or last < 1:
        raise Problem(f"There is no page {first if last else 0}: the pages are numbered 1 to {count}.")
    return range(first, min(last, count) + 1) if first <= last else range(first, last - 1, -1)


def spell(pages: Iterable[int], most: int = MOST_PAGES) -> str:
    """The reverse of `select`, cut short after `most` ranges."""
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in consecutive(pages)]
    return ",".join(parts[:most]) + (",…" if len(parts) > most else "")
