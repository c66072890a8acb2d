"""Ranked search. A message is judged with the talk around it, since an answer seldom repeats its question's words."""

import heapq
import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import NamedTuple

from brain.core.base import words
from brain.core.base.words import Term
from brain.features.memory.documents import SOURCES
from brain.features.memory.index import FIRST_PLACE, PLACE_BITS, SOURCE_SHIFT

MOST_POSTINGS = 600
"""A word in more documents than this is looked up in the newest, and in those that hold other words of the query."""
SEEDS = 60
# Fitted on half of LoCoMo (benchmarks/locomo.py). A word's weight is its rarity, times its best place.
WEIGHTS = {
    "before": 0.4,
    "after": 0.5,
    "two before": 0.5,
    "two after": 0.4,
    "conversation": 0.3,
    "asked before": 0.9,
    "first word": 0.15,
    "length": 0.5,
    "question": 0.5,
    "opening": 0.5,
    "echo": 0.1,
}
_SHARES = {"knowledge": 1.5, "tools": 0.8, "earlier": 0.7}
_ALWAYS = (str(date.min), str(date.max))
_TALK = (SOURCES.index("jobs"), SOURCES.index("messages"))


@dataclass(frozen=True)
class Query:
    text: str
    today: date
    sources: Sequence[str] = SOURCES
    since: date | None = None
    until: date | None = None
    limit: int = 10
    but_message: int = 0  # the message that asks, which would always match best

    @property
    def period(self) -> tuple[str, ...]:
        return (str(self.since or date.min), str(self.until or date.max)) if self.since or self.until else ()


class Hit(NamedTuple):
    id: int
    message: int | None
    path: str | None
    day: str
    who: str
    outside: str
    text: str

    @property
    def source(self) -> str:
        return SOURCES[self.id >> SOURCE_SHIFT]

    @property
    def conversation(self) -> int:
        return self.id % 2**SOURCE_SHIFT >> PLACE_BITS if self.message else 0


class Word(NamedTuple):
    term: Term
    weight: float
    documents: set[int]
    groups: set[int]
    is_date: bool


def search(db: sqlite3.Connection, query: Query) -> list[Hit]:
    if not (found := _look_up(db, query)):
        return []
    scores: dict[int, float] = defaultdict(float)
    around: dict[int, float] = defaultdict(float)
    for word in found:
        for number in word.documents:
            scores[number] += word.weight
        for group in word.groups:
            around[group] += word.weight * WEIGHTS["conversation"]
    count = max(SEEDS, query.limit)
    seeds = heapq.nlargest(count, scores, key=lambda number: (scores[number] + around[number >> PLACE_BITS], number))
    seeds += sorted((n for n in scores if SOURCES[n >> SOURCE_SHIFT] == "knowledge"), key=lambda n: -scores[n])[:10]
    near = {n + step for n in seeds for step in (range(-2, 3) if n >> SOURCE_SHIFT in _TALK else [0])}
    hits = _load(db, near, query)
    ranked = sorted(hits.values(), key=lambda hit: (_score(hit, hits, found), hit.id), reverse=True)
    # The same words said again would otherwise fill the page.
    different: dict[str, Hit] = {}
    for hit in ranked:
        different.setdefault(hit.text, hit)
    return list(different.values())[: query.limit]


def _score(hit: Hit, hits: dict[int, Hit], found: list[Word]) -> float:
    number, w = hit.id, WEIGHTS
    places = [(number, 1.0)]
    if number >> SOURCE_SHIFT in _TALK:
        asked = number - 1 in hits and "?" in hits[number - 1].text[-200:]
        places += [(number - 1, w["asked before" if asked else "before"]), (number + 1, w["after"])]
        places += [(number - 2, w["two before"]), (number + 2, w["two after"])]
    score = 0.0
    for word in found:
        if number >> PLACE_BITS in word.groups:
            shares = [share for place, share in places if place in word.documents]
            floor = w["conversation"] if len(places) > 1 else 0
            best = max(shares, default=0)
            score += word.weight * (max(best, floor) + (0 if word.is_date else w["echo"] * (sum(shares) - best)))
    # A text that begins with a word of the query is likely to be about it.
    first = words.split(hit.text[:30])[:1]
    if first and any(first[0][0] in word.term for word in found):
        score += w["first word"] * sum(word.weight for word in found)
    score += w["length"] * math.log(min(len(hit.text), 400) / 100) - math.log(max(len(hit.text) / 1000, 1))
    is_opening: bool = number % 2**PLACE_BITS <= FIRST_PLACE + 2
    score += w["opening"] * is_opening - w["question"] * hit.text.endswith("?")
    if hit.source == "knowledge":
        return max(score, 0) * _SHARES["knowledge"] + 2
    return score * _SHARES.get(hit.source, 1)


