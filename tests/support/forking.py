"""Starts the program by forking a process that has already imported it, since imports are four fifths of a start.

Each start is still a process of its own, with its own environment, and runs the program's own entry point.
`wolfeel` commands other than `serve`, WhatsApp's tests, the wheel's test and the benchmarks start from nothing.
"""

import atexit
import functools
import gc
import importlib
import os
import runpy
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection, Pipe

IMPORTED = """bot.cli.serve bot.server channels.telegram.channel channels.markup.parser httpcore
    anyio._backends._asyncio pydantic.main pydantic.fields pydantic.types pydantic.type_adapter""".split()
READ_AT_START = ("PYTHON", "LANG", "LC_")  # by the interpreter, so that a fork is too late for them


def can_fork(command, env, usual_env):
    if "-c" in command:  # Such code may count on running before the imports.
        return False
    changed = {name for name, _ in env.items() ^ usual_env.items()}
    is_ours = os.path.dirname(command[0]) == os.path.dirname(sys.executable)  # noqa: PTH120
    return sys.platform == "linux" and is_ours and not any(name.startswith(READ_AT_START) for name in changed)


class Forked:
    """What tests use of a `subprocess.Popen`."""

    def __init__(self, command, env, usual_env, cwd, log):
        self._parent = _parent(tuple(usual_env.items()))
        self.returncode = None
        self.pid = self._ask("start", command, env, cwd, log)

    def _ask(self, *request):
        self._parent.send(request)
        return self._parent.recv()

    def poll(self):
        if self.returncode is None:
            self.returncode = self._ask("poll", self.pid)
        return self.returncode

    def wait(self):
        while self.poll() is None:
            time.sleep(0.002)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@functools.cache
def _parent(env):
    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        process = subprocess.Popen(command, env=dict(env), pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
    atexit.register(lambda: (process.kill(), process.wait()))
    return ours


def _fork_on_request(tests):
    """Returns only in a child, with what that is to run."""
    while True:
        try:
            request, *details = tests.recv()
        except EOFError:
            sys.exit()
        if request == "poll":
            ended, status = os.waitpid(*details, os.WNOHANG)
            tests.send(os.waitstatus_to_exitcode(status) if ended else None)
        elif pid := os.fork():
            tests.send(pid)
        else:
            return details


def _become(command, env, cwd, log):
    with open(log, "ab") as file:  # noqa: PTH123
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(cwd)
    for name in [name for name in os.environ if not name.startswith(READ_AT_START)]:
        del os.environ[name]
    os.environ.update(env)
    time.tzset()
    sys.argv[:] = [word for word in command if word != "-P"][command[0] == sys.executable :]
    if sys.argv[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for module in IMPORTED:
        importlib.import_module(module)
    # Look-ups are counted as ever, but do not wait for their moment. A server that is not forked does wait.
    importlib.import_module("brain.core.turns.calls").LONGEST_HOLD_SECONDS = 0
    gc.freeze()
    gc.enable()
    with Connection(int(sys.argv[1])) as tests:
        details = _fork_on_request(tests)
    _become(*details)
