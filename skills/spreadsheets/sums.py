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


class Recent:
    """A table's latest rows of data."""

    def __init__(self) -> None:
        self.rows: deque[Row] = deque(maxlen=MOST_ROWS)
        self._checked = 0

    def summed_by(self, number: int, row: list[Any], *, after: int = 0, least: int = 2, times: int = 1) -> bool:
        """Whether a row is the sum of at least `least` rows, which are all those between `after` and itself."""
        if self._checked > MOST_CHECKED:
            return False
        latest = itertools.takewhile(lambda each: each[0] > after, reversed(self.rows))
        above = [each for each in latest if each[0] < number]
        if len(above) >= least and adds_up(row, above, times):
            return True
        self._checked += len(above)
        return False
