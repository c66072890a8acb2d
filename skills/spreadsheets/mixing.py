"""Keeps a query from adding up amounts in different currencies, debits with credits, or subtotals with their parts."""

import functools
import re
import sqlite3
from typing import Any

from brain.core.base.errors import Problem
from skills.spreadsheets.arithmetic import SUMS, Adder, Arithmetic, brackets, name_of, quoted, tokenize
from skills.spreadsheets.currencies import RATE

_ADDED = re.compile(r"/\*currency\*/.*?/\*end\*/", re.DOTALL)
_NAME = re.compile(r'[^\W\d]|["`\[]')
_FILTERS = ("=", "is", "like")


def unguarded(name: str) -> str:
    """A result's column as the query spelt it."""
    return _ADDED.sub("", name)


class Mixing:
    """Each sum of such a column is given the row's currency too, and refuses when it meets a second one."""

    def __init__(self, database: sqlite3.Connection, arithmetic: Arithmetic) -> None:
        self._database, self.arithmetic = database, arithmetic
        self.currencies: dict[str, str] = {}  # by column in lower case, the one that holds its currency
        self.sides: set[str] = set()  # those of them that say debit or credit instead
        self.unsummable: dict[str, str] = {}  # by column in lower case, the reason
        for name in SUMS:
            adder: Any = functools.partial(_OneCurrencyAdder, name, self)  # The stubs allow only one argument.
            database.create_window_function(name, 3, adder)

    def guarded(self, query: str) -> str:
        if not (self.currencies or self.unsummable):
            return query
        tokens, places, words = tokenize(query)
        names, closing = ["" if word[0] == "'" else name_of(word) for word in words], brackets(words)
        amounts = self._with_aliases(words, names, closing)
        for first, word in enumerate(words):
            if word not in SUMS or not (last := closing.get(first + 1)):
                continue
            if reason := next(filter(None, map(self.unsummable.get, names[first + 2 : last])), ""):
                raise Problem(reason)
            if (at := _unconverted(names, range(first + 2, last), amounts)) is None:
                continue
            by, table = amounts[names[at]], re.match(r"(?:\w+\.)?", words[at])
            if by in self.sides and by.casefold() in names:  # The query picks a side, or gives each its sign.
                continue
            before, label = tokens[places[last]], by.replace("'", "''")
            # In backticks, a column that is not there is an error, and not a string.
            column = f"{table[0] if table else ''}`{by.replace('`', '``')}`"
            tokens[places[last]] = f"/*currency*/, {column}, '{label}'/*end*/{before}"
            if self._compiles("".join(tokens)):
                continue
            tokens[places[last]] = before
            # A subquery does not pass the currency on. It may have picked one.
            picks = any(n == by.casefold() and w in _FILTERS for n, w in zip(names, words[1:], strict=False))
            if not picks and self._compiles(query):
                mix = "debits and credits" if by in self.sides else "several currencies"
                raise Problem(f"{names[at]} has {mix}. Keep {quoted(by)} up to the sum, and GROUP BY it.")
        return "".join(tokens)

    def _with_aliases(self, words: list[str], names: list[str], closing: dict[int, int]) -> dict[str, str]:
        amounts, opening = dict(self.currencies), {last: first for first, last in closing.items()}
        for end in range(1, len(words) - 1):
            # With or without AS, an alias is a name that follows an operand and ends a result's column.
            before = words[end - 1]
            if words[end + 1] not in (",", "from", ")") or not _NAME.match(words[end]) or words[end] == "end":
                continue
            if before in ("select", "distinct") or not (before == ")" or before[0].isdigit() or _NAME.match(before)):
                continue
            start = end - 1
            while start > 0 and words[start] not in (",", "(", "select", "from", "join"):
                start = opening.get(start, start) - 1
            if words[start] in (",", "select") and (at := _unconverted(names, range(start, end), amounts)) is not None:
                amounts[names[end]] = amounts[names[at]]
        return amounts

    def _compiles(self, query: str) -> bool:
        try:
            self._database.execute(f"EXPLAIN {query}").close()
        except sqlite3.Error:
            return False
        return True


class _OneCurrencyAdder:
    def __init__(self, name: str, mixing: Mixing) -> None:
        self._mixing, self._sum, self._by = mixing, Adder(name, mixing.arithmetic), ""
        self._counts: dict[str, int] = {}  # of the amounts in the sum, by currency

    def _count(self, value: Any, currency: Any, change: int) -> None:
        if value and currency is not None:  # Zero is the same in all.
            key = str(currency) if self._by in self._mixing.sides else str(currency).upper()
            self._counts[key] = self._counts.get(key, 0) + change

    def step(self, value: Any, currency: Any, by: str) -> None:
        self._by = by
        self._count(value, currency, 1)
        self._sum.step(value)

    def inverse(self, value: Any, currency: Any, _: str) -> None:
        self._count(value, currency, -1)
        self._sum.inverse(value)

    def value(self) -> Any:
        if len(met := sorted(key for key, count in self._counts.items() if count)) > 1:
            by = quoted(self._by)
            cure = f"GROUP BY {by}, pick one with WHERE, or convert inside the sum: x * CASE {by} WHEN … END"
            mix = "debits and credits" if self._by in self._mixing.sides else "different currencies"
            self._mixing.arithmetic.refusal = f"The query adds up {mix} ({', '.join(met[:8])}). {cure}."
            raise ValueError
        return self._sum.value()

    finalize = value


def _unconverted(names: list[str], span: range, amounts: dict[str, str]) -> int | None:
    """Where an expression names an amount that it does not convert, by a rate or by its currency."""
    at = next((place for place in span if names[place] in amounts and names[place - 2] != "count"), None)
    if at is None or not {"*", "/"}.intersection(inside := names[span.start : span.stop]):
        return at
    # "Rate" beside "Hours" is a price, and "VAT rate" converts nothing.
    rates = [name for name in inside if RATE.search(name) and not re.search(r"vat|tax|hour|da(y|ily)|discount", name)]
    by_rate = any(name != names[at] for name in rates) and len(amounts.keys() & set(inside) | set(rates)) > 1
    return None if by_rate or amounts[names[at]].casefold() in inside else at
