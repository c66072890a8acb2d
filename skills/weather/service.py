"""Open-Meteo's two endpoints. The owner sets their addresses, so they skip the guarded fetch."""

import asyncio
from typing import Any

import httpx

from brain.core.base.errors import Problem
from brain.core.base.phrases import shorten
from brain.core.base.settings import Setting, web_address
from brain.toolkit.services.api import retried
from brain.toolkit.services.replies import refusal

WEATHER_API_URL = Setting("WEATHER_API_URL", "Open-Meteo's forecast server.", "https://api.open-meteo.com", web_address)
GEOCODING_API_URL = Setting(
    "GEOCODING_API_URL", "Open-Meteo's server for place names.", "https://geocoding-api.open-meteo.com", web_address
)
SECONDS = 12
RETRY_PAUSE = 0.5


async def ask(client: httpx.AsyncClient, url: str, query: dict[str, Any]) -> dict[str, Any]:
    """Tries twice, unless the service refused: its rate limits last a minute or more."""
    try:
        response = await retried(
            lambda: asyncio.wait_for(client.get(url, params=query), SECONDS), [RETRY_PAUSE], if_limited=False
        )
    except (httpx.HTTPError, TimeoutError):
        raise Problem("The weather service cannot be reached. Try again later.") from None
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if isinstance(answer, dict) and answer.get("error"):
        raise Problem(f"The weather service refused: {shorten(str(answer.get('reason')), 200)}")
    if not response.is_success or not isinstance(answer, dict):
        said = f": {refusal(response)}" if response.is_error else ""
        raise Problem(f"The weather service gave no usable answer (status {response.status_code}){said}. Try later.")
    return answer
