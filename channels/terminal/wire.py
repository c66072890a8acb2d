"""The local socket, and its frames: one JSON object on each line. docs/start/terminal.md lists them."""

import asyncio
import contextlib
import json
import os
import socket
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

Frame = dict[str, Any]
MOST_FRAME_BYTES = 32 * 2**20
_LONGEST_ADDRESS = 100


def listening_socket(path: Path) -> socket.socket:
    """The caller holds the home's lock, so a socket that is already there is a dead server's."""
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with _address(path) as address:
        listener.bind(address)
    path.chmod(0o600)
    return listener


async def connect(path: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    with _address(path) as address:
        return await asyncio.open_unix_connection(address, limit=MOST_FRAME_BYTES)


def write(writer: asyncio.StreamWriter, kind: str, **fields: object) -> None:
    if not writer.is_closing():
        writer.write(json.dumps({"type": kind, **fields}, ensure_ascii=False).encode(errors="replace") + b"\n")


async def frames(reader: asyncio.StreamReader) -> AsyncIterator[Frame]:
    """Ends when the other side goes, however it does."""
    with contextlib.suppress(ConnectionError):
        while (line := await reader.readline()).endswith(b"\n"):
            yield json.loads(line)


@contextlib.contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address is short, so a deep home is reached through a link."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        link = Path(folder, "home")
        link.symlink_to(path.parent)
        yield str(link / path.name)
