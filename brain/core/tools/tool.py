"""`@tool`: a typed function's signature is its schema, and its docstring is its description."""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, TypeVar, Unpack, overload, runtime_checkable

from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.messages import Image, Json
from brain.core.tools.arguments import Arguments

if TYPE_CHECKING:
    from brain.core.tools.context import Context
    from brain.core.tools.signature import Signature

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Result:
    text: str
    images: tuple[Image, ...] = ()
    outside: str = ""  # names the source, when the owner did not write this
    notice: str = ""  # a few words of Markdown for the turn's receipt, which say what changed
    failed: bool = False
    ends_turn: bool = False
    undo: Any = None  # JSON that the tool's undo function gets, perhaps days later
    replaced: bool = False  # the files that it wrote hold nothing of what they held before
    echoes: bool = False  # it may hold what the model stored at a remote source, so its links do not become known


@dataclass(frozen=True, kw_only=True)
class ToolInfo:
    """All that is known of a tool without loading its code."""

    name: str
    description: str
    parameters: Json
    effect: Effect = Effect.OUTWARD
    core: bool = False  # listed in every request
    in_groups: bool = False  # offered where other people can read the chat
    alone: bool = False  # never run beside other calls, although it only reads
    outside: str = ""  # every result is outside content, from this source
    trusted: bool = False  # its results hold nobody else's words, so they are not outside content
    remote: bool = False  # results come from a remote source, so their links may be fetched
    secrets: Literal["fill", "own", "keep"] = "fill"  # `{{secret:NAME}}` is filled in, left to the tool, or only text
    shows_writes: bool = False  # its arguments are the very text that it writes
    undoable: bool = False  # it has an undo function
    does: str = ""  # PRIVATE and QUERY: finishes "It may ...", such as "archive mail", for a grant and a job's card
    cues: Sequence[str] = ()  # beginnings of words in a job's text which suggest that the job will need this tool
    settings: Sequence[str] = ()  # offered only when these are set; "A|B" is either
    programs: Sequence[str] = ()  # and these are on PATH


class Tool(Protocol):
    @property
    def info(self) -> ToolInfo: ...

    def parse(self, context: "Context", arguments: Json) -> Arguments:
        """Raises `Problem` with what to correct."""

    async def needs(self, context: "Context", values: dict[str, Any]) -> list[Need]: ...

    async def run(self, context: "Context", values: dict[str, Any]) -> Result: ...


@runtime_checkable
class Undoes(Protocol):
    async def take_back(self, context: "Context", undo: Any) -> None:
        """Raises `Problem`, having changed nothing, if the thing has been changed again since."""


class FunctionTool:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function = function
        self.name: str = options.pop("name", "") or function.__name__
        self._description: str = options.pop("description", "") or inspect.getdoc(function) or ""
        self._options = options
        self.assessor: Callable[..., Any] | None = None
        self._undoer: Callable[..., Any] | None = None

    @functools.cached_property
    def signature(self) -> "Signature":
        from brain.core.tools.signature import Signature

        return Signature(self.function)

    @functools.cached_property
    def info(self) -> ToolInfo:
        description = " ".join(self._description.split())
        known: Json = {"name": self.name, "description": description, "undoable": self._undoer is not None}
        return ToolInfo(parameters=self.signature.schema(), **known | self._options)

    def assess(self, function: F) -> F:
        """Registers a function that returns this call's `Need` or needs, in place of the declared effect.

        It takes any of the tool's parameters by name, or all the rest with `**`, and must change nothing.
        """
        self.assessor = function
        return function

    def undo(self, function: F) -> F:
        """Registers `function(context, undo)`, which takes back the call whose `Result` had that `undo`.

        It raises `Problem`, having changed nothing, if the thing has been changed again since.
        """
        self._undoer = function
        return function

    async def take_back(self, context: "Context", undo: Any) -> None:
        if self._undoer is None:
            raise Problem(f"{self.name} no longer has an undo.")
        await _call(self._undoer, context, undo)

    def parse(self, context: "Context", arguments: Json) -> Arguments:
        return self.signature.parse(arguments, context.paths.resolve)

    async def needs(self, context: "Context", values: dict[str, Any]) -> list[Need]:
        if self.assessor is None:
            return [Need(self.info.effect)]
        found: Need | Iterable[Need] = await self._invoke(self.assessor, context, values)
        return [found] if isinstance(found, Need) else list(found)

    async def run(self, context: "Context", values: dict[str, Any]) -> Result:
        result = await self._invoke(self.function, context, values)
        if isinstance(result, dict | list):
            result = json.dumps(result, ensure_ascii=False, default=str)
        return result if isinstance(result, Result) else Result("Done." if result is None else str(result))

    async def _invoke(self, function: Callable[..., Any], context: "Context", values: dict[str, Any]) -> Any:
        offered = values | dict.fromkeys(self.signature.context_names, context)
        parameters = inspect.signature(function).parameters
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            return await _call(function, **offered)
        return await _call(function, **{name: offered[name] for name in parameters})


async def _call(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    return await asyncio.to_thread(function, *args, **kwargs)


class Options(TypedDict, total=False):
    """`ToolInfo` explains them."""

    name: str
    description: str
    core: bool
    in_groups: bool
    alone: bool
    outside: str
    trusted: bool
    remote: bool
    secrets: Literal["fill", "own", "keep"]
    shows_writes: bool
    does: str
    cues: Sequence[str]
    settings: Sequence[str]
    programs: Sequence[str]


@overload
def tool(effect: Callable[..., Any], /) -> FunctionTool: ...
@overload
def tool(effect: Effect | str = ..., **options: Unpack[Options]) -> Callable[[Callable[..., Any]], FunctionTool]: ...
def tool(effect: Any = Effect.OUTWARD, **options: Any) -> Any:
    """Makes a function a tool. A plain `def` runs in a thread.

    A parameter annotated `Context` is filled in, and hidden from the model. Return text, data or a `Result`, and raise
    `Problem` to fail.
    """
    if callable(effect):
        return FunctionTool(effect, {})
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"@tool has no option {min(unknown)}. It takes: effect, {', '.join(Options.__annotations__)}")
    lists = {key: [options[key]] for key in ("settings", "programs", "cues") if isinstance(options.get(key), str)}
    return lambda function: FunctionTool(function, options | lists | {"effect": Effect(effect)})
