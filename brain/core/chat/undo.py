"""How a message offers the Undo of its receipt: by a button, or by a command where there are none."""

import re

from brain.core.base.phrases import phrase
from brain.core.chat.channel import Button

_PRESSED = re.compile(r"undo:(\d{1,15})")
_LEAD_IN = re.compile(r"^(?:(?:please|oops|whoops|oh|no|wait|sorry|actually)[ ,.!]+)+")


def offer(text: str, receipt: int, max_buttons: int) -> tuple[str, tuple[Button, ...]]:
    if max_buttons:
        return text, (Button(phrase("Undo"), f"undo:{receipt}"),)
    return f"{text} {phrase('(/revert {number} undoes it)', number=receipt)}", ()


def pressed(data: str) -> int | None:
    return int(found[1]) if (found := _PRESSED.fullmatch(data)) else None


def is_asked_for(words: str) -> bool:
    said = _LEAD_IN.sub("", words.casefold().strip(" .!")).removesuffix(" please").rstrip(",")
    return len(said) < 30 and said in ("undo", "undo that", "undo it", "undo this", phrase("Undo").casefold())
