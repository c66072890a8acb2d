"""A plugin's tool as the gate sees it. Its arguments are checked here, and its code runs in the plugin's process."""

import base64
import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

import pydantic

from brain.core.base.effects import Author, Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.messages import Image, Json
from brain.core.base.translatable import Translatable
from brain.core.chat.prompts import Option
from brain.core.tools.arguments import Arguments, PathUse, WrongArguments
from brain.core.tools.context import Context
from brain.core.tools.skill import Skill
from brain.core.tools.tool import Result
from brain.features.plugins.plugins import Plugins
from brain.toolkit.pictures import picture_for

MOST_IMAGES = 8
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


class PluginTool:
    def __init__(self, plugins: Plugins, skill: Skill, name: str) -> None:
        assert skill.plugin
        self._plugins, self._skill, self._plugin = plugins, skill, skill.plugin
        self.info = next(info for info in skill.tools if info.name == name)

    def parse(self, context: Context, arguments: Json) -> Arguments:
        result = Arguments(check(self.info.parameters, arguments, closed=self._plugin.language == "python"))
        for name, access in self._plugin.paths.get(self.info.name, {}).items():
            value = result.values.get(name, self.info.parameters["properties"][name].get("default"))
            result.add_path(name, value, PathUse(access), lambda path: context.paths.resolve(str(path)))
        return result

    async def needs(self, context: Context, values: dict[str, Any]) -> list[Need]:
        if self.info.name in self._plugin.assessed:
            found = await self._call("assess", context, values)
            return [_need(need) for need in found]
        if self.info.effect is Effect.OUTWARD:
            why = Translatable("run the skill {name}, outside the sandbox", name=self._skill.name)
            return [Need(Effect.OUTWARD, why)]
        words = " ".join(map(str, values.values()))
        return [Need(self.info.effect, self.info.does, url=str(values.get("url", "")), words=words)]

    async def take_back(self, context: Context, undo: Any) -> None:
        await self._call("undo", context, {"undo": undo})

    async def run(self, context: Context, values: dict[str, Any]) -> Result:
        result = await self._call("run", context, values)
        images = [await _picture(context, image) for image in result.pop("images", [])[:MOST_IMAGES]]
        return Result(**result, images=tuple(images))

    async def _call(self, method: str, context: Context, values: dict[str, Any]) -> Any:
        request = {
            "tool": self.info.name,
            "arguments": values,
            "conversation": context.conversation.id,
            "confined_to": context.confined_to,
            "output_limit": context.output_limit,
        }
        child = await self._plugins.child(self._skill)
        serve = functools.partial(_serve, context) if method == "run" else None
        return await child.request(method, request, self._plugin.timeout, serve)


def _need(sent: Json) -> Need:
    need = Need(**sent)
    return replace(need, effect=Effect(need.effect), author=Author(need.author), explains=tuple(need.explains))


def check(schema: Json, arguments: Json, *, closed: bool) -> dict[str, Any]:
    """The top level only, so that the owner is not asked about a call that cannot work."""
    properties = schema.get("properties", {})
    values = {name: value for name, value in arguments.items() if value is not None}
    faults = {name: "Field required" for name in schema.get("required") or [] if name not in values}
    for name, value in values.items():
        if not isinstance(spec := properties.get(name), dict):
            if closed:
                faults[name] = "There is no such parameter"
            continue
        try:
            values[name] = _adapter(str(spec.get("type"))).validate_python(value)
        except pydantic.ValidationError as error:
            faults[name] = error.errors()[-1]["msg"]
        if isinstance(choices := spec.get("enum"), list) and str(values[name]) not in map(str, choices):
            faults[name] = f"It must be one of {', '.join(map(str, choices))}"
    if faults:
        raise WrongArguments(faults)
    return values


@functools.cache
def _adapter(kind: str) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(_TYPES.get(kind, Any), config=pydantic.ConfigDict(coerce_numbers_to_str=True))


async def _serve(context: Context, method: str, arguments: dict[str, Any]) -> Any:
    match method:
        case "say":
            slot = f"plugin.{context.call.id}.{arguments['slot']}" if arguments.get("slot") else ""
            return await context.say(str(arguments["text"]), slot=slot)
        case "ask":
            options = [Option(*item) if isinstance(item, list) else str(item) for item in arguments["options"]]
            return await context.ask(str(arguments["question"]), options)
        case "sleep":
            return await context.sleep(float(arguments["seconds"]), str(arguments["notice"]))
        case "send_file":
            return await context.send_file(context.paths.resolve(arguments["path"]), str(arguments["caption"]))
    raise Problem(f"The context has no {method}.")


async def _picture(context: Context, image: dict[str, str]) -> Image:
    if "path" in image:
        return (await picture_for(context, context.paths.resolve(image["path"]))).image
    path: Path = context.output_file(".image")
    path.write_bytes(base64.b64decode(image["data"]))
    try:
        return (await picture_for(context, path.resolve())).image
    finally:
        path.unlink()
