"""Asks providers which models they offer."""

import asyncio
import re

import httpx

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.models import local_choices
from brain.core.models.client import client_for
from brain.core.models.providers import BUILT_IN, PROVIDERS, Model, resolve
from brain.core.models.wire import wire_of

_SECONDS = 3
_NOT_FOR_CHAT = re.compile(
    r"embed|whisper|tts|audio|realtime|transcribe|moderation|guard|rerank|ocr|image|dall-e|sora|veo-|davinci|babbage"
)


async def available(settings: Settings) -> list[str]:
    """The models of each provider that has a key, and of a running Ollama."""
    by_provider: dict[str, Model] = {}
    for name in ("", *(f"{provider}/" for provider in PROVIDERS)):
        try:
            model = resolve(settings, name)
        except Problem:
            continue
        by_provider.setdefault(model.provider.name, model)
    by_provider.pop(BUILT_IN.name, None)
    lists = await asyncio.gather(*map(offered, by_provider.values()))
    built_in = [f"local/{choice.name}" for choice in local_choices.downloaded(Home.from_environment().models)]
    return [name for names in (*lists, built_in) for name in names]


async def offered(model: Model) -> list[str]:
    ollama = model.wire == "ollama"
    try:
        async with asyncio.timeout(_SECONDS), client_for(model.base_url) as client:
            response = await client.get(
                model.base_url + ("/tags" if ollama else "/models"),
                params={"limit": 1000} if model.wire == "anthropic" else None,
                headers=wire_of(model).headers(model),
            )
        if response.status_code == 401:
            return []
        listing = response.raise_for_status().json()
        ids = [row["name"] for row in listing["models"]] if ollama else [row["id"] for row in listing["data"]]
        names = sorted({name.removeprefix("models/") for name in ids if not _NOT_FOR_CHAT.search(name.lower())})
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError, LookupError, TypeError, AttributeError):
        return [] if ollama else [model.name]  # some providers have no list
    return [f"{model.provider.name}/{name}" if model.provider.name else name for name in names]
