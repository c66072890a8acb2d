"""Tells a statement's opening and closing lines from its payments by arithmetic, so in any language."""

import difflib
import itertools
from typing import Any, NamedTuple

from skills.spreadsheets.footers import Row, figure_in
from skills.spreadsheets.values import kind_of

PROBE = 12  # rows that show which column is a running balance


class Found(NamedTuple):
    balances: list[int]
    doubtful: int = 0  # a row that may be one


class _Running(NamedTuple):
    """A column that moves from row to row by the amounts in others."""

    column: int
    amounts: set[int]
    mark: str
    step: int  # -1 if the newest row comes first
    links: int  # how many rows bore it out


def _same(one: float, other: float) -> bool:
    return abs(abs(one) - abs(other)) < 0.005


def _figure(row: list[Any], index: int, mark: str) -> float:
    return figure_in(row[index], mark) if index < len(row) and kind_of(row[index]) == "number" else 0


def _running(rows: list[Row]) -> _Running | None:
    places = sorted({index for _, row in rows for index, cell in enumerate(row) if kind_of(cell) == "number"})
    found, least_digits = [], 2 if "date" in map(kind_of, rows[1][1]) else 4
    for mark in ".," if 1 < len(places) <= 12 else "":
        table = [{index: _figure(row, index, mark) for index in places} for _, row in rows]
        for column, step in itertools.product(places, (1, -1)):
            pairs = [
                (one[column], two) for one, two in itertools.pairwise(table[::step]) if one[column] and two[column]
            ]
            moves = [(abs(row[column] - before), row) for before, row in pairs if row[column] != before]
            movers = [{i for i in places if i != column and _same(row[i], move)} for move, row in moves]
            borne_out = [move for (move, _), indexes in zip(moves, movers, strict=True) if indexes]
            # Small and round numbers fit by chance. Dates make a statement likelier.
            digits = sum(len(text.replace(".", "").strip("0")) for text in {f"{m:.2f}" for m in borne_out if m > 10})
            amounts = set[int]().union(*movers)
            if len(borne_out) > max(len(moves) * 0.85, 1) and digits >= least_digits and len(amounts) < 4:
                found.append(_Running(column, amounts, mark, step, len(borne_out)))
    return max(found, key=lambda running: running.links, default=None)


def _share_a_word(one: list[Any], other: list[Any], rows: list[Row]) -> bool:
    """As "opening balance" and "closing balance" do. It must be one that the other rows lack."""
    first, second, *rest = (
        " ".join(cell.casefold() for cell in row if kind_of(cell) == "text")[:200]
        for row in (one, other, *(row for _, row in rows[:PROBE]))
    )
    at, _, size = difflib.SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    word = first[at : at + size].strip()
    return len(word.encode()) > 3 and not any(word in text for text in rest)


def _lacks_a_cell(row: list[Any], rows: list[Row]) -> bool:
    """A date or a text that every payment has."""
    for index, kinds in enumerate(zip(*(map(kind_of, other) for _, other in rows[:PROBE]), strict=False)):
        if set(kinds) <= {"date", "text", "code"} and (index >= len(row) or kind_of(row[index]) == "missing"):
            return True
    return False


def by_running_balance(rows: list[Row], header: list[Any]) -> Found | None:
    """A balance's row repeats the balance as its amount, and does not move it. None if there is no such column."""
    if len(rows) < 3 or not (running := _running(rows[:PROBE])):
        return None
    rows, found, before = rows[:: running.step], [], 0.0
    amounts = [sum(_figure(row, index, running.mark) for index in running.amounts) for _, row in rows]
    balances = [_figure(row, running.column, running.mark) for _, row in rows]
    for (number, row), amount, balance in zip(rows, amounts, balances, strict=True):
        # A payment of all that is left may show its balance of 0, or leave it out.
        blank = running.column >= len(row) or row[running.column] == ""
        if before and _same(amount, before) and (balance == before or (blank and amount == before)):
            found.append(number)
        before = balance if balance or not blank else before
    (number, first), payments = rows[0], [row for row in rows[1:] if row[0] not in found]
    if not balances[0]:
        opens = any(_same(amounts[0], balances[1] + sign * amounts[1]) for sign in (1, -1))
        return Found([number, *found] if amounts[0] and opens else found)
    if not _same(amounts[0], balances[0]):
        return Found(found)
    # It may as well be the first payment into an empty account, or the start of a running total.
    title = header[running.column : running.column + 1]
    labels = [title, *(row for at, row in rows if at in found)]
    if _lacks_a_cell(first, payments) or any(_share_a_word(first, label, payments) for label in labels):
        return Found([number, *found])
    steady = [balance for balance in balances if balance]
    is_total = sorted(steady, key=abs) == steady
    return Found(found, 0 if is_total or "balance" in str(title).casefold() else number)


def by_closing_sum(rows: list[Row]) -> Found:
    """The last row is the sum of the others: a total, or a closing balance whose opening one is among them."""
    (opening, first), *payments, (closing, last) = rows
    if _share_a_word(first, last, payments):
        return Found([opening, closing])
    if _lacks_a_cell(last, payments):
        return Found([opening, closing] if _lacks_a_cell(first, payments) else [closing])
    # Among round prices, one may well be the sum of the others.
    figures = [figure_in(cell, mark) for _, row in rows for cell in row if kind_of(cell) == "number" for mark in ".,"]
    by_chance = all(figure >= 0 and len(f"{figure:.0f}".strip("0")) < 3 for figure in figures)
    return Found([], 0 if by_chance else closing)
