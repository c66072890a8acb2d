"""The journal names files by their whole paths, so a home that has moved must have those rewritten."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable

from brain.core.base.home import MEMBERS, Home
from brain.core.store.tables import Table

_FOLDERS = "workspace workspace/brain workspace/files workspace/uploads workspace/tool-output pictures spool downloads"


def places(home: Home) -> dict[str, str]:
    """Each spelling of a folder that the journal may name, and the folder's name within the home."""
    homes = ["", *(f"{MEMBERS}/{folder.name}/" for folder in home.members.glob("*"))]
    paths = {home.root / (prefix + name): prefix + name for prefix in homes for name in _FOLDERS.split()}
    return {str(spelling): name for path, name in paths.items() for spelling in (path, path.resolve())}


def relocate(journal: sqlite3.Connection, tables: Iterable[Table], old: dict[str, str], home: Home) -> None:
    moves = {path: new for path, name in old.items() if (new := str(home.root / name)) != path}
    if not moves:
        return
    in_json = {
        json.dumps(path, ensure_ascii=only_ascii)[1:-1]: json.dumps(new, ensure_ascii=False)[1:-1]
        for path, new in moves.items()
        for only_ascii in (True, False)
    }
    journal.create_function("moved", 1, _mover(moves), deterministic=True)
    journal.create_function("moved_in_json", 1, _mover(in_json), deterministic=True)
    for table in tables:
        there = {row[1] for row in journal.execute(f"PRAGMA table_info({table.name})")}  # An older journal lacks some.
        for move, columns in (("moved", table.paths), ("moved_in_json", table.json_paths)):
            for column in there.intersection(columns.split()):
                moved = f"{move}({column})"
                journal.execute(f"UPDATE OR IGNORE {table.name} SET {column} = {moved} WHERE {column} != {moved}")


def _mover(moves: dict[str, str]) -> Callable[[str | bytes | None], str | bytes | None]:
    """Only whole paths move: /data/spool is no part of https://example.org/data/spool or of /data/spooled."""
    longest_first = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    pattern = re.compile(rf"(?:(?<![\w.-])|(?<=\\[nt]))(?:{longest_first})(?![\w-]|\.\w)")

    def move(text: str | bytes | None) -> str | bytes | None:
        if isinstance(text, bytes):  # a path that is not UTF-8
            return os.fsencode(move(os.fsdecode(text)) or "")
        if not text or not any(path in text for path in moves):
            return text
        return pattern.sub(lambda found: moves[found[0]], text)

    return move
