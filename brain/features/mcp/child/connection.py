"""One session with one server. A session that breaks is never repaired: the next call opens another."""

import asyncio
import contextlib
import contextvars
from dataclasses import dataclass
from typing import Any

import mcp_types as types
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError

from brain.core.base.errors import Problem
from brain.core.base.messages import Json
from brain.core.base.peer import Peer
from brain.core.base.tasks import Tasks
from brain.features.mcp.child import forms, listing
from brain.features.mcp.child.oauth import SignIn
from brain.features.mcp.child.transport import Transport
from brain.features.mcp.config import ServerCall
from brain.toolkit.signin import WAIT_SECONDS

# The first start of an `npx` or `uvx` server downloads it.
START_SECONDS = 120
PROBE_SECONDS = 10
UNKNOWN = "Its outcome is unknown: it may have happened wholly, partly or not at all. Check before you repeat it."


@dataclass(eq=False)
class Running:
    """A call, whose time runs only while it makes no progress and waits for no answer."""

    job: ServerCall
    clock: asyncio.Timeout
    questions: int = 0

    def restart_clock(self) -> None:
        deadline = asyncio.get_running_loop().time() + self.job.server.timeout
        with contextlib.suppress(RuntimeError):  # The call is over.
            self.clock.reschedule(None if self.questions else deadline)

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.restart_clock()


_caller = contextvars.ContextVar[Running | None]("caller", default=None)
_without_discovery: set[str] = set()
"""Servers on older SDKs, which exit at a request that they do not know, such as `server/discover`."""


