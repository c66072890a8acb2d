"""A result's structured content. Servers usually send it as text too, wrapped or split in one of many ways."""

import contextlib
import json
from collections.abc import Iterator

from brain.core.base.messages import Json

LONG = 80  # characters


def what_is_new(structured: object, blocks: list[Json]) -> str:
    """As JSON, or nothing if the blocks hold each of its values already."""
    if structured is None:
        return ""
    texts = [str(block["text"]) for block in blocks if "text" in block]
    shown = {*_values(blocks), *_values("\n".join(texts))}
    for text in texts:
        with contextlib.suppress(ValueError, RecursionError):
            shown.update(_values(json.loads(text)))
    if blocks and shown.issuperset(_values(structured)):
        return ""
    return json.dumps(_without_repeats(structured, shown), ensure_ascii=False)


def _values(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _values(inner)
    elif data is not None:
        yield data.strip() if isinstance(data, str) else json.dumps(data)


def _without_repeats(data: object, shown: set[str]) -> object:
    if isinstance(data, dict):
        return {name: _without_repeats(inner, shown) for name, inner in data.items()}
    if isinstance(data, list):
        return [_without_repeats(inner, shown) for inner in data]
    return "(as above)" if isinstance(data, str) and len(data) > LONG and data.strip() in shown else data
