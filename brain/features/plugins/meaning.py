"""Finds skills by what their descriptions mean. Their vectors are kept in the cache, so nothing waits for a worker."""

import asyncio
import contextlib
import hashlib
from collections.abc import Mapping, Sequence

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

Place = tuple[str, str]
"""A skill, and one of its tools or nothing."""
Text = tuple[str, str]
"""A name and a description."""


class SkillVectors:
    def __init__(self, skills: Sequence[Skill], made: Mapping[Place, bytes]) -> None:
        self._places, self._all = list(made), Vectors(list(made.values()))
        # A small model calls whatever it is shown, so a guess is made only among everyday tools.
        everyday = ((s.name, tool) for s in skills if s.built_in and s.main for tool in ("", *s.main))
        self._everyday_places = [place for place in everyday if place in made]
        self._everyday = Vectors(vectors.centred([made[place] for place in self._everyday_places]))

    def nearness(self, query: bytes) -> dict[str, float]:
        """Each of the nearest skills, with the cosine of its description or of its best tool."""
        near = self._all.nearest(query, SHORTLIST) if query else []
        return {self._places[number][0]: similarity for similarity, number in reversed(near)}

    def guess(self, message: bytes) -> Place | None:
        near = self._everyday.nearest(message) if message else []
        return self._everyday_places[near[0][1]] if near and near[0][0] >= LEAST_FOR_A_MESSAGE else None


class SkillMeaning:
    def __init__(self, home: Home, journal: Journal, tasks: Tasks, registry: Registry, embedder: Embedder) -> None:
        self._tasks, self._registry, self._embedder = tasks, registry, embedder
        self._file = home.cache / f"skills-{embedder.folder.name}.vectors"
        self._lanes = Lanes[str](tasks, self._update)
        self._skills: list[Skill] | None = None  # those that the vectors were read for
        self._vectors = SkillVectors([], {})
        journal.after(READY, lambda _: self._lanes.wake("skills"))

    async def nearness(self, query: str) -> dict[str, float]:
        """For a search. A cold worker is started for the next one."""
        if not await self._is_ready(query):
            return {}
        is_warm, embedding = self._embedder.is_warm, self._tasks.start(self._embedder.embed([query]))
        vector = b"".join(await asyncio.shield(embedding)) if is_warm else self._embedder.sketch(query)
        return self._vectors.nearness(vector)

    async def more(self, skills: Sequence[Skill], words: str, found: list[Match]) -> list[Match]:
        """For a message: the matches by words, and perhaps one more."""
        if len(found) >= MOST_MATCHES or not await self._is_ready(words):
            return found
        name, tool = self._vectors.guess(self._embedder.sketch(words)) or ("", "")
        new = (skill for skill in skills if skill.name == name and all(skill is not each.skill for each in found))
        return found + [Match(s, sorted(likeliest(s, words), key=lambda each: each.name != tool)) for s in new]

    async def _is_ready(self, words: str) -> bool:
        if not (words.strip() and self._embedder.need()):
            return False
        if self._skills is not self._registry.skills and not await self._adopt(await asyncio.to_thread(self._read)):
            self._lanes.wake("skills")
        return True

    async def _adopt(self, known: dict[bytes, bytes]) -> bool:
        """Returns whether every skill and tool has its vector."""
        skills = self._registry.skills

        def arranged() -> tuple[SkillVectors, bool]:
            keys = {place: _key(text) for place, text in texts(skills).items()}
            made = {place: known[key] for place, key in keys.items() if key in known}
            return SkillVectors(skills, made), len(made) == len(keys)

        self._vectors, is_whole = await asyncio.to_thread(arranged)
        self._skills = skills
        return is_whole

    async def _update(self, _: str) -> None:
        wanted = {_key(text): text for text in texts(self._registry.skills).values()}
        known = await asyncio.to_thread(self._read)
        missing = [key for key in wanted if key not in known]
        for start in range(0, len(missing), AT_ONCE):
            keys = missing[start : start + AT_ONCE]
            made = await self._embedder.embed([part for key in keys for part in wanted[key]], background=True)
            if not made:
                self._skills = None  # so that the next need tries again
                return
            known |= zip(keys, map(joined, made[::2], made[1::2]), strict=True)
        if not await self._adopt(known):  # The skills have changed meanwhile.
            self._lanes.wake("skills")
        with contextlib.suppress(OSError):
            await asyncio.to_thread(write_atomically, self._file, b"".join(key + known[key] for key in wanted))
        await self._embedder.release()

    def _read(self) -> dict[bytes, bytes]:
        try:
            data, size = self._file.read_bytes(), KEY_BYTES + DIMENSIONS
        except OSError:
            return {}
        records = (data[start : start + size] for start in range(0, len(data) - size + 1, size))
        return {record[:KEY_BYTES]: record[KEY_BYTES:] for record in records}


def texts(skills: Sequence[Skill]) -> dict[Place, Text]:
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