def _look_up(db: sqlite3.Connection, query: Query) -> list[Word]:
    text = query.text[:2000]
    dates = words.dates(text, query.today)
    terms = (words.telling(text) or list(dict.fromkeys(words.split(text))))[: words.MOST_TERMS] + dates
    (total,) = db.execute("SELECT documents FROM progress").fetchone()
    counts = {term: count for term in terms if (count := _count(db, term))}
    rare = [term for term in counts if counts[term] <= MOST_POSTINGS]
    common = sorted(counts.keys() - rare, key=lambda term: (counts[term], term))
    matching = partial(_postings, db, query, _spans(db, query))
    postings = {term: matching(words.expression(term)) for term in counts}
    for term in common:
        if rare:
            either = words.expression(tuple(form for other in rare for form in other))
            postings[term] |= matching(f"{words.expression(term)} AND {either}")
    for size in range(2, min(len(common), 4) + 1):
        together = matching(" AND ".join(map(words.expression, common[:size])))
        for term in common[:size]:
            postings[term] |= together
    asking = {number for (number,) in db.execute("SELECT id FROM documents WHERE message = ?", (query.but_message,))}
    found = []
    for term, count in counts.items():
        weight = math.log(1 + (total + 100) / (count + 0.5))
        numbers = postings[term] - asking
        found.append(Word(term, weight, numbers, {number >> PLACE_BITS for number in numbers}, term in dates))
    return found


def _count(db: sqlite3.Connection, term: Term) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 10000)"
    count: int = db.execute(sql, (words.expression(term),)).fetchone()[0]
    return count


def _spans(db: sqlite3.Connection, query: Query) -> list[tuple[int, int]]:
    """The ranges of ids to look in. A period narrows them to the conversations that it touches."""
    numbers = sorted(map(SOURCES.index, query.sources))
    if len(numbers) == len(SOURCES) and not query.period:
        # Messages must leave room for the other sources.
        return [(0, _TALK[1] << SOURCE_SHIFT), (_TALK[1] << SOURCE_SHIFT, len(SOURCES) << SOURCE_SHIFT)]
    sql = "SELECT coalesce(min(first), 0), coalesce(max(last), 0) + 1 FROM days WHERE day BETWEEN ? AND ?"
    first, end = db.execute(sql, query.period or _ALWAYS).fetchone()
    spans = []
    for number in numbers:
        base, is_journal = number << SOURCE_SHIFT, SOURCES[number] in ("tools", "jobs", "messages")
        low, high = (first << PLACE_BITS, end << PLACE_BITS) if is_journal else (0, 2**SOURCE_SHIFT)
        if db.execute("SELECT 1 FROM documents WHERE id >= ? AND id < ? LIMIT 1", (base + low, base + high)).fetchall():
            spans.append((base + low, base + high))
    return spans


def _postings(db: sqlite3.Connection, query: Query, spans: list[tuple[int, int]], match: str) -> set[int]:
    """The newest documents of each span that match."""
    dated = "CROSS JOIN documents ON documents.id = terms.rowid AND day BETWEEN ? AND ?" if query.period else ""
    sql = f"""SELECT json_group_array(id) FROM (SELECT terms.rowid AS id FROM terms {dated}
        WHERE terms MATCH ? AND terms.rowid >= ? AND terms.rowid < ? ORDER BY terms.rowid DESC LIMIT {MOST_POSTINGS})"""
    found = (db.execute(sql, (*query.period, match, *span)).fetchone()[0] for span in spans)
    return {number for numbers in found for number in json.loads(numbers)}


def _load(db: sqlite3.Connection, numbers: set[int], query: Query) -> dict[int, Hit]:
    sql = """SELECT documents.id, message, files.path, day, who, outside, text FROM json_each(?) wanted
        CROSS JOIN documents ON documents.id = wanted.value LEFT JOIN files ON files.id = file
        WHERE day BETWEEN ? AND ? AND message IS NOT ?"""
    period = query.period or _ALWAYS
    return {row[0]: Hit(*row) for row in db.execute(sql, (json.dumps(sorted(numbers)), *period, query.but_message))}
