"""The child's side of `brain.core.base.workers`."""

import os
import pickle
import pkgutil
import queue
import resource
import signal
import sys
import threading

from brain.core.base import wire
from brain.core.base.errors import Problem, system_words

_server: wire.Server | None = None
_current_call = 0


def progress(value: object = None) -> None:
    """Passes a value to the caller's `on_progress`, and restarts its time limit."""
    if _server:
        _server.send("progress", _current_call, value)


def _listen(server: wire.Server, waiting: "queue.SimpleQueue[tuple[int, bytes]]") -> None:
    for number, _, (request,) in server.calls():
        waiting.put((number, request))
    os.killpg(0, signal.SIGKILL)  # The server is gone, so this goes too, with whatever it started.


def main() -> None:
    global _server, _current_call
    _server, memory_mb = wire.Server(wire.PICKLE), int(sys.argv[1])
    if memory_mb and sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 2**20,) * 2)
    os.nice(5)  # Chats come first.
    waiting: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(_server, waiting), daemon=True).start()
    while True:
        _current_call, request = waiting.get()
        progress()  # The first one confirms the call.
        try:
            function, args = pickle.loads(request)
            if isinstance(function, str):
                function = pkgutil.resolve_name(function)
            _server.send("result", _current_call, function(*args))
        except Problem as problem:
            _server.send("failure", _current_call, problem)
        except MemoryError:
            _server.send("failure", _current_call, f"The work needs more than its limit of {memory_mb} MB of memory.")
        except Exception as error:
            _server.send("failure", _current_call, system_words(error) or f"{type(error).__name__}: {error}")
