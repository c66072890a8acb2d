"""What a text is roughly about, with no model in memory: the sum of its words' vectors, which were computed once."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from brain.core.base import words
from brain.toolkit.meaning import vectors

FILE = "lexicon.db"
MOST_WORDS = 24
SHORTEST_STEM = 4
LONGEST_WORD = 16
_LOOK_UP = """SELECT word, weight, vector FROM json_each(?) CROSS JOIN words ON word = value
    ORDER BY length(word) DESC LIMIT 1"""


def write(folder: Path, entries: Iterable[tuple[str, float, bytes]]) -> None:
    with contextlib.closing(sqlite3.connect(folder / FILE)) as db, db:
        db.execute("CREATE TABLE words (word TEXT UNIQUE, weight, vector)")
        db.executemany("INSERT INTO words VALUES (?, ?, ?)", entries)


def sketch(folder: Path, text: str) -> bytes:
    """Empty if no word is known. A word that is not there stands for its longest beginning that is."""
    total = None
    with contextlib.closing(sqlite3.connect(f"{(folder / FILE).as_uri()}?immutable=1", uri=True)) as db:
        for term in words.telling(text[:1000])[:MOST_WORDS]:
            term = term[:1] if term[0].isascii() else term
            stems = [form[:size] for form in term for size in range(SHORTEST_STEM, LONGEST_WORD + 1)]
            for stem, weight, vector in db.execute(_LOOK_UP, (json.dumps(list(dict.fromkeys([*term, *stems]))),)):
                weight *= 1 if stem in term else len(stem) / len(term[0])
                pairs = zip(total or [0.0] * vectors.DIMENSIONS, vectors.numbers(vector), strict=True)
                total = [so_far + weight * number for so_far, number in pairs]
    return vectors.of(total) if total else b""
