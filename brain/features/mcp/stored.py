"""What is kept of each MCP server between its runs: the tools that it listed last, and its sign-in."""

import hashlib
import json
from pathlib import Path

from brain.core.base.home import Home, read_text, write_atomically
from brain.core.base.messages import Json
from brain.core.tools.registry import Registry
from brain.features.mcp.config import Server


class Stored:
    def __init__(self, home: Home, registry: Registry) -> None:
        self._home, self._registry = home, registry
        self.changed = False
        """Whether the servers' skills must be made anew."""

    def listing(self, server: Server) -> Json | None:
        """None for a server that has not been reached yet."""
        try:
            listing: Json = json.loads(read_text(self._listing_file(server)))
        except ValueError:
            return None
        return listing

    async def remember(self, server: Server, listing: Json) -> None:
        if listing != self.listing(server):
            write_atomically(self._listing_file(server), json.dumps(listing))
            self.changed = True
            await self._registry.refresh()

    def forget(self, server: Server) -> None:
        self._listing_file(server).unlink(missing_ok=True)
        self.sign_in_file(server).unlink(missing_ok=True)

    def sign_in_file(self, server: Server) -> Path:
        # By address too, so that tokens never go to another server that takes the name.
        digest = hashlib.sha256(json.dumps([server.name, server.url]).encode()).hexdigest()[:24]
        return self._home.secrets / "mcp" / f"{digest}.json"

    def _listing_file(self, server: Server) -> Path:
        return self._home.cache / "mcp" / f"{server.fingerprint}.json"
