"""Notion converts pages to and from Markdown itself, so an edit leaves alone what Markdown cannot express."""

from typing import Annotated, Any

from pydantic import Field

from brain.core.base.phrases import shorten
from brain.core.base.settings import Setting, owner_zone, web_address
from brain.core.base.translatable import Translatable
from brain.toolkit.services.api import Json, Refused, Service, clock, facts, given, key_header, listing
from brain.toolkit.services.wording import titled
from skills.notion.properties import columns, identifier, plain, rich_text, shown, title_of, typed
from wolfeel import Context, Effect, Need, Problem, tool

NOTION_API_KEY = Setting(
    "NOTION_API_KEY", "An internal integration's secret, from https://www.notion.so/profile/integrations.", "", str
)
NOTION_API_URL = Setting("NOTION_API_URL", "Notion's API.", "https://api.notion.com/v1", web_address)
NOTION = Service(
    "Notion",
    NOTION_API_URL,
    key_header(NOTION_API_KEY),
    "The owner checks the integration's capabilities, or sends /connect notion with a new secret.",
    {"Notion-Version": "2026-03-11"},
)
CURSOR = ("next_cursor", "start_cursor")
Limit = Annotated[int, Field(ge=1, le=500)]
Text = Annotated[str, Field(min_length=1)]
reads = tool(Effect.READ, outside="Notion", remote=True, secrets="keep", settings=["NOTION_API_KEY"])
# A refusal may quote the page or its columns.
changes = tool(Effect.OUTWARD, outside="Notion", remote=True, secrets="keep", settings=["NOTION_API_KEY"])


@reads
async def notion_search(context: Context, query: str = "", limit: Limit = 20) -> str:
    """Find pages and databases by title. With no query, the latest edited."""
    body: Json = {"query": query} if query else {"sort": {"timestamp": "last_edited_time", "direction": "descending"}}
    found, more = await _results(context, "/search", limit, body)
    time, lines = clock(context), []
    for each in found:
        kind = "database" if each["object"] == "data_source" else "page"
        lines.append(facts(f"{kind} {each['id']}", title_of(each), time(each.get("last_edited_time")), each.get("url")))
    return listing(lines, more, empty="Nothing found among the pages that are shared with the integration.")


@reads
async def notion_read_page(context: Context, page: str) -> str:
    """Read a page's properties, and its content as Markdown."""
    about = await _find(context, page, "pages", "blocks")
    content = await NOTION.get(context, f"/pages/{about['id']}/markdown")
    lines = [facts(title_of(about), about.get("in_trash") and "in the trash", about.get("url")), *shown(about), ""]
    lines.append(content["markdown"] or "(It is empty.)")
    if content["truncated"] or content["unknown_block_ids"]:
        lines.append(f"(Parts are missing. Read these ids as pages: {', '.join(content['unknown_block_ids'])})")
    return "\n".join(lines)


@reads
async def notion_query(
    context: Context, database: str, filter: Json | None = None, sorts: list[Json] | None = None, limit: Limit = 30
) -> str:
    """Show a database's columns and rows."""
    source = await _find(context, database, "data_sources", "databases")
    body = given(filter=filter or None, sorts=sorts or None)
    rows, more = await _results(context, f"/data_sources/{source['id']}/query", limit, body)
    lines = [facts(row["id"], title_of(row), *(shorten(each, 300) for each in shown(row))) for row in rows]
    return f"{title_of(source)}. Columns: {columns(source)}\n{listing(lines, more, empty='No rows.')}"


@reads
async def notion_comments(context: Context, page: str, limit: Limit = 50) -> str:
    """Read a page's open comments."""
    query: Json = {"block_id": identifier(page), "page_size": min(limit, 100)}
    found, more = await NOTION.pages(context, "/comments", limit, items="results", cursor=CURSOR, **query)
    time = clock(context)
    lines = [
        facts(each.get("display_name", {}).get("resolved_name"), time(each["created_time"]), plain(each["rich_text"]))
        for each in found
    ]
    return listing(lines, more, empty="No open comments.")


