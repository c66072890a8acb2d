"""Queries run on a private copy, so that nothing is written to the file or beside it."""

import contextlib
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.toolkit.formats.kinds import kind_at
from skills.spreadsheets.arithmetic import Arithmetic, quoted, unchecked
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import line_of, page, text_of
from skills.spreadsheets.currencies import Money
from skills.spreadsheets.mixing import Mixing, unguarded
from skills.spreadsheets.shifts import check_differences
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table

LARGEST_MB = 2000
_PRAGMAS = re.compile(r"table_(x?info|list)|index_(x?info|list)|foreign_key_list|data_version")
_TYPES = {"number": "REAL", "time": "TEXT COLLATE hours"}
_EMPTY = "It has no tables."
_READ_ONLY = "Only a query that reads can run here: no writes, ATTACH or settings."
Doubts = dict[tuple[str, str], str]  # by table and column, why it may not be read
_SCHEMA = "SELECT sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"


def run(paths: list[Path], query: str, hints: Hints, seconds: float, room: int) -> str:
    is_database = len(paths) == 1 and kind_at(paths[0]) == "sqlite"
    if not is_database and paths[0].suffix.lower() in (".db", ".sqlite", ".sqlite3") and len(paths) == 1:
        raise Problem(f"{paths[0].name} is not a SQLite database, or it is encrypted.")
    # An empty name gives a database that spills to a temporary file.
    with contextlib.closing(_copy(paths[0]) if is_database else sqlite3.connect("")) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        arithmetic = Arithmetic(database)
        mixing = Mixing(database, arithmetic)
        if is_database:
            arithmetic.watch_tables()
        listed, notes, doubts = ([], [], {}) if is_database else _load(database, paths, query, hints, mixing)
        schema = "\n".join(listed or (" ".join(sql.split()) for (sql,) in database.execute(_SCHEMA)))
        if not query.strip():
            return "\n".join([*notes, schema or _EMPTY])
        check_differences(database, query)
        refusals = _restrict(database, doubts, time.monotonic() + seconds)
        try:
            cursor = database.execute(arithmetic.checked(mixing.guarded(query)))
            if not cursor.description:
                raise Problem(_READ_ONLY)
            head = [*notes, line_of(unguarded(unchecked(column[0])) for column in cursor.description)]
            lines = enumerate(map(line_of, cursor))
            shown = page(head, lines, 0, room, "[Only the first {0} rows. Narrow the query, or page with OFFSET.]")
            return arithmetic.note + shown
        except sqlite3.Error as error:
            if arithmetic.refusal:
                raise Problem("\n".join([arithmetic.refusal, *notes])) from None
            if refusals or "readonly" in str(error):
                raise Problem(refusals[0] if refusals else _READ_ONLY) from None
            if "hours_between" in query and "user-defined" in str(error):
                raise Problem("hours_between takes times of day, such as 22:00. Use julianday() on dates.") from None
            if str(error) == "interrupted":
                raise Problem(f"The query was stopped at its limit of {seconds:g} s. Simplify it.") from None
            raise Problem(f"SQLite says: {error}. " + (f"The tables are:\n{schema}" if schema else _EMPTY)) from None


def _copy(path: Path) -> sqlite3.Connection:
    """The copy is unlinked once open, so it is gone however the worker ends."""
    with tempfile.TemporaryDirectory() as folder:
        if not any(_copy_files(path, Path(folder)) for _ in range(3)):
            raise Problem(f"{path.name} keeps changing while it is read. Try again, or query a backup.")
        database = sqlite3.connect(Path(folder, "copy"))
        try:
            database.executescript(f"PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; {_SCHEMA}")
        except sqlite3.Error as error:
            database.close()
            raise Problem(f"{path.name} is cut short or damaged ({error}). Ask for it again.") from None
    return database


