"""Finds the table in a sheet: its header, its rows of data, and the rows that only sum or comment."""

import itertools
import operator
import re
from collections.abc import Container, Iterator
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from skills.spreadsheets.balances import Found, by_closing_sum, by_running_balance
from skills.spreadsheets.books import Grid
from skills.spreadsheets.cells import letters, runs, text_of
from skills.spreadsheets.footers import (
    MOST_ROWS,
    Recent,
    Row,
    balances_among,
    footer,
    heads_a_table,
    is_balance,
    opens_with_total,
    subtotals,
)
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.values import Column, kind_of

_SURE = r"(?:grand|sub)[- ]?total|zwischensumme|gesamtsumme|sous-total|total général|小计|小計"
_WORDS = (
    r"totals?|totale|totaal|totalt|sum|summe|summa|suma|gesamt|razem|celkem|toplam|итого|всего|合计|合計|总计|합계|"
    r"المجموع|الإجمالي"
)
_TOTAL = re.compile(rf"\b(?:({_SURE})|{_WORDS})\b", re.IGNORECASE)
_PIVOT = re.compile(r"row labels|zeilenbeschriftungen|étiquettes de lignes|etiquetas de fila", re.IGNORECASE)
_PLACEHOLDER = re.compile(  # as Excel and other programs name a column that has no name
    r"(?:col(?:umna?|onn[ae]|una)?|spalte|kolom|kolumna?|sütun|столбец|列|열|عمود|field|unnamed:)[ _]?\d+",
    re.IGNORECASE,
)
_OTHER, _UNDER = "another table", "under the table"
EDGE = 30  # rows at a table's end that may be its footer
PROBE = 200  # rows at its start that tell whether it has balances among its data


def _filled(row: list[Any]) -> list[Any]:
    return [cell for cell in row if type(cell) is not str or cell.strip()]


def _extent(row: list[Any]) -> int:
    return max((number for number, cell in enumerate(row, 1) if text_of(cell).strip()), default=0)


def _is_data(row: list[Any]) -> bool:
    """Years, and a run of dates, also head columns."""
    kinds = [kind_of(cell) for cell in row if not re.fullmatch(r"(19|20)\d\d", text_of(cell))]
    figures = kinds.count("number") + kinds.count("code") + (kinds.count("date") == 1)
    return figures * 4 > len(_filled(row)) or (figures > 0 and len(row) < 8)


def _cut_number(row: list[str]) -> tuple[int, str] | None:
    """In a row with too many cells, the place and text of a number that its own comma has parted."""
    pairs = enumerate(map(",".join, itertools.pairwise(row)))
    return next((pair for pair in pairs if re.fullmatch(r"-?[$€£]?\d{1,3},\d{3}\.\d\d", pair[1])), None)


def _are_units(row: list[Any], below: list[Any]) -> bool:
    """Such as kg and $: short words, each above a figure."""
    pairs = [(cell, under) for cell, under in zip(row, below, strict=False) if kind_of(cell) != "missing"]
    return bool(pairs) and all(
        kind_of(cell) == "text" and len(cell) < 13 and kind_of(under) in ("number", "date") for cell, under in pairs
    )


def _heads_its_block(row: list[Any], below: list[Any]) -> bool:
    """Up to its first empty cell it is words over figures, so its own figures stand beside the table."""
    pairs = itertools.dropwhile(lambda pair: pair[0] == "", zip(row, below, strict=False))
    block = [tuple(map(kind_of, pair)) for pair in itertools.takewhile(lambda pair: pair[0] != "", pairs)]
    return len(block) > 1 and all(top == "text" for top, _ in block) and ("text", "number") in block


def _below_placeholders(rows: list[Row]) -> list[Row]:
    """An export may put Column1, Column2 and so on above the table's own header."""
    cells = _filled(rows[0][1])
    if len(rows) < 3 or sum(bool(_PLACEHOLDER.fullmatch(text_of(cell))) for cell in cells) * 2 < len(cells):
        return rows
    start, headed = _find_header(rows[1:])
    header, *data = (map(kind_of, row) for number, row in rows if number >= start)
    figures = any(
        kinds[0] == "text" and "text" not in kinds[1:] and set(kinds[1:]) - {"missing"}
        for kinds in zip(header, *data[:3], strict=False)
    )
    return rows[1:] if headed and figures else rows


