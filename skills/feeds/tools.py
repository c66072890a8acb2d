import contextlib
from typing import Annotated

from pydantic import BeforeValidator, Field

from brain.core.base.effects import Author
from brain.core.base.settings import owner_zone
from brain.features.feeds import seen
from brain.toolkit.fetch.addresses import fetch_need
from skills.feeds.listing import Source, choose
from skills.feeds.reading import read_all, section
from wolfeel import Context, Effect, Need, Problem, Result, tool

MOST_FEEDS = 200
Feeds = Annotated[
    list[str],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(description="Addresses of feeds or sites, or names from the owner's list; default: the whole list"),
]


@tool(Effect.FETCH, outside="a news feed", remote=True, secrets="keep")
async def feed_read(
    context: Context,
    feeds: Feeds | None = None,
    limit: Annotated[int, Field(ge=1, le=100, description="Items for each feed")] = 8,
    include_seen: bool = False,
) -> Result:
    """Read the news, or any RSS or Atom feeds: the newest items that have not been seen yet, with their links."""
    readings = await read_all(context, _sources(context, feeds))
    keys = {reading.address: [item.key for item in reading.feed.items] for reading in readings if reading.feed}
    before = await context.journal.step(seen.offer, context.conversation, context.call.turn, keys)
    hidden, zone = {} if include_seen else before, owner_zone(context.settings)
    # Clipping would hide whole feeds, so a long result loses its summaries, then each feed's older items.
    for most, summaries in [(limit, True), *((fewer, False) for fewer in range(limit, 0, -1))]:
        text = "\n\n".join(section(r, hidden.get(r.address, set()), most, zone, summaries=summaries) for r in readings)
        if len(text) <= context.output_limit:
            break
    return Result(text, failed=not keys)


@feed_read.assess
def _hosts(context: Context, feeds: list[str] | None) -> list[Need]:
    needs, sources = [Need(Effect.READ)], _sources(context, feeds)
    # Reading the owner's whole list is no choice of the model's, however long the list is.
    for source in sources if feeds else ():
        # What is no address is never fetched, and the result says so.
        with contextlib.suppress(Problem):
            needs.append(fetch_need(source.address, author=Author.OWNER if source.listed else Author.MODEL))
    return needs


def _sources(context: Context, feeds: list[str] | None) -> list[Source]:
    sources = choose([entry for entry in feeds or () if entry.strip()], context.home, context.settings)
    if not sources:
        raise Problem("NEWS_FEEDS holds no address, and feeds.md lists none. Give the address of a feed.")
    if len(sources) > MOST_FEEDS:
        raise Problem(f"That is {len(sources)} feeds, and one call reads {MOST_FEEDS}. Name a heading of the list.")
    return sources