@changes
async def notion_create_page(
    context: Context, parent: str, title: Text, markdown: str = "", properties: Json | None = None
) -> str:
    """Make a page under a page, or a row in a database."""
    above = await _find(context, parent, "pages", "data_sources", "databases")
    if properties and above["object"] == "page":
        raise Problem("Only a database's rows have properties, and this parent is a page.")
    values = typed(properties or {}, title, above["properties"], owner_zone(context.settings))
    body = given(parent={f"{above['object']}_id": above["id"]}, properties=values, markdown=markdown or None)
    made = await NOTION.send(context, "POST", "/pages", body)
    return facts(f"Made the page {made['id']}", made.get("url"))


@changes
async def notion_edit_page(
    context: Context,
    page: str,
    markdown: str,
    old: Annotated[str, Field(description="The exact text to replace. Without it, the Markdown is appended.")] = "",
) -> str:
    """Add to a page's content, or replace a part of it."""
    if not (old or markdown.strip()):
        raise Problem("Give Markdown to add, or the old text to remove.")
    edit: Json = {"content_updates": [{"old_str": old, "new_str": markdown}]} if old else {"content": markdown}
    kind = "update_content" if old else "insert_content"
    await NOTION.send(context, "PATCH", f"/pages/{identifier(page)}/markdown", {"type": kind, kind: edit})
    return "Replaced." if old else "Added at the end."


@changes
async def notion_update_page(
    context: Context, page: str, title: str | None = None, properties: Json | None = None, in_trash: bool | None = None
) -> str:
    """Change a page's title or properties, or move it into or out of the trash."""
    about = await _find(context, page, "pages")
    values = typed(properties or {}, title, about["properties"], owner_zone(context.settings))
    if not (body := given(properties=values or None, in_trash=in_trash)):
        raise Problem("Give a title, properties or in_trash.")
    await NOTION.send(context, "PATCH", f"/pages/{about['id']}", body)
    return "Changed."


@changes
async def notion_comment(context: Context, page: str, text: Text) -> str:
    """Comment on a page, in plain text."""
    body = {"parent": {"page_id": identifier(page)}, "rich_text": rich_text(text)}
    await NOTION.send(context, "POST", "/comments", body)
    return "Commented."


# An id tells the owner nothing, so each card names the page.
@notion_create_page.assess
async def _under(context: Context, parent: str) -> Need:
    above = await _find(context, parent, "pages", "data_sources", "databases")
    why = Translatable("add a page to {title} in Notion", title=titled(title_of(above)))
    return Need(Effect.OUTWARD, why, explains=("parent",))


@notion_edit_page.assess
async def _editing(context: Context, page: str, old: str) -> Need:
    return await _to_page(context, page, "replace text in" if old else "add text to")


@notion_update_page.assess
async def _updating(context: Context, page: str, in_trash: bool | None) -> Need:
    return await _to_page(context, page, {True: "bin", False: "restore", None: "change"}[in_trash])


@notion_comment.assess
async def _commenting(context: Context, page: str) -> Need:
    return await _to_page(context, page, "comment on")


async def _to_page(context: Context, page: str, verb: str) -> Need:
    """Notion does not say who else sees a page, so none counts as private."""
    title = titled(title_of(await _find(context, page, "pages")))
    return Need(Effect.OUTWARD, f"{verb} the page {title} in Notion", explains=("page", "in_trash"))


async def _results(context: Context, where: str, limit: int, body: Json) -> tuple[list[Any], bool]:
    body = body | {"page_size": min(limit, 100)}
    return await NOTION.pages(context, where, limit, items="results", cursor=CURSOR, body=body)


async def _find(context: Context, name: str, kind: str, *others: str) -> Json:
    """An id does not say what it names. A database's link leads on to the data source that holds its rows."""
    try:
        found: Json = await NOTION.get(context, f"/{kind}/{identifier(name)}")
    except Refused as refusal:
        if others and refusal.status in (400, 404):
            return await _find(context, name, *others)
        raise
    if kind != "databases":
        return found
    if len(sources := found.get("data_sources", [])) != 1:
        ids = ", ".join(source["id"] for source in sources) or "none is shared with the integration"
        raise Problem(f"Name one of this database's data sources: {ids}.")
    return await _find(context, sources[0]["id"], "data_sources")
