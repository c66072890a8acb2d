"""The parent of one command. It confines it, holds it to its limits, and ends all of it.

Its standard input is a socket to the server: the `Spec` arrives on it, and the report goes back. When the server
closes that, or dies, the command ends.

It uses `_signal` and `_socket`, since their wrappers take 3 ms to build enums that nothing here needs.
"""

# ruff: noqa: PTH102, PTH123
import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import contextlib
import errno
import marshal
import os
import resource
import select
import struct
import sys
import time

from brain.core.base.disk import Disk
from brain.core.base.errors import system_words
from brain.core.safety.sandbox import kernel, seccomp, tree
from brain.core.safety.sandbox.broker import Broker
from brain.core.safety.sandbox.file_proxy import FileProxy, refuse

LINUX = sys.platform == "linux"
CHECK_SECONDS = 0.1
GRACE_SECONDS = 0.3  # to clean up after SIGTERM, or to finish after the command itself has
# Programs reserve far more than they use, so this only stops what would outrun the next check.
RESERVE_BYTES = 2**31
DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]
GIT_SETTINGS = "[user]\nname = Wolfeel\nemail = wolfeel@localhost\n[init]\ndefaultBranch = main\n"
_DESCRIPTOR = struct.Struct("i")


class Spec:
    argv: list[str]
    cwd: str
    env: dict[str, str]
    linger: bool
    disks: list[str]
    reserve: int
    scratch: str  # empty for a command that runs unconfined
    readable: list[str]
    writable: list[str]
    record: tuple[str, str, str] | None  # files/, and the keeper's log and folder
    network: bool
    links: bool  # whether it may make symbolic ones
    keep_file_access: bool
    memory: int
    processes: int
    newest_abi: int


def main() -> None:
    spec = Spec()
    with open(0, "rb", closefd=False) as server:
        vars(spec).update(marshal.load(server))
    try:
        report = Supervisor(spec).run()
    except OSError as error:
        report = {"fault": _describe(error)}
    with contextlib.suppress(OSError):
        os.write(0, marshal.dumps(report))
    if spec.scratch:
        remove = 'exec 2>/dev/null; rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'
        os.execve("/bin/sh", ["sh", "-c", remove, spec.scratch], {"PATH": os.defpath})
    os._exit(0)


def _describe(error: BaseException) -> str:
    return system_words(error) or repr(error)


