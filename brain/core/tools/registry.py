"""Every installed skill and tool, from every source, under names that no two of them share."""

import asyncio
import difflib
import functools
import json
import logging
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import Home, read_text, stamp, write_atomically
from brain.core.base.messages import Json
from brain.core.base.phrases import shorten
from brain.core.base.settings import Settings
from brain.core.tools import slips
from brain.core.tools.catalogue import Catalogue
from brain.core.tools.search import Match, Matcher, SkillSearch, Triggers, WordMatcher
from brain.core.tools.skill import Pattern, Skill, Source
from brain.core.tools.tool import Tool, ToolInfo

log = logging.getLogger(__name__)
OWN_INDEX_BYTES = 3000
BUILT_IN = Path(__file__).resolve().parents[3] / "skills"


class Registry:
    def __init__(
        self, home: Home, settings: Settings, built_in: Path = BUILT_IN, only: Collection[str] | None = None
    ) -> None:
        """`only` names the built-in skills that it lists, if not all."""
        self._home, self._settings = home, settings
        # Like bytecode, the built-in skills' cache lives beside them where it can, and serves every home.
        shared = built_in / "__pycache__" if os.access(built_in, os.W_OK) else home.cache
        self._built_in = Catalogue(built_in, shared / "built-in-skills.pickle", only)
        self._sources: list[Source] = [self._built_in]
        self._switches = home.skills / "disabled.txt"
        self._switched: object = None
        self._stale = True
        self._refreshing = asyncio.Lock()
        self._tools: dict[str, tuple[Source, Skill, ToolInfo]] = {}
        self._patterns: list[tuple[re.Pattern[str], Pattern]] | None = None
        self._searches: dict[bool, SkillSearch] = {}
        self._indexes: dict[bool, tuple[object, str]] = {}
        self._triggers: Triggers | None = None
        self._present: set[str] = set()
        self._programs: set[str] = set()  # found on PATH, and remembered until it changes
        self.matcher: Matcher = WordMatcher()
        self.skills: list[Skill] = []
        self.disabled: list[Skill] = []
        self.clashes: list[str] = []

    @property
    def faults(self) -> list[str]:
        return [fault for source in self._sources for fault in source.faults] + self.clashes

    @property
    def refreshing(self) -> bool:
        return self._refreshing.locked()

    def add_source(self, source: Source) -> None:
        """Its skills appear at the next refresh. Of two tools with one name, the earlier source's is kept."""
        self._sources.append(source)
        self._stale = True

    async def refresh(self) -> None:
        async with self._refreshing:
            for source in self._sources:
                self._stale |= await source.refresh()
            switched = stamp(self._switches)
            if self._stale or switched != self._switched:
                off = self._switched_off()
                disabled = [skill for _, _, skill in self._named() if _is_off(skill, off)]
                for source in self._sources:
                    await source.prepare(disabled)
                self._gather(off)
                self._switched = switched

    def _named(self) -> Iterator[tuple[Source, Skill, Skill]]:
        """Each skill as its source has it, and under a name that no other has."""
        names: set[str] = set()
        for source in self._sources:
            for found in source.skills:
                skill = found
                while skill.name.lower() in names:
                    skill = replace(skill, name=f"my-{skill.name}")
                names.add(skill.name.lower())
                yield source, found, skill

    def _gather(self, off: set[str]) -> None:
        self.skills, self.disabled, self.clashes, self._tools = [], [], [], {}
        owners: dict[str, str] = {}
        for source, found, skill in self._named():
            if _is_off(skill, off):
                self.disabled.append(skill)
                owners |= {tool.name: skill.name for tool in skill.tools if skill.built_in}
                continue
            if taken := [tool.name for tool in skill.tools if tool.name in owners]:
                whose = ", ".join(dict.fromkeys(owners[name] for name in taken))
                self.clashes.append(
                    f"{skill.folder or skill.name}: {', '.join(taken)} left out, since {whose} has the same name. "
                    "Rename to use both."
                )
                skill = replace(skill, tools=[tool for tool in skill.tools if tool.name not in owners])
            self.skills.append(skill)
            for tool in skill.tools:
                owners[tool.name] = skill.name
                self._tools[tool.name] = (source, found, tool)
        self._patterns = self._triggers = None
        self._searches, self._indexes = {}, {}
        self._stale = False
        self._present = {skill.name for skill in self.skills}
        for fault in self.faults:
            log.warning("A skill was not loaded: %s", fault)

    def _switched_off(self) -> set[str]:
        return {line.strip().lower() for line in read_text(self._switches).splitlines()} - {""}

    def named(self, name: str) -> Skill:
        """An installed skill, enabled or not, by its name or its folder's."""
        wanted, installed = name.strip().lower(), self.skills + self.disabled
        by_name = {s.folder.name.lower(): s for s in installed if s.folder} | {s.name.lower(): s for s in installed}
        if wanted not in by_name:
            near = ", ".join(difflib.get_close_matches(wanted, by_name, n=3))
            raise Problem(f"There is no skill named {name}." + (f" Near names: {near}." if near else ""))
        return by_name[wanted]

    async def switch(self, skill: Skill, *, on: bool) -> None:
        off = self._switched_off() - {skill.name.lower()}
        if not on:
            off.add(skill.name.lower())
        write_atomically(self._switches, "".join(f"{name}\n" for name in sorted(off)))
        self._stale = True
        await self.refresh()

    def missing(self, tool: ToolInfo) -> list[str]:
        """The settings, programs and other skills that the tool lacks."""
        return list(dict.fromkeys(_unset(self._settings, tool.settings) + self._absent(tool)))

    def _absent(self, tool: ToolInfo) -> list[str]:
        required = self._unmet(self._tools[tool.name][1]) if tool.name in self._tools else []
        return [name for name in tool.programs if not self._on_path(name)] + required

    def lacks(self, skill: Skill) -> list[str]:
        """All that the skill or any of its tools lacks."""
        of_tools = [name for tool in skill.tools for name in self.missing(tool)]
        return list(dict.fromkeys(_unset(self._settings, skill.settings) + self._unmet(skill) + of_tools))

    def _unmet(self, skill: Skill) -> list[str]:
        return [name for name in skill.requires if name not in self._present and not self._on_path(name)]

    def _on_path(self, program: str) -> bool:
        if program not in self._programs and shutil.which(program):
            self._programs.add(program)
        return program in self._programs

    def offered(self, skill: Skill, *, group: bool) -> list[ToolInfo]:
        return self.usable(skill.tools, group=group)

    def usable(self, tools: Iterable[ToolInfo], *, group: bool) -> list[ToolInfo]:
        """Those that lack nothing. A service's tools need the same settings, which are read once."""
        allowed = [tool for tool in tools if tool.in_groups or not group]
        needed = {names for tool in allowed for names in tool.settings}
        settings = self._settings.snapshot() if needed else self._settings
        unset = {names for names in needed if _unset(settings, [names])}
        return [tool for tool in allowed if unset.isdisjoint(tool.settings) and not self._absent(tool)]

    def core_tools(self, *, group: bool) -> list[ToolInfo]:
        return self.usable((tool for skill in self._built_in.skills for tool in skill.tools if tool.core), group=group)

    def index(self, *, group: bool) -> str:
        """The skills that have more to them than core tools, each with its description."""
        # What is offered changes only with the settings and the programs.
        state = [
            stamp(place)
            for place in (self._home.env, self._home.secrets, *_folders(os.environ.get("PATH", os.defpath)))
        ]
        if group not in self._indexes or self._indexes[group][0] != state:
            self._programs.clear()
            listed = [skill for skill in self.skills if self._has_more(skill, group)]
            lines = [_own_listing([skill for skill in listed if not skill.built_in])]
            lines += [f"{skill.name}: {skill.description}" for skill in listed if skill.built_in and skill.tools]
            guides = [f"{skill.name} ({skill.description})" for skill in listed if skill.built_in and not skill.tools]
            lines.append(f"Guides, which are text to read and no tools: {'; '.join(guides)}" if guides else "")
            self._indexes[group] = (state, "\n".join(filter(None, lines)))
        return self._indexes[group][1]

    def _has_more(self, skill: Skill, group: bool) -> bool:
        if not skill.tools:
            return skill.built_in or not group
        return any(not tool.core for tool in self.offered(skill, group=group))

    def search(
        self, query: str, *, group: bool, limit: int = 3, nearness: dict[str, float] | None = None
    ) -> list[Skill]:
        """The best few skills, among them those that lack a key, so that the owner can be told how to connect them."""
        if group not in self._searches:
            usable = self.skills
            if group:
                usable = [s for s in usable if self.offered(s, group=True) or (s.built_in and not s.tools)]
            self._searches[group] = SkillSearch(usable)
        return self._searches[group].find(query, limit, nearness)

    def triggered(self, words: str) -> list[Skill]:
        """The owner's skills that these words call for."""
        if self._triggers is None:
            self._triggers = Triggers([skill for skill in self.skills if not skill.built_in])
        return self._triggers.find(words)

    async def pointed_to(self, words: str, *, group: bool, small: bool = False) -> list[Match]:
        """The built-in skills that these words call for, with their tools that can be used."""
        skills = [skill for skill in self.skills if skill.built_in and skill.tools]
        found = await self.matcher.match(skills, words, small=small)
        usable = (Match(skill, self.usable(tools, group=group)) for skill, tools in found)
        # A service that is not connected may still have tools for its files, which "my mail" does not mean.
        return [
            Match(skill, tools)
            for skill, tools in usable
            if any(not skill.main or tool.name in skill.main or tool.name in words for tool in tools)
        ]

    def opened_by(self, guide: Skill) -> list[Skill]:
        return [skill for name in guide.opens for skill in self.skills if skill.name == name]

    def skill_of(self, tool: str) -> Skill | None:
        return self._tools[tool][1] if tool in self._tools else None

    def tool(self, name: str) -> ToolInfo:
        return self._tools[name][2]

    def patterns(self) -> list[tuple[re.Pattern[str], Pattern]]:
        if self._patterns is None:
            found = [pattern for skill in self.skills for pattern in skill.patterns]
            found += [pattern for source in self._sources for pattern in source.rules]
            self._patterns = [(re.compile(pattern.regex, re.IGNORECASE), pattern) for pattern in dict.fromkeys(found)]
        return self._patterns

    async def load(self, name: str, *, group: bool, arguments: Json | None = None) -> Tool:
        if name not in self._tools:
            if off := next((s.name for s in self.disabled if any(tool.name == name for tool in s.tools)), ""):
                raise Problem(f"{name} belongs to the skill {off}, which is disabled.")
            raise Problem(self._unknown(name, group, arguments or {}))
        source, skill, info = self._tools[name]
        if group and not info.in_groups:
            raise Problem(f"{name} is private, and is not available in a group chat.")
        if missing := self.missing(info):
            raise Problem(f"{name} needs {' and '.join(missing)}. {skill.connect}".strip())
        return await source.load(skill, name)

    def _unknown(self, name: str, group: bool, arguments: Json) -> str:
        """With the call that was most likely meant."""
        wanted = name.rpartition(".")[2].lower()[:100]
        if skill := next((skill for skill in self.skills if skill.name.lower() == wanted and skill.folder), None):
            fault = f"{name} is a {'skill' if skill.tools else 'guide'}, not a tool; tool_search opens it."
            tools = [tool for each in (skill, *self.opened_by(skill)) for tool in self.offered(each, group=group)]
            main = skill.main
            near = sorted((tool.name for tool in tools), key=lambda tool: tool not in main)[:3]
        else:
            fault = f"There is no tool named {name}."
            # Verb and noun are often swapped, as in read_file.
            by_words = {"_".join(sorted(tool.split("_"))): tool for tool in self._tools}
            swapped = by_words.get("_".join(sorted(wanted.split("_"))))
            near = [swapped] if swapped else difflib.get_close_matches(wanted, self._tools, n=3)
        if not near:
            return f"{fault} Call tool_search with {json.dumps({'query': shorten(name, 100)})}"
        _, skill, info = self._tools[near[0]]
        fault += f" Near names: {', '.join(near)}."
        if not skill.folder:  # A server's schema is outside content, which only tool_search marks as such.
            return fault
        call = slips.corrected(info.name, info.parameters, slips.mended(info.parameters, arguments))
        return f"{fault} If you meant the first, call {call}"


def _unset(settings: Settings, needed: Sequence[str]) -> list[str]:
    return [names.replace("|", " or ") for names in needed if not any(map(settings.raw, names.split("|")))]


@functools.lru_cache(maxsize=1)
def _folders(path: str) -> list[Path]:
    return [Path(folder) for folder in path.split(os.pathsep)]


def _own_listing(skills: list[Skill]) -> str:
    """A line for each. Past the budget the lines are cut shorter, and past that only a count is left."""
    for longest in (160, 80, 40):
        listing = "\n".join(f"{skill.name}: {shorten(skill.description, longest)}" for skill in skills)
        if len(listing.encode()) <= OWN_INDEX_BYTES:
            return listing
    return f"{len(skills)} skills are too many to list: search before you say that you cannot do something."


def _is_off(skill: Skill, off: set[str]) -> bool:
    return skill.name.lower() in off and not skill.core
