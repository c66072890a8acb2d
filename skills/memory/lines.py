"""How the model reads what memory returns. Each piece is one line that names its source, so erasing can find it."""

import re
from pathlib import Path

from brain.core.base import words
from brain.features.memory.search import Hit

SNIPPET = 400


def line(ref: str, day: str, conversation: int, who: str, text: str, outside: str) -> str:
    labels = [ref, day, f"conversation {conversation}" if conversation else "", who, outside and "outside content"]
    return f"[ref {', '.join(filter(None, labels))}] {' '.join(text.split())}"


def of_hit(hit: Hit, text: str) -> str:
    if hit.message:
        return line(f"message:{hit.message}", hit.day, hit.conversation, hit.who, text, hit.outside)
    if hit.source == "files":
        return line(f"file:{hit.text}", hit.day, 0, "", "(open it with file_read)", hit.outside)
    cited = re.search(r" conversation (\d{1,15})(?:\)|, turn .* -->)$", hit.text)
    path = Path(hit.path or "")
    ref = f"{path.parent.name}:{path.stem}"
    note = "no longer current" if hit.source == "earlier" else ""
    return line(ref, hit.day, int(cited[1]) if cited else 0, note, text, hit.outside)


def snippet(text: str, query: str, size: int = SNIPPET) -> str:
    """The stretch of the text that holds most of the query's words."""
    if len(text) <= size:
        return text
    stems = {term[-1][:5] for term in words.telling(query[:2000])}

    def found(start: int) -> int:
        stretch = words.fold(text[start : start + size])
        return sum(stem in stretch for stem in stems)

    start = max(range(0, len(text) - size // 2, size // 2), key=found)
    start, end = max(0, start - size // 4), start + size * 5 // 4
    return ("…" if start > 0 else "") + text[start:end] + ("…" if end < len(text) else "")


def fitting(lines: list[str], room: int) -> list[str]:
    """A result that overflowed would be copied to a file, out of erasing's reach."""
    kept: list[str] = []
    for each in lines:
        if kept and len(each) > room:
            break
        kept.append(each[:room])
        room -= len(each) + 1
    return kept
