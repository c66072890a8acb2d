"""Times of day carry no date, so a shift's end less its start is 24 hours too low if it passes midnight."""

import itertools
import math
import re
import sqlite3
from collections.abc import Iterator
from typing import Any

from brain.core.base.errors import Problem
from skills.spreadsheets.arithmetic import brackets, name_of, quoted, tokenize
from skills.spreadsheets.cells import text_of
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import read_hours

_START = re.compile(r"start|begin|\b(?:in|from|von|début|inicio|entrada|من)\b|depart|بداية|حضور", re.IGNORECASE)
_END = re.compile(r"\b(?:ende?|out|to|bis|fin|salida|إلى)\b|stop|finish|until|arriv|نهاية|انصراف", re.IGNORECASE)


def _hours(value: Any) -> float | None:
    return read_hours(text_of(value).strip())


def hours_between(start: Any, end: Any) -> float | None:
    if start in (None, "") or end in (None, ""):
        return None
    if (first := _hours(start)) is None or (last := _hours(end)) is None:
        raise ValueError
    return last - first + 24 * (last < first)


def _goes_back(start: Any, end: Any) -> float:
    """By how many hours, if both may be times of day."""
    first, last = _hours(start), _hours(end)
    return first - last if first is not None and last is not None and 0 <= last < first < 24 else 0


def spans(table: Table) -> dict[tuple[str, str], str]:
    """For each start and end among the columns, a line about the time between them."""
    names, found = list(table.names.values()), {}
    times = [at for at, index in enumerate(table.names) if table.columns[index].kind == "time"]
    while len(times) > 1:
        first, last = times.pop(0), times[0]
        start, end = names[first], names[last]
        pairs = [(row[first], row[last]) for row in table.records() if None not in map(_hours, (row[first], row[last]))]
        overnight = [hours for pair in pairs if (hours := _goes_back(*pair))]
        named = _START.search(start.replace("_", " ")) and _END.search(end.replace("_", " "))
        if named or max(overnight, default=0) >= 12:
            total = text_of(round(math.fsum(hours_between(*pair) or 0 for pair in pairs), 6))
            found[start, end] = (
                f"From {start} to {end}: {total} hours in {len(pairs):,} rows, of which {len(overnight):,} pass "
                "midnight. No breaks are taken off."
            )
            times.pop(0)
    return found


def check_differences(database: sqlite3.Connection, query: str) -> None:
    """Refuses to take a later time from an earlier one, unless the query says what that means."""
    database.create_function("hours_between", 2, hours_between, deterministic=True)
    database.create_function("hours", 1, _hours, deterministic=True)
    words = tokenize(query)[2]
    # SQLite's % drops the minutes of a number of hours.
    days = ("1440", "86400") if "%" in words else ("1440", "86400", "24", "24.0")
    if "-" not in words or any(one in ("+", "then", ",") and two in days for one, two in itertools.pairwise(words)):
        return
    database.create_function("goes_back", 2, _goes_back, deterministic=True)
    aliases = {name_of(words[at + 1]): name_of(words[at - 1]) for at in range(1, len(words) - 1) if words[at] == "as"}
    for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage").fetchall():
        listed = database.execute("SELECT name FROM pragma_table_info(?) WHERE type != 'REAL'", [table])
        columns = {name.casefold(): quoted(name) for (name,) in listed}
        columns = {alias: columns[name] for alias, name in aliases.items() if name in columns} | columns
        for sides in _differences(words):
            left, right = ({columns[name] for name in map(name_of, side) if name in columns} for side in sides)
            if len(left - right) == len(right - left) == 1:  # With more, each time has its own date.
                _check_pair(database, table, *(right - left), *(left - right))


def _check_pair(database: sqlite3.Connection, table: str, start: str, end: str) -> None:
    sql = f"SELECT {start}, {end} FROM {quoted(table)} WHERE {start} LIKE '%_:__%' OR {start} LIKE '%m'"
    if row := next((row for row in database.execute(sql) if _goes_back(*row)), None):
        raise Problem(
            f"In one row {end} is {row[1]}, which is before {start}, {row[0]}. If it is on the next day, use "
            f"hours_between({start}, {end}). If the difference is truly negative, use hours({end}) - hours({start})."
        )


def _differences(words: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The words on both sides of each minus. In a - b - c, both b and c are taken from a."""
    closing = brackets(words)
    for first in range(len(words)):
        left, at = _operand(words, first, closing)
        called = {word for word, then in itertools.pairwise([words[first - 1], *left]) if then == "("}
        if words[first - 1] == "-" or called & {"hours", "hours_between"}:
            continue
        while words[at : at + 1] == ["-"]:
            right, at = _operand(words, at + 1, closing)
            yield left, right


def _operand(words: list[str], first: int, closing: dict[int, int]) -> tuple[list[str], int]:
    """A name, a call or a bracket, and where it ends."""
    end = (closing.get(first) or closing.get(first + 1, first)) + 1
    return words[first:end], end
