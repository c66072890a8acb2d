"""The process that runs one Python plugin. `brain.features.plugins.child` is the server's side."""

import asyncio
import functools
import importlib.util
import inspect
import os
import re
import site
import sys
import traceback
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import wolfeel
from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.peer import CURRENT_CALL, Peer
from brain.core.base.wire import JSON, server_socket
from brain.core.tools.tool import FunctionTool
from wolfeel.context import Context


class Host:
    def __init__(self) -> None:
        methods = ("load", "assess", "run", "undo")
        self._peer = Peer(JSON, {method: functools.partial(self._handle, method) for method in methods})
        self._asked: dict[int, list[Future[Any]]] = {}  # by each running call
        self._plugin: dict[str, Any] = {}
        self._tools: dict[str, FunctionTool] = {}
        self._destroy: Any = None

    async def serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            await self._peer.connect(server_socket())
            await self._peer.run()
            await self._hook(self._destroy)
        finally:
            os._exit(0)  # without waiting for the plugin's threads

    async def _handle(self, method: str, request: dict[str, Any]) -> Any:
        self._plugin = self._plugin or request  # The first call is load.
        call = CURRENT_CALL.get()
        self._asked[call] = []
        context = Context(self._plugin, request, functools.partial(self._ask, call))
        work = asyncio.create_task(self._explaining(method, request, context))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            context.cancelled = True
            # A thread cannot be interrupted. Its call stays open until it ends, or the server ends this process.
            if method != "run" or inspect.iscoroutinefunction(self._tools[request["tool"]].function):
                work.cancel()
            for asked in self._asked.pop(call):
                asked.cancel()
            return None if self._peer.closed else await work
        finally:
            self._asked.pop(call, None)

    async def _ask(self, call: int, method: str, arguments: dict[str, Any]) -> Any:
        """Works from any thread's loop, so that a plain function can use `asyncio.run(context.say(...))`."""
        if (open_asks := self._asked.get(call)) is None:
            raise Problem("Only a running tool can use the chat.")
        asked = asyncio.run_coroutine_threadsafe(self._peer.call(method, arguments, within=call), self._loop)
        open_asks.append(asked)
        return await asyncio.wrap_future(asked)

    async def _explaining(self, method: str, request: dict[str, Any], context: Context) -> Any:
        try:
            return await (self._load() if method == "load" else self._call(method, request, context))
        except BaseException as error:
            if isinstance(error, Problem) and method != "load":
                raise
            raise Problem(_explain(error, context.folder)) from None

    async def _load(self) -> dict[str, Any]:
        module = _import(self._plugin)
        tools = self._tools = {item.name: item for item in vars(module).values() if isinstance(item, FunctionTool)}
        if not tools:
            raise Problem("it has no function under @tool.")
        infos = [_checked(tool) for tool in tools.values()]
        init, destroy = _own_function(module, "init"), _own_function(module, "destroy")
        if self._plugin["init"]:
            await self._hook(init)
            self._destroy = destroy
        return {
            "tools": infos,
            "paths": {name: {key: how.value for key, how in t.signature.access.items()} for name, t in tools.items()},
            "assessed": [name for name, tool in tools.items() if tool.assessor],
            "stateful": bool(init or destroy),
        }

    async def _hook(self, function: Any) -> None:
        if function:
            context = Context(self._plugin, {}, functools.partial(self._ask, 0))
            result = function(context) if inspect.signature(function).parameters else function()
            if inspect.isawaitable(result):
                await result

    async def _call(self, method: str, request: dict[str, Any], context: Any) -> Any:
        tool = self._tools[request["tool"]]
        if method == "undo":
            return await tool.take_back(context, request["arguments"]["undo"])
        values = tool.signature.parse(request["arguments"], lambda path: path).values
        if method == "assess":
            return [asdict(need) for need in await tool.needs(context, values)]
        result = await tool.run(context, values)
        images = [{"path": str(Path(str(image)).absolute())} for image in result.images]
        return vars(result) | {"text": str(result.text), "images": images}


def _own_function(module: ModuleType, name: str) -> Any:
    """Not one that the plugin only imported."""
    found = getattr(module, name, None)
    return found if inspect.isfunction(found) and found.__module__ == module.__name__ else None


def _checked(tool: FunctionTool) -> dict[str, Any]:
    code = inspect.unwrap(tool.function).__code__
    try:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
            raise ValueError("its name must be up to 64 letters, digits and _")
        if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS) and code is tool.function.__code__:
            raise ValueError("each of its parameters needs a name, so it cannot take *args or **kwargs")
        if tool.info.effect in (Effect.PRIVATE, Effect.UNDOABLE) and not tool.info.undoable:
            raise ValueError(f"an effect of {tool.info.effect.name} needs a function under @{tool.name}.undo")
        return asdict(tool.info)
    except Exception as error:
        why = str(error).partition("\n")[0]
        raise Problem(f"{code.co_filename}, line {code.co_firstlineno}: {tool.name} cannot be a tool: {why}") from None


def _import(plugin: dict[str, Any]) -> ModuleType:
    if Path(plugin["libraries"]).is_dir():
        sys.path.insert(0, plugin["libraries"])
        site.addsitedir(plugin["libraries"])
    sys.path.append(plugin["folder"])
    spec = importlib.util.spec_from_file_location("tools", plugin["entry"])
    assert spec and spec.loader
    module = sys.modules["tools"] = importlib.util.module_from_spec(spec)  # where dataclasses and pydantic look
    spec.loader.exec_module(module)
    return module


def _explain(error: BaseException, folder: Path) -> str:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    what = str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        what = f"SyntaxError: {error.msg}"
    if isinstance(error, ModuleNotFoundError):
        what += ". List its package under dependencies in SKILL.md."
    own = [f"{name}, line {line}: " for name, line in places if name.startswith(str(folder))]
    return own[-1] + what if own else what


def main() -> None:
    vars(wolfeel)["Context"] = Context
    os.nice(5)  # Chats come first.
    asyncio.run(Host().serve())
