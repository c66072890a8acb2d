"""Ranks skills and tools for a request, by BM25 over their names, descriptions and triggers, and by meaning."""

import contextlib
import functools
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from brain.core.tools.skill import Skill
from brain.core.tools.tool import ToolInfo

_COMMON = frozenset(
    """a an the to of for in on at and or my me i is it this that with from can you please what how do does did are am
    was be will would could should about into some any s t m ll ve d we our your there have has had need want""".split()
)
# Good words to search by, but they have other senses, or a core tool serves them. It takes three to point to a skill.
_VAGUE = frozenset(
    """add ask book bar change chat check cold context create edit file find forget form free help hot issue job later
    letter light line link load page play project read remember remind reply report review run say search server status
    system ticket turn web write""".split()
)
LONGEST_TRIGGER = 5
MOST_MATCHES = 3
# Fitted on a sample of ToolE (benchmarks/toole.py).
COSINE_OF_A_POINT = 0.013  # of BM25
LEAST_COSINE = 0.15


class Match(NamedTuple):
    skill: Skill
    tools: list[ToolInfo]  # the likeliest first


class Matcher(Protocol):
    async def match(self, skills: Sequence[Skill], words: str, *, small: bool) -> list[Match]:
        """The few skills that a message clearly points to, the likeliest first. Most messages point to none."""


class _Index:
    def __init__(self, rows: Iterable[Sequence[str]], weights: Sequence[float]) -> None:
        self._weights = ", ".join(map(str, weights))
        self._table = sqlite3.connect(":memory:", check_same_thread=False)
        columns = ", ".join(f"c{number}" for number in range(len(weights)))
        self._table.execute(f"CREATE VIRTUAL TABLE texts USING fts5({columns}, tokenize=porter, content='')")
        sql = f"INSERT INTO texts (rowid, {columns}) VALUES (?{', ?' * len(weights)})"
        with self._table:
            self._table.executemany(sql, ((number, *map(_spaced, row)) for number, row in enumerate(rows)))

    def best(self, query: str, limit: int) -> dict[int, float]:
        """Rows with their points, the best first."""
        words = dict.fromkeys(word for word in _words(query)[:50] if word not in _COMMON)
        sql = f"SELECT rowid, -bm25(texts, {self._weights}) FROM texts WHERE texts MATCH ? ORDER BY 2 DESC LIMIT ?"
        rows = self._table.execute(sql, (" OR ".join(f'"{word}"' for word in words), limit)) if words else []
        return dict(rows)

    def close(self) -> None:
        self._table.close()

    __del__ = close


class SkillSearch:
    def __init__(self, skills: list[Skill]) -> None:
        self.skills = skills
        self._named = {tool.name.lower(): skill for skill in skills for tool in skill.tools}
        self._named |= {skill.name.lower(): skill for skill in skills}
        self._index = _Index(map(_texts, skills), (6, 3, 4, 3, 1))

    def find(self, query: str, limit: int = 3, nearness: Mapping[str, float] | None = None) -> list[Skill]:
        """`nearness` has the cosines of the skills that are nearest in meaning, by name."""
        if exact := self._named.get(query.strip().lower()):
            return [exact]
        points, near = self._index.best(query, max(limit, 50)), nearness or {}
        least = min(near.values(), default=0)
        scores = {
            number: near.get(skill.name, least) + COSINE_OF_A_POINT * points.get(number, 0)
            for number, skill in enumerate(self.skills)
            if number in points or near.get(skill.name, 0) >= LEAST_COSINE
        }
        return [self.skills[number] for number in sorted(scores, key=lambda number: -scores[number])[:limit]]


def spelt_out(name: str) -> str:
    """A name as words. That it is a tool says nothing."""
    return " ".join(word for word in _words(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) if word != "tool")


