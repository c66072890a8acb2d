"""A server's tools and resources, page by page, as plain data."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client

from brain.core.base.errors import Problem
from brain.core.base.messages import Json
from brain.core.base.phrases import shorten
from brain.features.mcp.config import READ_RESOURCE

MOST_ITEMS = 5000
MOST_PAGES = 1000
LONGEST_TEXT = 2000
RESOURCE_TOOL: Json = {
    "name": READ_RESOURCE,
    "description": "Read one of this server's resources, or list them when uri is left out.",
    "parameters": {"type": "object", "properties": {"uri": {"type": "string"}}},
    "read_only": True,
}


async def list_tools(client: Client) -> Json:
    tools: dict[str, Json] = {}
    capabilities = client.server_capabilities
    for tool in await _all(client.list_tools, "tools") if capabilities.tools else []:
        tools[tool.name] = {
            "name": tool.name,
            "description": shorten(tool.description or tool.title or "", LONGEST_TEXT),
            "parameters": {key: value for key, value in tool.input_schema.items() if key != "$schema"},
            "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
        }
    if capabilities.resources:
        tools.setdefault(READ_RESOURCE, RESOURCE_TOOL)
    return {"tools": list(tools.values()), "notes": (client.instructions or "")[:LONGEST_TEXT]}


async def read_resource(client: Client, uri: object) -> Json:
    """In the shape of a tool's result."""
    if uri:
        contents = (await client.read_resource(str(uri))).contents
        return {"content": [{"resource": plain_data(content)} for content in contents]}
    resources = await _all(client.list_resources, "resources")
    return {"content": [plain_data(resource) | {"type": "resource_link"} for resource in resources]}


def plain_data(model: Any) -> Json:
    data: Json = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return data


async def _all(list_page: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    items, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await list_page(cursor=cursor)
        items += getattr(page, kind)
        if len(items) > MOST_ITEMS:
            break
        if not (cursor := page.next_cursor):
            return items
    raise Problem(f"The server lists more than {MOST_ITEMS:,} {kind}, or more than {MOST_PAGES:,} pages of them.")
