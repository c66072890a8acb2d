"""The search services. The owner sets their addresses, so they do not pass the guard of `brain.toolkit.fetch`."""

import asyncio
import html
import re
from typing import Any, NamedTuple

import httpx

from brain.core.base.http import new_client
from brain.core.base.phrases import shorten
from brain.core.base.settings import Setting, web_address
from brain.toolkit.fetch.identity import PROGRAM
from brain.toolkit.services.api import retried
from brain.toolkit.services.replies import refusal
from wolfeel import Context, Problem

BRAVE_API_KEY = Setting("BRAVE_API_KEY", "A key for Brave's search API.", "", str)
BRAVE_API_URL = Setting("BRAVE_API_URL", "Brave's search server.", "https://api.search.brave.com", web_address)
TAVILY_API_KEY = Setting("TAVILY_API_KEY", "A key for Tavily's search API.", "", str)
TAVILY_API_URL = Setting(
    "TAVILY_API_URL",
    "Tavily's server, which also stands in for DuckDuckGo without a key.",
    "https://api.tavily.com",
    web_address,
)
SEARXNG_URL = Setting("SEARXNG_URL", "Your SearXNG server, with its `json` format switched on.", "", web_address)
DUCKDUCKGO_URL = Setting("DUCKDUCKGO_URL", "The keyless search.", "https://html.duckduckgo.com", web_address)
RESULTS = 8
SECONDS = 20
RETRY_PAUSE = 1.1  # Brave's smallest plan allows one search a second.
BETTER = "For a dependable search, the owner can set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL."


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str
    date: str = ""


async def search(context: Context, query: str) -> list[Hit]:
    """Empty only when the service says that nothing matches."""
    choices = ((SEARXNG_URL, _searxng), (BRAVE_API_KEY, _brave), (TAVILY_API_KEY, _tavily))
    # An owner who chose a service may have done so for privacy, so the keyless ones never stand in for it.
    chosen = [service for setting, service in choices if context.settings[setting]]
    faults = []
    for service in chosen or (_duckduckgo, _tavily):
        try:
            return (await service(context, query))[:RESULTS]
        except Problem as problem:
            faults.append(str(problem))
        except (LookupError, TypeError, ValueError, AttributeError):
            faults.append("The service's answer is not a list of results. Check its address.")
    raise Problem(" ".join(["The search failed.", *faults, "" if chosen else BETTER]).rstrip())


async def _brave(context: Context, query: str) -> list[Hit]:
    url = f"{context.settings[BRAVE_API_URL]}/res/v1/web/search"
    headers = {"X-Subscription-Token": context.settings[BRAVE_API_KEY], "Accept": "application/json"}
    response = await _ask("Brave", "GET", url, params={"q": query, "count": RESULTS}, headers=headers)
    answer = _json(response, "Brave", "Check BRAVE_API_KEY and its plan.")
    if answer["type"] != "search":
        raise ValueError
    hits = [_hit(row, "description", "page_age") for row in (answer.get("web") or {}).get("results", [])]
    return [hit._replace(title=_unmarked(hit.title), snippet=_unmarked(hit.snippet)) for hit in hits]


async def _tavily(context: Context, query: str) -> list[Hit]:
    url, key = f"{context.settings[TAVILY_API_URL]}/search", context.settings[TAVILY_API_KEY]
    headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
    response = await _ask("Tavily", "POST", url, json={"query": query, "max_results": RESULTS}, headers=headers)
    answer = _json(response, "Tavily", "Check TAVILY_API_KEY and its credit." if key else "Try later.")
    return [_hit(row, "content", "published_date") for row in answer["results"]]


async def _searxng(context: Context, query: str) -> list[Hit]:
    url = f"{context.settings[SEARXNG_URL].removesuffix('/search')}/search"
    response = await _ask("SearXNG", "GET", url, params={"q": query, "format": "json"})
    answer = _json(response, "SearXNG", "Check SEARXNG_URL, and that search.formats in its settings.yml lists json.")
    if not answer["results"] and (silent := answer.get("unresponsive_engines")):
        why = shorten(", ".join(f"{name} ({fault})" for name, fault, *_ in silent), 300)
        raise Problem(f"SearXNG's engines did not answer: {why}. Try later, or enable others.")
    return [_hit(row, "content", "publishedDate") for row in answer["results"] if row.get("url")]


async def _duckduckgo(context: Context, query: str) -> list[Hit]:
    url, headers = f"{context.settings[DUCKDUCKGO_URL]}/html/", {"User-Agent": PROGRAM}
    response = await _ask("DuckDuckGo", "GET", url, params={"q": query}, headers=headers)
    # It answers 202, or at times 200, with a puzzle in place of the results.
    rows: list[tuple[str, str, str]] | None = await context.work("skills.web.pages:duckduckgo", response.text)
    if rows is None or response.status_code != 200:
        raise Problem("DuckDuckGo blocked or rate-limited it.")
    return [Hit(*row) for row in rows]


async def _ask(name: str, method: str, url: str, **options: Any) -> httpx.Response:
    try:
        async with asyncio.timeout(SECONDS), new_client() as client:
            return await retried(lambda: client.request(method, url, **options), [RETRY_PAUSE], if_unanswered=False)
    except (httpx.HTTPError, TimeoutError):
        raise Problem(f"{name} cannot be reached. Check the network, or try later.") from None


def _json(response: httpx.Response, name: str, cure: str) -> Any:
    if response.is_success:
        return response.json()
    if response.status_code == 429:
        cure = "Its rate limit or quota is reached. Try later, or raise the limit."
    elif response.is_server_error:
        cure = "Try later."
    raise Problem(f"{name} answered {response.status_code} ({refusal(response)}). {cure}")


def _hit(row: dict[str, Any], snippet: str, date: str) -> Hit:
    return Hit(row.get("title") or "", row["url"], row.get(snippet) or "", row.get(date) or "")


def _unmarked(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text))