def _find_header(rows: list[Row]) -> tuple[int, bool]:
    """The table's first row, and whether that names the columns."""
    # Not the very widest, so that a remark beside one row does not count.
    sizes = sorted((len(_filled(row)) for _, row in rows), reverse=True)
    widest = sizes[1] if len(sizes) > 3 and sizes[1] > 1 else sizes[0]
    wide = [(n, row) for n, row in rows if len(_filled(row)) * 2 > widest and _extent(row) >= widest * 0.75]
    number, row = next((r for r in wide if not re.search(r"^#\s|:\s*$", text_of(_filled(r[1])[0]))), wide[0])
    if _is_data(row) and not _heads_its_block(row, dict(rows).get(number + 1, [])):
        above = [r for r in rows if r[0] == number - 1 and len(_filled(r[1])) > 1 and not _is_data(r[1])]
        return (number - 1, True) if above else (number, False)
    return number, True


def _joined_header(upper: list[Any], lower: list[Any], below: list[Any]) -> list[Any] | None:
    """One name for each column, if the upper row only groups the columns that the lower one names."""
    columns = list(itertools.zip_longest(upper, lower, below, fillvalue=""))
    tops: list[Any] = [top for top, _, _ in columns]
    groups: list[Any] = list(itertools.accumulate(tops, lambda left, top: top if top != "" else left))
    # Some column has no name of its own above, and the lower row has a word over a figure.
    unnamed = any((top == "" or upper.count(top) > 1) and kind_of(name) == "text" for top, name, _ in columns)
    grouped = unnamed and any(kind_of(n) == "text" and kind_of(cell) in ("number", "date") for _, n, cell in columns)
    if len(_filled(upper)) < 2 or len(_filled(lower)) < 2 or _is_data(lower) or _is_data(upper) or not grouped:
        return None
    return [
        top if name == "" else f"{text_of(group)} {text_of(name)}" if lower.count(name) > 1 else name
        for (top, name, _), group in zip(columns, groups, strict=True)
    ]


def _with_merged_labels(rows: Iterator[Row], grid: Grid) -> Iterator[Row]:
    """A label that is merged down several rows belongs to each. An amount does not, or it would be summed again."""
    starting: dict[int, list[tuple[int, int]]] = {}
    for top, bottom, index in grid.merged:
        starting.setdefault(top, []).append((bottom, index))
    labels: dict[int, tuple[int, Any]] = {}
    for number, row in rows:
        for index, (bottom, label) in labels.items():
            if number <= bottom:
                row[index] = label
        for bottom, index in starting.get(number, ()):
            if index < len(row) and kind_of(row[index]) != "number":
                labels[index] = bottom, row[index]
        yield number, row


