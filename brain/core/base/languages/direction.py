"""Keeps commands, paths and numbers readable inside right-to-left text.

Without help, "/help" shows there as "help/", and 2027-01-02 as 02-01-2027. A left-to-right mark beside such a thing,
never inside it, gives its edge the right direction.
"""

import re
import unicodedata
from collections.abc import Mapping

MARK = "\u200e"
_OPENS_WITH_A_SIGN = re.compile(r"(?<![^\s(])(?:`[^`]*`|(?=\u2063?[/#+!.][a-z{]))")  # U+2063 begins phrases.SLASH
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def fill(template: str, values: Mapping[str, str]) -> str:
    """`format_map`, with marks if the template reads from the right."""
    if not is_right_to_left(template):
        return template.format_map(values)
    # A value that continues a command or a number, as in "/{name}", must not be cut off from it by a mark.
    free = re.findall(r"(?<![^\s(«])\{(\w+)\}", template)
    return mark_template(template).format_map({**values, **{name: mark_value(values[name]) for name in free}})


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