def _copy_files(path: Path, folder: Path) -> bool:
    """With the logs, which hold the latest changes. False if the database changed meanwhile."""
    with open_resolved(path) as main:
        before = os.fstat(main.fileno())
        if before.st_size > LARGEST_MB << 20:
            raise Problem(f"{path.name} is over the limit of {LARGEST_MB} MB. Use sqlite3 in the shell.")
        for end in ("", "-wal", "-journal"):
            (copy := folder / f"copy{end}").unlink(missing_ok=True)
            source = Path(f"{path}{end}")
            with contextlib.suppress(FileNotFoundError), open_resolved(source) as old, copy.open("wb") as new:
                shutil.copyfileobj(old, new)
        return os.fstat(main.fileno()).st_mtime_ns == before.st_mtime_ns


def _load(
    database: sqlite3.Connection, paths: list[Path], query: str, hints: Hints, mixing: Mixing
) -> tuple[list[str], list[str], Doubts]:
    """Fills the tables that the query names. Returns a line about each table, the notes and the doubts."""
    listed, notes, doubts = list[str](), list[str](), Doubts()
    sheets: dict[str, tuple[Book, str]] = {}
    for book in (Book(path, encoding=hints.encoding) for path in paths):
        notes += book.notes
        for sheet in book.names:
            name = sheet if len(paths) == 1 or book.text else f"{book.path.stem}_{sheet}"
            name = re.sub(r"^(?=\d|sqlite_|$)", "t_", re.sub(r"\W+", "_", name).strip("_").lower())
            while name in sheets:
                name += "_2"
            sheets[name] = book, sheet
    if len(sheets) == 1 and query and not re.search(rf"(?i)\b(from|join)\W+{name}\b", query):
        sheets = {"data": sheets[name]}
    for name, (book, sheet) in sheets.items():
        if query.strip() and len(sheets) > 1 and name not in query.lower():
            listed.append(name)
            continue
        if not (table := Table(book.grid(sheet), hints)).names:
            continue
        money = Money(table, marks := book.marks(sheet), hints)
        hidden = marks.notes() + (["This sheet is hidden."] if sheet in book.hidden else [])
        notes += [f"{name}: {note}" if len(sheets) > 1 else note for note in money.notes() + hidden]
        columns = money.columns
        mixing.currencies |= {title.casefold(): by for title, by in money.parted.items()}
        mixing.sides |= set(money.sided.values())
        mixing.unsummable |= {title.casefold(): table.unsummable for title in columns if table.unsummable}
        doubts |= {(name, title): column.doubt for title, column in columns.items() if column.doubt}
        # REAL for whole numbers too, or 1 / 2 would be 0.
        types = ", ".join(f"{quoted(t)} {_TYPES.get(c.kind, 'TEXT')}" for t, c in columns.items())
        mixing.arithmetic.watch(t for t, c in columns.items() if not c.only_numbers())
        listed.append(f"{name} ({types}): {table.count:,} rows")
        database.execute(f"CREATE TABLE {quoted(name)} ({types})")
        if query.strip():
            plain = [(float, int, type(None)) if c.kind == "number" else (type(None),) for c in columns.values()]
            records = (zip(record, plain, strict=True) for record in money.records())
            rows = ([value if type(value) in kept else text_of(value) for value, kept in pairs] for pairs in records)
            database.executemany(f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(columns))})", rows)
    database.commit()
    return listed, notes, doubts


def _restrict(database: sqlite3.Connection, doubts: Doubts, deadline: float) -> list[str]:
    """Returns the list that the reasons for refusals go into."""
    refusals: list[str] = []

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and not _PRAGMAS.fullmatch(first or "")):
            refusals.append(_READ_ONLY)
        elif action == sqlite3.SQLITE_READ and (doubt := doubts.get((first or "", second or ""))):
            refusals.append(f"In the column {second}, {doubt}.")
        return sqlite3.SQLITE_DENY if refusals else sqlite3.SQLITE_OK

    database.executescript("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2**26)
    if sys.version_info >= (3, 12):  # Otherwise a misspelt "column" is taken for a string.
        database.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
    database.set_authorizer(authorize)
    database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    return refusals
