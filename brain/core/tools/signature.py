"""Derives a tool's JSON Schema and validation from its annotations."""

import inspect
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema

from brain.core.base.messages import Json
from brain.core.tools.arguments import Arguments, PathUse, WrongArguments


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        self.context_names = [name for name in parameters if getattr(hints.get(name), "__name__", "") == "Context"]
        self._names = [name for name in parameters if name not in self.context_names]
        self.access = {name: access for name in self._names for access in _accesses(hints.get(name))}
        # Fields are numbered, so that a parameter may be called `json` or `schema` like pydantic's own methods.
        fields: dict[str, Any] = {}
        for number, name in enumerate(self._names):
            default = ... if parameters[name].default is inspect.Parameter.empty else parameters[name].default
            fields[f"field{number}"] = (typing.Annotated[hints.get(name, Any), pydantic.Field(alias=name)], default)
        config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self._model = pydantic.create_model(function.__name__, __config__=config, **fields)

    def schema(self) -> Json:
        schema = self._model.model_json_schema(schema_generator=_Terse)
        compact: Json = _inline(schema, schema.pop("$defs", {}))
        return compact

    def parse(self, arguments: Json, resolve: Callable[[Path], Path]) -> Arguments:
        try:
            # Models write null for "not given".
            parsed = self._model.model_validate({name: value for name, value in arguments.items() if value is not None})
        except pydantic.ValidationError as error:
            faults = {".".join(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
            raise WrongArguments(faults) from None
        result = Arguments({name: getattr(parsed, f"field{number}") for number, name in enumerate(self._names)})
        for name, access in self.access.items():
            result.add_path(name, result.values[name], access, resolve)
        return result


def _accesses(annotation: object) -> Iterator[PathUse]:
    for part in typing.get_args(annotation):
        yield from [part] if isinstance(part, PathUse) else _accesses(part)


class _Terse(GenerateJsonSchema):
    """Schemas ride on every request, so they say nothing that a model does not need."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def sort(self, value: Json, parent_key: str | None = None) -> Json:
        return value


def _inline(node: Any, definitions: Json, *, is_schema: bool = True) -> Any:
    """Without references, which not every provider follows."""
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if not is_schema:
        return {name: _inline(schema, definitions) for name, schema in node.items()}
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    return {
        key: value if key in ("default", "enum") else _inline(value, definitions, is_schema=key != "properties")
        for key, value in node.items()
        if not _needless(key, value)
    }


def _needless(key: str, value: Any) -> bool:
    if key == "default":
        return value in (None, "", [], {}) or value is False
    return key in ("title", "$ref") or (key, value) in (("format", "path"), ("additionalProperties", False))
