"""Cuts a long text into results that fit the model's limit."""

from collections.abc import Iterable, Sequence

from brain.core.base.errors import Problem

NOTE_ROOM = 300  # for the line that says how to go on


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines, as many as fit whole."""
    shown = []
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        shown.append(line)
    return shown


def page(text: str, offset: int, room: int, secrets: Sequence[str]) -> str:
    if offset and offset >= len(text):
        raise Problem(f"The text ends at offset {len(text)}.")
    for secret in secrets:  # The rest of one would not be masked.
        if (found := text.find(secret, max(offset - len(secret) + 1, 0), offset + len(secret) - 1)) >= 0:
            offset = found
    if (end := offset + room - NOTE_ROOM) >= len(text):
        return text[offset:] or "[It holds no text.]"
    end = text.rfind("\n", (offset + end) // 2, end) + 1 or end
    for secret in secrets:  # Half of one would not be masked.
        if (found := text.find(secret, max(end - len(secret) + 1, 0), end + len(secret) - 1)) >= 0:
            end = found if found > offset else found + len(secret)
    return f"{text[offset:end]}\n[More follows: read with offset={end}. There are {len(text):,} characters.]"
