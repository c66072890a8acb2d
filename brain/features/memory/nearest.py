"""In the embedding model's worker: the documents whose vectors are nearest to a text's.

Only the signs of each vector are held in memory, 48 bytes. They pick the few that are then read in full.
"""

import contextlib
import json
import sqlite3
from pathlib import Path

import numpy as np

from brain.toolkit.meaning.encoder import embed, unit
from brain.toolkit.meaning.vectors import DIMENSIONS

SHORTLIST = 1000
ROWS_AT_ONCE = 20_000


class Signs:
    """Follows the table `vectors`, whose ids only grow. A row that has gone is simply not found when it is read."""

    def __init__(self, edition: int) -> None:
        self.edition = edition
        self._ids = self._documents = np.empty(0, np.int64)
        self._sum = np.zeros(DIMENSIONS)
        self._bits = np.empty((DIMENSIONS // 64, 0), np.uint64)

    def follow(self, db: sqlite3.Connection) -> None:
        last = int(self._ids[-1]) if len(self._ids) else 0
        cursor = db.execute("SELECT id, document, vector FROM vectors WHERE id > ? ORDER BY id", (last,))
        while found := cursor.fetchmany(ROWS_AT_ONCE):
            ids, documents, vectors = zip(*found, strict=True)
            self._ids, self._documents = np.append(self._ids, ids), np.append(self._documents, documents)
            matrix = _matrix(vectors)
            self._sum += matrix.sum(axis=0)
            self._bits = np.concatenate([self._bits, _bits(matrix).T], axis=1)

    @property
    def centre(self) -> np.ndarray:
        """What all of this person's texts share, which tells nothing of any one. A few texts hardly show it."""
        return (self._sum / (len(self._ids) + 50)).astype(np.float32)

    def shortlist(self, query: np.ndarray, spans: list[tuple[int, int]]) -> list[int]:
        distances = np.zeros(len(self._ids), np.uint16)
        for column, bits in zip(self._bits, _bits(query)[0], strict=True):
            distances += np.bitwise_count(column ^ bits)
        inside = np.zeros(len(self._ids), bool)
        for low, high in spans:
            inside |= (self._documents >= low) & (self._documents < high)
        among = np.flatnonzero(inside)
        if len(among) > SHORTLIST:
            among = among[np.argpartition(distances[among], SHORTLIST)[:SHORTLIST]]
        return list(self._ids[among].tolist())


_signs: dict[Path, Signs] = {}


def nearest(folder: Path, index: Path, text: str, spans: list[tuple[int, int]]) -> dict[int, float]:
    """The cosine of each, by its id."""
    try:
        return compare(index, embed(folder, [text])[0], spans)
    except sqlite3.DatabaseError:  # The index is being made again.
        return {}


def compare(index: Path, vector: bytes, spans: list[tuple[int, int]]) -> dict[int, float]:
    query = _matrix((vector,))
    with contextlib.closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True, timeout=15)) as db:
        [(edition,)] = db.execute("SELECT edition FROM progress")
        if index not in _signs or _signs[index].edition != edition:
            _signs[index] = Signs(edition)
        _signs[index].follow(db)
        sql = "SELECT document, vector FROM json_each(?) CROSS JOIN vectors ON vectors.id = value"
        found = dict(db.execute(sql, (json.dumps(sorted(_signs[index].shortlist(query, spans))),)))
    centre = _signs[index].centre
    cosines = unit(_matrix(tuple(found.values())) - centre) @ unit(query[0] - centre)
    return dict(zip(found, cosines.tolist(), strict=True))


def _matrix(vectors: tuple[bytes, ...]) -> np.ndarray:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(-1, DIMENSIONS)


def _bits(matrix: np.ndarray) -> np.ndarray:
    return np.packbits(matrix < 0, axis=1).view(np.uint64)
