from brain.core.base.phrases import shorten
from brain.core.base.translatable import Translatable
from brain.toolkit.fetch.addresses import fetch_need, host_of, parse_url
from brain.toolkit.fetch.client import fetch
from skills.web.parts import PageCache, split
from skills.web.search import search
from wolfeel import Context, Effect, Need, Problem, Result, tool

LONGEST_QUERY = 400  # Brave's and Tavily's limit
MOST_BYTES = 25 * 2**20
FOOTER = 100
ACCEPT = "text/html, application/xhtml+xml, */*;q=0.8"


@tool(
    Effect.QUERY,
    does="search the web",
    core=True,
    in_groups=True,
    outside="a web search",
    remote=True,
    secrets="keep",
)
async def web_search(context: Context, query: str) -> str:
    """Search the web."""
    lines = [
        f"{number}. {shorten(hit.title, 200)} {hit.date}".strip() + f"\n{hit.url}\n{shorten(hit.snippet, 500)}"
        for number, hit in enumerate(await search(context, _words(query)), 1)
    ]
    return "\n\n".join(lines) or "No results. Try fewer or other words."


@web_search.assess
def _searching(query: str) -> Need:
    words = _words(query)
    why = Translatable('search the web for "{words}"', words=words)
    return Need(Effect.QUERY, why, scope="search", scope_label="searching the web", explains=("query",), words=words)


def _words(query: str) -> str:
    if not 0 < len(words := " ".join(query.split())) <= LONGEST_QUERY:
        raise Problem(f"Give a query of 1 to {LONGEST_QUERY} characters.")
    return words


@tool(Effect.FETCH, core=True, in_groups=True, outside="a web page", remote=True)
async def web_fetch(context: Context, url: str, part: int = 1) -> Result:
    """Read a web page, PDF or JSON, or download a file."""
    kept, key = context.use(PageCache), (context.conversation.id, url)
    if part == 1 or not (parts := kept.get(key)):
        got = await fetch(url, context.settings, accept=ACCEPT, most_bytes=MOST_BYTES)
        text: str = await context.work(
            "skills.web.reading:read", got.body, got.url, got.content_type, context.downloads, timeout=60
        )
        moved = f"Address: {got.url}\n" if got.url != str(parse_url(url)) else ""
        # Masked first, since half a secret would not be recognised.
        parts = split(context.secrets.mask(moved + (text or "The page is empty.")), context.output_limit - FOOTER)
        kept.put(key, parts)
    if not 1 <= part <= len(parts):
        raise Problem(f"There is no part {part}. The page has parts 1 to {len(parts)}.")
    more = f" For more, call again with part={part + 1}." if part < len(parts) else ""
    footer = f"\n\n[Part {part} of {len(parts)}.{more}]" if len(parts) > 1 else ""
    return Result(parts[part - 1] + footer, outside=Translatable("a web page at {host}", host=host_of(parse_url(url))))


@web_fetch.assess
def _where(context: Context, url: str, part: int) -> Need:
    is_kept = part > 1 and context.use(PageCache).get((context.conversation.id, url))
    return Need(Effect.READ) if is_kept else fetch_need(url)
