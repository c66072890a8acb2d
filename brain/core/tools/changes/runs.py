"""Surrounds whatever changes files. A keeper logs each change before it is made, and the log then enters the journal.

The log outlives the server, so what a crash cut off is read at the next start.
"""

import asyncio
import contextlib
import errno
import fcntl
import io
import logging
import marshal
import os
import secrets
import shutil
import stat
import time
import weakref
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from brain.core.base import disk
from brain.core.base.errors import Problem
from brain.core.base.files import folder_descriptor
from brain.core.base.home import Home, conversation_folder, stamp
from brain.core.safety.sandbox.keeper import Keeper, Stamp, below, stamp_of
from brain.core.store.database import Journal
from brain.core.tools.changes import rows, states
from brain.core.tools.changes.rows import Change

if TYPE_CHECKING:
    from brain.core.safety.sandbox.programs import Record

log = logging.getLogger(__name__)
FOLLOW_SECONDS = 0.5
NO_ROOM = "Removed files keep their space until changes_discard, which asks the owner, frees it."
_locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()
_live: dict[Path, asyncio.Task[None] | None] = {}  # each log in use, and then the task that settles it


class StillRunning(Problem):
    """A command of the turn may still change files."""


def logs_folder(home: Home) -> Path:
    return home.snapshots / "open"


def lock(key: object) -> asyncio.Lock:
    """For a path or a turn."""
    return _locks.setdefault(key, asyncio.Lock())


def owner(run: Path) -> tuple[int, int]:
    """The conversation and the turn that a log belongs to."""
    conversation, turn, _ = run.name.split("-")
    return int(conversation), int(turn)


@dataclass(frozen=True)
class Recorder:
    """Keeps what one turn changes. A tool has it as `context.changes`."""

    home: Home
    journal: Journal
    conversation: int
    turn: int

    @contextlib.asynccontextmanager
    async def recording(self, *, background: bool = False) -> AsyncIterator["Record"]:
        """Surrounds a sandboxed program that may change files/."""
        from brain.core.safety.sandbox.programs import Record

        async with self._run() as (run, copies):
            following = asyncio.create_task(_follow(self.home, self.journal, run)) if background else None
            try:
                yield Record(run, copies)
            finally:
                if following:
                    following.cancel()

    @contextlib.asynccontextmanager
    async def changing(
        self, paths: list[Path], *, in_place: bool = True, restoring: bool = False
    ) -> AsyncIterator[None]:
        """Surrounds a tool's writes. Two conversations that change one file take turns, so that neither is lost.

        A path may become a folder. Without `in_place`, files are only replaced or removed, and so need no copying.
        """
        if not paths:
            yield
            return
        home, paths = self.home, sorted(set(paths))
        async with contextlib.AsyncExitStack() as stack:
            for path in paths:
                await stack.enter_async_context(lock(path))
            run, copies = await stack.enter_async_context(self._run(rows.RESTORING if restoring else ""))
            keeper = _keeper(home, run, copies)
            kept: dict[Path, bool] = {}
            keeping = asyncio.ensure_future(asyncio.to_thread(_keep, home, keeper, paths, in_place, kept))

            async def finish() -> None:
                await asyncio.wait([keeping])
                await asyncio.to_thread(_note_outcomes, keeper, kept)

            stack.push_async_callback(lambda: asyncio.shield(finish()))
            await asyncio.shield(keeping)
            yield

    @contextlib.asynccontextmanager
    async def creating(self, path: Path) -> AsyncIterator[None]:
        """Surrounds a tool that may save a file or a folder under a name of its own. Saving none costs nothing."""
        if states.present(path) != states.ABSENT:
            async with self.changing([path]):
                yield
            return
        try:
            yield
        finally:
            if states.present(path) != states.ABSENT:
                async with self._run() as (run, copies):
                    await asyncio.to_thread(_note_created, self.home, _keeper(self.home, run, copies), path)

    @contextlib.asynccontextmanager
    async def _run(self, suffix: str = "") -> AsyncIterator[tuple[Path, Path]]:
        run = logs_folder(self.home) / f"{self.conversation}-{self.turn}-{secrets.token_hex(4)}{suffix}"
        _live[run] = None
        try:
            yield run, conversation_folder(self.home.snapshots, self.conversation)
        finally:
            if run.exists():
                await asyncio.shield(_settle_once(self.home, self.journal, run))
            else:
                del _live[run]


