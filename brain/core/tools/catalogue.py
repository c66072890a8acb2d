"""Finds the skills in a folder. What is learned of each is cached until its files or the program change."""

import asyncio
import contextlib
import functools
import gc
import hashlib
import importlib.util
import logging
import os
import pickle
import re
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.home import Home, read_text, write_atomically
from brain.core.base.settings import Settings
from brain.core.base.workers import Workers
from brain.core.tools.skill import Pattern, Skill
from brain.core.tools.tool import FunctionTool, Tool
from brain.features.plugins.folders import Folders

if TYPE_CHECKING:
    from brain.features.plugins.plugins import Plugins

log = logging.getLogger(__name__)
FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_RULES_LOST = " Its safety rules cannot be read, so every call asks until it is repaired or removed."
_PROGRAM = Path(__file__).parents[3]


class Entry(NamedTuple):
    stamp: str
    skill: Skill | None
    fault: str
    patterns: list[Pattern]
    awaits_import: bool = False  # Only its code says which tools a Python plugin has.


class Catalogue:
    """The built-in skills, whose code is imported when one of their tools is first called."""

    built_in = True

    def __init__(self, root: Path, cache: Path) -> None:
        self._root = root
        self._cache = cache
        self._folders = Folders(root, watch=not self.built_in)
        self._version = f"{root} {_code_version()}".encode()
        self._entries: dict[str, Entry] = {}
        self._stamps: dict[str, str] | None = None
        self._loaded: dict[str, Tool] = {}
        self.skills: list[Skill] = []
        self.broken: dict[Path, str] = {}
        self.rules: list[Pattern] = []
        """The patterns of broken skills, which hold all the same."""

    @property
    def faults(self) -> list[str]:
        return list(self.broken.values())

    async def refresh(self, *, afresh: bool = False) -> bool:
        """Returns whether anything changed."""
        stamps = self._folders.stamps(afresh=afresh)
        if not afresh and (stamps is self._stamps or stamps == self._stamps):
            self._stamps = stamps
            return False
        cached = self._entries or self._read_cache()
        entries = {name: cached[name] for name in stamps if name in cached and cached[name].stamp == stamps[name]}
        if stale := [name for name in stamps if name not in entries or (afresh and entries[name].fault)]:
            for name, data in zip(stale, await self._describe([self._root / name for name in stale]), strict=True):
                entries[name] = _entry(stamps[name], data, cached.get(name))
        self._adopt({name: entries[name] for name in stamps}, save=bool(stale) or len(entries) != len(cached))
        self._stamps = stamps
        return True

    def _adopt(self, entries: dict[str, Entry], *, save: bool) -> None:
        if save:
            with contextlib.suppress(OSError):  # A full disk only makes the next start slower.
                write_atomically(self._cache, self._version + pickle.dumps(entries), mode=0o644)
        self._entries = entries
        self.skills = [entry.skill for entry in entries.values() if entry.skill]
        self.broken = {self._root / name: entry.fault for name, entry in entries.items() if entry.fault}
        self.rules = [rule for entry in entries.values() if entry.fault for rule in entry.patterns]

    async def load(self, skill: Skill, name: str) -> Tool:
        if name not in self._loaded:
            self._loaded[name] = await asyncio.to_thread(_import_tool, skill, name)
        return self._loaded[name]

    async def _describe(self, folders: list[Path]) -> list[dict[str, Any]]:
        # A child of its own, so that it imports the code as it is now, and its memory is freed at once.
        reader = Workers(size=1, memory_mb=0 if self.built_in else 512)
        try:
            return await self._read(reader, folders)
        finally:
            await reader.close()

    async def _read(self, reader: Workers, folders: list[Path]) -> list[dict[str, Any]]:
        try:
            return await reader.call(
                "brain.core.tools.skill_file:describe", [(folder, self.built_in) for folder in folders]
            )
        except Problem as problem:
            if self.built_in:
                raise
            # One file that brings the reader down must not take the other skills with it.
            if middle := len(folders) // 2:
                return await self._read(reader, folders[:middle]) + await self._read(reader, folders[middle:])
            path = skill_path(folders[0])
            return [broken(folders[0], f"{path}: {problem}", [], whole="_patterns" not in read_text(path))]

    def _read_cache(self) -> dict[str, Entry]:
        gc.disable()  # It would walk all that the program has imported, several times over.
        try:
            data = self._cache.read_bytes()
            return pickle.loads(data[len(self._version) :]) if data.startswith(self._version) else {}
        except Exception:  # The cache is disposable, whatever is wrong with it.
            return {}
        finally:
            gc.enable()


