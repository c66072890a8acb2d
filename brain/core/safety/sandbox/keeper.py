"""Keeps what is about to be changed, and says so in a log that `brain.core.tools.changes` later reads into the journal.

What is removed, moved or replaced is kept as a hard link, which costs no space. So a file that has other hard links is
never written in place: it is first replaced by a copy of its own.
"""

# ruff: noqa: PTH101, PTH103, PTH116
import contextlib
import errno
import fcntl
import marshal
import os
import stat
import time
from collections.abc import Callable, Iterator

from brain.core.base.disk import Disk

MOST_PATHS = 200_000
LONGEST_PATH = 4000
COPIED_BYTES = 2**23  # A larger file is not copied where a hard link will do.
_MOST_HELD = 64
_ROW_BYTES = 600  # what a path takes in the log and the journal
_CHUNK = 2**20
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

Entry = tuple[int, str, str]
"""An open folder, a name in it, and the whole path. Work goes through the folder, so no link can lead it astray."""
Stamp = tuple[int, int, int, int] | None
"""Mode, size, time of change and inode; None where there is nothing."""


def status_of(entry: Entry) -> os.stat_result | None:
    try:
        return os.stat(entry[1], dir_fd=entry[0], follow_symlinks=False)
    except FileNotFoundError:
        return None


def stamp_of(status: os.stat_result | None) -> Stamp:
    if status and stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, 0, 0
    return status and (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ino)


def below(entry: Entry) -> Iterator[tuple[Entry, os.stat_result]]:
    """All that a folder holds. Unlike os.fwalk, it leaves nothing out in silence."""
    folder = os.open(entry[1], _READ | os.O_DIRECTORY, dir_fd=entry[0])
    try:
        for name in os.listdir(folder):  # noqa: PTH208
            inner = (folder, name, f"{entry[2]}/{name}")
            if status := status_of(inner):
                yield inner, status
                if stat.S_ISDIR(status.st_mode):
                    yield from below(inner)
    finally:
        os.close(folder)


