"""The references to cells in a formula's text."""

import re
from collections.abc import Callable
from typing import NamedTuple

from skills.spreadsheets.cells import LAST_COLUMN, LAST_ROW, column_number, letters

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?\d{1,7}"
_SHEET = r"'(?:[^']|'')+'!|(?:\[\d+\])?[\w.]+(?::[\w.]+)?!"
# Text, and the brackets of a table's columns, are matched only to be passed over.
_REFERENCE = re.compile(
    rf"""(?<![\w.$])(?:(?P<sheet>{_SHEET}))?(?:(?P<left>{_COLUMN})(?P<top>{_ROW})(?::(?P<right>{_COLUMN})(?P<bottom>{_ROW}))?"""
    rf"""|(?P<first>{_ROW}):(?P<last>{_ROW})|(?P<from>{_COLUMN}):(?P<to>{_COLUMN}))(?![\w.(\[!])"""
    r"""|"[^"]*"|'(?:[^']|'')*'|\[(?:'.|[^\[\]'])*\]"""
)

# Each part's group in a range of cells, and in one of whole rows or columns.
_PARTS = (("left", "from"), ("top", "first"), ("right", "to"), ("bottom", "last"))


class Reference(NamedTuple):
    """Its parts as written, each with its $. A whole row has no columns, and one cell has no second corner."""

    prefix: str
    left: str
    top: str
    right: str
    bottom: str

    @property
    def sheet(self) -> str:
        name = self.prefix.removesuffix("!")
        return name[1:-1].replace("''", "'") if name.startswith("'") else name

    def rows(self) -> tuple[int, int]:
        top, bottom = int(self.top.lstrip("$")), int((self.bottom or self.top).lstrip("$"))
        return min(top, bottom), max(top, bottom)

    def with_rows(self, top: int, bottom: int) -> "Reference":
        return self._replace(top=_like(self.top, top), bottom=self.bottom and _like(self.bottom, bottom))

    def __str__(self) -> str:
        second = self.right + self.bottom
        return self.prefix + self.left + self.top + (f":{second}" if second else "")


def quoted(sheet: str) -> str:
    """As it stands before a reference."""
    return "'" + sheet.replace("'", "''") + "'!"


def _like(written: str, value: object) -> str:
    return f"${value}" if written.startswith("$") else str(value)


def _reference(found: re.Match[str]) -> Reference | None:
    parts = [found[name] or found[other] or "" for name, other in _PARTS]
    if not any(parts) or column_number(parts[0].lstrip("$").upper()) > LAST_COLUMN:  # a name such as TAX2026x
        return None
    return Reference(found["sheet"] or "", *parts)


def parse(text: str) -> Reference | None:
    """Text that is one reference and no more."""
    found = _REFERENCE.fullmatch(text)
    return _reference(found) if found else None


def rewritten(formula: str, change: Callable[[Reference], object]) -> str:
    return _REFERENCE.sub(lambda found: str(change(ref)) if (ref := _reference(found)) else found[0], formula)


def copied(formula: str, down: int, across: int = 0) -> str:
    """As it reads when it is copied to another cell."""

    def row(text: str) -> str:
        return text if text[:1] in ("", "$") else str((int(text) + down - 1) % LAST_ROW + 1)

    def column(text: str) -> str:
        fixed = not across or text[:1] in ("", "$")
        return text if fixed else letters((column_number(text.upper()) + across - 1) % LAST_COLUMN + 1)

    return rewritten(formula, lambda r: Reference(r.prefix, column(r.left), row(r.top), column(r.right), row(r.bottom)))