class OwnCatalogue(Catalogue):
    """The owner's skills, whose code runs in child processes."""

    built_in = False

    def __init__(self, home: Home, settings: Settings) -> None:
        super().__init__(home.skills, home.cache / "skills.pickle")
        self._home, self._settings = home, settings
        self._plugins: Plugins | None = None

    @property
    def plugins(self) -> "Plugins":
        if self._plugins is None:
            from brain.features.plugins.plugins import Plugins

            self._plugins = Plugins(self._home, self._settings)
        return self._plugins

    async def refresh(self, *, afresh: bool = False) -> bool:
        before = self._stamps or {}
        changed = await super().refresh(afresh=afresh)
        if changed and self._plugins:
            now = self._stamps or {}
            self._plugins.retire([self._root / name for name in before if afresh or before[name] != now.get(name)])
        return changed

    async def load(self, skill: Skill, name: str) -> Tool:
        return self.plugins.tool(skill, name)

    async def examine(self, folder: Path) -> Skill:
        """Reads a skill anywhere, installs what it depends on, and starts it once. Raises what is wrong with it."""
        (data,) = await self._describe([folder])
        if "fault" in data:
            raise Problem(data["fault"].removesuffix(_RULES_LOST))
        skill = Skill.from_json(data)
        return await self.plugins.try_out(skill) if skill.plugin else skill

    def retire(self, folders: list[Path]) -> None:
        if self._plugins:
            self._plugins.retire(folders)

    async def close(self) -> None:
        self._folders.close()
        if self._plugins:
            await self._plugins.close()

    async def import_plugins(self, spared: Collection[Path | None]) -> None:
        """Learns the tools of new and edited Python plugins. That runs their code, so disabled ones are `spared`."""
        slots = asyncio.Semaphore(os.cpu_count() or 2)

        async def imported(entry: Entry) -> Entry:
            assert entry.skill
            try:
                async with slots:
                    return Entry(entry.stamp, await self.plugins.describe(entry.skill), "", entry.skill.patterns)
            except Problem as problem:
                return Entry(entry.stamp, None, str(problem), entry.patterns)

        waiting = {name: entry for name, entry in self._entries.items() if entry.awaits_import}
        if due := [name for name in waiting if self._root / name not in spared]:
            learned = await asyncio.gather(*(imported(waiting[name]) for name in due))
            self._adopt(self._entries | dict(zip(due, learned, strict=True)), save=True)


@functools.cache
def _code_version() -> str:
    """A schema may take a type, a limit or a default from any module, and pydantic gives it its form."""
    pydantic = importlib.util.find_spec("pydantic")
    paths = [pydantic.origin] if pydantic and pydantic.origin else []
    for package in ("brain", "wolfeel"):
        for folder, inside, names in os.walk(_PROGRAM / package):
            inside[:] = sorted(set(inside) - {"__pycache__"})
            paths += [f"{folder}/{name}" for name in sorted(names) if name.endswith(".py")]
    stamps = [(path, (status := os.stat(path)).st_mtime_ns, status.st_size) for path in paths]  # noqa: PTH116
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def broken(folder: Path, fault: str, patterns: list[Pattern], *, whole: bool) -> dict[str, Any]:
    """What is cached of a skill that does not load. `whole` says whether `patterns` are all of its rules."""
    if whole:
        return {"fault": fault, "patterns": patterns}
    everything = Pattern("^(?!tool_search |skill_read_source )", "confirm", f"{folder.name} is broken")
    return {"fault": fault + _RULES_LOST, "patterns": [*patterns, everything]}


def _entry(stamp: str, data: dict[str, Any], before: Entry | None) -> Entry:
    # What a skill forbade before it broke stays forbidden.
    blocks = [rule for rule in before.patterns if rule.level == "block"] if before else []
    if_broken = list(dict.fromkeys(blocks + [Pattern(*p) for p in data["patterns"]]))
    if "fault" in data:
        return Entry(stamp, None, data["fault"], if_broken)
    skill = Skill.from_json(data)
    if skill.plugin and skill.plugin.language == "python":
        return Entry(stamp, skill, "", if_broken, awaits_import=True)
    return Entry(stamp, skill, "", skill.patterns)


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
    body = FRONTMATTER.sub("", read_text(skill_path(skill.folder)), count=1).strip()
    return re.sub(r"\{baseDir\}|\$\{(?:CLAUDE|HERMES)_SKILL_DIR\}", lambda _: str(skill.folder), body)
