"""The few facts that ride on a new message. This runs before every reply, so it reads nothing that has not changed."""

import asyncio
import json
import math
import sqlite3
from collections import defaultdict

from brain.core.base import words
from brain.core.base.home import Home
from brain.core.base.phrases import shorten
from brain.core.safety.secrets import Secrets
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.features.memory import knowledge, rows
from brain.features.memory.facts import Fact
from brain.features.memory.layout import Layout, stamps

MOST_FACTS = 4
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

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def about(self, text: str) -> list[Fact]:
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
    def __init__(self, home: Home, journal: Journal, secrets: Secrets) -> None:
        self._journal, self._secrets = journal, secrets
        self._layout = Layout(home)
        self._stamps: dict[str, str] = {}
        self._index: FactIndex | None = None

    async def note(self, conversation: Conversation, text: str) -> str:
        if (now := stamps(self._layout.knowledge)) != self._stamps:
            self._index, self._stamps = await asyncio.to_thread(FactIndex, self._layout), now
        if not (self._index and (found := self._index.about(text))):
            return ""
        lines, room = [], MOST_CHARACTERS
        for fact, line in [(fact, shorten(self._secrets.mask(fact.shown), 600)) for fact in found]:
            if len(line) <= room:
                lines.append((fact.titled[:300], f"- {line}"))
                room -= len(line)
        new = await self._journal.step(_unseen, conversation.id, lines)
        return "\n".join(["[From your memory:]", *new]) if new else ""


def _unseen(tx: Tx, conversation: int, lines: list[tuple[str, str]]) -> list[str]:
    seen = rows.in_view(tx, conversation, RECENT_MESSAGES)
    return [line for text, line in lines if json.dumps(tx.mask(text), ensure_ascii=False)[1:-1] not in seen]
