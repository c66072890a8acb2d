"""Keeps each file as it was before a turn first changed it, and a digest of how the turn left it."""

import asyncio
import contextlib
import hashlib
import os
import secrets
import shutil
import weakref
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from brain.errors import Problem
from brain.home import Home, conversation_folder
from brain.safety.files import open_resolved, remove_resolved, replacing
from brain.store.database import Event, Journal, Tx
from brain.tools.context import Context

TURNS_KEPT = 20
LARGEST_BYTES = 100 * 2**20
ABSENT = "absent"
_TOO_LARGE = ""  # in place of a snapshot's name
_locks: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Change:
    id: int
    turn: int
    path: Path
    snapshot: Path | None  # None if the turn created the file, or if it was not kept
    kept: bool
    outcome: str | None
    mixed: bool
    created_at: float


@dataclass(frozen=True)
class Summary:
    """What a turn did to files. `changed` and `removed` are older files; `not_kept` are those of them with no copy."""

    created: list[Path] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    not_kept: list[Path] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.created or self.changed or self.removed)


class ChangedSince(Problem):
    def __init__(self, paths: list[Path]) -> None:
        super().__init__(f"Nothing was undone, because these have changed since: {', '.join(map(str, paths[:10]))}")
        self.paths = paths


class NothingKept(Problem):
    """The turn changed nothing, was undone already, or is too old."""


class StillRunning(Problem):
    """A command of the turn may still change files."""


GREW = Event[int]()
"""A background command has added to this turn's summary, perhaps after the turn's end."""


def summary(tx: Tx, turn: int) -> Summary:
    found = Summary()
    for path, snapshot, outcome in tx.all("SELECT path, snapshot, outcome FROM changes WHERE turn = ?", turn):
        kind = found.created if snapshot is None else found.removed if outcome == ABSENT else found.changed
        kind.append(Path(path))
        if snapshot == _TOO_LARGE:
            found.not_kept.append(Path(path))
    return found


async def undo(home: Home, journal: Journal, turn: int) -> Summary:
    """Puts back all that the turn changed, or nothing. Returns the summary of what it took back."""
    if not (made := await journal.step(_of_turn, home, turn)):
        raise NothingKept("No changes of that turn are kept.")
    if later := [c.path for c in made if c.mixed or await asyncio.to_thread(digest, c.path) != c.outcome]:
        raise ChangedSince(later)
    done = await journal.step(summary, turn)
    for change in made:
        if change.kept:
            await asyncio.to_thread(restore, change)
    await journal.step(Tx.run, "DELETE FROM changes WHERE turn = ?", turn)
    await asyncio.to_thread(_discard, [change.snapshot for change in made if change.snapshot])
    return done


def _of_turn(tx: Tx, home: Home, turn: int) -> list[Change]:
    return [
        Change(
            row["id"],
            turn,
            Path(row["path"]),
            conversation_folder(home.snapshots, row["conversation"]) / row["snapshot"] if row["snapshot"] else None,
            row["snapshot"] != _TOO_LARGE,
            row["outcome"],
            bool(row["mixed"]),
            row["created_at"],
        )
        for row in tx.all("SELECT * FROM changes WHERE turn = ?", turn)
    ]


async def recorded(context: Context, path: Path | None = None) -> list[Change]:
    """The conversation's changes, newest turn first. With a path, only this turn's change to it."""
    sql = "SELECT * FROM changes WHERE conversation = ?"
    sql += " AND turn = ? AND path = ?" if path else " ORDER BY turn DESC, id"
    only = (context.call.turn, str(path)) if path else ()
    return [
        Change(
            id=row["id"],
            turn=row["turn"],
            path=Path(row["path"]),
            snapshot=_folder(context) / row["snapshot"] if row["snapshot"] else None,
            kept=row["snapshot"] != _TOO_LARGE,
            outcome=row["outcome"],
            mixed=bool(row["mixed"]),
            created_at=row["created_at"],
        )
        for row in await context.journal.step(Tx.all, sql, context.conversation.id, *only)
    ]


