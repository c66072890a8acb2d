"""Keeps commands, paths and numbers readable inside right-to-left text.

Without help, "/help" shows there as "help/", and 2027-01-02 as 02-01-2027. A left-to-right mark beside such a thing,
never inside it, gives its edge the right direction.
"""

import re
import unicodedata

from brain.core.base.phrases import SLASH

MARK = "\u200e"
_OPENS_WITH_A_SIGN = re.compile(rf"(?<![^\s(])(?:`[^`]*`|(?=(?:{SLASH}|[/#+!.])[a-z{{]))")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def mark_template(template: str) -> str:
    return _OPENS_WITH_A_SIGN.sub(lambda found: mark_value(found[0]) if found[0] else MARK, template)


def mark_value(text: str) -> str:
    bare = text.strip("` ")
    # A mark after an address would become part of the link, and one before a block would undo its markup.
    if not bare or _NUMBER.fullmatch(bare) or "://" in text or "\n" in text or is_right_to_left(text):
        return text
    return f"{'' if bare[0].isalpha() else MARK}{text}{'' if bare[-1].isalnum() else MARK}"


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
