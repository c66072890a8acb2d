"""The `changes` table."""

import os
import sqlite3
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from brain.core.base.home import Home, conversation_folder
from brain.core.store import conversations, turns
from brain.core.store.database import Event, Tx
from brain.core.store.reading import Queries
from brain.core.tools.changes import states
from brain.core.tools.changes.states import ABSENT

RESTORING = "+restoring"
"""Ends the name of a run that puts files back."""
GREW = Event[int]()
"""This turn's summary has changed since the turn ended: by a background command, or one that was cut off."""


@dataclass(frozen=True)
class Change:
    conversation: int
    turn: int
    path: Path
    snapshot: Path | None  # the content of a file, or the target of a link
    original: str
    outcome: str
    created_at: float
    run: str = ""
    id: int = 0
    moved_from: Path | None = None
    left_at: float = 0  # when the outcome was noted

    @property
    def kept(self) -> bool:
        return bool(self.snapshot) or states.kind(self.original) not in (stat.S_IFREG, stat.S_IFLNK)


@dataclass(frozen=True)
class ChangedFiles:
    """What a turn did to files. `changed` and `removed` are older files; `not_kept` are those of them with no copy.

    A folder is listed only if nothing in it is.
    """

    created: list[Path] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    not_kept: list[Path] = field(default_factory=list)
    moved: dict[Path, Path] = field(default_factory=dict)  # those of `removed` that lie whole elsewhere, and where
    restored: set[Path] = field(default_factory=set)  # those of `created` and `changed` that were put back

    def __bool__(self) -> bool:
        return bool(self.created or self.changed or self.removed)


def summary(tx: Tx, turn: int) -> ChangedFiles:
    return summarise(_where(tx, Path(), "turn = ?", turn))


def summarise(made: list[Change]) -> ChangedFiles:
    """`made` is oldest first."""
    found, latest = ChangedFiles(), {change.path: change for change in made}
    older = {change.path for change in made if change.original != ABSENT}
    first_run = {change.path: change.run for change in reversed(made)}
    parents = {str(path).rpartition("/")[0] for path in latest}
    for path in sorted(latest, key=str):
        change = latest[path]
        if str(path) in parents and {states.kind(change.original), states.kind(change.outcome)} <= {0, stat.S_IFDIR}:
            continue
        gone = change.outcome == ABSENT
        if path in older:
            (found.removed if gone else found.changed).append(path)
        elif not gone:
            found.created.append(path)
        if change.run.endswith(RESTORING) and not gone:
            found.restored.add(path)
        if not change.kept:
            found.not_kept.append(path)
        # If an earlier command had changed the file, what it first held is gone.
        if (source := change.moved_from) and first_run.get(source) == change.run and latest[source].outcome == ABSENT:
            found.moved[source] = path
    return found


def of_turn(tx: Tx, home: Home, turn: int) -> list[Change]:
    return _where(tx, home.snapshots, "turn = ?", turn)


def turns_of(tx: Tx, conversation: int) -> list[int]:
    """Newest first."""
    return tx.column("SELECT DISTINCT turn FROM changes WHERE conversation = ? ORDER BY turn DESC", conversation)


def turns_before(tx: Tx, moment: float) -> list[int]:
    return tx.column("SELECT turn FROM changes GROUP BY turn HAVING max(created_at) < ?", moment)


def copies_of(tx: Tx, conversation: int) -> set[str]:
    return set(tx.column("SELECT snapshot FROM changes WHERE conversation = ?", conversation))


def copies_under(db: Queries, home: Home, folder: Path) -> list[Path]:
    """The copies that are kept of files in the folder."""
    sql = "SELECT conversation, snapshot FROM changes WHERE snapshot IS NOT NULL AND instr(path, ?) = 1"
    return [conversation_folder(home.snapshots, number) / name for number, name in db.all(sql, str(folder))]


def _where(tx: Tx, snapshots: Path, condition: str, value: int) -> list[Change]:
    """Oldest first."""

    def change(row: sqlite3.Row) -> Change:
        _, conversation, turn, path, name, original, outcome, run, created_at, source, left_at = row
        copy = conversation_folder(snapshots, conversation) / name if name else None
        path, source = Path(os.fsdecode(path)), source and Path(os.fsdecode(source))
        return Change(conversation, turn, path, copy, original, outcome, created_at, run, row[0], source, left_at)

    columns = "id, conversation, turn, path, snapshot, original, outcome, run, created_at, moved_from, left_at"
    return list(map(change, tx.all(f"SELECT {columns} FROM changes WHERE {condition} ORDER BY created_at, id", value)))


def replace_run(tx: Tx, conversation: int, turn: int, run: str, made: list[Change], dropped: list[Change]) -> bool:
    """Returns False if the conversation has been erased."""
    if not conversations.find(tx, conversation):
        return False
    removed = tx.run("DELETE FROM changes WHERE turn = ? AND run = ?", turn, run)
    drop(tx, dropped)
    sql = """INSERT INTO changes
        (conversation, turn, path, snapshot, original, outcome, run, created_at, left_at, moved_from)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
    for each in made:
        values = (each.snapshot and each.snapshot.name, each.original, each.outcome, each.run, each.created_at)
        source = each.moved_from and _storable(each.moved_from)
        tx.run(sql, conversation, turn, _storable(each.path), *values, each.left_at, source)
    if (made or dropped or removed) and (found := turns.find(tx, turn)) and found.ended_at:
        tx.emit(GREW, turn)
    return True


def drop(tx: Tx, changes: Iterable[Change]) -> None:
    for change in changes:
        tx.run("DELETE FROM changes WHERE id = ?", change.id)


def _storable(path: Path) -> str | bytes:
    """A name that is not UTF-8 is kept as its bytes."""
    raw = os.fsencode(path)
    return str(path) if raw.decode(errors="replace") == str(path) else raw
