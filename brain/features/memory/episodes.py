"""The daily log: one entry for each turn, written from the journal without a model."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta, tzinfo
from functools import partial
from typing import NamedTuple

from brain.core.base.phrases import shorten
from brain.core.store import history, turns
from brain.core.store.reading import Queries
from brain.core.store.turns import Call
from brain.features.memory import facts
from brain.features.memory.layout import Layout

_START = re.compile(r"^(?=## )", re.MULTILINE)
# What a person adds below the mark is no part of the entry.
_MARK = re.compile(r"^<!-- conversation (\d{1,15}), turn (\d{1,15}), (\w+)(, outside content)? -->\n?", re.MULTILINE)


class Episode(NamedTuple):
    raw: str
    turn: tuple[int, int] | None = None  # with its conversation
    untouched: bool = False


def entries(text: str) -> list[Episode]:
    found = []
    for section in _START.split(text):
        if mark := _MARK.search(section):
            untouched = facts.check(section[: mark.start()]) == mark[3]
            found.append(Episode(section[: mark.end()], (int(mark[1]), int(mark[2])), untouched))
            section = section[mark.end() :]
        found.append(Episode(section))
    return found


def write(layout: Layout, journal: Queries, ended: Iterable[tuple[int, int]], zone: tzinfo) -> None:
    days: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for turn in ended:
        if rows := history.stored(journal, *turn):
            calls = turns.calls_of(journal, turn[1])
            at = datetime.fromtimestamp(rows[0].created_at, zone)
            days[str(at.date())][turn] = _entry(at, rows, calls)
    for day, new in days.items():
        facts.edit(layout.episodes / f"{day}.md", partial(_append, day, new))


def erase(layout: Layout, turns: Collection[tuple[int, int]], times: Iterable[float], zone: tzinfo) -> None:
    def without(text: str) -> str:
        kept = "".join(entry.raw for entry in entries(text) if entry.turn not in turns)
        return text if kept == text else re.sub(r"\n{3,}", "\n\n", kept)

    days = {datetime.fromtimestamp(at, zone).date() for at in times}
    for day in {day + timedelta(shift) for day in days for shift in (-1, 0, 1)}:  # the time zone may have changed
        facts.edit(layout.episodes / f"{day}.md", without)


def redact(change: Callable[[str], str], text: str) -> str:
    """Marks stay whole, and an entry that nobody had touched still counts as such."""
    kept = []
    for entry in entries(text):
        mark = _MARK.search(entry.raw)
        body = change(entry.raw[: mark.start()] if mark else entry.raw)
        tail = mark[0].replace(mark[3], facts.check(body) if entry.untouched else mark[3]) if mark else ""
        kept.append(body + tail)
    return "".join(kept)


def _append(day: str, new: dict[tuple[int, int], str], text: str) -> str:
    there = {entry.turn for entry in entries(text)}
    return (text or f"# {day}\n") + "".join(f"\n{entry}" for turn, entry in new.items() if turn not in there)


def _entry(at: datetime, rows: list[history.Stored], calls: list[Call]) -> str:
    messages = [row.message for row in rows]
    asked = shorten(" ".join(message.text for message in messages if message.role == "user"), 2000) or "(no words)"
    reply = next((m.text for m in reversed(messages) if m.role == "assistant" and m.text), "(none)")
    # Text is cut between sentences only, so that a sentence that must be forgotten is never left in part.
    body = f"## {at:%H:%M} — {_opening(asked, 100)}".rstrip(" —") + f"\n- **User:** {_opening(asked, 1999) or '…'}\n"
    if calls:
        tools = ", ".join(dict.fromkeys(f"{call.name} ({call.outcome})" for call in calls))
        body += f"- **Tools:** {shorten(tools, 400)}\n"
    body += f"- **Response:** {_opening(shorten(reply, 500), 499) or '…'}\n"
    outside = ", outside content" if rows[-1].outside else ""
    return f"{body}<!-- conversation {rows[0].conversation}, turn {rows[0].turn}, {facts.check(body)}{outside} -->\n"


def _opening(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    sentences = re.match(r".*(?:[.!?؟](?= )|[。！？])", text[:limit])
    return sentences[0] if sentences else ""
