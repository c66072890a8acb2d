"""Conversation numbers name folders and facts outside the journal, so none may be used again if it is lost."""

import contextlib
import logging
import os
import sqlite3
from pathlib import Path

from brain.core.base.home import Home

log = logging.getLogger(__name__)
LOST = "journal.lost"
GAP = 1000  # numbers skipped, for conversations that have no folder and so cannot be found


def note(journal: Path, number: int) -> None:
    """Not synced, since a first message waits for it. If a crash loses it, the folders' names still show it."""
    flags = os.O_WRONLY | os.O_CREAT
    with contextlib.suppress(OSError), os.fdopen(os.open(_file(journal), flags, 0o600), "wb") as file:
        file.write(b"%12d\n" % number)


def carry_on(connection: sqlite3.Connection, journal: Path, *, new: bool) -> None:
    """If the journal is older than its home, marks that for the owner, and skips the numbers already used."""
    known = connection.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'conversations'").fetchone()[0] or 0
    noted = _noted(journal)
    if noted is not None and noted <= known and not new:
        return
    highest = max([noted or 0, *_in_folders(Home(journal.parent))])
    if highest > known or (new and noted is not None):
        log.warning("%s is empty, or older than the rest of its folder. `wolfeel restore` reads a backup.", journal)
        state, known = "old" if known else "empty", highest + GAP
        connection.executescript(
            f"""BEGIN; DELETE FROM sqlite_sequence WHERE name = 'conversations';
            INSERT INTO sqlite_sequence VALUES ('conversations', {known});
            REPLACE INTO saved VALUES ('{LOST}', '{state}'); COMMIT;"""
        )
    note(journal, known)


def _file(journal: Path) -> Path:
    return journal.with_name(f"{journal.name}.last-conversation")


def _noted(journal: Path) -> int | None:
    try:
        return int(_file(journal).read_bytes())
    except (OSError, ValueError):
        return None


def _in_folders(home: Home) -> list[int]:
    parents = {folder.parent for folder in home.conversation_folders(0)}
    numbers = (folder.name.removeprefix("conv-") for parent in parents for folder in parent.glob("conv-*"))
    return [int(number) for number in numbers if number.isdecimal() and len(number) < 10]
