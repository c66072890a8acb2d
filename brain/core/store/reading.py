"""Databases opened for reading only, so that a look at one never creates, migrates or holds it up."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from brain.core.store.migrate import FOLDER


@contextlib.contextmanager
def snapshot(path: Path, patience: float = 15) -> Iterator[sqlite3.Connection]:
    """Every query sees the same moment, whatever a running server writes meanwhile."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=patience)) as database:
        database.row_factory = sqlite3.Row
        database.execute("BEGIN")
        database.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield database


def version(journal: sqlite3.Connection) -> int:
    return int(journal.execute("PRAGMA user_version").fetchone()[0])


def newest_version() -> int:
    return max(int(file.name.partition("_")[0]) for file in FOLDER.glob("*.sql"))


def verify(database: sqlite3.Connection) -> None:
    """Raises `sqlite3.DatabaseError` if it is damaged."""
    if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])
