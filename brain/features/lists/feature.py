"""The owner's lists, shown with no model."""

import asyncio

from brain.core.base.paths import Paths
from brain.core.base.phrases import phrase, plain
from brain.core.chat.commands import Invocation, slow_command
from brain.core.feature import Feature


@slow_command("list", "Show your lists, or one of them", "[name]")
async def list_command(invocation: Invocation) -> str:
    from brain.toolkit.lists.shelf import household_has

    own = await _own(invocation)
    if await asyncio.to_thread(household_has, invocation.home, invocation.argument, or_longer=True):
        shared = phrase('The household\'s lists are apart from yours. Ask for one, as in "show our shopping list".')
        return f"{own}\n\n{shared}"
    return own


async def _own(invocation: Invocation) -> str:
    from brain.toolkit.lists.shelf import Shelf

    shelf, name = Shelf(Paths(invocation.home)), invocation.argument
    found = await asyncio.to_thread(shelf.find, name, or_longer=True)
    lines: list[str] = [] if found or not name else [phrase("There is no list of that name.")]
    if len(found) == 1:
        items = [f"- {plain(item.text)}" for item in found[0].content.items if not item.ticked]
        return "\n".join([f"**{plain(found[0].title)}**", *(items or [phrase("Nothing is left on it.")])])
    if not (found := found or await asyncio.to_thread(shelf.all)):
        return phrase('You have no lists yet. Start one with "add milk to the shopping list".')
    lines += (f"- {plain(kept.title)} ({sum(not item.ticked for item in kept.content.items)})" for kept in found)
    return "\n".join([*lines, "", phrase("/list and a name shows one.")])


class Lists(Feature):
    commands = (list_command,)
