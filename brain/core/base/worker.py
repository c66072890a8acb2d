"""The child's side of `brain.core.base.workers`."""

import os
import pickle
import pkgutil
import queue
import resource
import signal
import struct
import sys
import threading
from typing import BinaryIO

from brain.core.base.errors import Problem, system_words

LENGTH = struct.Struct("!Q")
_replies: BinaryIO | None = None
_replying = threading.Lock()


def pack(value: object) -> bytes:
    data = pickle.dumps(value)
    return LENGTH.pack(len(data)) + data


def progress(value: object = None) -> None:
    """Passes a value to the caller's `on_progress`, and restarts its time limit."""
    _reply("progress", value)


def _reply(kind: str, value: object) -> None:
    if _replies:
        with _replying:
            _replies.write(pack((kind, value)))
            _replies.flush()


def _listen(requests: BinaryIO, waiting: "queue.SimpleQueue[bytes]") -> None:
    while head := requests.read(LENGTH.size):
        waiting.put(requests.read(*LENGTH.unpack(head)))
    os.killpg(0, signal.SIGKILL)  # The server is gone, so this goes too, with whatever it started.


def serve(memory_mb: int) -> None:
    global _replies
    # Libraries print and read at will, so the pipes move off the standard descriptors.
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if memory_mb and sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 2**20,) * 2)
    os.nice(5)  # Chats come first.
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        try:
            request = waiting.get()
            _reply("started", None)
            function, args = pickle.loads(request)
            _reply("result", (pkgutil.resolve_name(function) if isinstance(function, str) else function)(*args))
        except Problem as problem:
            _reply("failure", problem)
        except MemoryError:
            _reply("failure", Problem(f"The work needs more than its limit of {memory_mb} MB of memory."))
        except Exception as error:
            _reply("failure", Problem(system_words(error) or f"{type(error).__name__}: {error}"))