class Supervisor:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._events = select.poll()
        self._broker: Broker | None = None
        self._proxy: FileProxy | None = None
        self._disk = Disk(spec.disks, spec.reserve)
        self._next_disk_check = 0.0
        self._child = 0
        self._status: int | None = None
        self._pids: list[int] = []
        self._newest_pid = b""

    def run(self) -> dict[str, object]:
        spec = self._spec
        self._signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGIO):  # The last comes with the keeper's leases.
            signal.signal(number, lambda *_: None)
        if LINUX:
            kernel.prctl(kernel.CHILD_SUBREAPER, 1)
        if spec.scratch:
            self._prepare()
        self._start()
        try:
            cut_short = self._watch()
        finally:
            self._kill_all()
            if self._proxy:
                self._proxy.keeper.close()
        return {"status": self._status, "cut_short": cut_short, "lacked_room": self._disk.refused}

    def _prepare(self) -> None:
        spec = self._spec
        spec.newest_abi = min(spec.newest_abi, kernel.landlock_abi())
        kernel.drop_capabilities(keep_file_access=spec.keep_file_access)
        for folder in (spec.scratch, f"{spec.scratch}/tmp", f"{spec.scratch}/shm"):
            os.mkdir(folder, 0o700)
        with open(f"{spec.scratch}/tmp/.gitconfig", "wb") as file:
            file.write(GIT_SETTINGS.encode())
        if spec.record:
            self._proxy = FileProxy(*spec.record, self._disk, self._check_abort)

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        if not (child := os.fork()):
            try:
                _exec_confined(self._spec, theirs)
            except BaseException as error:
                theirs.send(_describe(error).encode(errors="replace"))
            finally:
                os._exit(127)
        self._child = child
        theirs.close()
        fault, attached, _, _ = ours.recvmsg(1, socket.CMSG_LEN(_DESCRIPTOR.size))
        listeners = [_DESCRIPTOR.unpack(data)[0] for _, _, data in attached]
        if listeners:
            os.umask(0)  # The broker applies the command's own.
            shared = f"{self._spec.scratch}/shm"
            self._broker = Broker(listeners[0], self._spec.writable, shared, self._disk, self._proxy)
            fault = b""  # That byte only carried the descriptor.
        fault += ours.recv(8192)
        if fault:
            raise OSError(0, fault.decode(errors="replace"))
        ours.close()
        for descriptor in (0, self._signals, *listeners):
            self._events.register(descriptor, select.POLLIN)

    def _watch(self) -> str:
        """Returns why the command, or what it left running, has to be ended."""
        next_check = time.monotonic() + CHECK_SECONDS
        deadline, why = None, ""
        while self._reap():
            now = time.monotonic()
            if self._status is not None and not self._spec.linger and deadline is None:
                deadline, why = now + GRACE_SECONDS, "leftovers"
            if deadline is not None and now >= deadline:
                return why
            if self._overdraws_disk():
                return "disk"
            if self._spec.scratch and now >= next_check:
                if self._proxy:
                    self._proxy.keeper.notice_closed_files()
                    self._proxy.keeper.sync()
                now = time.monotonic()
                if limit := self._passed_limit():
                    return limit
                next_check = time.monotonic() + max(CHECK_SECONDS, 20 * (time.monotonic() - now))
            pause = self._next_disk_check - time.monotonic()
            if self._spec.scratch or deadline:
                pause = min(pause, CHECK_SECONDS)
            if self._serve(pause) and why != "stopped":
                self._signal_all(signal.SIGTERM)
                deadline, why = time.monotonic() + GRACE_SECONDS, "stopped"
        return why if why == "stopped" else ""

    def _overdraws_disk(self) -> bool:
        if time.monotonic() >= self._next_disk_check:
            if self._disk.overdrawn():
                return True
            self._next_disk_check = time.monotonic() + min(self._disk.safe_seconds(), 1)
        return False

    def _check_abort(self) -> None:
        """A long copy must not keep the command from being ended."""
        if self._overdraws_disk() or select.select([0], [], [], 0)[0]:
            raise refuse(errno.ECANCELED)

    def _serve(self, seconds: float) -> bool:
        """Returns whether the command is to stop."""
        stop = False
        for descriptor, event in self._events.poll(max(0, seconds) * 1000):
            if descriptor == self._signals:
                stop |= signal.SIGTERM in os.read(descriptor, 4096)
            elif descriptor and self._broker and event & select.POLLIN:
                self._broker.answer()
            else:
                self._events.unregister(descriptor)
                stop |= descriptor == 0
        return stop

    def _passed_limit(self) -> str:
        _, newest = tree.machine_tasks()
        if not newest or newest != self._newest_pid:
            self._pids, self._newest_pid = tree.descendants(), newest
        if len(self._pids) > self._spec.processes:
            return "processes"
        return "memory" if tree.use_more_than(self._pids, self._spec.memory) else ""

    def _reap(self) -> bool:
        """Returns whether any process is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._child:
                    self._status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _signal_all(self, number: int) -> None:
        # A process group is signalled atomically, so a process cannot escape by forking.
        groups = {self._child} if self._status is None or not LINUX else set()
        for pid in tree.descendants():
            with contextlib.suppress(OSError):
                groups.add(os.getpgid(pid))
        for group in groups - {os.getpgrp()}:
            with contextlib.suppress(OSError):
                os.killpg(group, number)

    def _kill_all(self) -> None:
        if not LINUX:
            self._signal_all(signal.SIGKILL)
        give_up = time.monotonic() + 10  # What `sudo` started on the host may not be ours to kill.
        while self._reap() and time.monotonic() < give_up:
            self._signal_all(signal.SIGKILL)
            time.sleep(0.005)


def _exec_confined(spec: Spec, supervisor: socket.socket) -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(spec.cwd)
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if LINUX:
        kernel.prctl(kernel.PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if spec.scratch:
        _set_limits(spec)
        kernel.restrict_files(spec.newest_abi, [*spec.readable, f"/proc/{os.getpid()}"], spec.writable + DEVICES)
        listener = seccomp.confine(spec.newest_abi, network=spec.network, links=spec.links)
        supervisor.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, _DESCRIPTOR.pack(listener))])
        os.close(listener)
    os.execve(spec.argv[0], spec.argv, spec.env)


def _set_limits(spec: Spec) -> None:
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_DATA: spec.memory + RESERVE_BYTES}
    # A sparse file takes no room, but one larger than the disk could never be backed up or sent.
    if largest := max(status.f_blocks * status.f_frsize for status in map(os.statvfs, spec.disks)):
        limits[resource.RLIMIT_FSIZE] = largest
    if running := tree.machine_tasks()[0]:  # This limit counts all of the user's threads, and does not bind root.
        limits[resource.RLIMIT_NPROC] = running + 4 * spec.processes
    for kind, limit in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard),) * 2)
    # When the machine runs short, the command gives way before the server does.
    with contextlib.suppress(OSError):
        os.nice(10)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
        score.write(b"1000")
