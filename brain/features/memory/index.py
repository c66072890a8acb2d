"""cortex.db: an index of words and vectors that follows the journal and the Markdown, and can always be made again.

A document's id is its source, its conversation or file, and its place there. So a source is a range of ids, and the
messages around one are found by arithmetic.
"""

import contextlib
import itertools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from brain.core.base import words
from brain.core.store import history
from brain.core.store.reading import Queries
from brain.features.memory import documents, rows
from brain.features.memory.documents import SOURCES, Document, Files
from brain.features.memory.layout import Layout

VERSION = 3
"""Raise it whenever the schema, `words`, `documents` or the embedding model change: the index is then made again."""
PLACE_BITS, SOURCE_SHIFT = 24, 56
FIRST_PLACE = 8  # so that no neighbour lies in another conversation
_SCHEMA = f"""
CREATE TABLE documents (id INTEGER PRIMARY KEY, message, file, day, who, outside, text);
CREATE INDEX documents_message ON documents (message) WHERE message IS NOT NULL;
CREATE INDEX documents_file ON documents (file) WHERE file IS NOT NULL;
CREATE VIRTUAL TABLE terms USING fts5(text, content='', detail=none, columnsize=0, tokenize='{words.TOKENIZER}');
CREATE TABLE files (id INTEGER PRIMARY KEY, path UNIQUE, stamp);
CREATE TABLE days (day PRIMARY KEY, first, last) WITHOUT ROWID; -- bounds of the conversations that day
CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER UNIQUE, vector);
CREATE TABLE unembedded (document INTEGER PRIMARY KEY);
CREATE TABLE progress (message, written_at, documents, edition); -- the edition tells this index from the next
INSERT INTO progress VALUES (0, 0, 0, random());
PRAGMA user_version = {VERSION};
"""
_WORDS_ONLY = ("tool", "file")  # raw calls, their results, and the names of files


class Passage(NamedTuple):
    """What a document's vector is made from."""

    document: int
    text: str

    @property
    def is_fact(self) -> bool:
        return SOURCES[self.document >> SOURCE_SHIFT] == "knowledge"

    @classmethod
    def of(cls, document: int, text: str) -> "Passage":
        """A fact goes without its date and conversation."""
        is_signed = SOURCES[document >> SOURCE_SHIFT] in ("knowledge", "earlier", "consolidated")
        return cls(document, text.rpartition(" (")[0] if is_signed else text)


