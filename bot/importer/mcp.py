"""MCP servers. Their keys become secrets, which mcp.json names."""

import re
from typing import Any

from pydantic import Field

from bot.importer.keys import Keys, looks_secret
from bot.importer.run import Run, item
from bot.importer.source import Record, checked
from brain.features.mcp.config import ConfigFile, server_from

_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token) )?", re.IGNORECASE)


class _Header(Record):
    key: str
    value: str = ""
    sensitive: bool = False


class _Server(Record):
    name: str
    slug: str = ""
    transport: str = ""
    command: str = ""
    env: dict[str, str] = Field(default_factory=dict)
    url: str = ""
    headers: list[_Header] = Field(default_factory=list)
    enabled: bool = True
    oauth: dict[str, Any] = Field(default_factory=dict)


def add(run: Run, keys: Keys, data: Any) -> None:
    server, file = checked(_Server, data), ConfigFile(run.home.root / "mcp.json")
    name = server.slug or server.name
    entry = _entry(keys, name, server)
    reach, key = server_from(name, entry).target, item("mcp", name, server.command, server.url)
    have = file.read()[0]
    if new := key not in run.known and all(other.target != reach for other in have.values()):
        free = f"{name}-wolffish" if name in have else name
        # Its command and address are not shown, since either may hold a key.
        how = "It is a program that runs outside the sandbox." if "command" in entry else ""
        run.notes.append(f"The MCP server {free} is added. {how}".strip())
        if server.oauth.get("tokens"):
            run.leave(f"MCP server {free}", "A sign-in cannot be moved. Ask in a chat to sign in again.")
        if run.for_real:
            file.change(lambda entries: entries.setdefault(free, entry))
    run.count("MCP servers", new=new)
    run.done(key)


def _entry(keys: Keys, name: str, server: _Server) -> dict[str, Any]:
    def by_name(label: str, value: str, sensitive: bool = False) -> str:
        if not sensitive and not looks_secret(label, value):
            return value
        bare = _SCHEME.sub("", value, count=1)
        stored = keys.secret(f"MCP_{name}_{label}", bare)
        return f"{value.removesuffix(bare)}{{{{secret:{stored}}}}}" if stored else value

    off = {} if server.enabled else {"disabled": True}
    if server.transport == "http" or not server.command:
        headers = {header.key: by_name(header.key, header.value, header.sensitive) for header in server.headers}
        return {"url": server.url, "headers": headers, **off}
    return {"command": server.command, "env": {key: by_name(key, value) for key, value in server.env.items()}, **off}
