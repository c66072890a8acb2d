import contextlib
import json
import re
from typing import Annotated

from pydantic import BeforeValidator

from brain.core.base.translatable import Translatable
from brain.features.lists import changing
from wolfeel import Context, Effect, Need, Problem, Result, tool

MOST_AT_ONCE = 200
LONGEST_ITEM = 500
# Not the comma in "1,5 l" or in "nuts (raw, whole)".
_BETWEEN_ITEMS = re.compile(r"(?:(?<!\d),|,(?!\d)|[;،、])(?![^()]{0,100}\))")


def _several(items: object) -> object:
    """Models also write the items as one text."""
    if not isinstance(items, str):
        return items
    with contextlib.suppress(ValueError, RecursionError):
        if items.startswith('["'):
            return json.loads(items)
    return items.splitlines() if "\n" in items.strip() else _BETWEEN_ITEMS.split(items)


Items = Annotated[list[str], BeforeValidator(_several)]


@tool(Effect.UNDOABLE, core=True, secrets="keep")
async def list_add(context: Context, name: str, items: Items) -> Result:
    """Add items to a list, such as "shopping". It finds the list, or starts it."""
    return await changing.add(context, name, items)


@tool(Effect.UNDOABLE, secrets="keep")
async def list_remove(context: Context, name: str, items: Items, done: bool = False) -> Result:
    """Take items off a list. With done, tick them off instead."""
    return await changing.remove(context, name, items, done)


@list_add.assess
@list_remove.assess
def _changing(name: str, items: list[str]) -> Need:
    if len(items) > MOST_AT_ONCE or any(len(text) > LONGEST_ITEM for text in (name, *items)):
        raise Problem(f"One call takes {MOST_AT_ONCE} items of {LONGEST_ITEM} characters. Send fewer or shorter ones.")
    return Need(Effect.UNDOABLE, Translatable('change the list "{name}"', name=name), explains=("name",))


list_add.undo(changing.take_back)
list_remove.undo(changing.take_back)


@tool(Effect.READ, secrets="keep")
async def list_show(context: Context, name: str = "") -> Result:
    """Show what is on a list."""
    return await changing.show(context, name)
