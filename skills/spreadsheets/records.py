"""JSON Lines, one line in memory at a time."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.worker import progress
from brain.toolkit.formats.kinds import TEXTS, kind_at, wrong_kind
from skills.spreadsheets.cells import page
from skills.spreadsheets.delimited import encoding_in, lines_of

MOST_GROUPS = 100_000
_ABSENT = object()


def _field(record: Any, name: str) -> Any:
    if isinstance(record, dict) and name in record:
        return record[name]
    for step in name.split("."):
        if isinstance(record, list) and step.isdecimal() and int(step) < len(record):
            record = record[int(step)]
        else:
            record = record.get(step, _ABSENT) if isinstance(record, dict) else _ABSENT
    return record


def _json(value: Any) -> str:
    text = "(absent)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # JSON can hold half a character


def _equal(value: Any, wanted: Any) -> bool:
    """A model cannot know whether a log quotes its numbers."""
    if isinstance(value, str) != isinstance(wanted, str):
        return bool(value == _json(wanted) if isinstance(value, str) else wanted == _json(value))
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


class _Search:
    def __init__(self, path: Path, where: dict[str, Any], contains: str, offset: int) -> None:
        if (kind := kind_at(path)) not in (*TEXTS, "binary"):
            raise wrong_kind(path, kind)
        self._path, self._where, self._contains, self._offset = path, where, contains.casefold(), offset
        self._good = self._bad = self._first_bad = 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines_of(self._path, encoding_in(self._path)), 1):
            if not number % 100_000:
                progress()
            if number < self._offset or line.isspace():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                self._bad, self._first_bad = self._bad + 1, self._first_bad or number
                if not self._good and (self._bad > 100 or line.strip() in ("[", "{")):
                    break
                continue
            self._good += 1
            if self._contains and self._contains not in (_json(record) if "\\" in line else line).casefold():
                continue
            if all(_equal(_field(record, name), wanted) for name, wanted in self._where.items()):
                yield number, record
        if self._bad and not self._good and self._offset < 2:
            name = self._path.name
            raise Problem(f"{name} is not JSON Lines, which has one whole value on each line. Use file_read.")

    def note(self) -> str:
        return f"\nLines skipped as not JSON: {self._bad:,}, first line {self._first_bad}." if self._bad else ""


def show(
    path: Path, where: dict[str, Any], contains: str, offset: int, fields: list[str], limit: int, room: int
) -> str:
    def picked(record: Any) -> Any:
        return {name: value for name in fields if (value := _field(record, name)) is not _ABSENT} if fields else record

    search = _Search(path, where, contains, offset)
    lines = ((number, f"{number}: {_json(picked(record))}") for number, record in search)
    return page([], lines, limit, room, "[More: call again with offset={}.]") + search.note()


def count(path: Path, where: dict[str, Any], contains: str, offset: int, by: str, limit: int) -> str:
    search, groups = _Search(path, where, contains, offset), Counter[str]()
    for _, record in search:
        groups[_json(_field(record, by)) if by else ""] += 1
        if len(groups) > MOST_GROUPS:
            raise Problem(f"{by} has over {MOST_GROUPS:,} different values. Count by another field.")
    lines = [f"{len(groups):,} values of {by}:", *(f"{key}: {n:,}" for key, n in groups.most_common(limit or None))]
    return "\n".join([f"{groups.total():,} records.", *(lines if by else [])]) + search.note()
