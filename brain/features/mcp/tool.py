"""One tool of an MCP server, as the gate and the model see it."""

import asyncio
import base64
from dataclasses import dataclass
from typing import Any

from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.home import write_atomically
from brain.core.base.media_types import suffix_for
from brain.core.base.messages import Image, Json
from brain.core.base.translatable import Translatable
from brain.core.tools.arguments import Arguments, WrongArguments
from brain.core.tools.context import Context
from brain.core.tools.tool import Result, ToolInfo
from brain.features.mcp import structured
from brain.features.mcp.config import Server
from brain.features.mcp.hub import Hub
from brain.toolkit.pictures import picture_for

MOST_IMAGES = 8


@dataclass(frozen=True)
class ServerTool:
    server: Server
    name: str  # as the server knows it
    info: ToolInfo

    def parse(self, context: Context, arguments: Json) -> Arguments:
        """The server checks the rest. This spares the owner a card for a call that must fail."""
        required = self.info.parameters.get("required")
        if isinstance(required, list) and (missing := [str(name) for name in required if str(name) not in arguments]):
            raise WrongArguments(dict.fromkeys(missing, "It must be given"))
        return Arguments(arguments)

    async def needs(self, context: Context, values: dict[str, Any]) -> list[Need]:
        if self.info.effect is Effect.READ:
            return [Need(Effect.READ)]
        # With the fingerprint, a grant does not pass to another server that takes the name.
        scope = f"mcp:{self.server.fingerprint}:{self.info.name}"
        words = self.name.replace("_", " ")
        why = Translatable('use "{tool}" of the MCP server {name}', tool=words, name=self.server.name)
        label = Translatable("any call of {tool}", tool=self.info.name)
        return [Need(Effect.OUTWARD, why, scope=scope, scope_label=label)]

    async def run(self, context: Context, values: dict[str, Any]) -> Result:
        read_only = self.info.effect is Effect.READ
        reply: Json = await context.use(Hub).call(context, self.server, self.name, values, read_only)
        images: list[Image] = []
        lines = [await _describe(context, n, block, images) for n, block in enumerate(reply["content"], 1)]
        lines += filter(None, [structured.what_is_new(reply.get("structuredContent"), reply["content"])])
        return Result("\n".join(lines), tuple(images), failed=bool(reply.get("isError")))


async def _describe(context: Context, number: int, block: Json, images: list[Image]) -> str:
    if block.get("type") == "resource_link":
        return f"[Resource {block['uri']}: {block.get('description') or block.get('name', '')}]"
    block = block.get("resource", block)
    if "text" in block:
        return f"[Resource {block['uri']}]\n{block['text']}" if "uri" in block else str(block["text"])
    mime = block.get("mimeType") or "application/octet-stream"
    path = context.output_file(f"-{number}{suffix_for(mime) or '.bin'}")
    try:
        await asyncio.to_thread(lambda: write_atomically(path, base64.b64decode(block.get("data") or block["blob"])))
    except (ValueError, KeyError):
        return f"[{mime} that could not be decoded]"
    if mime.startswith("image/") and len(images) < MOST_IMAGES:
        try:
            images.append((await picture_for(context, path.resolve())).image)
        except Problem as problem:
            return f"[{mime}, saved as {path} and not shown. {problem}]"
    return f"[{mime}, saved as {path}]"
