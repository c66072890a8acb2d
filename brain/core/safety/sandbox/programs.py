"""Runs a program in the sandbox: `await run(home, ["ffmpeg", "-i", ...], readable=[source])`."""

import asyncio
import contextlib
import fcntl
import marshal
import os
import secrets
import select
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from brain.core.base import disk
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.safety.sandbox import policy

KEPT_BYTES = 2**16
_CHUNK, _LARGEST_PIPE = 2**18, 2**20
# Without `site`, Python starts in half the time.
_SUPERVISOR = "import sys; sys.path.append(sys.argv[1]); from brain.core.safety.sandbox.supervisor import main; main()"
_PROGRAM = str(Path(__file__).resolve().parents[4])
_known_to_work = False


@dataclass(frozen=True)
class Limits:
    """For a command and all that it starts, together."""

    memory_mb: int = min(4096, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**21)
    processes: int = 256
    reserve_mb: int | None = None  # of the disk, if not the usual share
    newest_abi: int = 99  # Landlock is used no further than this version, which shows how an older kernel behaves


@dataclass(frozen=True)
class Record:
    """Where a program's changes are kept. `context.changes.recording` gives one."""

    log: Path
    copies: Path


@dataclass(frozen=True)
class Finished:
    status: int  # negative for the signal that ended it
    cut_short: Literal["", "timeout", "stopped", "memory", "processes", "disk", "leftovers"]
    """With "leftovers", the program itself finished, and what it had left running was ended."""
    output: bytes  # the end of standard output and error together, unmasked
    lacked_room: bool = False  # a change was refused, because it or the copy to undo it would take the disk's reserve

    @property
    def lines(self) -> list[str]:
        """Of the output. Only whole ones, since half of a secret is not masked."""
        lines = self.output.decode(errors="replace").splitlines()
        return lines[1:] if len(self.output) >= KEPT_BYTES else lines


async def unavailable(home: Home) -> str:
    """Why there is no sandbox here, as a clause; empty if there is one."""
    global _known_to_work
    if sys.platform != "linux" or os.uname().machine not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return "the sandbox needs 64-bit Linux on x86 or ARM"
    if not _known_to_work:
        try:
            trial = await run(home, ["/bin/sh", "-c", 'exec chmod u+w "$TMPDIR"'], timeout=30)
        except Problem as problem:
            return f"the sandbox does not work here ({problem})"
        if trial.status:
            return f"the sandbox does not work here (a trial ended with status {trial.status}; see Yama's ptrace_scope)"
        _known_to_work = True
    return ""


def check_allowed(home: Home, *, host: bool, network: bool) -> None:
    """Other people's files are on the host, and the owners' services on its network."""
    if home.is_member and (host or network):
        raise Problem("Only an owner's commands can use the network or run outside the sandbox.")


def scratch_folder(home: Home) -> Path:
    return home.cache / "sandbox"


