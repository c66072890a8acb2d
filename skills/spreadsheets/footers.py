"""Tells totals and the rows under a table from its data: by their labels, or else by their figures."""

import itertools
import math
import re
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from skills.spreadsheets.cells import text_of
from skills.spreadsheets.values import kind_of, read_hours, read_number

_BALANCE = re.compile(
    r"(?:(?:opening|closing|starting|ending|beginning|previous|new|final|current|available|account|statement) balance|"
    r"(?:balance )?(?:brought|carried) (?:forward|over)|balance(?: [bc]/?[fd]| forward| due)?|"
    r"(?:anfangs|end|schluss|tages|begin|eind|(?:alter|neuer|[iu][nt]gående) )?(?:saldo|kontostand)"
    r"(?: inicial| final| anterior| iniziale| finale| atual| d[oe]l? d[ií]a| początkowe| końcowe)?|"
    r"(?:ancien |nouveau )?solde(?: initial| final| précédent)?|(?:(?:açılış|kapanış|devreden|son) )?bakiye(?:si)?|"
    r"(?:\w+ящий )?остаток(?: на \w+(?: периода)?)?|\w{0,4}(?:残高|[余餘][额額]|잔액)|"
    r"(?:ال)?رصيد(?: (?:ال)?(?:افتتاحي|ختامي|سابق|حالي|نهائي|مرحل))?|الرصيد \w+)"
    r"(?: (?:as )?(?:at|of|on|am|au|per|vom) .*)?[\s\d./:*-]*",
    re.IGNORECASE,
)
_PAYMENT = re.compile(r"(?:final )?(?:balance|saldo|solde)(?: due)?[\W\d]*", re.IGNORECASE)  # the rest, after a deposit
_SUMMARY = re.compile(
    r"\b(?:\w*totals?|balance|average|mean|count|net|gross|vat|tax|discount|due|remaining|left over|difference|profit|"
    r"surplus|\w*saldo|solde|\w*summe|mwst|tva|iva)\b",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"\b(?:\w*totals?|all|everything|overall|altogether|combined|\w*gesamt)\b", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|minimum|maximum|durchschnitt|mittelwert|moyenne|promedio|المتوسط)\W*", re.IGNORECASE
)
_CHARGE = re.compile(
    r"\b(?:shipping|delivery|postage|service|tip|ust|gst|versand\w*|rabatt|ضريبة|الضريبة)\b", re.IGNORECASE
)
_STANDS_FOR_A_FIGURE = re.compile(r"tb[acd]|pending|unknown|free|open|\W+|.*\d.*", re.IGNORECASE)
_FIGURES = ("number", "date", "time", "code")
Row = tuple[int, list[Any]]
MOST_ROWS = 5000
DEEPEST = 3  # levels of subtotals
MOST_CHECKED = 100_000  # rows in all, so that a long list of firms named Total stays quick


def is_balance(row: list[Any]) -> bool:
    """A statement's opening or closing line. A payment has other words beside its text."""
    texts = [cell for cell in row if kind_of(cell) == "text"]
    texts = [cell.strip() for cell in texts if len(cell) > 3] or texts  # A short one may be a currency.
    return len(texts) == 1 and bool(_BALANCE.fullmatch(texts[0]))


def balances_among(rows: list[Row]) -> list[int]:
    """Statements also give the balance after each day or page. A list of nothing else is data."""
    cells = {cell for _, row in rows for cell in row if type(cell) is str}
    labels = {cell for cell in cells if _BALANCE.fullmatch(cell.strip()) and not _PAYMENT.fullmatch(cell.strip())}
    found = [number for number, row in rows if not labels.isdisjoint(row) and is_balance(row)] if labels else []
    return found if len(found) < len(rows) else []


def _says(row: list[Any], *patterns: re.Pattern[str]) -> bool:
    return any(kind_of(cell) == "text" and pattern.search(cell) for cell in row for pattern in patterns)


def _labels(row: list[Any]) -> list[Any]:
    return [cell for cell in row if kind_of(cell) in ("text", "date", "code")]


def opens_with_total(rows: list[Row]) -> bool:
    first = rows[0][1]
    return len(rows) > 2 and len(_labels(first)) == 1 and _says(first, _WHOLE) and adds_up(first, rows[1:])


def heads_a_table(above: list[Any], row: list[Any], below: list[Any]) -> bool:
    """Only words, where the table so far has figures, and with figures under them."""
    kinds = [kind_of(cell) for cell in row]
    if kinds.count("text") < 2 or set(kinds) - {"text", "missing"}:
        return False
    over = [cell for cell, old in zip(row, above, strict=False) if kind_of(old) in _FIGURES and kind_of(cell) == "text"]
    named = any(not _STANDS_FOR_A_FIGURE.fullmatch(cell.strip()) for cell in over)
    return named and any(kind_of(cell) in _FIGURES for cell in below)


