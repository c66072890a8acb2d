"""What the index holds: messages and files, cut into the pieces that a search returns."""

import contextlib
import os
from collections.abc import Iterator
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from brain.core.base.home import read_text
from brain.core.base.messages import Message, Note, ToolResult, load_parts
from brain.core.store import turns
from brain.core.store.reading import Queries
from brain.features.memory import episodes, facts, rows
from brain.features.memory.layout import Layout, stamps

SOURCES = ("files", "earlier", "episodes", "consolidated", "tools", "jobs", "messages", "knowledge")
LONGEST_TEXT = 100_000
LONGEST_RESULT = 8000
MOST_FOLDERS = 500
MOST_NAMES = 5000
_BROUGHT = ("[Outside content", "[Attached")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "venv")


class Document(NamedTuple):
    source: str
    day: str
    who: str
    text: str
    outside: str = ""


def is_memory_tool(name: str) -> bool:
    return name.startswith(("memory_", "conversation_", "tool_search"))


def of_message(row: rows.Line, zone: tzinfo, *, whole: bool = False) -> Iterator[Document]:
    """What memory itself returned is left out, unless `whole`."""
    message, outside = Message(row.role, load_parts(row.parts)), row.outside
    day, is_chat = str(datetime.fromtimestamp(row.created_at, zone).date()), row.kind == "chat"
    source = "messages" if is_chat else "jobs"
    if (text := message.text[: None if whole else LONGEST_TEXT]) and message.role != "user":
        yield Document(source, day, "you", text, outside)
    elif text:
        yield Document(source, day, "owner" if is_chat else "task", text, "" if is_chat else outside)
    other = [f"{c.name} {c.arguments}" for c in message.calls if whole or not is_memory_tool(c.name)]
    for part in message.parts:
        if isinstance(part, ToolResult) and (whole or not (is_memory_tool(part.name) or "\n[ref " in part.text)):
            other.append(f"{part.name}: {part.text}")
        elif isinstance(part, Note) and message.role == "user" and _is_brought(part.text):
            other.append(part.text)
            outside = outside or "an attachment"
    if other:
        text = "\n".join(piece[: None if whole else LONGEST_RESULT] for piece in other)
        yield Document("tools", day, "attachment" if message.role == "user" else "tool", text, outside)


def _is_brought(note: str) -> bool:
    """Whether the note holds an attachment or a quote, and is no remark of the program's own."""
    return note.startswith(_BROUGHT) or not note.startswith("[")


class Files:
    """Memory's Markdown, and the folders under files/, whose names are indexed."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._subfolders: dict[str, tuple[str, list[str]]] = {}

    def stamps(self) -> dict[str, str]:
        layout = self._layout
        found: dict[str, str] = {}
        for folder in (*layout.fact_folders, layout.episodes):
            found |= stamps(folder)
        folders = [str(layout.home.files)]
        for path in folders:
            with contextlib.suppress(OSError):
                found[path] = stamp = str(os.stat(path).st_mtime_ns)  # noqa: PTH116 - quicker, on every search
                if self._subfolders.get(path, ("",))[0] != stamp:
                    inside = [e.path for e in _listed(path) if e.is_dir(follow_symlinks=False)]
                    self._subfolders[path] = stamp, inside
                folders += self._subfolders[path][1][: MOST_FOLDERS - len(folders)]
        return found

    def documents(self, path: Path, journal: Queries, zone: tzinfo) -> Iterator[Document]:
        def changed(status: os.stat_result) -> str:
            return str(datetime.fromtimestamp(status.st_mtime, zone).date())

        if path.is_relative_to(self._layout.home.files):
            for entry in _listed(str(path))[:MOST_NAMES]:
                name = os.fsencode(entry.path).decode(errors="replace").removeprefix(f"{self._layout.home.files}/")
                yield Document("files", changed(entry.stat(follow_symlinks=False)), "file", name, "a file's name")
            return
        source, day = path.parent.name, changed(path.stat())
        outside = "" if source in ("knowledge", "earlier") else f"the file {path.name}"
        if source != "episodes":
            indexed_as = "knowledge" if source == "outside" else source
            for fact in facts.read(path):
                yield Document(indexed_as, fact.day or day, source, fact.shown, outside)
            return
        with contextlib.suppress(ValueError):
            day = str(date.fromisoformat(path.stem))
        for episode in episodes.entries(read_text(path)):
            # An entry that only repeats the journal is found there.
            turn = turns.find(journal, episode.turn[1]) if episode.untouched and episode.turn else None
            if turn and (turn.conversation, turn.id) == episode.turn:
                continue
            if text := episode.raw.strip().removeprefix(f"# {day}").strip():
                yield Document(source, day, "episode", text[:LONGEST_TEXT], outside)


def _listed(folder: str) -> list[os.DirEntry[str]]:
    return [entry for entry in os.scandir(folder) if entry.name[0] != "." and entry.name not in _SKIPPED_FOLDERS]
