"""Damages a stopped server's journal, as a failing disk would."""

import contextlib
import sqlite3


def damage_page(server, name):
    """Overwrites the first page of a table or index, and returns a function that puts it back."""
    path = server.home / "state.db"
    with contextlib.closing(sqlite3.connect(path)) as journal:
        journal.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        ((page,),) = journal.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,))
        ((size,),) = journal.execute("PRAGMA page_size")

    def write(data):
        with path.open("r+b") as file:
            file.seek((page - 1) * size)
            old = file.read(size)
            file.seek((page - 1) * size)
            file.write(data)
        return old

    old = write(b"\xff" * size)
    return lambda: write(old)
