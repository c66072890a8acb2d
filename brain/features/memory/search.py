"""Ranked search, by words and by meaning. A message is judged with the talk around it, since an answer seldom repeats
its question."""

import heapq
import json
import math
import re
import sqlite3
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import NamedTuple

from brain.core.base import words
from brain.core.base.words import Term
from brain.features.memory.documents import SOURCES
from brain.features.memory.index import FIRST_PLACE, PLACE_BITS, SOURCE_SHIFT, Passage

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
    "length": 0.6,
    "question": 0.8,
    "opening": 1.6,
    "date": 1.9,
    "tells when": 1.2,
    "tells when, as asked": 4.7,
    "news, by words alone": 0.4,
    "echo": 0.1,
}
# What the cosine of each of these counts, as far as it is above the usual.
MEANING = {"own": 10, "asked before": 2.5, "two before": 6, "two after": 2, "conversation": 8}
LEAST_COSINE = 0.25  # for a document to be found by meaning alone
MOST_TOOL_ROWS = 2  # before every other result
_SHARES = {"knowledge": 1.5, "tools": 0.8, "earlier": 0.7}
_ASKS_WHEN = re.compile(r"\s*(when|how long)\b", re.IGNORECASE)
_TELLS_WHEN = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|since|(19|20)\d\d"
    r"|(last|next|this|past) \w*(day|week|weekend|month|year|night|spring|summer|autumn|fall|winter))\b",
    re.IGNORECASE,
)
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
    def passage(self) -> Passage:
        return Passage.of(self.id, self.text)

    @property
    def conversation(self) -> int:
        return self.id % 2**SOURCE_SHIFT >> PLACE_BITS if self.message else 0


class Word(NamedTuple):
    term: Term
    weight: float
    documents: set[int]
    groups: set[int]
    is_date: bool


class Nearness:
    """How much nearer to the query's meaning each document, and each conversation's best, is than the usual one."""

    def __init__(self, cosines: Mapping[int, float]) -> None:
        usual = statistics.median(cosines.values()) if len(cosines) > SEEDS else 0
        self.documents = {number: cosine - usual for number, cosine in cosines.items() if cosine > usual}
        ranked = sorted(self.documents, key=self.documents.__getitem__)
        self.groups = {number >> PLACE_BITS: self.documents[number] for number in ranked}
        self.nearest = [number for number in reversed(ranked) if cosines[number] >= LEAST_COSINE]

    def score(self, number: int, *, asked: bool) -> float:
        w, near = MEANING, self.documents.get
        if number >> SOURCE_SHIFT not in _TALK:
            return (w["own"] + w["conversation"]) * near(number, 0)
        places = {number: w["own"], number - 2: w["two before"], number + 2: w["two after"]}
        places[number - 1] = w["asked before"] * asked
        around = w["conversation"] * self.groups.get(number >> PLACE_BITS, 0)
        return around + sum(weight * near(place, 0) for place, weight in places.items())


