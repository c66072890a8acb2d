"""Sets pieces of text out as lines, by where they stand on a page and not by the order in which they were drawn."""

import heapq
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brain.toolkit.formats.text import right_to_left

POINTS_A_LETTER = 5
PROSE_LINES = 4  # fewer long lines than this are a table's cell
CELL_HEIGHT = 12  # in letters' sizes. The next column of prose starts further up.
DEEPEST_CUT = 12
_AMOUNT = re.compile(r"\d[.,]\d\d\b")


class Piece(NamedTuple):
    """Words with no wide gap in them. Lengths are in points, and `baseline` grows down the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


def arrange(pieces: Sequence[Piece], *, ordered: bool = True) -> str:
    """A row's cells share a line, under their headings, and columns of prose come one after another.

    If they are `ordered` as they were written, text that goes down one side and then down the other is in columns.
    """
    if right_to_left(" ".join(piece.text for piece in pieces)):
        pieces = [piece._replace(left=-piece.right, right=-piece.left) for piece in pieces]
    blocks = _blocks(pieces if ordered else _guess_order(pieces), DEEPEST_CUT)
    return "\n".join(line for block in blocks if block for line in _lines(rows(block)))


def _guess_order(pieces: Sequence[Piece]) -> list[Piece]:
    """By rows, unless most of the text is long lines that stand side by side."""
    by_rows = rows(pieces)
    ordered = [piece for row in by_rows for piece in row]
    prose = [piece for piece in ordered if _is_prose(piece)]
    if len(prose) < 0.7 * len(ordered) or sum(sum(map(_is_prose, row)) > 1 for row in by_rows) < PROSE_LINES:
        return ordered
    starts = sorted(piece.left for piece in prose)
    edges = [right - prose[0].size for left, right in itertools.pairwise(starts) if right - left > 5 * prose[0].size]
    return sorted(ordered, key=lambda piece: sum(piece.left > edge for edge in edges))


def rows(pieces: Sequence[Piece]) -> list[list[Piece]]:
    found: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        if found and piece.baseline - found[-1][0].baseline < 0.5 * min(piece.size, found[-1][0].size):
            found[-1].append(piece)
        else:
            found.append([piece])
    return [sorted(row, key=lambda piece: piece.left) for row in found]


def _is_prose(piece: Piece) -> bool:
    return piece.right - piece.left > 9 * piece.size and sum(map(str.isalpha, piece.text)) > 0.6 * len(piece.text)


def _blocks(pieces: Sequence[Piece], cuts: int) -> Iterator[Sequence[Piece]]:
    for gutter, top, bottom in _gutters(pieces) if cuts else ():
        band = [piece for piece in pieces if top < piece.baseline < bottom]
        if _are_columns(band, gutter):
            yield from _blocks([piece for piece in pieces if piece.baseline <= top], cuts - 1)
            yield from _blocks([piece for piece in band if piece.left < gutter], cuts - 1)
            yield from _blocks([piece for piece in band if piece.left >= gutter], cuts - 1)
            yield from _blocks([piece for piece in pieces if piece.baseline >= bottom], cuts - 1)
            return
    yield pieces


def _paragraphs(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """Long lines that were written one below another."""
    run: list[Piece] = []
    for piece in filter(_is_prose, pieces):
        below = run and 0 < piece.baseline - run[-1].baseline < 4 * piece.size
        if run and not (below and abs(piece.left - run[-1].left) < 5 * piece.size):
            yield run
            run = []
        run.append(piece)
    yield run


def _gutters(pieces: Sequence[Piece]) -> Iterator[tuple[float, float, float]]:
    """Each side of each paragraph, with how far up and down nothing crosses it."""
    runs = sorted((run for run in _paragraphs(pieces) if len(run) >= PROSE_LINES), key=len, reverse=True)
    for run in runs[:8]:
        middle = run[len(run) // 2]
        for gutter in (min(piece.left for piece in run) - 2, max(piece.right for piece in run) + 2):
            crossing = [piece.baseline for piece in pieces if piece.left < gutter < piece.right]
            top = max((at for at in crossing if at < middle.baseline), default=-1e9) + 0.4 * middle.size
            bottom = min((at for at in crossing if at > middle.baseline), default=1e9) - 0.4 * middle.size
            yield gutter, top, bottom


def _are_columns(band: list[Piece], gutter: float) -> bool:
    sides = [[piece for piece in band if (piece.left < gutter) == first] for first in (True, False)]
    if min(map(len, sides)) < PROSE_LINES:
        return False
    # A table is written from side to side. Headers, footers and figures cross over a few times too.
    crossings = sum((one.left < gutter) != (two.left < gutter) for one, two in itertools.pairwise(band))
    if crossings > 2 + min(len(band) // 20, 5) or _leads_to_figures(band, gutter):
        return False
    if all(sum(map(_is_prose, side)) >= PROSE_LINES for side in sides):
        return True
    # A sidebar keeps its own pace, while values stand level with their labels.
    level = sum(row[0].left < gutter <= row[-1].left for row in rows(band))
    return level < 0.5 * min(len(rows(side)) for side in sides)


def _leads_to_figures(band: list[Piece], gutter: float) -> bool:
    """Whether a cell of several lines is followed by its row's amounts, as on an invoice."""
    for at, (one, two) in enumerate(itertools.pairwise(band), 1):
        if one.left < gutter <= two.left and -one.size < one.baseline - two.baseline < CELL_HEIGHT * one.size:
            row = [piece.text for piece in band[at : at + 8] if abs(piece.baseline - two.baseline) < two.size / 2]
            if any(map(_AMOUNT.search, row)) and sum(map(str.isalpha, two.text)) < 4:
                return True
    return False


