"""The `Context` that a plugin's tools get. It has the calls of a built-in tool's, and sends them to the server."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain.core.base.errors import Problem

if TYPE_CHECKING:
    from brain.core.base.paths import Paths
    from brain.core.chat.prompts import Option

Request = Callable[[str, dict[str, Any]], Awaitable[Any]]


class DeclaredSettings:
    def __init__(self, values: dict[str, str]) -> None:
        self._values = values

    def raw(self, name: str) -> str:
        if name not in self._values:
            raise Problem(f"The skill has not declared {name}. List it under secrets or settings in its SKILL.md.")
        return self._values[name]

    __getitem__ = raw


class Context:
    def __init__(self, plugin: dict[str, Any], call: dict[str, Any], request: Request) -> None:
        self._plugin, self._call, self._request = plugin, call, request
        self.folder = Path(plugin["folder"])
        self.workspace = Path(plugin["workspace"])
        self.settings = DeclaredSettings(plugin["settings"])
        self.output_limit: int = call.get("output_limit", 30_000)
        self.cancelled = False

    @functools.cached_property
    def data(self) -> Path:
        """A private folder that outlasts the process, and edits of the skill."""
        path = Path(self._plugin["data"])
        path.mkdir(parents=True, exist_ok=True)
        return path

    @functools.cached_property
    def paths(self) -> "Paths":
        from brain.core.base.home import Home
        from brain.core.base.paths import Paths

        return Paths(Home(Path(self._plugin["home"])), *self._call.get("confined_to", ()))

    async def say(self, markdown: str, *, slot: str = "") -> None:
        await self._request("say", {"text": markdown, "slot": slot})

    async def send_file(self, path: Path | str, caption: str = "") -> None:
        await self._request("send_file", {"path": str(Path(path).expanduser().absolute()), "caption": caption})

    async def ask(self, question: str, options: Sequence["str | Option"] = ()) -> str | None:
        answer: str | None = await self._request("ask", {"question": question, "options": list(options)})
        return answer

    async def sleep(self, seconds: float, notice: str = "") -> bool:
        return bool(await self._request("sleep", {"seconds": seconds, "notice": notice}))