def search(db: sqlite3.Connection, query: Query, cosines: Mapping[int, float] | None = None) -> list[Hit]:
    """`cosines` are those of the documents that are nearest in meaning. Without them, words alone count."""
    asking = {number for (number,) in db.execute("SELECT id FROM documents WHERE message = ?", (query.but_message,))}
    found = _look_up(db, query, asking)
    nearness = Nearness({number: cosine for number, cosine in (cosines or {}).items() if number not in asking})
    seeds = _seeds(found, max(SEEDS, query.limit)) + nearness.nearest[: max(SEEDS // 2, query.limit)]
    near = {n + step for n in seeds for step in (range(-2, 3) if n >> SOURCE_SHIFT in _TALK else [0])}
    hits = _load(db, near, query)
    ranked = sorted(hits.values(), key=lambda hit: (_score(hit, query, hits, found, nearness), hit.id), reverse=True)
    # The same words said again would otherwise fill the page, and so would the calls of one errand.
    different: dict[str, Hit] = {}
    for hit in ranked:
        different.setdefault(hit.text, hit)
    crowd = {hit.id for hit in [hit for hit in different.values() if hit.who == "tool"][MOST_TOOL_ROWS:]}
    page = sorted(different.values(), key=lambda hit: hit.id in crowd)[: query.limit]
    # What has no vector can still be the best match for the words, and is then never left out.
    if cosines and seeds and (best := hits.get(seeds[0])) and found and all(hit.text != best.text for hit in page):
        page[-1] = best
    return page


def _seeds(found: list[Word], count: int) -> list[int]:
    """The documents that hold the most of the query's words, the best first."""
    scores: dict[int, float] = defaultdict(float)
    around: dict[int, float] = defaultdict(float)
    for word in found:
        for number in word.documents:
            scores[number] += word.weight
        for group in word.groups:
            around[group] += word.weight * WEIGHTS["conversation"]
    by_source: dict[int, list[int]] = defaultdict(list)
    for number in scores:
        by_source[number >> SOURCE_SHIFT].append(number)

    def rank(number: int) -> tuple[float, int]:
        return scores[number] + around[number >> PLACE_BITS], number

    # Each source has places of its own, so that tools' rows take none from the rest.
    return sorted((n for each in by_source.values() for n in heapq.nlargest(count, each, key=rank)), key=rank)[::-1]


def _score(hit: Hit, query: Query, hits: dict[int, Hit], found: list[Word], nearness: Nearness) -> float:
    number, w = hit.id, WEIGHTS
    places = [(number, 1.0)]
    asked = number - 1 in hits and "?" in hits[number - 1].text[-200:]
    if number >> SOURCE_SHIFT in _TALK:
        places += [(number - 1, w["asked before" if asked else "before"]), (number + 1, w["after"])]
        places += [(number - 2, w["two before"]), (number + 2, w["two after"])]
    score = nearness.score(number, asked=asked)
    for word in found:
        if number >> PLACE_BITS in word.groups:
            shares = [share for place, share in places if place in word.documents]
            floor = w["conversation"] if len(places) > 1 else 0
            best = max(shares, default=0)
            score += word.weight * (max(best, floor) + (0 if word.is_date else w["echo"] * (sum(shares) - best)))
    score += w["length"] * math.log(min(len(hit.text), 400) / 100) - math.log(max(len(hit.text) / 1000, 1))
    score -= w["question"] * hit.text.endswith("?")
    if number >> SOURCE_SHIFT in _TALK:  # People bring their news at the start, and say when it happened.
        news = w["opening"] * (number % 2**PLACE_BITS <= FIRST_PLACE + 2)
        if _TELLS_WHEN.search(hit.text, 0, 400):
            news += w["tells when, as asked" if _ASKS_WHEN.match(query.text) else "tells when"]
        score += news if nearness.documents else news * w["news, by words alone"]
    if hit.source == "knowledge":
        return max(score, 0) * _SHARES["knowledge"] + 2
    return score * _SHARES.get(hit.source, 1)


def _look_up(db: sqlite3.Connection, query: Query, asking: set[int]) -> list[Word]:
    text = query.text[:2000]
    dates = words.dates(text, query.today)
    terms = (words.telling(text) or list(dict.fromkeys(words.split(text))))[: words.MOST_TERMS] + dates
    (total,) = db.execute("SELECT documents FROM progress").fetchone()
    counts = {term: count for term in terms if (count := _count(db, term))}
    rare = [term for term in counts if counts[term] <= MOST_POSTINGS]
    common = sorted(counts.keys() - rare, key=lambda term: (counts[term], term))
    matching = partial(_postings, db, query, spans(db, query))
    postings = {term: matching(words.expression(term)) for term in counts}
    for term in common:
        if rare:
            either = words.expression(tuple(form for other in rare for form in other))
            postings[term] |= matching(f"{words.expression(term)} AND {either}")
    for size in range(2, min(len(common), 4) + 1):
        together = matching(" AND ".join(map(words.expression, common[:size])))
        for term in common[:size]:
            postings[term] |= together
    found = []
    for term, count in counts.items():
        weight = math.log(1 + (total + 100) / (count + 0.5)) * (WEIGHTS["date"] if term in dates else 1)
        numbers = postings[term] - asking
        found.append(Word(term, weight, numbers, {number >> PLACE_BITS for number in numbers}, term in dates))
    return found


def _count(db: sqlite3.Connection, term: Term) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 10000)"
    count: int = db.execute(sql, (words.expression(term),)).fetchone()[0]
    return count


def spans(db: sqlite3.Connection, query: Query) -> list[tuple[int, int]]:
    """The ranges of ids to look in. A period narrows them to the conversations that it touches."""
    numbers = sorted(map(SOURCES.index, query.sources))
    if len(numbers) == len(SOURCES) and not query.period:
        # Messages must leave room for the other sources.
        return [(0, _TALK[1] << SOURCE_SHIFT), (_TALK[1] << SOURCE_SHIFT, len(SOURCES) << SOURCE_SHIFT)]
    sql = "SELECT coalesce(min(first), 0), coalesce(max(last), 0) + 1 FROM days WHERE day BETWEEN ? AND ?"
    first, end = db.execute(sql, query.period or _ALWAYS).fetchone()
    found = []
    for number in numbers:
        base, is_journal = number << SOURCE_SHIFT, SOURCES[number] in ("tools", "jobs", "messages")
        low, high = (first << PLACE_BITS, end << PLACE_BITS) if is_journal else (0, 2**SOURCE_SHIFT)
        if db.execute("SELECT 1 FROM documents WHERE id >= ? AND id < ? LIMIT 1", (base + low, base + high)).fetchall():
            found.append((base + low, base + high))
    return found


def _postings(db: sqlite3.Connection, query: Query, within: list[tuple[int, int]], match: str) -> set[int]:
    """The newest documents of each span that match."""
    dated = "CROSS JOIN documents ON documents.id = terms.rowid AND day BETWEEN ? AND ?" if query.period else ""
    sql = f"""SELECT json_group_array(id) FROM (SELECT terms.rowid AS id FROM terms {dated}
        WHERE terms MATCH ? AND terms.rowid >= ? AND terms.rowid < ? ORDER BY terms.rowid DESC LIMIT {MOST_POSTINGS})"""
    found = (db.execute(sql, (*query.period, match, *span)).fetchone()[0] for span in within)
    return {number for numbers in found for number in json.loads(numbers)}


def _load(db: sqlite3.Connection, numbers: set[int], query: Query) -> dict[int, Hit]:
    sql = """SELECT documents.id, message, files.path, day, who, outside, text FROM json_each(?) wanted
        CROSS JOIN documents ON documents.id = wanted.value LEFT JOIN files ON files.id = file
        WHERE day BETWEEN ? AND ? AND message IS NOT ?"""
    period = query.period or _ALWAYS
    return {row[0]: Hit(*row) for row in db.execute(sql, (json.dumps(sorted(numbers)), *period, query.but_message))}
