"""Finds passages of the manual. The index takes a moment to build, so none is kept in memory."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from brain.core.base import words

FOLDERS = ("start", "chats", "using", "tools", "running", "reference")
OVERVIEW = "using/overview.md"
PASSAGE = 500  # characters, after which the next paragraph or row begins another
ANSWER = 2400
MOST_PASSAGES = 4
_ABOUT_IT_ALL = {"capab", "featu", "abili", "able", "help", "wolfe", "thing", "overv", "every", "good", "offer", "else"}
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")


class Passage(NamedTuple):
    page: str
    heading: str
    text: str
    columns: str = ""  # of the table that it is a row of


def folder() -> Path:
    """A wheel has the pages beside this file, and a clone has them in docs/."""
    here = Path(__file__).parent
    return here / "pages" if (here / "pages").is_dir() else here.parents[1] / "docs"


def search(query: str) -> str:
    if words.gist(query) <= _ABOUT_IT_ALL:
        return _text(folder() / OVERVIEW).partition("\n\n## ")[0]
    # The list of tools is for tool_search to give, with their arguments.
    pages = [page for name in FOLDERS for page in sorted((folder() / name).glob("*.md")) if page.name != "tools.md"]
    passages = [passage for page in pages for passage in _passages(_text(page))]
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute(f"CREATE VIRTUAL TABLE texts USING fts5(page, heading, text, tokenize='{words.TOKENIZER}')")
        sql = "INSERT INTO texts (rowid, page, heading, text) VALUES (?, ?, ?, ?)"
        index.executemany(sql, ((n, *map(words.indexed, passage[:3])) for n, passage in enumerate(passages)))
        wanted = " OR ".join(map(words.expression, words.telling(query)[: words.MOST_TERMS]))
        rows = index.execute("SELECT rowid, bm25(texts) FROM texts WHERE texts MATCH ?", (wanted,)).fetchall()
    # A page begins with how to use it, and goes on to details. The best match has the lowest score.
    rows.sort(key=lambda row: row[1] * {"How to": 1.6, "": 1.3, "In a chat": 1.2}.get(passages[row[0]].heading, 1))
    shown: list[str] = []
    for page, heading, text, columns in (passages[n] for n, _ in rows[:MOST_PASSAGES]):
        if not shown or sum(map(len, shown)) + len(text) < ANSWER:
            shown.append("\n".join(filter(None, [f"## {page}: {heading}".removesuffix(": "), columns, text])))
    return "\n\n".join(shown) or "The manual has none of these words. Try others, in English. /help lists the commands."


def _text(page: Path) -> str:
    return _LINK.sub(r"\1", re.sub(r"<!--.*-->|<img .*>|!\[.*\)", "", page.read_text("utf-8"))).strip()


def _passages(text: str) -> Iterator[Passage]:
    """Each row of a table, and a few paragraphs at a time."""
    page = heading = held = ""
    for block in [*re.findall(r"(?ms)^```.*?^```|^[^\n].*?(?=\n\n|\Z)", text), "#"]:
        if held and (block[0] in "#|" or (len(held) > PASSAGE and not held.endswith(":"))):
            yield Passage(page, heading, held)
            held = ""
        if block.startswith("#"):
            page, heading = (page, block.strip("# ")) if page else (block.strip("# "), "")
        elif block.startswith("|"):
            columns, _, *rows = block.splitlines()
            yield from (Passage(page, heading, row, columns) for row in rows)
        else:
            held = f"{held}\n{block}".strip()
