"""Finds skills by what their descriptions mean. Their vectors are kept in the cache, so nothing waits for a worker."""

import asyncio
import contextlib
import hashlib
from collections.abc import Sequence

from brain.core.base.home import Home, write_atomically
from brain.core.base.tasks import Lanes, Tasks
from brain.core.store.database import Journal
from brain.core.tools.registry import Registry
from brain.core.tools.search import MOST_MATCHES, Match, likeliest, spelt_out
from brain.core.tools.skill import Skill
from brain.toolkit.meaning import vectors
from brain.toolkit.meaning.embedder import READY, Embedder
from brain.toolkit.meaning.vectors import DIMENSIONS, Vectors

NAME_SHARE = 0.4
LEAST_FOR_A_MESSAGE = 0.25
SHORTLIST = 100
AT_ONCE = 32
KEY_BYTES = 16

Text = tuple[str, str]
"""A name and a description."""


class SkillMeaning:
    def __init__(self, home: Home, journal: Journal, tasks: Tasks, registry: Registry, embedder: Embedder) -> None:
        self._tasks, self._registry, self._embedder = tasks, registry, embedder
        self._file = home.cache / f"skills-{embedder.folder.name}.vectors"
        self._lanes = Lanes[str](tasks, self._update)
        self._skills: list[Skill] | None = None  # those that the rest was made for
        self._places: list[tuple[str, str]] = []  # each vector's skill, and its tool if it has one
        self._vectors = Vectors([])
        journal.after(READY, lambda _: self._lanes.wake("skills"))

    async def nearness(self, query: str) -> dict[str, float]:
        """For a search: how near each of the nearest skills is. A cold worker is started for the next search."""
        if not await self._is_ready(query):
            return {}
        is_warm, embedding = self._embedder.is_warm, self._tasks.start(self._embedder.embed([query]))
        vector = b"".join(await asyncio.shield(embedding)) if is_warm else self._embedder.sketch(query)
        return {skill: similarity for similarity, skill, _ in reversed(self._nearest(vector))}

    async def more(self, skills: Sequence[Skill], words: str, found: list[Match]) -> list[Match]:
        """For a message: the matches by words, and then those by meaning."""
        if not await self._is_ready(words):
            return found
        others = {skill.name: skill for skill in skills if all(skill is not match.skill for match in found)}
        for similarity, name, tool in self._nearest(self._embedder.sketch(words)):
            if similarity >= LEAST_FOR_A_MESSAGE and len(found) < MOST_MATCHES and (skill := others.pop(name, None)):
                found = [*found, Match(skill, sorted(likeliest(skill, words), key=lambda each: each.name != tool))]
        return found

    async def _is_ready(self, words: str) -> bool:
        if not (words.strip() and self._embedder.need()):
            return False
        if self._skills is not self._registry.skills:
            self._arrange(await asyncio.to_thread(self._read))
        return True

    def _nearest(self, query: bytes) -> list[tuple[float, str, str]]:
        near = self._vectors.nearest(query, SHORTLIST) if query else []
        return [(similarity, *self._places[number]) for similarity, number in near]

    def _arrange(self, known: dict[bytes, bytes]) -> None:
        self._skills = self._registry.skills
        keys = {place: _key(text) for place, text in texts(self._skills).items()}
        self._places = [place for place in keys if keys[place] in known]
        self._vectors = Vectors([known[keys[place]] for place in self._places])
        if len(self._places) < len(keys):
            self._lanes.wake("skills")

    async def _update(self, _: str) -> None:
        wanted = {_key(text): text for text in texts(self._registry.skills).values()}
        known = await asyncio.to_thread(self._read)
        missing = [key for key in wanted if key not in known]
        for start in range(0, len(missing), AT_ONCE):
            keys = missing[start : start + AT_ONCE]
            made = await self._embedder.embed([part for key in keys for part in wanted[key]], background=True)
            if not made:
                self._skills = None
                return
            known |= zip(keys, map(joined, made[::2], made[1::2]), strict=True)
        self._arrange(known)
        with contextlib.suppress(OSError):
            await asyncio.to_thread(write_atomically, self._file, b"".join(key + known[key] for key in wanted))
        await self._embedder.release()

    def _read(self) -> dict[bytes, bytes]:
        data, size = self._file.read_bytes() if self._file.exists() else b"", KEY_BYTES + DIMENSIONS
        records = (data[start : start + size] for start in range(0, len(data) - size + 1, size))
        return {record[:KEY_BYTES]: record[KEY_BYTES:] for record in records}


def texts(skills: Sequence[Skill]) -> dict[tuple[str, str], Text]:
    found = {}
    for skill in skills:
        about = {"": " ".join([skill.description[:500], *skill.triggers])}
        about |= {tool.name: tool.description[:200] for tool in skill.tools}
        for tool, description in about.items():
            name = spelt_out(tool or skill.name)
            found[skill.name, tool] = name, f"{description} {name}"
    return found


def joined(name: bytes, description: bytes) -> bytes:
    pairs = zip(vectors.numbers(name), vectors.numbers(description), strict=True)
    return vectors.of([NAME_SHARE * one + other for one, other in pairs])


def _key(text: Text) -> bytes:
    return hashlib.blake2b(ascii(text).encode(), digest_size=KEY_BYTES).digest()