def _cells(row: list[Piece]) -> list[Piece]:
    cells = row[:1]
    for piece in row[1:]:
        gap, last = (piece.left - cells[-1].right) / piece.size, cells[-1]
        if gap < 0.7:
            space = "" if abs(gap) < 0.1 and not (last.text[-1] + piece.text[0]).isdigit() else " "
            cells[-1] = last._replace(text=last.text + space + piece.text, right=max(piece.right, last.right))
        else:
            cells.append(piece)
    return cells


def _is_tabular(row: list[Piece]) -> bool:
    """Justified prose has wide gaps too, but not very wide, and between words."""
    if len(row) > 1 and not _is_prose(max(row, key=lambda piece: len(piece.text))):
        return True
    return any(two.left - one.right > 1.5 * one.size for one, two in itertools.pairwise(row))


def _lines(found: list[list[Piece]]) -> Iterator[str]:
    table = [_cells(row) for row in found]
    # A lone cell near a table's rows may belong to any of its columns.
    near = {at + step for at, row in enumerate(table) if _is_tabular(row) for step in range(-2, 4)}
    columns = _columns([row for at, row in enumerate(table) if at in near])
    for at, row in enumerate(table):
        line = ""
        for cell in row:
            start = columns[cell] if at in near else 0
            line = (f"{line}  " if line else "").ljust(start) + cell.text
        yield line


def _columns(table: list[list[Piece]]) -> dict[Piece, int]:
    """Each cell starts after every cell that ends to its left, so small print cannot drift under another heading."""
    cells = sorted((cell for row in table for cell in row), key=lambda cell: cell.left)
    shared = {cell for row in table if len(row) > 1 for cell in row}
    unit = max(POINTS_A_LETTER, statistics.median(cell.size for cell in cells) / 2) if cells else 1
    columns, floor = {}, 0
    unfinished: list[tuple[float, int]] = []
    for cell in cells:
        while unfinished and unfinished[0][0] <= cell.left:
            floor = max(floor, heapq.heappop(unfinished)[1])
        columns[cell] = max(floor, min(int((cell.left - cells[0].left) / unit), 250))
        if cell in shared:
            heapq.heappush(unfinished, (cell.right, min(columns[cell] + len(cell.text) + 2, 400)))
    return columns
