import asyncio
from collections import deque
from typing import Annotated

import httpx
from pydantic import Field

from brain.core.base.files import replace_resolved
from brain.core.base.phrases import code_block
from brain.core.base.settings import Setting, web_address
from brain.toolkit.fetch.client import fetch
from brain.toolkit.services.api import Refused, Service, listing, no_header, path
from wolfeel import Context, Effect, Need, Problem, tool

GIPHY_KEY = Setting("GIPHY_API_KEY", "A key from developers.giphy.com, for GIFs. Memes need none.", "", str)
GIPHY_URL = Setting("GIPHY_API_URL", "The address of GIPHY's API.", "https://api.giphy.com/v1", web_address)
MEMEGEN_URL = Setting("MEMEGEN_API_URL", "The address of memegen.", "https://api.memegen.link", web_address)
MOST_GIFS = 50
Words = Annotated[str, Field(max_length=50)]


GIPHY = Service("GIPHY", GIPHY_URL, no_header, "The owner sends /connect memes with a new key.")
MEMEGEN = Service("memegen", MEMEGEN_URL, no_header, f"Check {MEMEGEN_URL.name}.")


class ListedGifs:
    """The GIFs that GIPHY itself named lately. Any other id is the model's own text."""

    def __init__(self) -> None:
        self.ids: deque[str] = deque(maxlen=500)


@tool(Effect.READ, outside="memegen", secrets="keep")
async def meme_templates(context: Context, query: Words = "") -> str:
    """List meme templates, each with its id and its number of lines."""
    # Searched here, so that looking sends nothing of the owner's.
    found = await MEMEGEN.get(context, "/templates")
    try:
        lines = [f"{each['id']}: {each['name']} ({each['lines']} lines)" for each in found]
    except (LookupError, TypeError):
        raise Problem(f"memegen did not answer with a list of templates. Check {MEMEGEN_URL.name}.") from None
    return listing([line for line in lines if all(word in line.lower() for word in query.lower().split())])


@tool(Effect.OUTWARD, secrets="keep")
async def meme_generate(
    context: Context,
    template: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,60}$")],
    lines: Annotated[list[Annotated[str, Field(max_length=150)]], Field(min_length=1, max_length=8)],
) -> str:
    """Caption a template, and send the meme to the chat."""
    try:
        body = {"template_id": template, "text": lines, "extension": "jpg"}
        made = await MEMEGEN.send(context, "POST", "/images", body, safe=True)
    except Refused as refused:
        if refused.status == 404:
            raise Problem(f"There is no template {template}. meme_templates lists them.") from None
        raise
    return await _send(context, made["url"], "jpg")


@meme_generate.assess
def _needs(context: Context, lines: list[str]) -> Need:
    # It needs no account, so nothing else shows that the owner agrees to their words going there.
    host = httpx.URL(context.settings[MEMEGEN_URL]).host
    why = f"send these words to {host}, where they are not private"
    detail, label = code_block("\n".join(lines)), f"making memes at {host}"
    return Need(Effect.OUTWARD, why, detail, scope=f"memes:{host}", scope_label=label, explains=("lines",))


@tool(
    Effect.QUERY,
    does="search for GIFs",
    outside="GIPHY",
    remote=True,
    secrets="keep",
    settings=[GIPHY_KEY.name],
)
async def gif_search(
    context: Context,
    query: Words = "",
    limit: Annotated[int, Field(ge=1, le=MOST_GIFS)] = 8,
    offset: Annotated[int, Field(ge=0, le=499)] = 0,
) -> str:
    """Search GIPHY. Without a query, list what is trending."""
    where, key = "/gifs/search" if query else "/gifs/trending", context.settings[GIPHY_KEY]
    # Always a full page, so that a number of the model's choosing does not reach GIPHY.
    reply = await GIPHY.get(context, where, api_key=key, q=query, limit=MOST_GIFS, offset=offset, rating="pg-13")
    lines = [f"{gif['id']}: {gif.get('title') or gif.get('slug')} {gif['url']}" for gif in reply["data"][:limit]]
    context.use(ListedGifs).ids.extend(gif["id"] for gif in reply["data"])
    more = lines and reply.get("pagination", {}).get("total_count", 0) > offset + len(lines)
    return listing([*lines, f"(There are more, from offset {offset + len(lines)}.)"] if more else lines)


@gif_search.assess
def _searching(query: str, offset: int) -> Need:
    sent = " ".join(str(each) for each in (query, offset) if each)
    return _to_giphy(f'search GIPHY for "{query}"', sent, "query") if sent else Need(Effect.READ)


def _to_giphy(why: str, words: str, argument: str) -> Need:
    return Need(Effect.QUERY, why, scope="gifs", scope_label="searching for GIFs", explains=(argument,), words=words)


@tool(Effect.CONTAINED, secrets="keep", settings=[GIPHY_KEY.name])
async def gif_send(context: Context, id: Words) -> str:
    """Send a GIF from gif_search to the chat."""
    reply = await GIPHY.get(context, path("/gifs/{}", id), api_key=context.settings[GIPHY_KEY])
    # As a video, since chats show a .gif file as a still picture or a download.
    if not (url := (reply["data"] or {}).get("images", {}).get("original", {}).get("mp4")):
        raise Problem("GIPHY has no playable copy of that GIF. Choose another.")
    return await _send(context, url, "mp4", "Via GIPHY")


@gif_send.assess
def _which_gif(context: Context, id: str) -> Need:
    is_listed = id in context.use(ListedGifs).ids
    return Need(Effect.CONTAINED) if is_listed else _to_giphy(f'ask GIPHY for the GIF "{id}"', id, "id")


async def _send(context: Context, url: str, suffix: str, caption: str = "") -> str:
    file = context.paths.start / "memes" / f"meme-{context.call.id}.{suffix}"
    await asyncio.to_thread(replace_resolved, file, (await fetch(url, context.settings)).body)
    await context.send_file(file, caption)
    return f"Sent to the chat, and saved as {file}."
