"""Text as documents hold it: its characters, its numbering and its direction."""

import itertools
import re
from collections.abc import Iterable

_NOT_XML = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# A telephone or account number in groups, a signed number, or an ISO date.
_ORDERED = re.compile(r"(?<![\w\u200e+−-])(?:\+?\d{2,}(?:[ -]\d{2,}){2,}|\d{4}-\d\d|[+−-][$€£]?\d)", re.ASCII)
_FOREIGN = re.compile(r"([A-Za-z\u200e][ -~−]*\w%?|[A-Za-z])", re.ASCII)


def clean(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_XML.sub("", re.sub("\r\n?|[\v\f]", "\n", text))


def counted(number: int, *, letters: bool = False, roman: bool = False) -> str:
    """A list item's number in lower case. After z comes aa, and then bb."""
    if letters and 0 < number < 800:
        return chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    if not (roman and 0 < number < 4000):
        return str(number)
    text = ""
    for numeral, worth in _ROMAN.items():
        text, number = text + numeral * (number // worth), number % worth
    return text


def consecutive(numbers: Iterable[int]) -> list[range]:
    """The runs of numbers that follow one another: 3, 5, 6 gives 3 and 5 to 6."""
    groups = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return [range(run[0], run[-1] + 1) for run in runs]


def right_to_left(text: str) -> bool:
    """By most of its letters, so that a sentence may begin with a foreign name."""
    return bool(found := _RIGHT_TO_LEFT.findall(text)) and len(found) * 2 > sum(map(str.isalpha, text))


def direction(text: str) -> str:
    """That of most words, since a foreign name or address has more letters than an Arabic word. Empty if none."""
    ways = [right_to_left(word) for word in text.split() if any(map(str.isalpha, word))]
    if not ways:
        return ""
    share_needed = 0.25 if ways[0] and ways[-1] else 0.5
    return "rtl" if sum(ways) >= share_needed * len(ways) else "ltr"


def pin_numbers(text: str) -> str:
    """Marks numbers in right-to-left text, where a telephone number's groups would swap, and a sign change sides."""

    def marked(found: re.Match[str]) -> str:
        joined = text[found.start() - 1 : found.start()].isalpha()  # a hyphen after a prefix is no sign
        return found[0] if joined else f"\u200e{found[0]}"

    return _ORDERED.sub(marked, text)


def pin_if_rtl(text: str) -> str:
    """For a text of either direction."""
    return pin_numbers(text) if direction(text) == "rtl" else text


def runs(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it runs right to left. Office orders punctuation by its piece's way."""
    if text.isascii() or not any(map(right_to_left, text.split())):
        return [(text, False)]
    return [(piece, index % 2 == 0) for index, piece in enumerate(_FOREIGN.split(text)) if piece]
