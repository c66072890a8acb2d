"""Answers the calls that the filter cannot judge by itself.

A program could change a path in its memory after the broker has read it. So the broker never lets a call go on because
of what it read, unless Landlock will judge it: it opens the file, checks where that lies, and makes the change itself.
"""

# ruff: noqa: PTH101, PTH108
import _thread
import contextlib
import errno
import os
import stat

from brain.core.base.disk import Disk
from brain.core.safety.sandbox import kernel, seccomp, tree
from brain.core.safety.sandbox.caller import CONTINUE, Caller, Unresolvable, signed
from brain.core.safety.sandbox.file_proxy import FileProxy, open_to_server, refuse
from brain.core.safety.sandbox.keeper import Entry, status_of

_NO_FOLLOW, _REMOVE_FOLDER, _FOLLOW, _EMPTY_PATH = 0x100, 0x200, 0x400, 0x1000
_SET_FLAGS, _WAKE_AT_ONCE = 0x40082104, 1
_PUNCH_HOLE = 2
_SHARED_MEMORY = "/dev/shm/"
_MOST_WAITING = 256
_HERE = seccomp.AT_CWD


class _Later(Exception):
    """Another thread will reply."""


def _newest_form(name: str, given: list[int]) -> tuple[str, list[int]]:
    """Older calls are special cases of newer ones."""
    first, second, third, fourth = given[:4]
    forms = {
        "creat": ("openat", [_HERE, first, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, second]),
        "open": ("openat", [_HERE, first, second, third]),
        "mkdir": ("mkdirat", [_HERE, first, second]),
        "mknod": ("mknodat", [_HERE, first, second]),
        "unlink": ("unlinkat", [_HERE, first, 0]),
        "rmdir": ("unlinkat", [_HERE, first, _REMOVE_FOLDER]),
        "symlink": ("symlinkat", [first, _HERE, second]),
        "link": ("linkat", [_HERE, first, _HERE, second, 0]),
        "rename": ("renameat2", [_HERE, first, _HERE, second, 0]),
        "renameat": ("renameat2", [first, second, third, fourth, 0]),
    }
    return forms.get(name, (name, given))