class Connection:
    _client: Client

    def __init__(self, peer: Peer, job: ServerCall, redirect: str = "") -> None:
        self._peer, self._job, self._name = peer, job, job.server.name
        self.reach = job.server.reach
        self._sign_in = SignIn(peer, job, redirect)
        self._transport = Transport(job.server, self._sign_in.provider())
        self._start_seconds = max(START_SECONDS, job.server.timeout) + (WAIT_SECONDS if redirect else 0)
        self._tools: dict[str, Json] = {}
        self._running: list[Running] = []
        self._tasks = Tasks()
        self._listing = asyncio.Lock()
        self._list_changed = False
        self._ready = asyncio.Event()
        self._handshake_done = self._broken = False
        self._failure = ""
        # The SDK's contexts must be left by the task that entered them.
        self._holder = asyncio.create_task(self._hold())

    async def opened(self) -> None:
        await self._ready.wait()
        if self._holder.done():
            raise Problem(self._failure or f"{self._name} was disconnected.")

    async def close(self) -> None:
        if not self._holder.cancelling():
            self._holder.cancel()
        await asyncio.wait([self._holder], timeout=10)

    async def is_alive(self) -> bool:
        """Asked before each call, so that a server that died while idle costs no call an unknown outcome."""
        await self._ready.wait()
        if self._broken or self._holder.done():
            return False
        if self._running:  # A busy server may be slow to answer.
            return True
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                if self._modern:
                    await self._client.session.send_discover(self._client.protocol_version)
                else:
                    await self._client.session.send_ping()
        except Exception as error:
            return isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND
        return True

    async def call(self, job: ServerCall, tool: str, arguments: Json, read_only: bool) -> Json:
        listed = self._tools.get(tool)
        if listed is None or (read_only and not listed["read_only"]):
            raise Problem(f"Nothing ran: {self._name} has changed or dropped this tool. tool_search shows its tools.")
        running = Running(job, asyncio.timeout(job.server.timeout))
        self._running.append(running)
        _caller.set(running)
        try:
            async with running.clock:
                if listed is listing.RESOURCE_TOOL:
                    return await listing.read_resource(self._client, arguments.get("uri"))
                result = await self._client.call_tool(tool, arguments, progress_callback=running.progress)
        except TimeoutError:
            why = f"{self._name} made no progress for {job.server.timeout:g} s, so the call was cancelled."
            raise Problem(f"{why} {UNKNOWN}") from None
        except Exception as error:
            raise Problem(await self._explain(error)) from None
        finally:
            self._running.remove(running)
        await self._follow_list()  # The next call may be to a tool that this one brought.
        return listing.plain_data(result)

    async def list_again(self) -> None:
        try:
            async with self._listing:
                await self._list()
        except Exception as error:
            raise Problem(self._transport.explain(error)) from None

    @property
    def _modern(self) -> bool:
        """Whether its version of the protocol has no handshake and no pings."""
        return self._client.protocol_version >= "2026-07-28"

    async def _explain(self, error: Exception) -> str:
        if self._transport.challenge:
            self._sign_in.note_challenge(self._transport.challenge)
        if isinstance(error, MCPError) and error.code == types.URL_ELICITATION_REQUIRED:
            return f"{self._name} needs the owner to open a link first: {error.message} {error.data}"
        if not isinstance(error, ConnectionClosedError):
            return self._transport.explain(error)
        self._broken = True
        if self._transport.refused:
            await self.close()
            return self._failure or self._transport.explain(error)
        last_words = self._transport.last_words()
        return f"{self._name} stopped during the call. {UNKNOWN} The next call reconnects.{last_words}"

    async def _hold(self) -> None:
        try:
            async with asyncio.timeout(self._start_seconds) as starting:
                try:
                    await self._serve(starting, "legacy" if self._name in _without_discovery else "auto")
                except Exception as error:
                    if self._handshake_done or self._name in _without_discovery or not self._transport.hung_up(error):
                        raise
                    await self._serve(starting, "legacy")
        except TimeoutError:
            self._failure = f"{self._name} did not answer in time.{self._transport.last_words()}"
        except Exception as error:
            _without_discovery.discard(self._name)
            self._failure = self._transport.explain(error) + self._transport.last_words()
        finally:
            self._ready.set()

    async def _serve(self, starting: asyncio.Timeout, mode: str) -> None:
        async with contextlib.AsyncExitStack() as stack:
            self._client = Client(
                await self._transport.open(stack),
                mode=mode,
                client_info=types.Implementation(name="Wolfeel", version="1"),
                elicitation_callback=self._elicit,
                message_handler=self._notified,
                cache=None,
                validate_tool_results=False,  # The call has happened by then, so its result is wanted as it is.
            )
            await stack.enter_async_context(self._client)
            self._handshake_done = True
            if mode == "legacy":
                _without_discovery.add(self._name)
            stack.push_async_callback(self._tasks.close)
            if self._modern and (tools := self._client.server_capabilities.tools) and tools.list_changed:
                self._tasks.start(self._listen())
            async with self._listing:
                await self._list()
            starting.reschedule(None)
            self._ready.set()
            await asyncio.Event().wait()

    async def _list(self) -> None:
        self._list_changed = False
        async with asyncio.timeout(self._start_seconds):
            found = await listing.list_tools(self._client)
        self._tools = {tool["name"]: tool for tool in found["tools"]}
        await self._peer.call("listed", self._job.written, found)

    async def _follow_list(self) -> None:
        await self._ready.wait()
        async with self._listing:
            if self._list_changed:
                with contextlib.suppress(Exception):  # The old list stands until the next connection.
                    await self._list()

    def _note_change(self) -> None:
        if not self._list_changed:
            self._list_changed = True
            self._tasks.start(self._follow_list())

    async def _notified(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._note_change()

    async def _listen(self) -> None:
        with contextlib.suppress(Exception):
            async with self._client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    self._note_change()

    async def _elicit(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult | types.ErrorData:
        if not (running := self._asker()):
            return types.ErrorData(code=types.INVALID_REQUEST, message="No single call owns this question. Try again.")

        async def ask(text: str, options: list[tuple[str, str]]) -> str | None:
            answer: str | None = await self._peer.call("ask", running.job.ticket, text, options)
            return answer

        running.questions += 1
        running.restart_clock()
        try:
            return await forms.fill_in(self._name, listing.plain_data(params), ask)
        finally:
            running.questions -= 1
            running.restart_clock()

    def _asker(self) -> Running | None:
        """Over stdio, older servers do not say which call a question belongs to. It never goes to a chat by guess."""
        if (caller := _caller.get()) in self._running:
            return caller
        candidates = [running for running in self._running if not running.questions] or self._running
        return candidates[-1] if len({running.job.conversation for running in candidates}) == 1 else None
