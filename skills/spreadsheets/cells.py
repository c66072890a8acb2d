"""Addresses, and values as the model reads them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from brain.core.base.errors import Problem
from brain.toolkit.formats.text import consecutive

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_PLAIN_CELL = re.compile(r"([A-Z]{1,2})([1-9][0-9]{0,5})")
_CORNER = re.compile(r"([A-Z]{0,3})([1-9]\d{0,8})?")
_ESCAPES = str.maketrans({"|": "\\|", "\n": "\\n", "\r": ""})


class Area(NamedTuple):
    """Counted from 1, with both ends."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


def letters(column: int) -> str:
    return letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""


def column_number(name: str) -> int:
    return column_number(name[:-1]) * 26 + ord(name[-1]) - 64 if name else 0


def area_of(text: str) -> Area:
    parts = [_CORNER.fullmatch(part.strip()) for part in text.upper().replace("$", "").split(":")]
    corners = [(int(part[2] or 0), column_number(part[1])) for part in parts if part and part[0]]
    if len(corners) == len(parts) <= 2:
        (top, left), (bottom, right) = corners[0], corners[-1]
        area = Area(top or 1, left or 1, bottom or max(top, LAST_ROW), right or LAST_COLUMN)
        if area.top <= area.bottom and area.left <= area.right <= LAST_COLUMN:
            return area
    raise Problem(f"{text!r} is not a range of cells. Write it like B2, B2:D9 or B:D.")


def split_sheet(reference: str) -> tuple[str, str]:
    """The sheet, if it names one, and the cells, from a reference such as 'Ann''s list'!B2:B9."""
    sheet, _, cells = reference.rpartition("!")
    return sheet.lstrip("=").strip("'").replace("''", "'"), cells


def position(address: str) -> tuple[int, int]:
    # As files spell it, which is asked for each formula.
    if (plain := _PLAIN_CELL.fullmatch(address)) is not None:
        return int(plain[2]), column_number(plain[1])
    area = area_of(address)
    if area[:2] != area[2:] or area.top > LAST_ROW:
        raise Problem(f"{address!r} is not one cell. Write it like B2.")
    return area.top, area.left


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def text_of(value: Any) -> str:
    if type(value) in (str, date):  # most cells, which are spared the slower match
        return str(value)
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if 1e15 <= abs(value) < 2**53:  # a card or order number
            return f"{value:.0f}"
        case float():
            return f"{value:.15g}"  # all that a spreadsheet keeps
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int() | time():
            return str(value)
        case bytes():
            return f"<{len(value)} bytes>"
    return str(value.value)  # an error, such as #DIV/0!


def line_of(values: Iterable[Any]) -> str:
    texts = [text_of(value).translate(_ESCAPES) for value in values]
    while len(texts) > 1 and not texts[-1]:
        texts.pop()
    return " | ".join(texts)


def runs(numbers: Iterable[int]) -> list[str]:
    """Such as 3 and 5 to 9."""
    return [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in consecutive(numbers)]


def page(head: list[str], lines: Iterable[tuple[int, str]], limit: int, room: int, go_on: str) -> str:
    """Whole lines only, and at least one. `go_on` takes the number of the first that is left out."""
    shown, room = list(head), room - sum(len(line) + 1 for line in head)
    for count, (number, line) in enumerate(lines):
        room -= len(line) + 1
        if count and (room < 0 or count == limit):
            return "\n".join([*shown, go_on.format(number)])
        shown.append(line)
    return "\n".join(shown if len(shown) > len(head) else [*head, "(no rows)"])
