"""A process that waits for the broker's answer: its memory, and where its paths lead."""

# ruff: noqa: PTH115, PTH123
import contextlib
import ctypes
import errno
import os
import stat
import struct

from brain.core.safety.sandbox import kernel, seccomp
from brain.core.safety.sandbox.keeper import Entry, status_of

_RECEIVE, _SEND, _STILL_VALID, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_MOST_LINKS = 40
CONTINUE = None
"""The answer that lets the kernel carry the call out, under Landlock."""


class Unresolvable(Exception):
    """A path cannot be followed. The kernel will say why, if the call goes on."""


def signed(argument: int) -> int:
    return ctypes.c_int(argument).value


class Caller:
    def __init__(self, listener: int) -> None:
        self._listener = listener
        self._opened: list[int] = []
        request = ctypes.create_string_buffer(80)
        kernel.call("ioctl", listener, _RECEIVE, request)
        self._id, self._pid, _, self.number, _, _, *self.arguments = struct.unpack("QIIiIQ6Q", request.raw)

    def reply(self, value: int | None, error: int = 0) -> None:
        for descriptor in self._opened:
            os.close(descriptor)
        with contextlib.suppress(OSError):  # It may be interrupted or killed at any moment.
            kernel.call(
                "ioctl", self._listener, _SEND, struct.pack("QqiI", self._id, value or 0, -error, value is CONTINUE)
            )

    def give(self, file: int, flags: int) -> int:
        """Returns the caller's number for a file, which is closed here."""
        self._opened.append(file)
        request = struct.pack("Q4I", self._id, 0, file, 0, flags & os.O_CLOEXEC)
        return kernel.call("ioctl", self._listener, _ADD_DESCRIPTOR, request)

    def memory(self, address: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self._pid}/mem", os.O_RDONLY)
        try:
            # Had the caller died, its id could by now be another process's.
            kernel.call("ioctl", self._listener, _STILL_VALID, struct.pack("Q", self._id))
            return os.pread(memory, size, address)
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        text, end, _ = self.memory(address, 4096).partition(b"\0")
        if not end:
            raise OSError(errno.ENAMETOOLONG, "")
        return os.fsdecode(text)

    def under_umask(self, mode: int) -> int:
        with open(f"/proc/{self._pid}/status", "rb", buffering=0) as status:
            return mode & ~int(status.read(256).partition(b"\nUmask:")[2].split()[0], 8)

    def full_path(self, folder: int, path: str) -> str:
        """The caller's path, spelled so that it leads to the same file in the broker's process."""
        own = f"/proc/{self._pid}/"
        for start, inside in (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/")):
            if path.startswith(start):
                return own + inside + path.removeprefix(start)
        if path.startswith("/"):
            return path
        start = own + ("cwd" if signed(folder) == seccomp.AT_CWD else f"fd/{signed(folder)}")
        return f"{start}/{path}" if path else start

    def open_path(self, path: str, flags: int) -> tuple[int, str]:
        """Opens a path until the reply, and says where it lies."""
        self._opened.append(descriptor := os.open(path, os.O_PATH | flags))
        return descriptor, os.readlink(f"/proc/self/fd/{descriptor}")

    def entry(self, folder: int, path: str, *, follow: bool = False) -> Entry:
        try:
            full_path = self.full_path(folder, path)
            for _ in range(_MOST_LINKS if path else 0):
                parent, _, name = full_path.rstrip("/").rpartition("/")
                descriptor, place = self.open_path(parent or "/", os.O_DIRECTORY)
                if name in ("", ".", "..") or not os.fstat(descriptor).st_nlink:
                    break
                status = status_of(entry := (descriptor, name, f"{place}/{name}"))
                if status and full_path.endswith("/") and not stat.S_ISDIR(status.st_mode):
                    break
                if not (follow and status and stat.S_ISLNK(status.st_mode)):
                    return entry
                target = os.readlink(name, dir_fd=descriptor)
                if place.startswith("/proc/") and (target[0] != "/" or target.endswith(" (deleted)")):
                    break
                full_path = self.full_path(0, target) if target[0] == "/" else f"/proc/self/fd/{descriptor}/{target}"
        except OSError:
            pass
        raise Unresolvable
