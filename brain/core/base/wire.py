"""The messages between the server and a child process. They cross a socket, so that printing cannot disturb them.

A message is four bytes of length, then `(kind, number, value)`. Each side numbers its own calls.

    call      (method, arguments, within), where `within` is the number of the other side's call that it is part of
    cancel    the caller no longer waits
    progress  any value, any number of times, before one of these two:
    result    any value
    failure   a `Problem`, which JSON carries as its text
    event     news that is part of no call
"""

import contextlib
import json
import pickle
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

LENGTH = struct.Struct("!I")


class Codec(NamedTuple):
    dumps: Callable[[object], bytes]
    loads: Callable[[bytes], Any]
    longest: int

    def pack(self, kind: str, number: int, value: object) -> bytes:
        data = self.dumps((kind, number, value))
        return LENGTH.pack(len(data)) + data


JSON = Codec(lambda message: json.dumps(message, default=str).encode(), json.loads, 32 * 2**20)
PICKLE = Codec(pickle.dumps, pickle.loads, 2**32)
"""Only for a child that runs nothing but Wolfeel's own code, since unpickling can run anything."""


def server_socket() -> socket.socket:
    """In a child, whose last argument names it."""
    connection = socket.socket(fileno=int(sys.argv[-1]))
    connection.set_inheritable(False)
    return connection


class Server:
    """The server as a child sees it, if that child has threads and no event loop. One with a loop uses a `Peer`."""

    def __init__(self, codec: Codec) -> None:
        self._socket, self._codec = server_socket(), codec
        self._sending = threading.Lock()

    def calls(self) -> Iterator[tuple[int, str, list[Any]]]:
        """The number, method and arguments of each, until the server closes the socket or dies."""
        with contextlib.suppress(ConnectionError), self._socket.makefile("rb") as stream:
            while head := stream.read(LENGTH.size):
                (size,) = LENGTH.unpack(head)
                if len(data := stream.read(size)) < size:
                    return
                kind, number, value = self._codec.loads(data)
                if kind == "call":
                    yield number, value[0], value[1]

    def send(self, kind: str, number: int, value: object) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._socket.sendall(self._codec.pack(kind, number, value))
