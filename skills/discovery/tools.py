from typing import Any

from brain.features.plugins import discovery
from wolfeel import Context, Effect, Problem, Result, tool


@tool(Effect.READ, core=True, in_groups=True, secrets="keep")
async def tool_search(context: Context, query: str) -> Result:
    """Find more tools and guides, by need or by name."""
    return await discovery.search(context, query)


@tool(Effect.READ, core=True, in_groups=True)
async def tool_call(name: str, arguments: dict[str, Any] | str) -> None:
    """Call a tool that is not in this list. `arguments` is an object, or its JSON as a string."""
    # Some providers empty an object whose schema lists no properties, so the string is offered too.
    # A call is unwrapped before the gate, so this runs only when it was wrapped in itself.
    raise Problem("Give the name of the tool to call, not tool_call.")
