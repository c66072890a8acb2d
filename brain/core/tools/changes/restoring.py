"""Puts files back. Each step can be repeated, so an undo that was cut off is finished by the next."""

import asyncio
import contextlib
import errno
import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import folder_descriptor, list_resolved, replacing
from brain.core.base.home import Home
from brain.core.base.phrases import some
from brain.core.safety.sandbox.keeper import COPIED_BYTES, copy_content, status_of
from brain.core.store.database import Journal
from brain.core.tools.changes import rows, states, stretches
from brain.core.tools.changes.rows import Change, ChangedFiles
from brain.core.tools.changes.runs import discard, lock, logs_folder, require_finished
from brain.core.tools.changes.stretches import Stretch

MOST_NAMED = 10


class ChangedSince(Problem):
    def __init__(self, paths: list[Path], undone: ChangedFiles) -> None:
        super().__init__(f"Not all was undone, because these have changed since: {named(paths)}")
        self.paths, self.undone = paths, undone


class NothingKept(Problem):
    """The turn changed nothing, was undone already, or is too old."""


def named(paths: list[Path]) -> str:
    return some([os.fsencode(path).decode(errors="replace") for path in paths], MOST_NAMED)


async def undo(home: Home, journal: Journal, *turns: int) -> ChangedFiles:
    """Puts back what the turns changed, and returns that. `ChangedSince` names what must wait for a later undo.

    A turn and its agents may change one file by turns, so they can only be undone together.
    """
    for turn in turns:
        await require_finished(home, journal, turn)
    async with contextlib.AsyncExitStack() as held:
        made: list[Change] = []
        for turn in sorted(turns):
            await held.enter_async_context(lock(turn))
            made += await journal.step(rows.of_turn, home, turn)
        if not made:
            raise NothingKept("No changes of that turn are kept: they were undone already, discarded, or are too old.")
        done, later = await asyncio.to_thread(_undo, home, made)
        spent = [change for stretch in done for change in stretch.rows]
        await journal.step(rows.drop, spent)
    await asyncio.to_thread(discard, spent)
    undone = rows.summarise([stretch.change for stretch in done])
    if later:
        raise ChangedSince(later, undone)
    return undone


def _undo(home: Home, made: list[Change]) -> tuple[list[Stretch], list[Path]]:
    """Returns what it took back, and the paths where somebody else's change stands in the way of the rest."""
    with commands_held(home):
        # After somebody else's change between two of the turn's own, the path goes back to their version only.
        found = stretches.by_path(made).values()
        due, covered = [own[-1] for own in found], [each.change for own in found for each in own[:-1]]
        later = changed_since([each.change for each in due if each.change.kept])
        held = _held_up([each.change for each in due], set(later), covered)
        done = [each for each in due if each.change.path not in held]
        if failed := put_back(home, [each.change for each in done if each.change.kept], moving=True):
            why = next(iter(failed.values()))
            raise Problem(f"The rest was put back, but not {named(list(failed))} ({why}). Mend that, and undo again.")
    return done, sorted({*later, *(change.path for change in covered)})


def _held_up(due: list[Change], later: set[Path], covered: list[Change]) -> set[Path]:
    """The paths that changed later, and those that cannot safely go back without them."""

    def is_within(path: Path, tops: set[Path]) -> bool:
        return bool(tops) and (path in tops or not tops.isdisjoint(path.parents))

    left = [*covered, *(change for change in due if is_within(change.path, later))]
    held = set(later)
    # An older file that stays away may live on only in one that the turn moved, copied or packed it into.
    if away := {change.original for change in left if states.kind(change.original) == stat.S_IFREG}:
        held |= {change.path for change in due if change.original == states.ABSENT or change.outcome in away}
    held |= {change.path for change in due if is_within(change.path, held)}
    above = {folder for path in held for folder in path.parents}
    return held | {c.path for c in due if c.path in above and states.kind(c.original) != stat.S_IFDIR}


