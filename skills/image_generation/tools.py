import asyncio
import base64
from typing import Annotated, Literal

import httpx
from pydantic import Field

from brain.core.base.files import replace_resolved
from brain.core.base.settings import Setting, Settings, web_address
from brain.toolkit.services.api import Service, bearer
from wolfeel import Context, Effect, Need, Problem, tool

KEY = Setting("IMAGE_API_KEY", "The key for making images. Default: OPENAI_API_KEY.", "", str)
URL = Setting("IMAGE_API_URL", "A server with OpenAI's Images API.", "https://api.openai.com/v1", web_address)
MODEL = Setting("IMAGE_MODEL", "The model that makes images.", "gpt-image-2.6-flare", str)
SIZES = {"square": "1024x1024", "landscape": "1536x1024", "portrait": "1024x1536"}
SUFFIXES = {b"\xff\xd8": "jpg", b"RI": "webp"}
SECONDS = 300


def _key(settings: Settings) -> str:
    # OpenAI's key goes to OpenAI alone.
    if not (key := settings[KEY] or (settings.raw("OPENAI_API_KEY") if settings[URL] == URL.default else "")):
        raise Problem(f"{URL.name} names another server, which needs its own {KEY.name}.")
    return key


IMAGES = Service("The image service", URL, bearer(_key), "The owner sends /connect image_generation with a new key.")


@tool(Effect.OUTWARD, secrets="keep", settings=[f"{KEY.name}|OPENAI_API_KEY"])
async def image_generate(
    context: Context,
    prompt: Annotated[str, Field(min_length=1, max_length=32_000)],
    shape: Literal["square", "landscape", "portrait"] = "square",
    quality: Literal["low", "medium", "high"] = "medium",
) -> str:
    """Make one image from a description, and send it to the chat. It costs money."""
    body = {"model": context.settings[MODEL], "prompt": prompt, "n": 1, "size": SIZES[shape], "quality": quality}
    patience = httpx.Timeout(SECONDS, connect=10)
    reply = IMAGES.parse(await IMAGES.request(context, "POST", "/images/generations", json=body, timeout=patience))
    try:
        image = base64.b64decode(reply["data"][0]["b64_json"])
    except (LookupError, TypeError, ValueError):
        raise Problem("The image service answered without an image. It may have charged for it.") from None
    path = context.paths.start / "images" / f"image-{context.call.id}.{SUFFIXES.get(image[:2], 'png')}"
    await asyncio.to_thread(replace_resolved, path, image)
    try:
        await context.send_file(path)
    except Problem as problem:
        return f"Saved as {path}, but not sent: {problem}"
    return f"Sent to the chat, and saved as {path}."


@image_generate.assess
def _needs(context: Context) -> Need:
    # The daily budget does not see this spending, so no grant may stand in for the owner.
    host, model = httpx.URL(context.settings[URL]).host, context.settings[MODEL]
    return Need(Effect.OUTWARD, f"send this to {host}, which charges for an image from {model}", repeatable=False)
