"""Characters that show as nothing, in which a text can say more to a model than to a person."""

import re
import unicodedata

# Letters and marks that show as nothing.
_BLANKS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
# One of these between visible characters joins an emoji, shapes a Persian or Indic word, or sets a direction.
_IN_WRITING = frozenset("\u200c\u200d\u200e\u200f\u061c\ufe0e\ufe0f")
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{part}\x7f") for part in ("eng", "sct", "wls")
)
_PIECE = re.compile(rf"{_FLAGS}|[^\x00-\x7f]\ufe0f\u200d|[\d#*]\ufe0f\u20e3|[^ -~\n\t]")


def spelled_out(text: str) -> str:
    """For a card, where such a character could make a call look like another."""
    if text.isascii() and text.replace("\n", "").replace("\t", "").isprintable():
        return text
    # Only an emoji's own selector is left alone, since it is so common.
    return "".join(
        f"⟨U+{ord(c):04X}⟩" if _hidden(c) and not (c == "\ufe0f" and _is_symbol(text[n - 1 : n])) else c
        for n, c in enumerate(text)
    )


def removed(text: str) -> str:
    """For what is stored or taken as the owner's words. What writing needs stays, one at a time."""

    def kept(found: re.Match[str]) -> str:
        piece, before = found[0], text[found.start() - 1 : found.start()]
        if len(piece) > 1:
            return "" if _hidden(piece[0]) else piece
        if not _hidden(piece) or piece == "\r" or unicodedata.category(piece) == "Zs":
            return piece
        if piece in "\x0b\x0c\x85\u2028\u2029":
            return "\n"
        return piece if piece in _IN_WRITING and not before.isascii() and not _hidden(before) else ""

    return _PIECE.sub(kept, text)


def _is_symbol(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] == "S"


def _hidden(character: str) -> bool:
    if character in " \n\t":
        return False
    category, selector = unicodedata.category(character), "VARIATION SELECTOR" in unicodedata.name(character, "")
    # An emoji that is newer than Python's tables counts as unassigned.
    return (category[0] in "CZ" and not 0x1F000 <= ord(character) < 0x1FB00) or character in _BLANKS or selector
