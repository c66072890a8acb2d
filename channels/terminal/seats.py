"""Each open client has a chat to itself, so that it gets its own answers. One that is alone has "main".

A seat is a lock that the client holds, so it outlasts a restart of the server and never outlasts the client.
"""

import contextlib
import itertools
from collections.abc import Iterator
from typing import IO

from brain.core.base.files import try_lock
from brain.core.base.home import Home
from channels.terminal import facts

MAIN = "main"


@contextlib.contextmanager
def take_seat(home: Home, *, for_command: bool = False) -> Iterator[str]:
    """Prefers a chat in which a card waits for its answer, and passes over one whose turn is asleep."""
    asking = facts.asking_chats(home)
    asleep = [] if for_command else facts.sleeping_chats(home)
    for seat in itertools.chain(asking, [MAIN], map(str, itertools.count(2))):
        if seat not in asleep and (lock := _lock(home, seat)):
            with lock:
                yield seat
            return


def is_taken(home: Home, seat: str) -> bool:
    if lock := _lock(home, seat):
        lock.close()
    return lock is None


def _lock(home: Home, seat: str) -> IO[str] | None:
    home.terminal.mkdir(exist_ok=True)
    file = (home.terminal / f"{seat}.lock").open("a")
    if not try_lock(file):
        file.close()
        return None
    return file