def copy_content(source: int, target: int, pulse: Callable[[], None] = lambda: None) -> None:
    """Holes stay holes, since a sparse file may be far larger than the disk."""
    size, at = os.fstat(source).st_size, 0
    while at < size:
        try:
            at = os.lseek(source, at, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                break
        if not (chunk := os.pread(source, _CHUNK, at)):
            break
        data = chunk.rstrip(b"\0")
        written = os.pwrite(target, data, at)
        at += len(chunk) if written == len(data) else written
        pulse()
    os.ftruncate(target, size)


class Keeper:
    """The log holds (path, copy's name, stamp before, time) for each first change, and {path: (stamp after, time)}.

    `pulse` is called during long work, and raises `OSError` to end it.
    """

    def __init__(self, log: str, copies: str, disk: Disk, pulse: Callable[[], None] = lambda: None) -> None:
        self._log_path, self._copies, self._disk, self._pulse = log, copies, disk, pulse
        self._log = -1
        self._unsynced = False
        self._left: dict[str, Stamp] = {}
        self._left_at: dict[str, float] = {}
        self._writing: dict[int, set[str]] = {}  # by inode: files whose stamps change without our hearing of it
        self._held: dict[int, int] = {}  # by inode: some of those, open, in case another takes their names away
        self._linked_here: set[int] = set()  # inodes that this keeper has hard-linked

    def keep(self, entry: Entry, *, copy: bool = False) -> os.stat_result | None:
        """Comes before any change. What the same command left there is not kept again, but anyone else's work is."""
        began, status, path = time.time(), status_of(entry), entry[2]
        if not self._is_ours(path, stamp_of(status)):
            self._make_room(path)
            name = self._save(entry, status, copy) if status else ""
            self._note(path, name, stamp_of(status), began)
            if copy and name:
                self.sync()
        return status

    def keep_absence(self, path: str) -> None:
        if not self._is_ours(path, None):
            self._make_room(path)
            self._note(path, "", None, time.time())

    def keep_for_writing(self, entry: Entry, *, emptied: bool = False) -> None:
        """Comes before a change in place. With `emptied`, the content is about to be thrown away."""
        status = status_of(entry)
        if not (status and stat.S_ISREG(status.st_mode)):
            self.keep(entry)
            return
        self.keep(entry, copy=status.st_nlink == 1 and not (emptied and status.st_size > COPIED_BYTES))
        if (status := status_of(entry)) and status.st_nlink > 1:
            self._separate(entry, emptied=emptied)

    def keep_for_marking(self, entry: Entry) -> None:
        """Comes before a change of mode or time. Hard links share those, so the log holds the kept file's."""
        self.keep(entry)
        status = status_of(entry)
        if status and stat.S_ISREG(status.st_mode) and status.st_nlink > 1 + (status.st_ino in self._linked_here):
            self._separate(entry)

    def changed(self, entry: Entry, *, writing: bool = False) -> None:
        """Comes after a change. With `writing`, the command now holds the file open."""
        stamp = stamp_of(status_of(entry))
        if stamp and writing:
            self._writing.setdefault(stamp[3], set())
            if stamp[3] not in self._held and len(self._held) < _MOST_HELD:
                with contextlib.suppress(OSError):
                    self._held[stamp[3]] = os.open(entry[1], _READ, dir_fd=entry[0])
        self.left(entry[2], stamp)

    def left(self, path: str, stamp: Stamp) -> None:
        self._left[path], self._left_at[path] = stamp, time.time()
        if stamp and stamp[3] in self._writing:
            self._writing[stamp[3]].add(path)

    def notice_closed_files(self, *, everything: bool = False) -> None:
        """Once the command has closed a file, a further change to it is somebody else's."""
        for inode, paths in list(self._writing.items()):
            still_open = False
            for path in list(paths):
                if inode in self._held and (left := self._left[path]) and left[3] == inode:
                    self.left(path, stamp_of(os.fstat(self._held[inode])))
                with contextlib.suppress(OSError):
                    if os.stat(path, follow_symlinks=False).st_ino == inode:
                        still_open = not everything and _is_being_written(path)
                        self.left(path, stamp_of(os.stat(path, follow_symlinks=False)))
            if not still_open:
                del self._writing[inode]
                if inode in self._held:
                    os.close(self._held.pop(inode))

    def sync(self) -> None:
        if self._unsynced:
            os.fsync(self._log)
            self._unsynced = False

    def close(self) -> None:
        if self._log >= 0:
            self.notice_closed_files(everything=True)
            with contextlib.suppress(OSError):  # Without it, the files count as they are found.
                self._append({path: (stamp, self._left_at[path]) for path, stamp in self._left.items()})
            os.close(self._log)

    def _is_ours(self, path: str, stamp: Stamp) -> bool:
        if path not in self._left:
            return False
        left = self._left[path]
        return left == stamp or bool(left and stamp and left[3] == stamp[3] and stamp[3] in self._writing)

    def _make_room(self, path: str) -> None:
        if len(os.fsencode(path)) > LONGEST_PATH:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        if len(self._left) >= MOST_PATHS:
            raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))
        # Removing may go on into half of the reserve, since that is how room is made.
        self._disk.require(len(self._left) * _ROW_BYTES - self._disk.reserved // 2)
        if self._log < 0:
            os.makedirs(self._copies, 0o700, exist_ok=True)
            self._log = os.open(self._log_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
            fcntl.flock(self._log, fcntl.LOCK_EX)  # A new server waits for a command that is still being ended.

    def _note(self, path: str, name: str, before: Stamp, began: float) -> None:
        if path in self._left:
            self._append({path: (self._left[path], self._left_at[path])})
        self._append((path, name, before, began))
        self._left[path], self._left_at[path] = before, began
        self._unsynced |= before is not None

    def _append(self, record: tuple[str, str, Stamp, float] | dict[str, tuple[Stamp, float]]) -> None:
        data = marshal.dumps(record)
        if (written := os.write(self._log, data)) < len(data):
            os.ftruncate(self._log, os.fstat(self._log).st_size - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _save(self, entry: Entry, status: os.stat_result, copy: bool) -> str:
        """Returns the name of the copy. A link's copy is a file that holds its target."""
        name = os.urandom(8).hex()
        kept = f"{self._copies}/{name}"
        if stat.S_ISLNK(status.st_mode):
            with open(kept, "xb") as file:  # noqa: PTH123
                file.write(os.fsencode(os.readlink(entry[1], dir_fd=entry[0])))
            return name
        if not stat.S_ISREG(status.st_mode):
            return ""
        if not copy:
            with contextlib.suppress(OSError):  # files/ may lie on another disk.
                os.link(entry[1], kept, src_dir_fd=entry[0], follow_symlinks=False)
                self._linked_here.add(status.st_ino)
                return name
        self._copy(entry, kept, None)
        return name

    def _separate(self, entry: Entry, *, emptied: bool = False) -> None:
        """Replaces a hard link by a copy, so that a change to it leaves the other links alone."""
        draft = f".{os.urandom(6).hex()}.tmp"
        self._copy(entry, draft, entry[0], emptied=emptied)
        os.rename(draft, entry[1], src_dir_fd=entry[0], dst_dir_fd=entry[0])
        self.changed(entry)

    def _copy(self, entry: Entry, name: str, folder: int | None, *, emptied: bool = False) -> None:
        """It is on disk before the original is touched."""
        with contextlib.ExitStack() as stack:
            source = os.open(entry[1], _READ, dir_fd=entry[0])
            stack.callback(os.close, source)
            status = os.fstat(source)
            if not emptied:
                self._disk.require(min(status.st_size, status.st_blocks * 512))
            target = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            stack.callback(os.close, target)
            try:
                if not emptied:
                    copy_content(source, target, self._go_on)
                os.chmod(target, status.st_mode & 0o777 | 0o400)
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
                os.fsync(target)
            except BaseException:
                os.unlink(name, dir_fd=folder)
                raise

    def _go_on(self) -> None:
        self._disk.require(0)
        self._pulse()


def _is_being_written(path: str) -> bool:
    """Linux grants a lease only on a file that nobody has open for writing."""
    file = os.open(path, _READ)
    try:
        fcntl.fcntl(file, getattr(fcntl, "F_SETLEASE", -1), fcntl.F_RDLCK)
    except OSError:
        return True
    finally:
        os.close(file)
    return False