def _keeper(home: Home, run: Path, copies: Path) -> Keeper:
    # Half of the reserve is open to tools, so that a note can be edited after a command has been stopped.
    return Keeper(str(run), str(copies), disk.Disk([str(home.root)], disk.reserve(home.root) // 2))


def _note_created(home: Home, keeper: Keeper, path: Path) -> None:
    logs_folder(home).mkdir(parents=True, exist_ok=True)
    keeper.keep_absence(str(path))
    _note_outcomes(keeper, {path: True})


def _keep(home: Home, keeper: Keeper, paths: list[Path], in_place: bool, kept: dict[Path, bool]) -> None:
    """Fills `kept` with each path, and whether all that comes to lie below it will be the tool's work."""
    logs_folder(home).mkdir(parents=True, exist_ok=True)
    files = home.files.resolve()
    for path in paths:
        try:
            if states.present(path) == states.ABSENT:
                for missing in (path, *path.parents):
                    if missing in kept or states.present(missing) != states.ABSENT:
                        break
                    keeper.keep_absence(str(missing))
                    kept[missing] = missing == path and in_place
                continue
            with folder_descriptor(path.parent) as folder:
                entry, ours = (folder, path.name, str(path)), path.is_relative_to(files)
                if ours and in_place:
                    keeper.keep_for_writing(entry)
                else:
                    keeper.keep(entry, copy=not ours)
            kept[path] = False
        except OSError as error:
            cure = f" {NO_ROOM}" if error.errno == errno.ENOSPC else ""
            why = f"Nothing was changed, since no copy of {path} can be kept: {error.strerror}."
            raise Problem(why + cure) from None


def _note_outcomes(keeper: Keeper, kept: dict[Path, bool]) -> None:
    for path, with_content in kept.items():
        keeper.left(str(path), None)
        with contextlib.suppress(OSError), folder_descriptor(path.parent) as folder:
            keeper.changed(entry := (folder, path.name, str(path)))
            for inner, status in below(entry) if with_content else ():
                keeper.keep_absence(inner[2])
                keeper.left(inner[2], stamp_of(status))
    keeper.close()


def _settle_once(home: Home, journal: Journal, run: Path) -> asyncio.Task[None]:
    """A task of its own, so that stopping the turn does not stop it."""
    task = _live[run] = _live.get(run) or asyncio.create_task(_settle(home, journal, run, final=True))
    task.add_done_callback(lambda _: _live.pop(run, None))
    return task


async def _follow(home: Home, journal: Journal, run: Path) -> None:
    seen, pause = None, FOLLOW_SECONDS
    while True:
        await asyncio.sleep(pause)
        if (now := stamp(run)) != seen:
            began = time.monotonic()
            await _settle(home, journal, run, final=False)
            seen, pause = now, max(FOLLOW_SECONDS, 20 * (time.monotonic() - began))


def running(home: Home) -> list[tuple[int, int]]:
    """The conversation and turn of each command or tool that has changed files, and has not finished."""
    return [owner(run) for run in logs_folder(home).glob("*")]


async def recover(home: Home, journal: Journal) -> None:
    """Reads every log that nothing writes any more."""
    for run in sorted(logs_folder(home).glob("*")):
        if run not in _live or _live[run]:
            try:
                await asyncio.shield(_settle_once(home, journal, run))
            except OSError:
                log.exception("The changes in %s cannot be read", run)


async def require_finished(home: Home, journal: Journal, turn: int) -> None:
    await recover(home, journal)
    if any(turn == its_turn for _, its_turn in running(home)):
        raise StillRunning("A command of that turn is still running, so nothing was undone. End it first.")


async def _settle(home: Home, journal: Journal, run: Path, *, final: bool) -> None:
    """Until it is final, every copy stays, since the command may hold the file open."""
    conversation, turn = owner(run)
    made = await asyncio.to_thread(_read, home, run, final)
    async with lock(turn):
        others = {each.name for each in logs_folder(home).glob("*")}
        earlier = [change for change in await journal.step(rows.of_turn, home, turn) if change.run not in others]
        joined, dropped = await asyncio.to_thread(_join, earlier if final else [], made)
        alive = await journal.step(rows.replace_run, conversation, turn, run.name, joined, dropped)
    if final:
        run.unlink(missing_ok=True)
        needed = {change.snapshot for change in joined}
        await asyncio.to_thread(discard, [change for change in made + dropped if change.snapshot not in needed])
        if not alive:
            await asyncio.to_thread(shutil.rmtree, conversation_folder(home.snapshots, conversation), True)


def _read(home: Home, run: Path, final: bool) -> list[Change]:
    conversation, turn = owner(run)
    try:
        with run.open("rb") as file:
            if final:
                fcntl.flock(file, fcntl.LOCK_SH)
            records = io.BytesIO(file.read())
    except FileNotFoundError:
        return []
    begun: list[tuple[str, str, Stamp, float]] = []
    latest: dict[str, int] = {}
    left: dict[int, tuple[Stamp, float]] = {}
    with contextlib.suppress(EOFError, ValueError, TypeError):  # A power cut may leave half a record.
        while True:
            if isinstance(record := marshal.load(records), dict):
                left |= {latest[path]: each for path, each in record.items() if path in latest}
            else:
                latest[record[0]] = len(begun)
                begun.append(record)
    copies, made = conversation_folder(home.snapshots, conversation), []
    sources = {before: (Path(name), copies / copy) for name, copy, before, _ in begun if before and copy}
    for number, (name, copy, before, at) in enumerate(begun):
        path, snapshot = Path(name), copies / copy if copy else None
        after, left_at = left.get(number, (None, time.time()))
        original, outcome = states.spelled(before), states.spelled(after) if number in left else states.present(path)
        change = Change(conversation, turn, path, snapshot, original, outcome, at, run.name, left_at=left_at)
        # A command can fake a size and a time, but not that the file is the very one that is kept.
        if after in sources and states.are_linked(path, sources[after][1]):
            change = replace(change, moved_from=sources[after][0])
        made.append(change)
    return made


def _join(earlier: list[Change], made: list[Change]) -> tuple[list[Change], list[Change]]:
    """Returns the changes to add and to drop. One that goes on from the turn's last change to its path extends that."""
    latest, joined, dropped = {change.path: change for change in earlier}, [], []
    for change in made:
        if _is_void(change):
            continue
        last = latest.pop(change.path, None)
        if last and last.outcome == change.original and last.left_at <= change.created_at:
            dropped.append(last)
            change = replace(last, outcome=change.outcome, moved_from=None, left_at=change.left_at)
            if _is_void(change):
                continue
        joined.append(change)
    return joined, dropped


def _is_void(change: Change) -> bool:
    if change.original != change.outcome:
        return False
    has_no_content = states.kind(change.original) in (0, stat.S_IFDIR)
    return has_no_content or states.holds(change.path, change.original, change.snapshot)


def discard(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.snapshot:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(change.snapshot)  # noqa: PTH108