class Index:
    """One thread uses it. It reads the journal through a connection of its own."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._files = Files(layout)
        self._reader = sqlite3.connect(f"{layout.home.journal.as_uri()}?mode=ro", uri=True, timeout=15)
        self.journal = Queries(self._reader)
        self._reader.row_factory = sqlite3.Row
        self._db: sqlite3.Connection | None = None
        self._inode = 0

    @property
    def db(self) -> sqlite3.Connection:
        if self._db and not self._db.in_transaction and self._inode != _inode(self.layout.index):
            self._disconnect()
        return self._db or self._open()

    def _open(self) -> sqlite3.Connection:
        path = self.layout.index
        if not path.exists():
            self.discard()
            os.close(os.open(path, os.O_CREAT, 0o600))
        self._db, self._inode = sqlite3.connect(path, isolation_level=None, timeout=15), path.stat().st_ino
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;")
        if self._db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            if self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
                self.discard()
                return self._open()
            self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        return self._db

    def discard(self) -> None:
        self._disconnect()
        for end in ("-wal", "-shm", ""):
            Path(f"{self.layout.index}{end}").unlink(missing_ok=True)

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def close(self) -> None:
        self._disconnect()
        self._reader.close()

    def update(self, zone: tzinfo, most: int) -> bool:
        """Takes in about `most` new messages. Returns whether the index is then whole."""
        last, written_at = self.db.execute("SELECT message, written_at FROM progress").fetchone()
        same = history.find(self.journal, last)
        if last > self.journal.last_id("messages") or (same and same.created_at != written_at):  # from a backup
            self.discard()
            last = 0
        lines = rows.lines_after(self.journal, last, most)
        changed, most_files = list(self._changed_files().items()), most // 25
        with self._writing():
            for path, stamp in changed[:most_files]:
                self._read_file(path, stamp, zone)
            self._add_messages(lines, zone)
            if lines:
                self.db.execute("UPDATE progress SET message = ?, written_at = ?", (lines[-1].id, lines[-1].created_at))
        return len(lines) < most and len(changed) <= most_files

    def _changed_files(self) -> dict[str, str | None]:
        now, known = self._files.stamps(), dict(self.db.execute("SELECT path, stamp FROM files"))
        gone = dict.fromkeys(known.keys() - now.keys())
        return {path: stamp for path, stamp in now.items() if stamp != known.get(path) and path.isprintable()} | gone

    def revisit(self, messages: Iterable[int], zone: tzinfo) -> None:
        """For messages that were changed or deleted. One that is still there keeps its place."""
        with self._writing():
            for message in messages:
                places = {number >> SOURCE_SHIFT: number for number in self._drop("message", message)}
                for row in rows.line(self.journal, message):
                    for found in documents.of_message(row, zone):
                        if place := places.get(SOURCES.index(found.source)):
                            self._add([(place, message, None, found)])

    def unembedded(self, most: int) -> list[Passage]:
        sql = "SELECT id, text FROM unembedded CROSS JOIN documents ON id = document ORDER BY document DESC LIMIT ?"
        return [Passage.of(*row) for row in self.db.execute(sql, (most,))]

    def keep_vectors(self, made: Iterable[tuple[Passage, bytes]]) -> None:
        """Not those whose text has been changed or forgotten meanwhile."""
        with self._writing():
            for passage, vector in made:
                now = self.db.execute("SELECT id, text FROM documents WHERE id = ?", (passage.document,)).fetchone()
                if now and Passage.of(*now) == passage:
                    self._keep_vector(passage.document, vector)

    def _keep_vector(self, document: int, vector: bytes) -> None:
        if self.db.execute("DELETE FROM unembedded WHERE document = ?", (document,)).rowcount:
            self.db.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", (document, vector))

    def scrub(self) -> None:
        """Dropped words stay in the full-text tables until those are merged, and in the log until it is emptied."""
        with self._writing():
            for path in self._changed_files():  # the next update reads them again
                for (file,) in self.db.execute("DELETE FROM files WHERE path = ? RETURNING id", (path,)).fetchall():
                    self._drop("file", file)
            self.db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def _add_messages(self, lines: list[rows.Line], zone: tzinfo) -> None:
        places: dict[int, Iterator[int]] = {}
        new, days = [], set()
        for row in lines:
            for document in documents.of_message(row, zone):
                if (first := _first_id(document.source, row.conversation)) not in places:
                    sql = "SELECT coalesce(max(id), ?1) + 1 FROM documents WHERE id BETWEEN ?1 AND ?2"
                    [(free,)] = self.db.execute(sql, (first, first + 2**PLACE_BITS - 2 * FIRST_PLACE))
                    places[first] = itertools.count(free)
                new.append((next(places[first]), row.id, None, document))
                days.add((document.day, row.conversation))
        sql = """INSERT INTO days VALUES (?1, ?2, ?2)
            ON CONFLICT DO UPDATE SET first = min(first, ?2), last = max(last, ?2)"""
        self.db.executemany(sql, days)
        self._add(sorted(new))  # SQLite starts a new segment whenever ids step back

    def _read_file(self, path: str, stamp: str | None, zone: tzinfo) -> None:
        sql = "INSERT INTO files VALUES (NULL, ?1, ?2) ON CONFLICT DO UPDATE SET stamp = ?2 RETURNING id"
        [(file,)] = self.db.execute(sql, (path, stamp)).fetchall()
        sql = "SELECT text, vector FROM documents JOIN vectors ON document = documents.id WHERE file = ?"
        vectors = dict(self.db.execute(sql, (file,)))  # Most lines of a changed file are as they were.
        self._drop("file", file)
        if stamp is None:
            self.db.execute("DELETE FROM files WHERE id = ?", (file,))
            return
        with contextlib.suppress(OSError):
            found = enumerate(self._files.documents(Path(path), self.journal, zone))
            self._add([(_first_id(each.source, file) + place, None, file, each) for place, each in found])
        for number, text in self.db.execute("SELECT id, text FROM documents WHERE file = ?", (file,)).fetchall():
            if text in vectors:
                self._keep_vector(number, vectors[text])

    def _add(self, new: Iterable[tuple[int, int | None, int | None, Document]]) -> None:
        if values := [(number, message, file, d.day, d.who, d.outside, d.text) for number, message, file, d in new]:
            self.db.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)", values)
            terms = [(row[0], _terms(row[3], row[6])) for row in values]
            self.db.executemany("INSERT INTO terms (rowid, text) VALUES (?, ?)", terms)
            waiting = [(row[0],) for row in values if row[4] not in _WORDS_ONLY]
            self.db.executemany("INSERT INTO unembedded VALUES (?)", waiting)
            self.db.execute("UPDATE progress SET documents = documents + ?", (len(values),))

    def _drop(self, column: str, value: int) -> list[int]:
        old = self.db.execute(f"DELETE FROM documents WHERE {column} = ? RETURNING id, day, text", (value,)).fetchall()
        terms = [(number, _terms(day, text)) for number, day, text in sorted(old)]
        self.db.executemany("INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)", terms)
        for sql in ("DELETE FROM vectors WHERE document = ?", "DELETE FROM unembedded WHERE document = ?"):
            self.db.executemany(sql, [(number,) for number, _ in terms])
        self.db.execute("UPDATE progress SET documents = documents - ?", (len(old),))
        return [number for number, _ in terms]


def fact_vectors(layout: Layout) -> dict[str, bytes]:
    """By each fact as it is shown. Any thread may ask, and none waits for the index's own."""
    sql = "SELECT text, vector FROM vectors JOIN documents ON documents.id = document WHERE document >= ?"
    try:
        with contextlib.closing(sqlite3.connect(f"{layout.index.as_uri()}?mode=ro", uri=True, timeout=0.1)) as db:
            return dict(db.execute(sql, (_first_id("knowledge", 0),)))
    except sqlite3.DatabaseError:
        return {}


def _inode(path: Path) -> int:
    return path.stat().st_ino if path.exists() else 0


def _first_id(source: str, group: int) -> int:
    return SOURCES.index(source) << SOURCE_SHIFT | group << PLACE_BITS | FIRST_PLACE


def _terms(day: str, text: str) -> str:
    return f"{words.indexed(text)} {words.day_word(day)} {words.month_word(day)}"
