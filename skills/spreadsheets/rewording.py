"""Formulas in words that make the library compute what Excel does.

Excel compares and prints numbers to 15 digits, and applies a function of one cell to each cell of a range. The library
keeps every bit, and takes the first cell or fails, which IFERROR then hides.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import formualizer

from skills.spreadsheets.cells import area_of, letters
from skills.spreadsheets.references import Reference, parse, quoted, rewritten

SCRATCH = "wolfeel_scratch"
MOST_INLINE, MOST_CALLS = 100, 300_000  # calls that a workbook's ranges are spread into
_OF_ONE_CELL = frozenset(
    """LEN LEFT RIGHT MID UPPER LOWER PROPER TRIM CLEAN TEXT VALUE NUMBERVALUE SEARCH FIND SUBSTITUTE REPLACE EXACT REPT
    CONCATENATE CODE CHAR TEXTBEFORE TEXTAFTER YEAR MONTH DAY HOUR MINUTE SECOND WEEKDAY WEEKNUM ISOWEEKNUM DATE TIME
    DATEVALUE TIMEVALUE DATEDIF DAYS YEARFRAC EDATE EOMONTH ROUND ROUNDUP ROUNDDOWN MROUND TRUNC CEILING FLOOR ABS INT
    MOD QUOTIENT SIGN SQRT POWER LN LOG LOG10 EXP SIN COS TAN NOT ISNUMBER ISTEXT ISNONTEXT ISLOGICAL ISBLANK ISERROR
    ISERR ISNA ISEVEN ISODD N""".split()
)
_PASSES_CELLS_ON = ("", "IF", "IFERROR", "IFNA", "IFS")
_GIVES_AN_ARRAY = ("FILTER", "UNIQUE", "SORT", "SORTBY", "SEQUENCE", "TRANSPOSE", "VSTACK", "HSTACK", "TEXTSPLIT")
_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_WORTH_A_LOOK = re.compile(r"[=<>&-]|\(")
# An array is no number to the library, and passes unchanged.
_TO_15_DIGITS = "LET(v_,{},IF(ISNUMBER(v_),IF(v_=INT(v_),v_,ROUND(v_,14-INT(LOG10(ABS(v_))))),v_))"
_DIFFERENCE = "LET(a_,{},b_,{},d_,a_-b_,IF(ISNUMBER(d_),IF(ABS(d_)<ABS(a_)*1E-15,0,d_),d_))"


class Uncomputable(Exception):
    """The library would fail, or give another value than Excel."""


@dataclass
class _Call:
    """A function, brackets (which have no name), or an array in braces."""

    opening: str
    arguments: list[list["_Item"]]
    separators: list[str]

    @property
    def name(self) -> str:
        return self.opening.removesuffix("(").upper().removeprefix("_XLFN.").removeprefix("_XLWS.")


@dataclass
class _Word:
    text: str
    kind: str  # Range, Number, Text, OpInfix and so on


_Item = _Call | _Word
_Cells = list[list[str]]


def _tree(formula: str) -> list[_Item]:
    calls = [_Call("", [[]], [])]
    for token in filter(None, formualizer.tokenize(f"={formula}")):
        kind, subtype = (str(part).rpartition(".")[2] for part in (token.token_type, token.subtype))
        if subtype == "Open":
            calls[-1].arguments[-1].append(call := _Call(token.value, [[]], []))
            calls.append(call)
        elif subtype == "Close":
            calls.pop()
        elif kind == "Sep":
            calls[-1].separators.append(token.value)
            calls[-1].arguments.append([])
        else:
            calls[-1].arguments[-1].append(_Word(token.value, subtype if kind == "Operand" else kind))
    return calls[0].arguments[0]


def _written(item: _Item) -> str:
    if isinstance(item, _Word):
        return item.text
    ends = [*item.separators, ")"]
    return item.opening + "".join("".join(map(_written, a)) + end for a, end in zip(item.arguments, ends, strict=True))


def _takes_one_cell(name: str, argument: int) -> bool:
    if name in ("SUMIF", "AVERAGEIF", "COUNTIF", "COUNTIFS"):
        return argument % 2 == 1
    if name in ("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"):
        return argument > 0 and argument % 2 == 0
    return name in _OF_ONE_CELL or (name.endswith(("LOOKUP", "MATCH")) and argument == 0)


def _operators(items: list[_Item], signs: tuple[str, ...]) -> list[int]:
    return [
        n for n, item in enumerate(items) if isinstance(item, _Word) and item.kind == "OpInfix" and item.text in signs
    ]


def _is_exact(items: list[_Item]) -> bool:
    """Written out, or joined as text."""
    solid = [item for item in items if not (isinstance(item, _Word) and item.kind == "Whitespace")]
    return len(solid) == 1 and isinstance(solid[0], _Word) and solid[0].kind != "Range"


class Rewording:
    def __init__(self, named: dict[str, str]) -> None:
        self._named, self._calls = named, 0
        self.sheet = self.table = ""  # that the formulas are in
        self.scratch: list[list[str]] = []  # the rows of a sheet of formulas that are too many to stand inside another
        self._cells = functools.lru_cache(32)(self._cells_of)
        self._patterns = functools.lru_cache(1024)(self._pattern)
        self._placed: dict[tuple[str, str], str] = {}

    def trial(self) -> "Rewording":
        """One for the same sheet, whose work is thrown away."""
        trial = Rewording(self._named)
        trial.sheet, trial.table = self.sheet, self.table
        return trial

    def spreads(self, formula: str) -> bool:
        """Whether its rewording depends on the size of its ranges."""
        trial = self.trial()
        try:
            trial.of(formula)
        except Uncomputable:
            return True
        return trial._calls > 0

    def of(self, formula: str) -> str:
        if not _WORTH_A_LOOK.search(formula):
            return formula
        if ":" in formula or "{" in formula or any(name in formula.casefold() for name in self._named):
            return self._reworded(formula)
        # Thousands of formulas that are filled down differ only in their cells, which keep their order.
        cells: list[Reference] = []

        def noted(cell: Reference) -> str:
            cells.append(cell)
            return "A1"

        pattern, given = self._patterns(self.table, rewritten(formula, noted)), iter(cells)
        return re.sub(r"\0", lambda _: str(next(given)), pattern)

    def _pattern(self, _table: str, formula: str) -> str:
        return rewritten(self._reworded(formula), lambda _: "\0")

    def _reworded(self, formula: str) -> str:
        try:
            items = _tree(formula)
        except (formualizer.TokenizerError, IndexError):
            return formula  # The library names what it cannot parse.
        # Where a formula ends by subtracting all but equal numbers, Excel gives 0.
        last = _operators(items, ("+", "-"))[-1:]
        if last and last == _operators(items, ("-",))[-1:] and not _operators(items, (*_COMPARISONS, "&")):
            return _DIFFERENCE.format(self._text(items[: last[0]], {}), self._text(items[last[0] + 1 :], {}))
        return self._text(items, {})

    def _text(self, items: list[_Item], cells: dict[int, str]) -> str:
        """`cells` has the cell that stands for a range, by the range's id."""
        for signs in (_COMPARISONS, ("&",)):
            if places := _operators(items, signs):
                edges = zip([-1, *places], [*places, len(items)], strict=True)
                sides = [items[start + 1 : end] for start, end in edges]
                literals = (self._text(side, {}).strip() for side in sides if _is_exact(side))
                is_text = signs is _COMPARISONS and any(literal.startswith('"') for literal in literals)
                texts = []
                for side in sides:
                    text = self._text(side, cells)
                    texts.append(text if is_text or _is_exact(side) else _TO_15_DIGITS.format(text))
                operators = [self._item(items[place], cells) for place in places]
                return "".join(text + operator for text, operator in zip(texts, [*operators, ""], strict=True))
        return "".join(self._item(item, cells) for item in items)

    def _item(self, item: _Item, cells: dict[int, str]) -> str:
        if id(item) in cells:
            return cells[id(item)]
        if isinstance(item, _Word):
            return self.table + item.text if item.text[0] + item.text[-1] == "[]" else item.text
        given = () if item.name in _PASSES_CELLS_ON else self._given_many(item)
        if not (many := [(part, grid) for part, grid in given if id(part) not in cells]):
            return self._call(item, cells)
        if not cells and (placed := self._placed.get(key := (self.sheet, _written(item)))):
            return placed
        height, width = len(many[0][1]), len(many[0][1][0])
        self._calls += height * width
        if any((len(grid), len(grid[0])) != (height, width) for _, grid in many) or self._calls > MOST_CALLS:
            raise Uncomputable(f"{item.name} is given ranges that are too large or differ in size")
        rows = (
            [self._call(item, cells | {id(part): grid[row][column] for part, grid in many}) for column in range(width)]
            for row in range(height)
        )
        if height * width <= MOST_INLINE or cells or re.search(r"\[@|#This Row|\(\)|INDIRECT", key[1], re.IGNORECASE):
            return _stacked("VSTACK", [_stacked("HSTACK", row) for row in rows])
        own = quoted(self.sheet)
        made = [[rewritten(call, lambda r: r._replace(prefix=r.prefix or own)) for call in row] for row in rows]
        self.scratch += made
        self._placed[key] = f"{SCRATCH}!$A${len(self.scratch) - height + 1}:${letters(width)}${len(self.scratch)}"
        return self._placed[key]

    def _call(self, call: _Call, cells: dict[int, str]) -> str:
        closing = "}" if call.opening == "{" else ")"
        ends = [*call.separators, closing]
        return call.opening + "".join(self._text(a, cells) + end for a, end in zip(call.arguments, ends, strict=True))

    def _given_many(self, call: _Call) -> Iterator[tuple[_Item, _Cells]]:
        """The ranges and arrays that reach a place where the function takes one cell."""
        for number, argument in enumerate(call.arguments):
            if call.name in _PASSES_CELLS_ON or _takes_one_cell(call.name, number):
                for item in argument:
                    if isinstance(item, _Word):
                        if item.kind == "Range" and (grid := self._cells(item.text)):
                            yield item, grid
                    elif item.opening == "{":
                        if len(item.arguments) > 1:
                            yield item, _array(item)
                    elif item.name in ("ROW", "COLUMN") and (grid := self._cells(self._text(item.arguments[0], {}))):
                        grid = [row[:1] for row in grid] if item.name == "ROW" else grid[:1]
                        yield item, [[f"{item.name}({cell})" for cell in row] for row in grid]
                    elif item.name in _GIVES_AN_ARRAY:
                        raise Uncomputable(f"a function of one cell is given the result of {item.name}")
                    else:
                        yield from self._given_many(item)

    def _cells_of(self, text: str) -> _Cells:
        """Empty for one cell."""
        text = self._named.get(text.casefold(), text)
        if not (reference := parse(text)):
            if ":" in text or re.search(r"\w\[(?!@|\[#This Row)", text, re.IGNORECASE):
                raise Uncomputable(f"a function of one cell is given {text}")
            return []
        top, left, bottom, right = area_of(text.removeprefix(reference.prefix))
        if (size := (bottom - top + 1) * (right - left + 1)) > MOST_CALLS:
            raise Uncomputable(f"a function of one cell is given all of {text}")
        columns = [f"{reference.prefix}{letters(column)}" for column in range(left, right + 1)]
        return [[f"{column}{row}" for column in columns] for row in range(top, bottom + 1)] if size > 1 else []


def _array(call: _Call) -> _Cells:
    rows: _Cells = [[]]
    for argument, end in zip(call.arguments, [*call.separators, ""], strict=True):
        rows[-1].append("".join(item.text for item in argument if isinstance(item, _Word)))
        if end == ";":
            rows.append([])
    return rows


def _stacked(function: str, parts: list[str]) -> str:
    while len(parts) > 1:  # A function takes only so many arguments.
        parts = [f"{function}({','.join(parts[start : start + 200])})" for start in range(0, len(parts), 200)]
    return parts[0]
