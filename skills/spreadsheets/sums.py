"""Tells a total by its figures, where its label leaves that open."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from skills.spreadsheets.cells import text_of
from skills.spreadsheets.values import kind_of, read_hours, read_number

Row = tuple[int, list[Any]]
MOST_ROWS = 5000
DEEPEST = 3  # levels of subtotals
MOST_CHECKED = 100_000  # rows in all, so that a long list of firms named Total stays quick


def _figure(cell: Any, mark: str) -> float:
    if (kind := kind_of(cell)) == "time":
        return read_hours(text_of(cell).strip()) or 0
    return (read_number(cell.strip(), mark) or 0 if type(cell) is str else cell) if kind == "number" else 0


def adds_up(row: list[Any], rows: Sequence[Row], times: int = 1) -> bool:
    """At least half of its figures are the sums of their columns. The others may be shares or averages."""
    found = []
    for index, cell in enumerate(row):
        if own := {mark: figure for mark in ".," if (figure := _figure(cell, mark))}:
            cells = [other[index] for _, other in rows if index < len(other)]
            sums = ((math.fsum(_figure(other, mark) for other in cells), own[mark] * times) for mark in own)
            found.append(any(math.isclose(*pair, rel_tol=1e-5) for pair in sums))
    return any(found) and sum(found) * 2 >= len(found)


def subtotals(rows: list[Row], total: list[Any] | None) -> list[int] | None:
    """A pivot table's groups have no word for a total, but with them its rows add up to a multiple of its own total.

    None where the rows do add up so, and the groups cannot be told."""
    if len(rows) < 4 or (total and adds_up(total, rows) and not adds_up(total, rows, 2)):
        return []
    depths = [depth for depth in range(DEEPEST, 0, -1) if not total or adds_up(total, rows, depth + 1)]
    places = [index for index, cell in enumerate(total or rows[0][1]) if not total or kind_of(cell) == "number"]
    for depth in depths:
        best: list[int] = []
        for mark, index in itertools.product(".,", places):
            figures = [(number, _figure(row[index], mark) if index < len(row) else 0) for number, row in rows]
            figures = [pair for pair in figures if pair[1]]
            # They stand above their rows or below.
            found = _groups(figures, depth) or _groups(figures[::-1], depth)
            # Without a total, rows that only repeat a figure prove nothing.
            if total or len(found) < (len(figures) - len(found)) * depth:
                best = max(best, found, key=len)  # A column with gaps shows only some of the groups.
        heads = set(best)
        if best and (not total or adds_up(total, [row for row in rows if row[0] not in heads])):
            return best
    return None if total and depths else []


def _groups(figures: list[tuple[int, float]], depth: int) -> list[int]:
    """The rows that head a group, if all rows fall into groups that are nested so deep."""
    heads, lacking = list[int](), list[float]()  # with what each open group still lacks
    for number, figure in figures:
        if len(lacking) < depth:
            heads.append(number)
            lacking.append(figure)
            continue
        lacking = [rest - figure for rest in lacking]
        while lacking and abs(lacking[-1]) < 0.005:
            lacking.pop()
    return [] if lacking else heads


class Recent:
    """A table's latest rows of data."""

    def __init__(self) -> None:
        self.rows: deque[Row] = deque(maxlen=MOST_ROWS)
        self._checked = 0

    def summed_by(self, number: int, row: list[Any], *, after: int = 0, least: int = 2) -> bool:
        """Whether a row is the sum of at least `least` rows, which are all those between `after` and itself."""
        if self._checked > MOST_CHECKED:
            return False
        latest = itertools.takewhile(lambda each: each[0] > after, reversed(self.rows))
        above = [each for each in latest if each[0] < number]
        if len(above) >= least and adds_up(row, above):
            return True
        self._checked += len(above)
        return False
