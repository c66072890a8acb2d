"""Text as documents hold it."""

import re

_NOT_XML = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def clean(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_XML.sub("", re.sub("\r\n?|[\v\f]", "\n", text))


def right_to_left(text: str) -> bool:
    """By most of its letters, so that a sentence may begin with a foreign name."""
    return bool(found := _RIGHT_TO_LEFT.findall(text)) and len(found) * 2 > sum(map(str.isalpha, text))