@contextlib.asynccontextmanager
async def changing(context: Context, paths: list[Path]) -> AsyncIterator[None]:
    """Surrounds a tool's writes. Two conversations that change one file take turns, so that neither change is lost."""
    async with contextlib.AsyncExitStack() as stack:
        for path in sorted(set(paths)):
            await stack.enter_async_context(_locks.setdefault(path, asyncio.Lock()))
            await keep_original(context, path)
            stack.push_async_callback(note_outcome, context, path)
        yield


async def keep_original(context: Context, path: Path, *, expire: bool = True) -> None:
    """Comes before a write. A revert lets nothing expire, since the oldest turn may be the one that it restores."""
    for change in await recorded(context, path):
        if change.outcome not in (None, await asyncio.to_thread(digest, path)):
            await context.journal.step(Tx.update, "changes", change.id, mixed=True)
        return
    name = None
    if path.exists():
        if not path.is_file():
            return
        name = await asyncio.to_thread(_copy, path, _folder(context))
    expired = await context.journal.step(_record, context.conversation.id, context.call.turn, path, name, expire)
    if expired:
        await asyncio.to_thread(_discard, [_folder(context) / name for name in expired])


async def note_outcome(context: Context, path: Path) -> None:
    """Comes after a write, even a failed one. A file that is as it was is no change, nor is a folder."""
    for change in await recorded(context, path):
        outcome = await asyncio.to_thread(digest, path)
        if path.is_dir() or (change.kept and outcome == await asyncio.to_thread(original_digest, change)):
            await context.journal.step(Tx.run, "DELETE FROM changes WHERE id = ?", change.id)
            await asyncio.to_thread(_discard, [change.snapshot] if change.snapshot else [])
        else:
            await context.journal.step(Tx.update, "changes", change.id, outcome=outcome)


def digest(path: Path) -> str:
    try:
        with open_resolved(path) as file:
            status = os.fstat(file.fileno())
            if status.st_size > LARGEST_BYTES:
                return f"{status.st_size}:{status.st_mtime_ns}"
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return ABSENT
    except OSError:
        return "unreadable"


def original_digest(change: Change) -> str:
    return digest(change.snapshot.resolve()) if change.snapshot else ABSENT


def restore(change: Change) -> None:
    if not change.snapshot:
        remove_resolved(change.path)
        return
    with change.snapshot.open("rb") as source, replacing(change.path, change.snapshot.stat().st_mode & 0o777) as draft:
        shutil.copyfileobj(source, draft)


def _folder(context: Context) -> Path:
    return conversation_folder(context.home.snapshots, context.conversation.id)


def _copy(path: Path, folder: Path) -> str:
    """Returns the snapshot's name. It is on disk before the original is touched."""
    name = secrets.token_hex(8)
    with open_resolved(path) as source:
        status = os.fstat(source.fileno())
        if status.st_size > LARGEST_BYTES:
            return _TOO_LARGE
        with replacing(folder.resolve() / name, status.st_mode & 0o777 | 0o400) as target:
            shutil.copyfileobj(source, target)
    return name


def _discard(snapshots: list[Path]) -> None:
    for snapshot in snapshots:
        snapshot.unlink(missing_ok=True)


def _record(tx: Tx, conversation: int, turn: int, path: Path, snapshot: str | None, expire: bool) -> list[str]:
    """Returns the snapshots that are no longer kept."""
    tx.insert("changes", conversation=conversation, turn=turn, path=str(path), snapshot=snapshot, created_at=tx.now)
    if not expire:
        return []
    kept = "SELECT DISTINCT turn FROM changes WHERE conversation = ?1 ORDER BY turn DESC LIMIT ?2"
    sql = f"DELETE FROM changes WHERE conversation = ?1 AND turn NOT IN ({kept}) RETURNING snapshot"
    return [name for name in tx.column(sql, conversation, TURNS_KEPT) if name]