async def run(
    home: Home,
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    readable: Sequence[Path] = (),
    writable: Sequence[Path] = (),
    env: Mapping[str, str] | None = None,
    timeout: float | None = 120,
    network: bool = False,
    host: bool = False,
    workspace: bool = True,
    record: Record | None = None,
    linger: bool = False,
    limits: Limits = Limits(),
    on_output: Callable[[bytes], None] | None = None,
) -> Finished:
    """Raises `Problem` if it cannot start; it never runs unconfined unless `host` says so. Cancelling ends it.

    `readable` and `writable` are resolved paths that exist and have passed the gate. With `linger`, it lasts until
    all that the program started has ended. `on_output` is called in a thread, and with b"" at the end. Without
    `workspace`, files/, uploads/ and the skills are closed too. Without a `record`, files/ can only be read.
    """

    def spec() -> dict[str, Any]:
        reserve = disk.reserve(home.root) if limits.reserve_mb is None else limits.reserve_mb * 2**20
        # The owner approved what runs unconfined, so it is ended only when the journal is about to stop.
        plan: dict[str, Any]
        plan = {"env": policy.host_environment(), "scratch": "", "disks": [str(home.root)], "reserve": reserve // 4}
        if not host:
            plan = _confinement(home, readable, writable, network, workspace, limits) | {"reserve": reserve}
            if record and workspace:
                record.log.parent.mkdir(parents=True, exist_ok=True)
                plan["record"] = (str(home.files.resolve()), str(record.log), str(record.copies))
        environment = {**plan["env"], **(env or {})}
        if not (program := shutil.which(argv[0], path=environment.get("PATH"))):
            raise Problem(f"{argv[0]} is not installed in a system folder.")
        return plan | {
            "argv": [program, *argv[1:]],
            "cwd": str(cwd or home.files),
            "env": environment,
            "linger": linger,
        }

    check_allowed(home, host=host, network=network)
    if any("\0" in text for text in (*argv, *(env or {}).values())):
        raise Problem("A command cannot hold a NUL character.")
    ours, theirs = socket.socketpair()
    outcome: Future[Finished] = Future()
    outcome.set_running_or_notify_cancel()
    # A thread of its own, since a job may last for days, and a flood of output must not hold up the event loop.
    threading.Thread(target=_supervise, args=(spec, ours.dup(), theirs, on_output, outcome), daemon=True).start()
    return await _wait(asyncio.wrap_future(outcome), ours, timeout)


async def _wait(finished: asyncio.Future[Finished], supervisor: socket.socket, timeout: float | None) -> Finished:
    try:
        await asyncio.wait([finished], timeout=timeout)
    finally:
        timed_out = not finished.done()
        with supervisor, contextlib.suppress(OSError):
            supervisor.shutdown(socket.SHUT_WR)
        # Even when cancelled, so that whatever comes next finds the command gone.
        try:
            await asyncio.wait([finished], timeout=15)
        finally:
            if not finished.cancel():
                finished.exception()  # seen, so that asyncio does not log it if nobody is left to ask
    if finished.cancelled():
        raise Problem("The command could not be ended, and may still be running.")
    result = finished.result()
    return replace(result, cut_short="timeout") if timed_out and result.cut_short == "stopped" else result


def _confinement(
    home: Home, readable: Sequence[Path], writable: Sequence[Path], network: bool, workspace: bool, limits: Limits
) -> dict[str, Any]:
    for folder in (scratch_folder(home), home.files):
        folder.mkdir(parents=True, exist_ok=True)
    scratch = scratch_folder(home).resolve() / secrets.token_hex(6)
    shared = [home.uploads.resolve(), home.skills.resolve()] if workspace else []
    files = [home.files] if workspace else []
    written = [scratch.parent, home.root, *files]
    return {
        "env": policy.sandbox_environment(f"{scratch}/tmp", network=network),
        "scratch": str(scratch),
        "readable": [*policy.readable(home, [*shared, *readable]), *(str(folder.resolve()) for folder in files)],
        "writable": [f"{scratch}/tmp", *map(str, writable)],
        "record": None,
        "disks": list({folder.stat().st_dev: str(folder) for folder in written}.values()),
        "network": network,
        # A link put in a path between its check and its use could lead a tool into another person's home.
        "links": not (home.is_member and workspace),
        "keep_file_access": policy.needs_file_access(home),
        "memory": limits.memory_mb * 2**20,
        "processes": limits.processes,
        "newest_abi": limits.newest_abi,
    }


def _supervise(
    spec: Callable[[], dict[str, Any]],
    ours: socket.socket,
    theirs: socket.socket,
    on_output: Callable[[bytes], None] | None,
    outcome: Future[Finished],
) -> None:
    with contextlib.ExitStack() as stack:
        try:
            with ours:
                with theirs:
                    command = [sys.executable, "-I", "-S", "-c", _SUPERVISOR, _PROGRAM]
                    pipes: dict[str, Any] = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                    env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
                    child = subprocess.Popen(command, cwd="/", env=env, start_new_session=True, **pipes)
                stack.enter_context(child)
                assert child.stdout
                try:
                    ours.sendall(marshal.dumps(spec()))
                    output = _drain(child.stdout.fileno(), ours, on_output or (lambda _: None))
                    outcome.set_result(_finished(ours.recv(2**14), output))
                finally:
                    with contextlib.suppress(OSError):
                        ours.shutdown(socket.SHUT_WR)
        except Exception as error:
            outcome.set_exception(Problem(str(error)) if isinstance(error, OSError) else error)


def _drain(pipe: int, supervisor: socket.socket, on_output: Callable[[bytes], None]) -> bytes:
    """Until the supervisor reports, which it does once nothing is left that could write."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _CHUNK)
    os.set_blocking(pipe, False)
    events, kept, reported = select.poll(), b"", False
    for descriptor in (pipe, supervisor.fileno()):
        events.register(descriptor, select.POLLIN)
    while not reported:
        reported = supervisor.fileno() in dict(events.poll())
        with contextlib.suppress(BlockingIOError):
            if chunk := os.read(pipe, _LARGEST_PIPE if reported else _CHUNK):
                on_output(chunk)
                kept = (kept + chunk[-KEPT_BYTES:])[-KEPT_BYTES:]
    on_output(b"")
    return kept


def _finished(message: bytes, output: bytes) -> Finished:
    if not message:
        raise Problem("The command's supervisor was killed, so its outcome is unknown.")
    report = marshal.loads(message)
    if "fault" in report:
        raise Problem(report["fault"])
    status = -9 if report["status"] is None else report["status"]
    return Finished(status, report["cut_short"], output, report["lacked_room"])
