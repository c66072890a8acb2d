"""Tables for a phone: a monospaced grid when that fits the screen, else one labelled record per row."""

import unicodedata
from collections.abc import Sequence

from channels.markup.blocks import Block, Row, Span, emboldened, text_of

PHONE_COLUMNS = 34
LONGEST_LABEL = 120


def grid(table: Block) -> Block | None:
    if any(span.link or span.strike or "\n" in span.text for row in table.rows for cell in row for span in cell):
        return None  # a grid cannot show these
    rows = [[text_of(cell) for cell in row] for row in table.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    if len(rows) < 2 or sum(widths) + 2 * (len(widths) - 1) > PHONE_COLUMNS:
        return None
    header, *lines = (
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )
    rule = "  ".join("-" * width for width in widths)
    return Block("code", [Span("\n".join(lines))], head=f"{header}\n{rule}\n")


def _width(text: str) -> int:
    letters = (c for c in text[: PHONE_COLUMNS * 4] if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def records(table: Block) -> list[Block]:
    header, *rows = table.rows
    if not rows or any(len(text_of(label)) > LONGEST_LABEL for label in header):
        return [Block("prose", _joined(row, " | "), quoted=table.quoted) for row in table.rows]
    return [Block("prose", _record(header, row), quoted=table.quoted) for row in rows]


def _record(header: Row, row: Row) -> list[Span]:
    lines = [[*label, Span(": "), *cell] if label else cell for label, cell in zip(header, row, strict=True)]
    return _joined([emboldened(lines[0]), *lines[1:]], "\n")


def _joined(cells: Sequence[Sequence[Span]], separator: str) -> list[Span]:
    return [span for cell in cells if cell for span in (Span(separator), *cell)][1:]