@contextlib.contextmanager
def commands_held(home: Home) -> Iterator[None]:
    """No sandboxed command removes, moves or opens a file for writing meanwhile."""
    logs_folder(home).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(logs_folder(home), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_back(change: Change) -> bool:
    return states.holds(change.path, change.original, change.snapshot)


def changed_since(made: list[Change]) -> list[Path]:
    """What putting these back would overwrite, though the turn did not leave it so."""
    ours = {change.path for change in made}
    found = {c.path for c in made if not (states.still_is(c.path, c.outcome) or is_back(c))}
    parents = {change.path.parent for change in made if change.original != states.ABSENT}
    above = {folder for parent in parents for folder in (parent, *parent.parents)} - ours
    found |= {folder for folder in above if states.kind(states.present(folder)) not in (0, stat.S_IFDIR)}
    for change in made:
        if states.kind(change.outcome) == stat.S_IFDIR and states.kind(change.original) not in (0, stat.S_IFDIR):
            with contextlib.suppress(OSError):
                found |= {change.path / name for name, _ in list_resolved(change.path)} - ours
    return sorted(found)


def put_back(home: Home, made: list[Change], *, moving: bool = False) -> dict[Path, str]:
    """Takes one change for each path, and returns why any failed. With `moving`, the copies are not needed again."""
    due = sorted((change for change in made if not is_back(change)), key=lambda change: len(change.path.parts))
    files, failed = home.files.resolve(), {}

    @contextlib.contextmanager
    def noting(change: Change) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            failed[change.path] = error.strerror or str(error)

    with contextlib.ExitStack() as stack:
        for folder in {change.path.parent for change in due if change.path.is_relative_to(files)}:
            stack.enter_context(_unlocked(folder))
        for change in reversed(due):
            with noting(change):
                _clear(change)
        for change in due:
            with noting(change):
                _place(change, by_name=change.path.is_relative_to(files), moving=moving)
    for change in reversed(due):  # A folder's own mode comes last, since it may forbid writing.
        if states.kind(change.original) == stat.S_IFDIR and (was := states.numbers(change.original)):
            with noting(change):
                _set_folder_mode(change.path, was[0])
    return failed


@contextlib.contextmanager
def _unlocked(folder: Path) -> Iterator[None]:
    """Makes a read-only folder writable meanwhile, since a command can move one, or write into a file in one."""
    now = states.numbers(states.present(folder))
    if not (now and stat.S_ISDIR(now[0]) and ~now[0] & 0o700):
        yield
        return
    with contextlib.suppress(OSError):
        _set_folder_mode(folder, now[0] | 0o700)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            _set_folder_mode(folder, now[0])


def _set_folder_mode(path: Path, mode: int) -> None:
    with folder_descriptor(path) as folder:
        os.chmod(".", stat.S_IMODE(mode), dir_fd=folder)


def _clear(change: Change) -> None:
    """Removes what the original cannot simply replace. A new folder stays if it has gained other files."""
    was, now = states.kind(change.original), states.kind(states.present(change.path))
    if not now or (was and (was == stat.S_IFDIR) == (now == stat.S_IFDIR)):
        return
    with folder_descriptor(change.path.parent) as folder:
        try:
            (os.rmdir if now == stat.S_IFDIR else os.unlink)(change.path.name, dir_fd=folder)
        except OSError as error:
            if was or error.errno != errno.ENOTEMPTY:
                raise


def _place(change: Change, *, by_name: bool, moving: bool) -> None:
    path, kind, copy = change.path, states.kind(change.original), change.snapshot
    if not kind:
        return
    with folder_descriptor(path if kind == stat.S_IFDIR else path.parent, create=True) as folder:
        if kind == stat.S_IFDIR:
            return
        was = states.numbers(change.original)
        if copy and kind == stat.S_IFREG and not by_name:  # This way keeps the owner, and heeds a read-only file.
            with copy.open("rb") as source, replacing(path, copy.stat().st_mode & 0o777) as target:
                copy_content(source.fileno(), target.fileno())
        else:
            _swap_in(change, folder, moving)
        if was:
            if kind != stat.S_IFLNK:
                os.chmod(path.name, stat.S_IMODE(was[0]), dir_fd=folder)
            os.utime(path.name, ns=(was[2], was[2]), dir_fd=folder, follow_symlinks=False)


def _swap_in(change: Change, folder: int, moving: bool) -> None:
    kind, copy, name = states.kind(change.original), change.snapshot, change.path.name
    draft, now = f".{secrets.token_hex(6)}.tmp", status_of((folder, name, ""))
    try:
        if not copy:
            os.mknod(draft, kind | 0o600, dir_fd=folder)
        elif kind == stat.S_IFLNK:
            os.symlink(copy.read_bytes(), draft, dir_fd=folder)
        elif now and os.path.samestat(now, copy.stat()):
            return
        else:
            _link_or_copy(copy, draft, folder, moving)
        if now:
            with contextlib.suppress(PermissionError):
                os.chown(draft, now.st_uid, now.st_gid, dir_fd=folder, follow_symlinks=False)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


def _link_or_copy(copy: Path, name: str, folder: int, moving: bool) -> None:
    """A hard link needs no room, but a later edit would change the kept copy too. So a small file is copied."""
    status = copy.stat()
    if moving or status.st_size > COPIED_BYTES:
        with contextlib.suppress(OSError):
            os.link(copy, name, dst_dir_fd=folder)
            return
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, status.st_mode & 0o777, dir_fd=folder)
    with os.fdopen(descriptor, "wb"), copy.open("rb") as source:
        copy_content(source.fileno(), descriptor)
        os.fsync(descriptor)
