"""The way to one server, and what it has seen there that explains a failure."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from brain.core.base import network
from brain.core.base.authorities import tls_context
from brain.core.base.errors import Problem
from brain.core.base.phrases import shorten
from brain.features.mcp.config import Server

LARGEST_EVENT = 64 * 2**20
KEPT_LINES = 12


class Transport:
    def __init__(self, server: Server, auth: httpx2.Auth | None) -> None:
        self._server = server
        self._auth = auth
        self._stderr = b""
        self.status = 0
        """Of the latest reply over HTTP."""
        self.challenge = ""
        """How that reply asked for a sign-in, if it did."""

    async def open(self, stack: contextlib.AsyncExitStack) -> Any:
        server, self._stderr = self._server, b""
        if server.type == "stdio":
            if not Path(server.cwd).is_dir():
                raise Problem(f'{server.name} cannot start, because its "cwd", {server.cwd}, is not a folder.')
            # The SDK adds HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`, and nothing else.
            env = network.inherited() | server.env
            program = StdioServerParameters(command=server.command, args=server.args, env=env, cwd=server.cwd)
            return stdio_client(program, stack.enter_context(self._catching_stderr()))
        if server.type == "sse":
            return sse_client(server.url, httpx_client_factory=self._http, max_sse_event_size=LARGEST_EVENT)
        http = await stack.enter_async_context(self._http())
        return streamable_http_client(
            server.url, http_client=http, max_sse_event_size=LARGEST_EVENT, keep_open_on_network_error=True
        )

    @property
    def refused(self) -> bool:
        return self.status in (401, 403)

    def hung_up(self, error: BaseException) -> bool:
        """Whether the server was reached and let us in, and then broke off."""
        error = _first(error)
        unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        return isinstance(error, MCPError | httpx2.HTTPStatusError) and not (self.refused or unreachable)

    def explain(self, error: BaseException) -> str:
        error, server = _first(error), self._server
        if isinstance(error, Problem):
            return str(error)
        if self.refused and isinstance(error, MCPError | httpx2.HTTPStatusError):
            cure = 'Check the key in its "headers".' if has_own_key(server) else "Call mcp_authorize to sign in."
            return f"{server.name} refused access (HTTP {self.status}). {cure}"
        if isinstance(error, OSError) and error.filename:
            return f"{server.name} cannot start: {error.strerror}: {error.filename}. Install it, or give its full path."
        if isinstance(error.__cause__, httpx2.RequestError):
            error = error.__cause__
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return f'{server.name} cannot be reached ({str(error) or "timed out"}). Check its "url", and that it runs.'
        said = f"{server.name}: {shorten(str(error), 2000) or type(error).__name__}"
        if self.status >= 400:
            said += f" (HTTP {self.status})"
        if self.status in (404, 405) and server.type == "http":
            said += '. Check its "url". An older server needs "type": "sse"'
        return said.removesuffix(".") + "."

    def last_words(self) -> str:
        # Whole lines only, since half a secret would not be masked.
        lines = self._stderr.decode(errors="replace").strip().splitlines()
        return "\nIt last wrote:\n" + "\n".join(lines[-KEPT_LINES:]) if lines else ""

    def _http(self, headers: object = None, timeout: object = None, auth: object = None) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            verify=tls_context(),
            headers=self._server.headers,
            auth=self._auth,
            timeout=httpx2.Timeout(30, read=None),  # each call keeps its own time
            event_hooks={"response": [self._note]},
        )

    async def _note(self, response: httpx2.Response) -> None:
        request = response.request
        if request.url == self._server.url and (request.method == "POST" or self._server.type == "sse"):
            self.status = response.status_code
            asks = self.status == 401 or "WWW-Authenticate" in response.headers
            self.challenge = response.headers.get("WWW-Authenticate", "Bearer") if self.refused and asks else ""

    @contextlib.contextmanager
    def _catching_stderr(self) -> Iterator[TextIO]:
        reading, writing = os.pipe()
        loop = asyncio.get_running_loop()

        def read() -> None:
            self._stderr += os.read(reading, 2**16)
            if len(self._stderr) > 8000:
                self._stderr = self._stderr[-8000:].partition(b"\n")[2]

        loop.add_reader(reading, read)
        with os.fdopen(writing, "w") as stream:
            try:
                yield stream
            finally:
                loop.remove_reader(reading)
                os.close(reading)


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def has_own_key(server: Server) -> bool:
    return "authorization" in map(str.lower, server.headers)