def _texts(skill: Skill) -> tuple[str, ...]:
    names, details = " ".join(t.name for t in skill.tools), " ".join(t.description for t in skill.tools)
    if len(skill.tools) > 20:
        # Each word once, or its length alone would sink a skill with hundreds of tools.
        names, details = (" ".join(dict.fromkeys(_words(text))) for text in (names, details))
    return spelt_out(skill.name), skill.description, " ".join(skill.triggers), names, details


def rank_tools(tools: list[ToolInfo], query: str) -> list[ToolInfo]:
    """All of them, the best matches first."""
    with contextlib.closing(_Index(((tool.name, tool.description[:1000]) for tool in tools), (3, 1))) as index:
        exact = [number for number, tool in enumerate(tools) if tool.name.lower() == query.strip().lower()]
        return [tools[number] for number in dict.fromkeys([*exact, *index.best(query, 50), *range(len(tools))])]


class WordMatcher:
    """Goes by the names of skills and tools, and by triggers."""

    async def match(self, skills: Sequence[Skill], words: str, *, small: bool = False) -> list[Match]:
        said, names = f" {_singular(words[:2000])} ", set(re.findall(r"\w+", words[:2000]))

        def score(skill: Skill) -> float:
            return sum([points for cue, points in _cues(skill.name, *skill.triggers) if cue in said])

        # Where tools are named, as in a job's instruction, no others of their skill are wanted.
        named = [Match(s, [t for t in s.tools if t.name in names and "_" in t.name]) for s in skills]
        found = [match for match in named if match.tools]
        scored = sorted(((score(skill), skill) for skill, tools in named if not tools), key=lambda pair: -pair[0])
        likely = [skill for points, skill in scored[: max(MOST_MATCHES - len(found), 0)] if points >= 1]
        return found + [Match(skill, likeliest(skill, words)) for skill in likely]


def likeliest(skill: Skill, words: str) -> list[ToolInfo]:
    """The best match for the words, then the main tools, then the rest."""
    main = list(skill.main)
    usual = sorted(skill.tools, key=lambda t: (main.index(t.name) if t.name in main else len(main), not t.settings))
    # The skill's own name says nothing about which of its tools is meant.
    own = _singular(skill.name)
    best, *rest = rank_tools(usual, " ".join(word for word in _words(words[:2000]) if _singular(word) != own))
    return [best, *sorted(rest, key=lambda tool: tool.name not in main)]


@functools.lru_cache(maxsize=256)
def _cues(*triggers: str) -> list[tuple[str, float]]:
    """Each between spaces, with what it counts for."""
    return [(f" {cue} ", 0.4 if cue in _VAGUE else 1 + cue.count(" ")) for cue in set(map(_singular, triggers))]


def _singular(text: str) -> str:
    return " ".join(word if word in ("news", "status") else word.removesuffix("s") for word in _words(text))


class Triggers:
    """Finds the skills whose triggers stand in a message as whole words."""

    def __init__(self, skills: list[Skill]) -> None:
        self._skills = skills
        self._phrases: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, skill in enumerate(skills):
            for trigger in skill.triggers:
                self._phrases[tuple(_words(trigger))].append(number)

    def find(self, text: str, limit: int = 3) -> list[Skill]:
        words = _words(text[:2000]) if self._phrases else []
        sizes = range(1, LONGEST_TRIGGER + 1)
        spans = {tuple(words[start : start + size]) for start in range(len(words)) for size in sizes}
        scores: Counter[int] = Counter()
        for span in sorted(spans & self._phrases.keys()):
            # A trigger that many skills share says little about any of them.
            if len(found := self._phrases[span]) <= limit:
                scores.update(dict.fromkeys(found, len(span)))
        return [self._skills[number] for number, _ in scores.most_common(limit)]


def _spaced(text: str) -> str:
    """Scripts without spaces are matched character by character."""
    return text if text.isascii() else re.sub(r"[\u2e80-\u9fff]", r" \g<0> ", text)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _spaced(text).lower())
