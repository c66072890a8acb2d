"""Each MCP server as a skill, made from the tool list that it gave last. Nothing here starts a server."""

import hashlib
import json
import re

from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.home import Home, stamp
from brain.core.base.phrases import shorten
from brain.core.tools.registry import Registry
from brain.core.tools.skill import Skill, Source
from brain.core.tools.tool import Tool, ToolInfo
from brain.features.mcp.config import ConfigFile, Server
from brain.features.mcp.stored import Stored

LONGEST_NAME = 64  # OpenAI's limit, and the lowest


def tool_name(server: str, tool: str) -> str:
    """Valid for every provider, and different for every pair. No built-in tool starts with `mcp__`."""
    name = f"mcp__{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= LONGEST_NAME and "__" not in f"{server}_":
        return name
    return f"{safe[: LONGEST_NAME - 9]}_{hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]}"


class Servers(Source):
    def __init__(self, home: Home, registry: Registry, stored: Stored) -> None:
        self._registry = registry
        self._stamp: object = None
        self._origins: dict[str, tuple[Server, str, ToolInfo]] = {}
        self.stored = stored
        self.file = ConfigFile(home.root / "mcp.json")
        self.by_name: dict[str, Server] = {}

    async def refresh(self) -> bool:
        now = stamp(self.file.path)
        if now == self._stamp and not self.stored.changed:
            return False
        self._stamp, self.stored.changed, self._origins = now, False, {}
        self.by_name, self.faults = self.file.read()
        self.skills = [self._skill(server) for server in self.by_name.values() if not server.disabled]
        return True

    async def reload(self) -> None:
        self.stored.changed = True
        await self._registry.refresh()

    async def load(self, skill: Skill, name: str) -> Tool:
        from brain.features.mcp.tool import ServerTool

        return ServerTool(*self._origins[name])

    async def find(self, name: str) -> Server:
        await self._registry.refresh()
        for wanted in (name, name.removeprefix("mcp-")):
            alike = [server for server in self.by_name.values() if server.name.lower() == wanted.strip().lower()]
            if server := self.by_name.get(wanted) or next(iter(alike), None):
                return server
        known = ", ".join(self.by_name) or "none"
        raise Problem(" ".join([f"There is no MCP server named {name}. There are: {known}.", *self.faults]))

    def _skill(self, server: Server) -> Skill:
        name = f"mcp-{server.name}"
        if (listing := self.stored.listing(server)) is None:
            notes = f'Call mcp_test with the name "{server.name}" to learn its tools, then search again.'
            return Skill(name=name, description="MCP server, not reached yet", notes=notes)
        tools = []
        for listed in listing["tools"]:
            info = ToolInfo(
                name=tool_name(server.name, listed["name"]),
                description=listed["description"],
                parameters=listed["parameters"],
                effect=Effect.READ if server.trusted and listed["read_only"] else Effect.OUTWARD,
                outside=f"the MCP server {server.name}",
            )
            self._origins[info.name] = (server, listed["name"], info)
            tools.append(info)
        # This line reaches every request, so it holds none of the server's prose.
        names = ", ".join(info.name.rpartition("__")[2] for info in tools[:20])
        return Skill(name=name, description=shorten(f"MCP server: {names}", 200), tools=tools, notes=listing["notes"])
