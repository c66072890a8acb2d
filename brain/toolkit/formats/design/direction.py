"""Text that runs right to left, with numbers and foreign words inside it."""

import re

from brain.toolkit.formats.text import right_to_left

# A telephone or account number in groups, a signed number, or an ISO date.
_ORDERED = re.compile(r"(?<![\w\u200e+−-])(?:\+?\d{2,}(?:[ -]\d{2,}){2,}|\d{4}-\d\d|[+−-][$€£]?\d)", re.ASCII)
_FOREIGN = re.compile(r"([A-Za-z\u200e][ -~−]*\w%?|[A-Za-z])", re.ASCII)


def direction(text: str) -> str:
    """That of most words, since a foreign name or address has more letters than an Arabic word. Empty if none."""
    ways = [right_to_left(word) for word in text.split() if any(map(str.isalpha, word))]
    return "" if not ways else "rtl" if sum(ways) * (4 if ways[0] and ways[-1] else 2) >= len(ways) else "ltr"


def steady(text: str) -> str:
    """For right-to-left text, where the groups of a telephone number would swap places, and a sign change sides."""

    def marked(found: re.Match[str]) -> str:
        joined = text[found.start() - 1 : found.start()].isalpha()  # a hyphen after a prefix is no sign
        return found[0] if joined else f"\u200e{found[0]}"

    return _ORDERED.sub(marked, text)


def steadied(text: str) -> str:
    """For a text of either direction."""
    return steady(text) if direction(text) == "rtl" else text


def runs(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it runs right to left. Office orders punctuation by its piece's way."""
    if text.isascii() or not any(map(right_to_left, text.split())):
        return [(text, False)]
    return [(piece, index % 2 == 0) for index, piece in enumerate(_FOREIGN.split(text)) if piece]
