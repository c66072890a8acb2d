from typing import Any

from brain.features.people import household as shared
from brain.features.people.household import SharedTool
from wolfeel import Context, Effect, Need, Result, tool


@tool(Effect.UNDOABLE, core=True, secrets="keep")
async def household(context: Context, tool: SharedTool, arguments: dict[str, Any] | None = None) -> Result:
    """Use a tool on what the whole household shares and reads. arguments: that tool's, such as list_show {name},
    list_remove {name, items}, calendar_events {start, end} or calendar_create {title, start, end}."""
    return await shared.run(context, tool, arguments or {})


@household.assess
async def _needs(context: Context, tool: str, arguments: dict[str, Any] | None) -> list[Need]:
    return await shared.needs(context, tool, arguments or {})


household.undo(shared.take_back)