class Broker:
    """`writable` is what Landlock lets the command change. The proxy, if there is one, changes files/ for it."""

    def __init__(
        self, listener: int, writable: list[str], shared_memory: str, disk: Disk, proxy: FileProxy | None
    ) -> None:
        self._listener = listener
        self._writable = tuple(f"{path}/" for path in writable)
        self._shared_memory = shared_memory
        self._disk, self._proxy = disk, proxy
        self._names = {number: name for name, number in seccomp.numbers(os.uname().machine).items()}
        self._waiting: set[Caller] = set()
        with contextlib.suppress(OSError):  # since Linux 6.6
            kernel.call("ioctl", listener, _SET_FLAGS, _WAKE_AT_ONCE)

    def answer(self) -> None:
        try:
            caller = Caller(self._listener)
        except OSError:  # It was interrupted or killed.
            return
        try:
            caller.reply(self._decide(caller, *_newest_form(self._names[caller.number], caller.arguments)))
        except Unresolvable:
            caller.reply(CONTINUE)
        except _Later:
            pass
        except (OSError, OverflowError, ValueError, RecursionError) as failure:
            caller.reply(0, getattr(failure, "errno", None) or errno.EINVAL)

    def _decide(self, caller: Caller, name: str, given: list[int]) -> int | None:
        if name in ("openat", "mkdirat", "mknodat", "unlinkat", "symlinkat", "linkat", "renameat2"):
            return self._by_name(caller, name, given)
        if name == "fallocate":
            self._disk.promise(0 if given[1] & _PUNCH_HOLE else given[3])
            return CONTINUE
        if name in ("chmod", "chown", "lchown", "truncate"):
            flags = _NO_FOLLOW if name == "lchown" else 0
            return self._change(caller, name.removeprefix("l"), _HERE, caller.text(given[0]), flags, given[1:])
        if name in ("fchmod", "fchown"):
            return self._change(caller, name[1:], given[0], "", _EMPTY_PATH, given[1:])
        if name == "utimensat" and not given[1]:
            return self._change(caller, name, given[0], "", _EMPTY_PATH, given[2:])
        if name in ("fchmodat", "fchownat", "utimensat"):
            flags = {"fchmodat": 0, "fchownat": given[4], "utimensat": given[3]}[name]
            return self._change(caller, name[1:-2], given[0], caller.text(given[1]), flags, given[2:])
        # What is left aims at a process, by a number that cannot change. The command has a session of its own, so a
        # group with one member inside is wholly inside.
        target = signed(given[0])
        if target == 0 or tree.is_descendant(target) or (name == "kill" and target < -1 and _has_group(-target)):
            return CONTINUE
        raise refuse(errno.EPERM if os.access(f"/proc/{abs(target)}", os.F_OK) else errno.ESRCH)

    def _by_name(self, caller: Caller, call: str, given: list[int]) -> int | None:
        """Calls that take a path. Landlock checks those that the broker lets continue."""
        places = {"symlinkat": (1,), "linkat": (0, 2), "renameat2": (0, 2)}.get(call, (0,))
        try:
            paths = [caller.text(given[at + 1]) for at in places]
        except (OSError, OverflowError):
            return CONTINUE
        if all(path.startswith(_SHARED_MEMORY) and path.count("/") == 3 for path in paths):
            return self._share(caller, call, paths, given)
        if not (proxy := self._proxy) or paths == [os.devnull]:
            return CONTINUE
        with proxy.locked():
            if call == "openat":
                return self._open(caller, proxy, given[0], paths[0], signed(given[2]), given[3])
            source = caller.entry(given[places[0]], paths[0], follow=call == "linkat" and bool(given[4] & _FOLLOW))
            entry = caller.entry(given[2], paths[1]) if len(places) > 1 else source
            if not proxy.contains(entry[2]):
                # Where the command can write, it could spoil what was kept. `mv` copies instead.
                if proxy.contains(source[2]):
                    raise refuse(errno.EXDEV)
                return CONTINUE
            if not (proxy.contains(source[2]) or (call == "renameat2" and source[2].startswith(self._writable))):
                raise refuse(errno.EXDEV)
            if call == "mkdirat":
                proxy.make_folder(entry, caller.under_umask(given[2]))
            elif call == "mknodat":
                proxy.make_node(entry, caller.under_umask(given[2] & 0xFFFF))
            elif call == "symlinkat":
                proxy.make_symlink(entry, caller.text(given[0]))
            elif call == "unlinkat":
                proxy.remove(entry, folder=bool(given[2] & _REMOVE_FOLDER))
            elif call == "linkat":
                proxy.link(source, entry)
            elif paths[1].endswith("/") and not _is(stat.S_IFDIR, source):
                raise refuse(errno.ENOTDIR)
            else:
                proxy.rename(source, entry, signed(given[4]))
        return 0

    def _open(self, caller: Caller, proxy: FileProxy, folder: int, path: str, flags: int, mode: int) -> int | None:
        if flags & os.O_TMPFILE == os.O_TMPFILE:  # Refused, so that programs fall back on a named file.
            _, place = caller.open_path(caller.full_path(folder, path), 0)
            if place == proxy.root or proxy.contains(place):
                raise refuse(errno.EOPNOTSUPP)
            return CONTINUE
        exclusive = flags & os.O_CREAT and flags & os.O_EXCL
        entry = caller.entry(folder, path, follow=not (exclusive or flags & os.O_NOFOLLOW))
        if not proxy.contains(entry[2]) or flags & os.O_PATH or path.endswith("/") or _is(stat.S_IFLNK, entry):
            return CONTINUE
        if not flags & (os.O_ACCMODE | os.O_TRUNC) and status_of(entry):
            return CONTINUE
        if _is(stat.S_IFIFO, entry) and not exclusive:
            self._open_pipe(caller, entry, flags)
        return caller.give(proxy.open(entry, flags, caller.under_umask(mode) if flags & os.O_CREAT else 0), flags)

    def _open_pipe(self, caller: Caller, entry: Entry, flags: int) -> None:
        """Opening a pipe blocks until it has a reader, so a thread does it."""
        pipe, _ = caller.open_path(f"/proc/self/fd/{entry[0]}/{entry[1]}", os.O_NOFOLLOW)
        if len(self._waiting) >= _MOST_WAITING or not stat.S_ISFIFO(os.fstat(pipe).st_mode):
            raise refuse(errno.ENXIO)

        def wait() -> None:
            try:
                caller.reply(caller.give(os.open(f"/proc/self/fd/{pipe}", flags & ~os.O_NOFOLLOW), flags))
            except OSError as error:
                caller.reply(0, error.errno or errno.EINVAL)
            self._waiting.remove(caller)

        self._waiting.add(caller)
        _thread.start_new_thread(wait, ())
        raise _Later

    def _change(self, caller: Caller, what: str, folder: int, path: str, flags: int, values: list[int]) -> int:
        if not path and not flags & _EMPTY_PATH:
            raise refuse(errno.ENOENT)
        proxy = self._proxy
        with contextlib.ExitStack() as stack:
            if proxy:
                stack.enter_context(proxy.locked())
            target, place = caller.open_path(
                caller.full_path(folder, path), os.O_NOFOLLOW if path and flags & _NO_FOLLOW else 0
            )
            status = os.fstat(target)
            is_folder = stat.S_ISDIR(status.st_mode)
            mode = values[0] & 0o1777
            if proxy and place == proxy.root:
                return 0  # Unpacking into "." sets these, and they are the owner's to choose.
            if proxy and proxy.contains(place):
                mode = open_to_server(mode, folder=is_folder)
                if status.st_nlink:
                    entry = _named(caller, place, status)
                    if what == "truncate":
                        proxy.truncate(entry, values[0])
                        return 0
                    proxy.keeper.keep_for_marking(entry)
                    stack.callback(proxy.keeper.changed, entry)
                    target, _ = caller.open_path(f"/proc/self/fd/{entry[0]}/{entry[1]}", os.O_NOFOLLOW)
            elif not f"{place}/".startswith(self._writable):
                raise refuse(errno.EPERM)
            elif f"{place}/" in self._writable:
                mode = open_to_server(mode, folder=is_folder)
            opened = f"/proc/self/fd/{target}"
            if what == "chmod":
                os.chmod(opened, mode)
            elif what == "chown":
                os.chown(opened, signed(values[0]), signed(values[1]))
            elif what == "truncate":
                os.truncate(opened, values[0])
            else:
                times = caller.memory(values[0], 32).ljust(32, b"\0") if values[0] else None
                kernel.call("utimensat", _HERE, opened.encode(), times, 0)
        return 0

    def _share(self, caller: Caller, call: str, paths: list[str], given: list[int]) -> int | None:
        """Gives the command a /dev/shm of its own, where a C library keeps semaphores."""
        own = [f"{self._shared_memory}/{path.removeprefix(_SHARED_MEMORY)}" for path in paths]
        if call == "linkat":
            os.link(own[0], own[1])
        elif call == "unlinkat":
            os.unlink(own[0])
        elif call == "openat" and given[2] & os.O_ACCMODE == os.O_RDWR:
            file = os.open(own[0], os.O_RDWR | given[2] & (os.O_CREAT | os.O_EXCL | os.O_TRUNC), 0o600)
            return caller.give(file, given[2])
        else:
            return CONTINUE
        return 0


def _is(kind: int, entry: Entry) -> bool:
    status = status_of(entry)
    return status is not None and stat.S_IFMT(status.st_mode) == kind


def _named(caller: Caller, place: str, status: os.stat_result) -> Entry:
    """A file that was removed while open lives on among the kept ones, and must stay as it is."""
    with contextlib.suppress(Unresolvable):
        entry = caller.entry(0, place)
        found = status_of(entry)
        if found and os.path.samestat(found, status):
            return entry
    raise refuse(errno.EPERM)


def _has_group(group: int) -> bool:
    for pid in tree.descendants():
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(pid) == group:
                return True
    return False
