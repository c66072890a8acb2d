"""Finds the skills in a folder. What is learned of each is cached until its files or the program change."""

import asyncio
import contextlib
import functools
import hashlib
import importlib.util
import logging
import os
import pickle
import re
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from brain.core.base.front_matter import FRONT_MATTER
from brain.core.base.home import read_text, write_atomically
from brain.core.base.workers import Workers
from brain.core.tools.folders import find_skills
from brain.core.tools.skill import BrokenSkill, Pattern, Skill, Source
from brain.core.tools.tool import FunctionTool, Tool

log = logging.getLogger(__name__)
READER = "brain.core.tools.skill_file:describe"
RULES_LOST = " Its safety rules cannot be read, so every call asks until it is repaired or removed."
_PROGRAM = Path(__file__).parents[3]


class CachedSkill(NamedTuple):
    stamp: str
    skill: Skill | None
    fault: str
    patterns: list[Pattern]
    awaits_import: bool = False  # Only its code says which tools a Python plugin has.


class Catalogue(Source):
    """The built-in skills, whose code is imported when one of their tools is first called."""

    def __init__(self, root: Path, cache: Path, only: Collection[str] | None = None) -> None:
        """`only` names the folders whose skills are listed."""
        self._only = only
        self._root = root
        self._cache = cache
        self._version = f"{root} {_code_version()}".encode()
        self._entries: dict[Path, CachedSkill] = {}
        self._stamps: dict[Path, str] | None = None
        self._loaded: dict[str, Tool] = {}
        self.broken: dict[Path, str] = {}

    async def refresh(self) -> bool:
        """They change only with the program, so they are read once."""
        return self._stamps is None and await self._scan()

    async def _scan(self, *, retry: bool = False) -> bool:
        """Reads the folders that have changed, and with `retry` the broken ones. Returns whether there were any."""
        stamps = find_skills(self._root)
        if stamps == self._stamps and not retry:
            return False
        cached = self._entries or self._read_cache()
        entries = {folder: entry for folder, entry in cached.items() if entry.stamp == stamps.get(folder)}
        stale = [folder for folder in stamps if folder not in entries or (retry and entries[folder].fault)]
        if stale:
            for folder, found in zip(stale, await self._describe(stale), strict=True):
                entries[folder] = _entry(stamps[folder], found, cached.get(folder))
        self._adopt({folder: entries[folder] for folder in stamps}, save=bool(stale) or len(entries) != len(cached))
        self._stamps = stamps
        return True

    def _adopt(self, entries: dict[Path, CachedSkill], *, save: bool) -> None:
        if save:
            with contextlib.suppress(OSError):  # A full disk only makes the next start slower.
                write_atomically(self._cache, self._version + pickle.dumps(entries), mode=0o644)
        self._entries = entries
        listed = (entry for folder, entry in entries.items() if self._only is None or folder.name in self._only)
        self.skills = [entry.skill for entry in listed if entry.skill]
        self.broken = {folder: entry.fault for folder, entry in entries.items() if entry.fault}
        self.faults = list(self.broken.values())
        self.rules = [rule for entry in entries.values() if entry.fault for rule in entry.patterns]

    async def load(self, skill: Skill, name: str) -> Tool:
        if name not in self._loaded:
            self._loaded[name] = await asyncio.to_thread(_import_tool, skill, name)
        return self._loaded[name]

    async def _describe(self, folders: list[Path]) -> list[Skill | BrokenSkill]:
        # A child of its own, so that it imports the code as it is now, and its memory is freed at once.
        reader = Workers(size=1)
        try:
            return await reader.call(READER, folders, True)
        finally:
            await reader.close()

    def _read_cache(self) -> dict[Path, CachedSkill]:
        try:
            data = self._cache.read_bytes()
            return pickle.loads(data[len(self._version) :]) if data.startswith(self._version) else {}
        except Exception:  # The cache is disposable, whatever is wrong with it.
            return {}


@functools.cache
def _code_version() -> str:
    """A schema may take a type, a limit or a default from any module, and pydantic gives it its form."""
    pydantic = importlib.util.find_spec("pydantic")
    paths = [pydantic.origin] if pydantic and pydantic.origin else []
    for package in ("brain", "wolfeel"):
        for folder, inside, names in os.walk(_PROGRAM / package):
            inside[:] = sorted(set(inside) - {"__pycache__"})
            paths += [f"{folder}/{name}" for name in sorted(names) if name.endswith(".py")]
    stamps = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, paths)]
    return hashlib.sha256(repr((paths, stamps)).encode()).hexdigest()


def broken(folder: Path, fault: str, patterns: list[Pattern], *, whole: bool) -> BrokenSkill:
    """`whole` says whether `patterns` are all of the skill's rules."""
    if whole:
        return BrokenSkill(fault, patterns)
    everything = Pattern("^(?!tool_search |skill_read_source )", "confirm", f"{folder.name} is broken")
    return BrokenSkill(fault + RULES_LOST, [*patterns, everything])


def _entry(stamp: str, found: Skill | BrokenSkill, before: CachedSkill | None) -> CachedSkill:
    # What a skill forbade before it broke stays forbidden.
    blocks = [rule for rule in before.patterns if rule.level == "block"] if before else []
    if_broken = list(dict.fromkeys(blocks + found.patterns))
    if isinstance(found, BrokenSkill):
        return CachedSkill(stamp, None, found.fault, if_broken)
    if found.plugin and found.plugin.language == "python":
        return CachedSkill(stamp, found, "", if_broken, awaits_import=True)
    return CachedSkill(stamp, found, "", found.patterns)


def function_tools(module: ModuleType) -> dict[str, FunctionTool]:
    return {value.name: value for value in vars(module).values() if isinstance(value, FunctionTool)}


def _import_tool(skill: Skill, name: str) -> Tool:
    assert skill.folder
    tool = function_tools(importlib.import_module(f"skills.{skill.folder.name}.tools"))[name]
    log.debug("Loaded %s", tool.info.name)  # builds the validator here, off the event loop
    return tool


def skill_path(folder: Path) -> Path:
    """Its SKILL.md, in whichever case it is spelled."""
    usual = folder / "SKILL.md"
    return usual if usual.exists() else next(folder.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"), usual)


def instructions(skill: Skill) -> str:
    if skill.folder is None:
        return skill.notes
    body = FRONT_MATTER.sub("", read_text(skill_path(skill.folder)), count=1).strip()
    return re.sub(r"\{baseDir\}|\$\{(?:CLAUDE|HERMES)_SKILL_DIR\}", lambda _: str(skill.folder), body)
