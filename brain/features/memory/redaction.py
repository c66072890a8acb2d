"""Takes the sentences that hold some words out of text, and out of the journal."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from brain.core.base import words
from brain.core.base.errors import Problem
from brain.core.base.messages import Text, load_parts
from brain.core.base.phrases import shorten
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.store.reading import Queries
from brain.core.store.tables import Table

GONE = "[forgotten]"
TITLE_LENGTH = 60
REACH = 300
"""How far from the words a sentence is taken to go, in characters."""
_KEPT_KEYS = frozenset("type id call_id name path mime chat sender kind".split())
_MARKS = "[\u0640\u064b-\u0652\u0670]*"
_ALEF = "[\u0622\u0623\u0625\u0627]"  # typed with or without its hamza
_ACCENTS = "[\u0300-\u036f]*"
_LATIN = (range(0xC0, 0x250), range(0x1E00, 0x1F00))
# Text with an accent, as itself or as JSON spells it out.
_ACCENTED = ("*[\xc0-\u036f\u1e00-\u1eff]*", r"*\u[01][0-3e]*")
_BOUNDARY = re.compile(r"\n|[.!?؟] |[。！？]")
_OWNER_SECTION = re.compile(
    r"(?:(?<=# About the user\n)|(?<=# About the owner\n)).*?(?=\n\n# (?:The \w+'s instr|More skills)|\Z)", re.DOTALL
)

Change = Callable[[str], str]


class Cell(NamedTuple):
    table: str
    column: str
    value: str
    row: int | None
    conversation: int | None
    is_record: bool = False
    is_signed: bool = False


class Phrase:
    """Whole words in order, whatever their case, their Arabic vowel marks and the signs between them.

    A letter typed bare also finds it with an accent. One typed with an accent is meant so: résumé spares resume.
    """

    def __init__(self, text: str) -> None:
        pieces = [piece for piece in re.split(r"[\s!-/:-@\[-`{-~’]+", re.sub(_MARKS, "", text)) if piece]
        if GONE in text:  # an earlier forgetting has reached this request itself
            raise Problem("Those words are forgotten already.")
        if not words.telling(text) or len(text) > 500 or len("".join(pieces).encode(errors="replace")) < 3:
            raise Problem("Give the telling words to forget, such as a name or a number: 3 to 500 characters.")
        # These scripts join words to each other.
        letter = rf"[^\W_{words.UNSPACED}\u0590-\u06ff]"
        start = f"(?<!{letter})" if re.match(letter, pieces[0]) else ""
        end = f"(?!{letter})" if re.match(letter, pieces[-1][-1]) else ""
        self.pattern = re.compile(start + r"[\W_]{0,8}".join(map(_spellings, pieces)) + end, re.IGNORECASE)
        self.clue = max(pieces, key=len)

    def sentences(self, text: str) -> Iterator[tuple[int, int]]:
        done = 0
        for found in self.pattern.finditer(text):
            if found.end() > done:
                low, high = max(done, found.start() - REACH), min(len(text), found.end() + REACH)
                start = max((b.end() for b in _BOUNDARY.finditer(text, low, found.start())), default=low)
                stop = _BOUNDARY.search(text, found.end(), high)
                done = stop.start() + len(stop[0].strip()) if stop else high
                yield start, done

    def redact(self, text: str) -> str:
        kept, done = [], 0
        for start, end in self.sentences(text):
            kept += [text[done:start], GONE]
            done = end
        return "".join(kept) + text[done:]


def _spellings(piece: str) -> str:
    marked = re.sub("[\u0621-\u064a]", lambda letter: letter[0] + _MARKS, re.escape(piece))
    return re.sub("[A-Za-z]", lambda letter: _with_accents(letter[0].lower()), re.sub(_ALEF, _ALEF, marked))


@functools.cache
def _with_accents(letter: str) -> str:
    forms = "".join(chr(code) for block in _LATIN for code in block if words.fold(chr(code)) == letter)
    return f"[{letter}{forms}]{_ACCENTS}"


def applied(change: Change, cell: Cell) -> str:
    """JSON stays JSON of the same shape."""
    if cell.table == "prefixes":  # the program's own rules stay whole
        prefix = json.loads(cell.value)
        system = _OWNER_SECTION.sub(lambda section: change(section[0]), prefix["system"])
        return cell.value if system == prefix["system"] else json.dumps(prefix | {"system": system})
    if cell.is_record and cell.value.isdecimal():  # a row's id
        return cell.value
    return str(_walk(change, cell.value, _KEPT_KEYS if cell.is_record else frozenset()))


def _walk(change: Change, value: Any, kept: frozenset[str]) -> Any:
    if isinstance(value, dict):
        inside = {key: frozenset() if key in ("arguments", "text") else kept for key in value}
        return {key: item if key in kept else _walk(change, item, inside[key]) for key, item in value.items()}
    if isinstance(value, list):
        return [_walk(change, item, kept) for item in value]
    if isinstance(value, str) and value.startswith(("[", "{", '"')):
        try:
            inner = json.loads(value)
            new = _walk(change, inner, kept)
        except (ValueError, RecursionError):
            return change(value)
        return value if new == inner else json.dumps(new, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, str):
        return change(value)
    return GONE if type(value) in (int, float) and not kept and change(str(value)) != str(value) else value


def find(journal: Queries, tables: Iterable[Table], clue: str, change: Change) -> list[Cell]:
    """The values that `change` would alter. All of them hold `clue`, in some case or with accents."""
    # SQLite ignores only ASCII's case, and JSON may spell out any other letter.
    like = "%" + re.sub("[^ -~]+", "%", clue) + "%"
    accented = _ACCENTED if re.fullmatch(r"\S*[A-Za-z]\S*", clue) else ()
    cells = []
    for table in tables:
        place = f"{'NULL' if table.forget_rows else 'rowid'}, {'conversation' if table.in_conversation else 'NULL'}"
        records, signed = table.records.split(), table.signed.split()
        for column in (*table.text.split(), *records, *signed):
            holds = f"({column} LIKE ?{f' OR {column} GLOB ?' * len(accented)}) AND typeof({column}) = 'text'"
            sql = f"SELECT {column}, {place} FROM {table.name} WHERE {holds} AND {table.forget_only.get(column, '1')}"
            for value, row, conversation in journal.all(sql, like, *accented):
                cell = Cell(table.name, column, value, row, conversation, column in records, column in signed)
                if applied(change, cell) != value:
                    cells.append(cell)
    return cells


def rewrite(tx: Tx, cells: list[Cell], change: Change) -> None:
    for cell in cells:
        if cell.row is None:
            tx.run(f"DELETE FROM {cell.table} WHERE {cell.column} = ?", cell.value)
        elif now := tx.value(f"SELECT {cell.column} FROM {cell.table} WHERE rowid = ?", cell.row):
            new = None if cell.is_signed else applied(change, cell._replace(value=now))
            tx.run(f"UPDATE {cell.table} SET {cell.column} = ? WHERE rowid = ?", new, cell.row)
            if cell[:2] == ("messages", "parts") and new:
                _retitle(tx, cell.conversation, now, new)
    for conversation in {cell.conversation for cell in cells if cell.conversation}:
        conversations.revise(tx, conversation)


def _retitle(tx: Tx, conversation: int | None, old: str, new: str) -> None:
    """A title is the start of the first message, and may end just short of the words."""
    before, after = (
        shorten(next((part.text for part in load_parts(parts) if isinstance(part, Text)), ""), TITLE_LENGTH)
        for parts in (old, new)
    )
    if (found := conversations.find(tx, conversation)) and found.title == before:
        conversations.update(tx, found.id, title=after)
