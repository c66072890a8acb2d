"""Installs a plugin's dependencies into a folder of their own, outside the workspace."""

import asyncio
import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import Home, read_text
from brain.core.tools.skill import Plugin
from brain.features.plugins.child import Tethered, clean_environment

INSTALL_SECONDS = 600


class Libraries:
    """Its folder is named by a hash of the dependencies, so that an edit of their list makes a new one."""

    def __init__(self, home: Home, folder: Path, plugin: Plugin) -> None:
        self._folder, self._plugin = folder, plugin
        self._python = plugin.language == "python"
        self._manifest = read_text(folder / ("requirements.txt" if self._python else "package.json"))
        runtime = sys.implementation.cache_tag if self._python else "node"
        wanted = [folder.name, runtime, self._manifest, plugin.dependencies]
        self.path = home.cache / "plugins" / hashlib.sha256(json.dumps(wanted).encode()).hexdigest()[:20]

    @property
    def pending(self) -> bool:
        return self._needed() and not self.path.exists()

    def _needed(self) -> bool:
        if self._python:
            return bool(self._plugin.dependencies or self._manifest.strip())
        modules = self._folder / "node_modules"
        brought = modules.is_dir() and not modules.is_symlink()
        return not brought and bool(self._plugin.dependencies or self._package().get("dependencies"))

    def _package(self) -> dict[str, object]:
        try:
            return dict(json.loads(self._manifest or "{}"))
        except (ValueError, TypeError) as error:
            line = getattr(error, "lineno", 1)
            raise Problem(f"{self._folder / 'package.json'}, line {line}: it is not a JSON object ({error}).") from None

    async def prepare(self) -> None:
        if self.pending:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=self.path.parent, prefix="draft-"))
            try:
                await (self._pip(draft) if self._python else self._npm(draft))
                if not self.path.exists():
                    draft.rename(self.path)
            finally:
                await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)
        # Node looks for packages beside the file that imports them.
        link, target = self._folder / "node_modules", self.path / "node_modules"
        if not self._python and self._needed() and os.path.realpath(link) != str(target):
            link.unlink(missing_ok=True)
            link.symlink_to(target)

    async def _pip(self, draft: Path) -> None:
        wanted = ["--target", str(draft), *self._plugin.dependencies]
        wanted += ["-r", "requirements.txt"] if self._manifest.strip() else []
        if uv := shutil.which("uv"):
            # --project keeps uv from taking settings from the folders above the skill, where the model can write.
            options = ("--project", str(draft), "--python", sys.executable, "--compile-bytecode")
            return await self._run([uv, "pip", "install", *options, *wanted])
        # The environment that Wolfeel is installed in may have no pip.
        with tempfile.TemporaryDirectory(dir=self.path.parent) as pip:
            await self._run([sys.executable, "-I", "-m", "venv", pip])
            return await self._run([f"{pip}/bin/python", "-I", "-m", "pip", "install", "--no-input", *wanted])

    async def _npm(self, draft: Path) -> None:
        package = self._package()
        kept = {key: package[key] for key in ("dependencies", "optionalDependencies", "overrides") if key in package}
        # A package in the skill's own folder is named relative to it.
        folder = json.dumps(str(self._folder))[1:-1]  # escaped, without its quotes
        text = json.dumps(kept).replace('"file:.', f'"file:{folder}/.')
        (draft / "package.json").write_text(text)
        if (lock := self._folder / "package-lock.json").exists():
            shutil.copy(lock, draft)
        options = ("--omit=dev", "--install-links", "--no-audit", "--no-fund")
        await self._run(["npm", "install", *options, *self._plugin.dependencies], draft)

    async def _run(self, command: list[str], cwd: Path | None = None) -> None:
        process = Tethered(command, cwd or self._folder, clean_environment("PIP_", "UV_", "NPM_CONFIG_"))
        await process.start()
        try:
            done, _ = await asyncio.wait([process.ended], timeout=INSTALL_SECONDS)
        finally:
            process.kill()
        if not done or process.ended.result():
            why = process.last_lines(12) if done else "It took over ten minutes."
            raise Problem(f"The dependencies of {self._folder.name} could not be installed:\n{why}")
