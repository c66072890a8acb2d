"""Starts each plugin when it is needed, with its dependencies and only the settings that it declares."""

import asyncio
import math
import os
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from brain.core.base.children import python
from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.tools.folders import CODE, MANIFESTS
from brain.core.tools.skill import Skill
from brain.core.tools.tool import ToolInfo
from brain.features.plugins.child import RunningPlugin, Tethered, clean_environment
from brain.features.plugins.environments import Libraries

IDLE_SECONDS = 60
DESCRIBE_SECONDS = 15
START_SECONDS = 60


class Plugins:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        self._current: dict[Path, tuple[RunningPlugin, dict[str, str]]] = {}
        self._children: set[RunningPlugin] = set()
        self._starting: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def child(self, skill: Skill) -> RunningPlugin:
        """The skill's running process. A changed setting starts a new one."""
        assert skill.folder and skill.plugin
        async with self._starting[skill.folder]:
            declared = self._declared(skill)
            if skill.folder in self._current:
                child, started_with = self._current[skill.folder]
                await child.settled()
                if not child.closed and started_with == declared:
                    return child
                self.retire([skill.folder])
            child, loaded = await self._start(skill, install=True, init=True)
            child.close_when_idle(skill.plugin.idle or (math.inf if loaded["stateful"] else IDLE_SECONDS))
            self._current[skill.folder] = (child, declared)
            return child

    async def describe(self, skill: Skill, *, install: bool = False) -> Skill:
        """Learns a Python plugin's tools by importing it. Dependencies are installed only if the import needs them."""
        assert skill.folder and skill.plugin
        try:
            child, loaded = await self._start(skill, install=install, init=False)
        except Problem as problem:
            environment = Libraries(self._home, skill.folder, skill.plugin)
            if install or not environment.pending or "SyntaxError" in str(problem):
                raise
            try:
                await environment.prepare()
            except Problem as failure:
                raise Problem(f"{failure}\nMend that, then ask me to reload the skills.") from None
            return await self.describe(skill, install=True)
        child.close()
        tools = [
            replace(
                info,
                effect=Effect(info.effect),  # JSON carried it as text.
                core=False,
                outside=info.outside or ("" if info.trusted else f"the skill {skill.name}"),
                settings=[*skill.settings, *info.settings],
            )
            for info in (ToolInfo(**fields) for fields in loaded["tools"])
        ]
        plugin = replace(skill.plugin, paths=loaded["paths"], assessed=loaded["assessed"])
        return replace(skill, tools=tools, plugin=plugin)

    async def try_out(self, skill: Skill) -> Skill:
        """Loads it as a call would, and runs its `init` unless a setting is still to come."""
        assert skill.plugin
        if skill.plugin.language == "python":
            skill = await self.describe(skill, install=True)
        child, _ = await self._start(skill, install=True, init=all(self._declared(skill).values()))
        await child.aclose()
        return skill

    def retire(self, folders: list[Path]) -> None:
        """Their processes take no more calls, and exit once those under way have ended."""
        for folder in self._current.keys() & folders:
            child, _ = self._current.pop(folder)
            child.close_when_idle(0)

    async def close(self) -> None:
        await asyncio.gather(*(child.aclose() for child in self._children))

    def _declared(self, skill: Skill) -> dict[str, str]:
        wanted = [*skill.settings, *(names for tool in skill.tools for names in tool.settings)]
        return {name: self._settings.raw(name) for names in wanted for name in names.split("|")}

    async def _start(self, skill: Skill, *, install: bool, init: bool) -> tuple[RunningPlugin, dict[str, Any]]:
        assert skill.folder and skill.plugin
        declared = self._declared(skill)
        try:
            command = self._command(skill)
            environment = Libraries(self._home, skill.folder, skill.plugin)
            if install:
                await environment.prepare()
            child = RunningPlugin(skill.name, Tethered(command, self._home.files, clean_environment() | declared))
            await child.start()
        except (OSError, ValueError) as error:
            raise Problem(f"The skill {skill.name} could not be started: {error}") from None
        self._children.add(child)
        child.ended.add_done_callback(lambda _: self._children.discard(child))
        request = {
            "entry": skill.folder / skill.plugin.entry,
            "folder": skill.folder,
            "home": self._home.root,
            "workspace": self._home.workspace,
            "data": self._home.root / "skill-data" / skill.folder.name,
            "libraries": environment.path,
            "settings": declared,
            "init": init,
        }
        try:
            return child, await child.request("load", request, START_SECONDS if install else DESCRIBE_SECONDS)
        except BaseException as error:
            child.close()
            if isinstance(error, Problem) and str(skill.folder) not in str(error):
                raise Problem(f"{request['entry']}: {error}") from None
            raise

    def _command(self, skill: Skill) -> list[str]:
        assert skill.folder and skill.plugin
        self._refuse_unapproved(skill.folder, node=skill.plugin.language == "node")
        if skill.plugin.language == "python":
            return python("wolfeel.host", options=("-B", "-u", "-Xutf8"))
        if not (node := shutil.which("node")):
            raise Problem(f"The skill {skill.name} is written in JavaScript. Install Node.js 18 or newer.")
        return [node, str(Path(__file__).with_name("host.mjs"))]

    def _refuse_unapproved(self, folder: Path, *, node: bool) -> None:
        """The model writes in the rest of the workspace unasked, so no code may come from there."""
        home = self._home
        writable = [path.resolve() for path in (home.workspace, home.brain, home.files, home.tool_output, home.uploads)]
        # Node also looks for packages in the folders above a plugin.
        sources = [folder]
        if node and (home.brain / "node_modules").exists():
            sources.append(home.brain / "node_modules")
        for parent, folders, files in os.walk(folder):
            code = [name for name in files if name.endswith(CODE + MANIFESTS)]
            paths = [Path(parent, name) for name in folders + code]
            sources += (path for path in paths if path.is_symlink())
            folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
        guarded = (home.skills.resolve(), home.cache.resolve())
        for source in sources:
            real = source.resolve()
            if any(map(real.is_relative_to, writable)) and not any(map(real.is_relative_to, guarded)):
                raise Problem(
                    f"{folder} would run code from {real}, which can change without approval. "
                    f"Move the code into {home.skills}, or out of the workspace."
                )
