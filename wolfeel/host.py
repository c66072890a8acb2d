"""The process that runs one Python plugin. `brain.features.plugins.child` describes the messages."""

import asyncio
import contextlib
import functools
import importlib.util
import inspect
import itertools
import json
import os
import re
import site
import socket
import sys
import threading
import traceback
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import wolfeel
from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.tools.tool import FunctionTool
from wolfeel.context import Context


class Host:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._numbers = itertools.count(1)
        self._asked: dict[int, tuple[int, Future[Any]]] = {}
        self._running: dict[int, tuple[asyncio.Task[None], Context, bool]] = {}
        self._plugin: dict[str, Any] = {}
        self._tools: dict[str, FunctionTool] = {}
        self._destroy: Any = None

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()

        def listen() -> None:
            with contextlib.suppress(ConnectionError):
                for line in self._connection.makefile("rb"):
                    loop.call_soon_threadsafe(self._receive, json.loads(line))

        try:
            await asyncio.to_thread(listen)
            for number in list(self._running):
                self._cancel(number)
            await self._hook(self._destroy)
        finally:
            os._exit(0)  # without waiting for the plugin's threads

    def _receive(self, message: dict[str, Any]) -> None:
        number = message["id"]
        if message["op"] == "cancel":
            self._cancel(number)
        elif message["op"] == "answer":
            if (asked := self._asked.pop(number, None)) and not asked[1].cancelled():
                if "error" in message:
                    asked[1].set_exception(Problem(message["error"]))
                else:
                    asked[1].set_result(message["value"])
        else:
            self._plugin = self._plugin or message
            context = Context(self._plugin, message, functools.partial(self._request, number))
            threaded = message["op"] == "run" and not inspect.iscoroutinefunction(self._tools[message["tool"]].function)
            self._running[number] = (asyncio.create_task(self._handle(message, context)), context, threaded)

    def _cancel(self, number: int) -> None:
        if running := self._running.get(number):
            task, context, threaded = running
            context.cancelled = True
            # A thread cannot be interrupted. Its call stays open until it ends, or the server ends this process.
            if not threaded:
                asyncio.get_running_loop().call_soon(task.cancel)
        for ask in [ask for ask, (call, _) in list(self._asked.items()) if call == number]:
            self._asked.pop(ask)[1].cancel()

    async def _request(self, call: int, method: str, arguments: dict[str, Any]) -> Any:
        """Works from any thread's loop, so that a plain function can use `asyncio.run(context.say(...))`."""
        if call not in self._running or self._running[call][1].cancelled:
            raise Problem("Only a running tool can use the chat.")
        ask, answer = next(self._numbers), Future[Any]()
        self._asked[ask] = (call, answer)
        self._send({"id": call, "ask": ask, "method": method, "arguments": arguments})
        return await asyncio.wrap_future(answer)

    def _send(self, message: dict[str, Any]) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._connection.sendall(json.dumps(message, default=str).encode() + b"\n")

    async def _handle(self, message: dict[str, Any], context: Context) -> None:
        try:
            reply = {"value": await (self._load(context) if message["op"] == "load" else self._call(message, context))}
        except BaseException as error:
            plain = isinstance(error, Problem) and message["op"] != "load"
            reply = {"error": str(error) if plain else _explain(error, context.folder)}
        del self._running[message["id"]]
        self._send(reply | {"id": message["id"]})

    async def _load(self, context: Context) -> dict[str, Any]:
        module = _import(self._plugin)
        tools = self._tools = {item.name: item for item in vars(module).values() if isinstance(item, FunctionTool)}
        if not tools:
            raise Problem("it has no function under @tool.")
        infos = [_checked(tool) for tool in tools.values()]
        hooks = [getattr(module, name, None) for name in ("init", "destroy")]
        init, destroy = (hook if inspect.isfunction(hook) and hook.__module__ == "tools" else None for hook in hooks)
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
            context = Context(self._plugin, {}, functools.partial(self._request, 0))
            if inspect.isawaitable(result := function(*[context][: len(inspect.signature(function).parameters)])):
                await result

    async def _call(self, message: dict[str, Any], context: Any) -> Any:
        tool = self._tools[message["tool"]]
        if message["op"] == "undo":
            return await tool.take_back(context, message["arguments"]["undo"])
        values = tool.signature.parse(message["arguments"], lambda path: path).values
        if message["op"] == "assess":
            return [asdict(need) for need in await tool.needs(context, values)]
        result = await tool.run(context, values)
        images = [{"path": str(Path(str(image)).absolute())} for image in result.images]
        return vars(result) | {"text": str(result.text), "images": images}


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
    return "".join(own[-1:]) + what


def serve() -> None:
    vars(wolfeel)["Context"] = Context
    os.nice(5)  # Chats come first.
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    asyncio.run(Host(connection).serve())
