"""SQLite takes '85,000円' for 85 and '7:45' for 7. Here, text in a calculation is read rightly or refused."""

import contextlib
import functools
import math
import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from skills.spreadsheets.values import read_hours

SUMS = ("sum", "total", "avg")
_OPEN, _CLOSE = "as_number(", "/*checked*/)"
_TOKEN = re.compile(
    r"""\s+|--.*|/\*[\s\S]*?\*/|'(?:[^']|'')*'|(?:(?:"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[^\W\d]\w*)\.?)+"""
    r"""|[\d.]+(?:e[-+]?\d+)?|->>?|[<>]=|<>|<<|>>|\|\||.""",
    re.IGNORECASE,
)
_LAST_NAME = re.compile(r'"((?:[^"]|"")*)"$|`([^`]*)`$|\[([^\]]*)\]$|(\w+)$')
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_OPERATORS, _ORDERINGS = ("+", "-", "*", "/", "%"), ("<", ">", "<=", ">=", "between")
_TAKE_NUMBERS = ("round", "abs")
_PASS_TEXT_ON = ("replace", "trim", "ltrim", "rtrim", "substr", "min", "max", "coalesce", "ifnull", "nullif", "iif")
_NUMERIC_TYPES = ("real", "float", "double", "numeric", "decimal", "int", "integer", "bigint")
_KEYWORDS = (
    "select distinct all from where and or not case when then else end by on having limit offset between".split()
)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def unchecked(name: str) -> str:
    """A result's column as the query spelt it."""
    return name.replace(_OPEN, "").replace(_CLOSE, "")


class Arithmetic:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._watched = database, set[str]()
        self.note = self.refusal = ""
        database.create_function("as_number", 1, self.number, deterministic=True)
        database.create_collation("hours", _by_hours)
        for name in SUMS:
            database.create_window_function(name, 1, functools.partial(Adder, name, self))

    def watch(self, columns: Iterable[str]) -> None:
        """Columns that may hold text."""
        self._watched.update(name.casefold() for name in columns)

    def watch_tables(self) -> None:
        for (table,) in self._database.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"):
            with contextlib.suppress(sqlite3.Error):  # a virtual table whose module is not here
                self.watch(name for (name,) in self._database.execute("SELECT name FROM pragma_table_info(?)", [table]))

    def number(self, value: Any) -> Any:
        if type(value) is not str:
            return value
        if not (text := value.strip()):
            return None
        if _PLAIN.fullmatch(text):
            return int(text) if text.lstrip("+-").isdecimal() and len(text) < 19 else float(text)
        if (hours := read_hours(text)) is not None:
            self.note = "Times are counted in hours: 7:45 is 7.75. If they are minutes and seconds, so is the result.\n"
            return hours
        cure = "Clean it with replace(), leave such rows out with WHERE typeof(x) = 'real', or use julianday() on dates"
        self.refusal = f"The query calculates with the text {text[:60]!r}, which would give a wrong number. {cure}."
        raise ValueError

    def checked(self, query: str) -> str:
        """With a check around each operand that may be text. Sums check for themselves."""
        tokens, places, words = tokenize(query)
        words += ["", ""]  # so that looking ahead never fails
        aliases = {name_of(words[n + 1]) for n, word in enumerate(words[:-2]) if word == "as"} - {"(", ""}
        closing = brackets(words)
        for first, word in enumerate(words[:-2]):
            last = closing.get(first + 1, first)
            if word == "cast" and last > first:
                kind = max((n for n in range(first, last) if words[n] == "as"), default=last)
                span = (first + 2, kind - 1) if words[kind + 1] in _NUMERIC_TYPES else None
            elif last > first:
                passes = word in _PASS_TEXT_ON and words[last + 1] not in ("over", "filter")
                span = (first, last) if passes and _is_operand(words, first, last) else None
            else:
                watched = word not in _KEYWORDS and word[0] != "'" and name_of(word) in self._watched | aliases
                span = (first, last) if watched and not word[0].isdigit() and _is_operand(words, first, last) else None
            if span:
                tokens[places[span[0]]] = _OPEN + tokens[places[span[0]]]
                tokens[places[span[1]]] += _CLOSE
        return "".join(tokens)


def tokenize(query: str) -> tuple[list[str], list[int], list[str]]:
    """Every token; the places of those that are no space or comment; and those in lower case."""
    tokens = _TOKEN.findall(query)
    places = [place for place, token in enumerate(tokens) if not token.isspace() and token[:2] not in ("--", "/*")]
    return tokens, places, [tokens[place].casefold() for place in places]


def name_of(word: str) -> str:
    found = _LAST_NAME.search(word)
    return found[found.lastindex or 0].replace('""', '"') if found else word


def brackets(words: list[str]) -> dict[int, int]:
    """Where each one closes."""
    opened, closing = list[int](), dict[int, int]()
    for place, word in enumerate(words):
        if word == "(":
            opened.append(place)
        elif word == ")" and opened:
            closing[opened.pop()] = place
    return closing


def _is_operand(words: list[str], first: int, last: int) -> bool:
    before, after = words[first - 1], words[last + 1]
    if "||" in (before, after) or after in ("->", "->>"):  # These bind closer.
        return False
    if before in _OPERATORS or after in _OPERATORS:
        return True
    if before == "(" and words[first - 2] in _TAKE_NUMBERS and after in (",", ")"):
        return True
    return after in _ORDERINGS and bool(_PLAIN.fullmatch(words[last + 2]))


def _by_hours(one: str, other: str) -> int:
    """Times come in the order of their length, and before any other text."""

    def rank(text: str) -> tuple[float, str]:
        return (math.inf, text) if (hours := read_hours(text)) is None else (hours, "")

    first, second = rank(one), rank(other)
    return (first > second) - (first < second)


class Adder:
    """SQL's sum, total or avg, as a window function that checks text and loses no cents to rounding."""

    def __init__(self, name: str, arithmetic: Arithmetic) -> None:
        self._name, self._number = name, arithmetic.number
        self._parts: list[Any] = []
        self._count = 0

    def step(self, value: Any) -> None:
        if type(value) is float or (value := self._number(value)) is not None:
            self._parts.append(value)
            self._count += 1
            if not self._count % 4096:
                self._total()

    def inverse(self, value: Any) -> None:
        if (value := self._number(value)) is not None:
            self._parts.append(-value)
            self._count -= 1

    def _total(self) -> Any:
        whole = float not in map(type, self._parts)
        self._parts = [sum(self._parts) if whole else math.fsum(self._parts)]
        return self._parts[0]

    def value(self) -> Any:
        if self._name == "total":
            return float(self._total())
        if not self._count:
            return None
        return self._total() / self._count if self._name == "avg" else self._total()

    finalize = value
