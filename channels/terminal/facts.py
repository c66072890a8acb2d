"""What a client must know to choose its seat, read from the journal because no server may be running."""

import contextlib
import sqlite3

from brain.core.base.home import Home
from brain.core.store.reading import snapshot


def asking_chats(home: Home) -> list[str]:
    """Those in which a turn waits for an answer, the latest first."""
    sql = """SELECT prompts.chat FROM prompts INDEXED BY prompts_open
        JOIN conversations ON conversations.id = conversation
        WHERE outcome IS NULL AND subject = '' ORDER BY prompts.id DESC"""
    return _seats(home, sql)


def sleeping_chats(home: Home) -> list[str]:
    sql = """SELECT chat FROM calls JOIN turns ON turns.id = turn JOIN conversations ON conversations.id = conversation
        WHERE wake_at IS NOT NULL AND kind = 'chat'"""
    return _seats(home, sql)


def _seats(home: Home, sql: str) -> list[str]:
    # Without a journal that can be read there is nothing to prefer, and the brain will say what is wrong with it.
    with contextlib.suppress(sqlite3.DatabaseError), snapshot(home.journal, patience=5) as journal:
        return [key.split("|")[1] for (key,) in journal.execute(sql) if key.startswith("terminal|")]
    return []
