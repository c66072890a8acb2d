"""Brings a journal up to date. Migrations are numbered files, and a released one is never edited."""

import contextlib
import sqlite3
from pathlib import Path

from brain.core.base.errors import Problem

FOLDER = Path(__file__).with_name("migrations")


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    migrations = {int(file.name.partition("_")[0]): file for file in FOLDER.glob("*.sql")}
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > max(migrations):
        raise Problem(f"{path} was written by a newer Wolfeel, and has been left as it is. Upgrade Wolfeel.")
    due = [migrations[number].read_text("utf-8") for number in sorted(migrations) if number > version]
    if not due:
        return
    if version:
        copy = path.with_name(f"{path.name}.version-{version}")
        copy.touch(0o600)
        with contextlib.closing(sqlite3.connect(copy)) as backup:
            connection.backup(backup)
    connection.executescript("\n".join(["BEGIN;", *due, f"PRAGMA user_version={max(migrations)};", "COMMIT;"]))
