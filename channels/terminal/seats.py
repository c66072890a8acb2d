"""Each open client has a chat to itself, so that it gets its own answers. One that is alone has "main".

A seat is a lock that the client holds, so it outlasts a restart of the server and never outlasts the client.
"""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterator
from typing import IO

from brain.core.base.files import try_lock
from brain.core.base.home import Home
from brain.core.store.reading import snapshot

MAIN = "main"
# The journal is read directly, because no server may be running.
_ASKING = """SELECT prompts.chat FROM prompts INDEXED BY prompts_open
    JOIN conversations ON conversations.id = conversation
    WHERE outcome IS NULL AND subject = '' ORDER BY prompts.id DESC"""
_SLEEPING = """SELECT chat FROM calls JOIN turns ON turns.id = turn
    JOIN conversations ON conversations.id = conversation WHERE wake_at IS NOT NULL AND kind = 'chat'"""


@contextlib.contextmanager
def take_seat(home: Home, *, for_command: bool = False) -> Iterator[str]:
    """Prefers the latest chat in which a card waits for its answer, and passes over one whose turn is asleep."""
    asking = _seats(home, _ASKING)
    asleep = [] if for_command else _seats(home, _SLEEPING)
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


def _seats(home: Home, sql: str) -> list[str]:
    # Without a journal that can be read there is nothing to prefer, and the brain will say what is wrong with it.
    with contextlib.suppress(sqlite3.DatabaseError), snapshot(home.journal, patience=5) as journal:
        return [key.split("|")[1] for (key,) in journal.execute(sql) if key.startswith("terminal|")]
    return []