class _Shape:
    """The kind of cell that nearly all rows of data have, by column."""

    def __init__(self, rows: list[Row]) -> None:
        counts = Counter((index, kind_of(cell)) for _, row in rows for index, cell in enumerate(row))
        self._usual = {i: kind for (i, kind), n in sorted(counts.items()) if kind != "missing" and n >= len(rows) * 0.8}
        self.labelled = bool({"text", "date"}.intersection(self._usual.values()))

    def _lacking(self, row: list[Any]) -> list[int]:
        kinds = [kind_of(cell) for cell in row]
        return [
            index
            for index, usual in self._usual.items()
            if index >= len(row) or kinds[index] == "missing" or (kinds[index] == "text" and usual in _FIGURES)
        ]

    def breaks(self, row: list[Any]) -> bool:
        """It lacks the first cell of a row of data, or half of them."""
        lacking = self._lacking(row)
        return bool(lacking) and (lacking[0] == min(self._usual) or len(lacking) * 2 >= len(self._usual) > 2)

    def proves(self, row: list[Any]) -> bool:
        """It has more than the label and figures that any summary has."""
        kinds = list(self._usual.values())
        return ("date" in kinds or kinds.count("text") > 1) and not self._lacking(row)


def footer(
    rows: list[Row], totals: list[int], inner: set[int], most: int, recent: "Recent"
) -> tuple[list[int], list[int]]:
    """Of a table's last rows, those that are not data, and those that may not be. `totals` lie among or under them.

    The rows in `inner`, such as a group's heading, were set aside without making a gap."""
    gaps = [i for i in range(1, len(rows)) if any(n not in inner for n in range(rows[i - 1][0] + 1, rows[i][0]))]
    shape = _Shape(rows[: max(gaps[0] if gaps else len(rows) - 1, len(rows) - most, 1)])
    closed = next((index for index, (number, _) in enumerate(rows) if totals and number > totals[-1]), len(rows))

    def is_under(index: int) -> bool:
        row = rows[index][1]
        if is_balance(row) or (not shape.proves(row) and (index >= closed or sums_up(index))):
            return True
        apart, named = bool(gaps) and index >= gaps[0], _says(row, _SUMMARY)
        if shape.breaks(row):
            return named or (apart and gaps[0] > 1 and "text" in map(kind_of, row) and _block_breaks(index))
        return named and apart and len(gaps) == 1 and not totals and not shape.proves(row)

    def sums_up(index: int) -> bool:
        """An average, a sum without the word for one, or a charge between a bill's subtotal and its total."""
        number, row = rows[index]
        if any(kind_of(cell) == "text" and _STATISTIC.fullmatch(cell.strip()) for cell in row):
            return not any(_says(other, _STATISTIC) for _, other in rows[:2])  # unless it is a table of such
        if subtotal := max((total for total in totals if total < number), default=0):
            return all(_says(other, _SUMMARY, _CHARGE) for at, other in rows if subtotal < at <= number)
        hinted = _says(row, _SUMMARY, _WHOLE) or (shape.labelled and not _labels(row))
        return hinted and recent.summed_by(number, row)

    def _block_breaks(index: int) -> bool:
        """From the gap on, so that an incomplete last row of a second group is still data."""
        return all(shape.breaks(row) for _, row in rows[max(gap for gap in gaps if gap <= index) : index])

    start = len(rows)
    while start > max(len(rows) - most, 1) and is_under(start - 1):
        start -= 1
    if start == len(rows) - most:  # too many for a footer
        return [], [number for number, _ in rows[closed:]]
    # After the only gap, a few rows with a label and a figure may be a summary as well as a second group.
    lone = [gap for gap in gaps if gap < start]
    unsure = lone[0] if len(lone) == 1 and not totals and start - lone[0] < min(lone[0] + 1, 6) else start
    doubtful = [number for number, row in rows[unsure:start] if not shape.proves(row)]
    number, row = rows[start - 1]
    if not (doubtful or totals) and start > 2 and shape.labelled:
        # In any language, a closing line lacks what the others have, or adds them up.
        odd = not shape.proves(row) and (shape.breaks(row) or not _labels(row) or _says(row, _SUMMARY))
        doubtful = [number] if odd or recent.summed_by(number, row, least=3) else []
    return [number for number, _ in rows[start:]], doubtful or [number for number, _ in rows[closed:start]]


def figure_in(cell: Any, mark: str) -> float:
    if (kind := kind_of(cell)) == "time":
        return read_hours(text_of(cell).strip()) or 0
    if kind != "number":
        return 0
    return (read_number(cell.strip(), mark) or 0) if type(cell) is str else cell


def adds_up(row: list[Any], rows: Sequence[Row], times: int = 1) -> bool:
    """At least half of its figures are the sums of their columns. The others may be shares or averages."""
    found = []
    for index, cell in enumerate(row):
        if own := {mark: figure for mark in ".," if (figure := figure_in(cell, mark))}:
            cells = [other[index] for _, other in rows if index < len(other)]
            sums = ((math.fsum(figure_in(other, mark) for other in cells), own[mark] * times) for mark in own)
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
            figures = [(number, figure_in(row[index], mark) if index < len(row) else 0) for number, row in rows]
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