class Table:
    def __init__(self, grid: Grid, hints: Hints) -> None:
        self._grid, self._keep_totals = grid, hints.keep_totals
        given = grid.header_row if hints.header_row is None else hints.header_row
        top = list(itertools.islice(self._rows(), 60))
        top = top and _below_placeholders(top)
        start, headed = _find_header(top) if top and given is None else (given or 0, True)
        cells, joined = dict(top), None
        if headed and given is None:
            own = cells.get(start, [])
            needs_more = "" in own[: _extent(own)] or len(set(map(text_of, _filled(own)))) < len(_filled(own))
            if joined := _joined_header(own, cells.get(start + 1, []), cells.get(start + 2, [])):
                start += 1
            elif needs_more:
                joined = _joined_header(cells.get(start - 1, []), own, cells.get(start + 1, []))
        self.header_row = start if headed else 0
        self._first = start + headed
        self.above = list(itertools.takewhile(lambda row: row[0] < start, self._rows()))
        self._header = next((row for number, row in self._rows() if number >= start), []) if self.header_row else []
        if self.header_row and (not self._header or self.header_row != next(n for n, _ in self._rows() if n >= start)):
            raise Problem(f"Row {start} is empty, so it cannot be the header.")
        self._header = joined or self._header
        self._width = len(_filled(self._header))
        self.count = 0
        self.first, self.last = self._first, self._first - 1  # of the rows of data
        self._set_apart: list[int] = []
        self.aside: dict[int, str] = {}  # the rows that are not data, with what they are
        self._doubtful_totals: list[int] = []
        self._uneven: list[int] = []
        self._recent, self._total = Recent(), (0, list[Any]())  # with the latest total
        self.unsummable = ""  # why a sum of its rows would be wrong
        self._cut: dict[int, str] = {}  # by column, why its numbers cannot be trusted
        self.columns = [Column() for _ in self._header]
        self._survey()
        for column, head in itertools.zip_longest(self.columns, self._header):
            column.classify(text_of(head))
        proven = {choice for column in self.columns if column.kind != "text" for choice in column.proven}
        for column in self.columns:
            column.settle({"number": hints.decimal, "date": hints.dates}, proven)
        for index, cause in self._cut.items():
            if index < len(self.columns) and (column := self.columns[index]).kind == "number":
                column.kind, column.doubt = "text", f"{cause}. Mend that line with file_edit"
        self.names = self._name_columns()

    def _rows(self, start: int = 1) -> Iterator[Row]:
        for number, row in enumerate(itertools.islice(self._grid.rows(), start - 1, None), start):
            for cell in row:
                if type(cell) is not str or cell.strip():
                    yield number, row
                    break

    def _body(self, offset: int = 0) -> Iterator[Row]:
        if self._grid.merged:
            return _with_merged_labels(self._rows(self._first), self._grid)
        return self._rows(max(self._first, offset))

    def _candidates(self) -> Iterator[Row]:
        """The rows that pass for data by themselves."""
        previous, named, last = self._first - 1, _extent(self._header), list[Any]()
        repeatable = self._width > 1 and "text" in map(kind_of, self._header)
        remember = self._recent.rows.append
        rows: Iterator[Row] = itertools.chain(self._body(), [(0, [])])
        for (number, row), (following, next_row) in itertools.pairwise(rows):
            apart = number > previous + 1 or previous in self.aside
            previous = number
            label = row[0] or next(filter(None, row), "")
            if row == self._header and repeatable:
                self.aside[number] = "header again"
            elif number == self._first and self._header and _are_units(row, next_row):
                self.aside[number] = "units"
            elif type(label) is str and self._sums(label, number, row, next_row if following == number + 1 else []):
                self.aside[number], self._total = "total", (number, row)
            elif number in self._grid.sums and (what := self._by_formula(number, row)):
                self.aside[number] = what
                self._total = (number, row) if what == "total" else self._total
            elif apart and self._width > 1 and len(filled := _filled(row)) == 1 and kind_of(filled[0]) == "text":
                self.aside[number] = "remark"
            elif apart and self._header and not self._keep_totals and heads_a_table(last, row, next_row):
                self.aside |= dict.fromkeys([number, following, *(n for n, _ in rows if n)], _OTHER)
                return
            else:
                if self._grid.delimited and named and len(row) != len(self._header):
                    if _extent(row) > named or (len(row) < named and not following):
                        self._uneven.append(number)
                    if _extent(row) > named and (cut := _cut_number(row)):
                        self._cut.setdefault(cut[0], f"in row {number}, {cut[1]} lacks its quotes, and fills two cells")
                last = row
                remember(pair := (number, row))
                yield pair

    def _data(self) -> Iterator[list[Row]]:
        """In chunks. The last rows are held back until it is known that they are the last."""
        plain = self._grid.header_row is not None
        rows, held = self._body() if plain else self._candidates(), list[Row]()
        judged, has_balances, opening = not (plain or self._keep_totals), False, list[Row]()
        while chunk := list(itertools.islice(rows, 2000)):
            has_balances |= judged and not held and bool(balances_among(chunk[:PROBE]))
            if judged and not held and len(chunk) > 1 and is_balance(chunk[0][1]):
                self.aside[chunk.pop(0)[0]] = "balance"
            elif judged and not held and opens_with_total(chunk):
                self.aside[chunk.pop(0)[0]] = "total"
            opening, chunk = opening or chunk[:PROBE], held + chunk
            if has_balances:  # The last row is left for the footer.
                self.aside |= dict.fromkeys(set(balances_among(chunk)) - {chunk[-1][0]}, "balance")
                chunk = [row for row in chunk if row[0] not in self.aside]
            held = chunk[-2 * EDGE :]
            yield chunk[: -2 * EDGE]
        if judged and held:
            start = held[0][0]
            totals = [number for number, what in self.aside.items() if what == "total" and number > start]
            inner = {number for number, what in self.aside.items() if what in ("subtotal", "balance")}
            under, doubtful = footer(held, totals, inner, EDGE, self._recent)
            self.aside |= dict.fromkeys(under, _UNDER)
            self._set_apart = doubtful
            self._find_balances(opening, start)
            self._find_subtotals(start)
        yield [row for row in held if row[0] not in self.aside]

    def _find_balances(self, opening: list[Row], uncounted: int) -> None:
        """Those whose words we do not know. The rows before `uncounted` have passed for data already."""
        known = "balance" in self.aside.values()
        rows = [
            row for row in (dict(opening) | dict(self._recent.rows)).items() if self.aside.get(row[0]) in (None, _UNDER)
        ]
        if not rows:
            return
        found, (last, cells) = by_running_balance(rows, self._header), rows[-1]
        if found is None:
            closes = (last in self.aside or last in self._set_apart) and self._recent.summed_by(last, cells, least=3)
            found = by_closing_sum(rows) if closes and len(rows) > 3 else Found([])
        new = [number for number in found.balances if number not in self.aside]
        self.aside |= dict.fromkeys(new, "balance")
        self.count -= sum(number < uncounted for number in new)
        self._set_apart = [number for number in self._set_apart if number not in self.aside]
        if found.doubtful and found.doubtful not in self.aside and not known:
            self.unsummable = (
                f"By its figures, row {found.doubtful} may be a balance or a total, and no payment. "
                "To sum, pass keep_totals, and leave out any opening balance, closing balance and total with WHERE."
            )

    def _find_subtotals(self, uncounted: int) -> None:
        """The rows before `uncounted` have passed for data already."""
        totals, (at, total) = list(self.aside.values()).count("total"), self._total
        pivot = any(_PIVOT.fullmatch(text_of(name)) for name in self._header)
        if len(self._recent.rows) == MOST_ROWS:
            cause = f"It is a pivot table of over {MOST_ROWS:,} rows, whose subtotals cannot be told" if pivot else ""
        elif totals == 1 or (pivot and not totals):  # Two equal totals, as in a balance sheet, are right.
            rows = [row for row in self._recent.rows if row[0] not in self.aside and (not at or row[0] < at)]
            found = subtotals(rows, total or None)
            self.aside |= dict.fromkeys(found or (), "subtotal")
            self.count -= sum(number < uncounted for number in found or ())
            unknown = f"The rows add up to a multiple of the total in row {at}, so some are subtotals"
            cause = unknown if found is None else ""
        else:
            return
        if cause:
            self.unsummable = f"{cause}. To sum them, pass keep_totals, and leave all totals out with WHERE."

    def _sums(self, label: str, number: int, row: list[Any], below: list[Any]) -> bool:
        if self._keep_totals or not (word := _TOTAL.search(label)):
            return False
        kinds = [kind for kind in map(kind_of, _filled(row)[1:]) if kind != "missing"]
        if {"text", "date", "code"}.intersection(kinds):
            return False
        alone = word[0] == label.strip(" :*") and len(_filled(below)) < 2
        if word[1] or alone or (len(kinds) + 1 < self._width and word[0] == label.strip(" :*")):
            return True
        # "Total Energies" may be a customer. A total lacks what the rows of data have, or adds them up.
        named = [index for index, name in enumerate(self._header) if name != "" and index < len(row)]
        if kinds and any(row[index] == "" for index in named[:2]):
            return True
        if self._recent.summed_by(number, row, after=self._total[0], least=1) or self._recent.summed_by(number, row):
            return True
        self._doubtful_totals.append(number)
        return False

    def _by_formula(self, number: int, row: list[Any]) -> str:
        """A row that sums its neighbours needs no word for it. A sum beside the table says nothing of its row."""
        index, is_above = self._grid.sums[number]
        names = list(itertools.dropwhile(lambda name: name == "", self._header[: index + 1]))
        if self._keep_totals or not names or "" in names or "date" in map(kind_of, row):
            return ""
        return "subtotal" if is_above else "total"

    def _survey(self) -> None:
        for chunk in filter(None, self._data()):
            self.first, self.last = self.first if self.count else chunk[0][0], chunk[-1][0]
            self.count += len(chunk)
            for index, cells in enumerate(itertools.zip_longest(*map(operator.itemgetter(1), chunk), fillvalue="")):
                if index == len(self.columns):
                    self.columns.append(Column())
                self.columns[index].survey(cells)

    def _name_columns(self) -> dict[int, str]:
        """By position, leaving out those with no name and no cells."""
        names: dict[int, str] = {}
        taken: set[str] = set()
        for index, (column, head) in enumerate(itertools.zip_longest(self.columns, self._header)):
            name = " ".join(text_of(head).split())
            if name or column.kinds.total() > column.kinds["missing"]:
                name = name or letters(index + 1)
                while name.casefold() in taken:
                    name += f"_{letters(index + 1)}"
                taken.add(name.casefold())
                names[index] = name
        return names

    def rows(self, offset: int = 0, *, to_show: bool = False) -> Iterator[Row]:
        """Data and the rest alike, with a value for each column by position."""
        converters = [column.show if to_show else column.convert for column in self.columns]
        for number, row in self._body(offset):
            if number >= offset:
                row += [""] * (len(converters) - len(row))
                values = [convert(cell) for convert, cell in zip(converters, row, strict=False)]
                yield number, values + row[len(converters) :]

    def records(self) -> Iterator[list[Any]]:
        return ([row[index] for index in self.names] for number, row in self.rows() if number not in self.aside)

    def notes(self, but: Container[int] = ()) -> list[str]:
        notes = []
        for index, name in self.names.items():
            column = self.columns[index]
            if index in but:
                continue
            if column.doubt:
                notes.append(f"{name} is left as text, because {column.doubt}.")
            elif mixture := column.mixture():
                notes.append(f"{name} is left as text, because it mixes {mixture}.")
            elif column.kind != "text":
                notes += [f"{name} is in {unit}." for unit in column.units]
                if signs := column.signs():
                    notes.append(f"In {name}, {signs}.")
                if count := column.kinds["text"]:
                    notes.append(f"{name} has text in {count:,} of its cells, such as {column.examples['text']!r}.")
        if self.aside:
            groups = itertools.groupby(sorted(self.aside), self.aside.__getitem__)
            listed = [f"{run} ({what})" for what, numbers in groups for run in runs(numbers)]
            notes.append(f"Not counted as data: rows {some(listed)}. keep_totals counts them.")
        if other := next((number for number, what in self.aside.items() if what == _OTHER), 0):
            notes.append(f"header_row={other} reads the other table.")
        if doubtful := [number for number in self._doubtful_totals if number not in self.aside]:
            notes.append(f"Counted as data, but check whether they are totals: rows {some(doubtful)}.")
        if self.unsummable:
            notes.append(self.unsummable)
        if unsure := [number for number in self._set_apart if number not in doubtful]:
            notes.append(f"Counted as data, but set apart at the end, so check: rows {some(runs(unsure))}.")
        if uneven := [number for number in self._uneven if number not in self.aside]:
            cause = "A separator may lack its quotes, or the file is cut short"
            notes.append(f"The cells do not match the header in rows {some(uneven)}. {cause}.")
        return notes
