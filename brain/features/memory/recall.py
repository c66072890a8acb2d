"""The few facts that ride on a new message. This runs before every reply, so it reads nothing that has not changed.

Nor does it wait for the embedding model: the facts' vectors are ready, and the message's is a sketch.
"""

import asyncio
import json
import math
import sqlite3
from collections import defaultdict
from dataclasses import replace

from brain.core.base import words
from brain.core.base.phrases import shorten
from brain.core.chat import speakers
from brain.core.safety.secrets import Secrets
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.features.memory import facts, knowledge, rows
from brain.features.memory.facts import Fact
from brain.features.memory.index import fact_vectors
from brain.features.memory.layout import Layout, stamps
from brain.toolkit.meaning.embedder import Embedder
from brain.toolkit.meaning.vectors import Vectors

MOST_FACTS = 4
MOST_BY_MEANING = 2
LEAST_SIMILARITY = 0.23
MOST_CHARACTERS = 700
RECENT_MESSAGES = 200


class FactIndex:
    """All knowledge, in a small index in memory. It never waits for cortex.db."""

    def __init__(self, layout: Layout) -> None:
        self._facts = knowledge.known(layout.knowledge)
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(f"CREATE VIRTUAL TABLE facts USING fts5(text, content='', tokenize='{words.TOKENIZER}')")
        indexed = enumerate(words.indexed(fact.titled) for fact in self._facts)
        with self._db:
            self._db.executemany("INSERT INTO facts (rowid, text) VALUES (?, ?)", indexed)
        vectors = fact_vectors(layout)
        self._embedded = [fact for fact in self._facts if fact.shown in vectors]
        self._vectors = Vectors([vectors[fact.shown] for fact in self._embedded])

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def about(self, text: str, embedder: Embedder) -> list[Fact]:
        by_words = self._by_words(text)
        sketch = embedder.sketch(text) if self._embedded else b""
        near = self._vectors.nearest(sketch)[:MOST_BY_MEANING] if sketch else []
        by_meaning = [self._embedded[number] for similarity, number in near if similarity >= LEAST_SIMILARITY]
        return list(dict.fromkeys([*by_words[: MOST_FACTS - len(by_meaning)], *by_meaning, *by_words]))[:MOST_FACTS]

    def _by_words(self, text: str) -> list[Fact]:
        scores: dict[int, float] = defaultdict(float)
        for term in words.telling(text[:1000])[: 2 * words.MOST_TERMS]:
            sql = "SELECT rowid FROM facts WHERE facts MATCH ? LIMIT 100"
            found = self._db.execute(sql, (words.expression(term),)).fetchall()
            for (number,) in found:
                scores[number] += 1 / math.sqrt(len(found))
        # A word that a dozen facts share picks out none of them.
        least = max(0.3, max(scores.values(), default=0) / 2)
        best = sorted((n for n in scores if scores[n] >= least), key=lambda n: (scores[n], n), reverse=True)
        return [self._facts[number] for number in best[:MOST_FACTS]]


class Recall:
    def __init__(self, layout: Layout, journal: Journal, secrets: Secrets, embedder: Embedder) -> None:
        self._layout, self._journal, self._secrets, self._embedder = layout, journal, secrets, embedder
        self._stamps: tuple[int, dict[str, str]] = (0, {})
        self._renewals = 0
        self._index: FactIndex | None = None

    def renew(self) -> None:
        """The facts have new vectors."""
        self._renewals += 1

    async def note(self, conversation: Conversation, text: str) -> str:
        if (now := (self._renewals, stamps(self._layout.knowledge))) != self._stamps:
            self._index, self._stamps = await asyncio.to_thread(FactIndex, self._layout), now
        if not (self._index and (found := self._index.about(text, self._embedder))):
            return ""
        found = await self._journal.step(_attributed, conversation, found)
        lines, room = [], MOST_CHARACTERS
        for fact, line in [(fact, shorten(self._secrets.mask(fact.shown), 600)) for fact in found]:
            if len(line) <= room:
                lines.append((fact.titled[:300], f"- {line}"))
                room -= len(line)
        new = await self._journal.step(_unseen, conversation.id, lines)
        return "\n".join(["[From your memory:]", *new]) if new else ""


def _attributed(tx: Tx, conversation: Conversation, found: list[Fact]) -> list[Fact]:
    """The first owner's facts have no mark, and another owner's model would take them for its own user's."""
    if not speakers.of(tx, conversation.chat).label:
        return found
    mark = facts.tag(speakers.first_name(tx))
    return [fact if fact.about else replace(fact, text=mark + fact.titled, heading="") for fact in found]


def _unseen(tx: Tx, conversation: int, lines: list[tuple[str, str]]) -> list[str]:
    seen = rows.in_view(tx, conversation, RECENT_MESSAGES)
    return [line for text, line in lines if json.dumps(tx.mask(text), ensure_ascii=False)[1:-1] not in seen]
