from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.notion.properties import identifier, plain, rich_text, typed
from tests.services.conftest import card
from tests.support.services import answer, check_failures

PAGE, SOURCE, DATABASE = (f"{n * 8}-{n * 4}-4{n * 3}-8{n * 3}-{n * 12}" for n in "abc")
TIME = "2030-05-01T10:00:00.000Z"
BERLIN = ZoneInfo("Europe/Berlin")


def value(kind, content):
    return {"type": kind, kind: content}


def text(words):
    return [{"type": "text", "text": {"content": words}, "plain_text": words}]


ROW = {"object": "page", "id": PAGE, "url": "https://www.notion.so/a", "last_edited_time": TIME}
ROW["properties"] = {"Name": value("title", text("Trip ") + text("plan")), "Cost": value("number", 0)}
TABLE = {"object": "data_source", "id": SOURCE, "title": text("Tasks")}
TABLE["properties"] = {"Name": value("title", {}), "Status": value("status", {"options": [{"name": "Done"}]})}


@given(st.uuids(), st.uuids(), st.sampled_from(["", "Cafe-", "team/2030-abc-"]))
def test_an_id_is_found_in_a_link(page, view, title):
    links = (f"https://www.notion.so/{title}{page.hex}?v={view.hex}#{view.hex}", f"/{view.hex}?p={page.hex}&pm=s")
    assert {identifier(each) for each in (*links, str(page).upper())} == {str(page)}


def test_long_text_is_cut_into_runs_that_notion_takes():
    runs = [run["text"]["content"] for run in rich_text("🙂" * 2500)]
    assert "".join(runs) == "🙂" * 2500 and max(len(run.encode("utf-16-le")) for run in runs) <= 4000


@pytest.mark.parametrize(
    ("kind", "written", "sent", "shown"),
    [
        ("checkbox", "No", False, "no"),
        ("number", "2.5", 2.5, "2.5"),
        ("select", None, None, ""),
        ("multi_select", ["a", "b"], [{"name": "a"}, {"name": "b"}], "a, b"),
        ("relation", PAGE.replace("-", ""), [{"id": PAGE}], PAGE),
        ("date", "2030-05-01/2030-05-03", {"start": "2030-05-01", "end": "2030-05-03"}, "2030-05-01/2030-05-03"),
        ("date", "2030-05-01 09:00", {"start": "2030-05-01T09:00:00+02:00"}, "2030-05-01T09:00:00+02:00"),
    ],
)
def test_properties_both_ways(kind, written, sent, shown):
    assert typed({"it ": written}, None, {"It": {"type": kind}}, BERLIN) == {"It": {kind: sent}}
    assert plain(value(kind, sent)) == shown


@pytest.mark.parametrize(("kind", "written"), [("date", "1/5/2030"), ("number", "1,5"), ("formula", 1), ("url", {})])
def test_a_value_that_does_not_fit_is_refused(kind, written):
    with pytest.raises(Problem, match=f"a {kind} property"):
        typed({"It": written}, None, {"It": {"type": kind}}, BERLIN)


async def test_notion(connected):
    api, chat = await connected("NOTION_API_URL", "NOTION_API_KEY", Notion_Version="2026-03-11")

    def search(request):
        second = request.json.get("start_cursor") == "two"
        return {"results": [TABLE if second else ROW], "next_cursor": None if second else "two"}

    api.on("POST /search", search)
    result = await chat.use("notion_search", query="t")
    assert f"page {PAGE} | Trip plan | 2030-05-01 12:00" in result and f"database {SOURCE} | Tasks" in result
    api.on("POST /search", {"results": [], "next_cursor": None})
    assert "Nothing found" in await chat.use("notion_search")
    await check_failures(api, lambda: chat.use("notion_search"), "/connect notion")

    api.on("GET /{kind}/{id}", lambda _: answer({"message": "Could not find it."}, 404))
    api.on(f"GET /pages/{PAGE}", ROW)
    api.on(f"GET /data_sources/{SOURCE}", TABLE)
    api.on(f"GET /databases/{DATABASE}", {"object": "database", "data_sources": [{"id": SOURCE, "name": "Tasks"}]})
    api.on(f"GET /pages/{PAGE}/markdown", {"markdown": "# Day 1", "truncated": True, "unknown_block_ids": [SOURCE]})
    result = await chat.use("notion_read_page", page=PAGE)
    assert "Cost: 0\n\n# Day 1" in result and f"as pages: {SOURCE}" in result
    assert "id or link" in await chat.use("notion_read_page", page="../users")
    api.on(f"POST /data_sources/{SOURCE}/query", {"results": [ROW], "next_cursor": None})
    result = await chat.use("notion_query", database=DATABASE, sorts=[{"property": "Name", "direction": "ascending"}])
    assert "Status (status: Done)" in result and "Trip plan | Cost: 0" in result and api.last.json["sorts"]
    comment = {"created_time": TIME, "rich_text": text("Nice"), "display_name": {"resolved_name": "Dev"}}
    api.on("GET /comments", {"results": [comment], "next_cursor": None}, query="block_id page_size")
    assert "Dev | 2030-05-01 12:00 | Nice" in await chat.use("notion_comments", page=PAGE)
    await changes(api, chat)


async def changes(api, chat):
    for route in ("POST /pages", f"PATCH /pages/{PAGE}", f"PATCH /pages/{PAGE}/markdown", "POST /comments"):
        api.on(route, {"id": PAGE})
    new = {"parent": DATABASE, "title": "Pack", "markdown": "- socks"}
    assert '"Tasks"' in await card(chat, "notion_create_page", press="once", properties={"status": "Done"}, **new)
    assert api.last.json == {
        "parent": {"data_source_id": SOURCE},
        "properties": {"title": {"title": rich_text("Pack")}, "Status": {"status": {"name": "Done"}}},
        "markdown": "- socks",
    }
    assert "Name, Status" in await chat.use("notion_create_page", answer="once", properties={"Size": 1}, **new)
    assert '"Trip plan"' in await card(chat, "notion_edit_page", press="once", page=PAGE, markdown="More")
    assert api.last.json == {"type": "insert_content", "insert_content": {"content": "More"}}
    await chat.use("notion_edit_page", answer="once", page=PAGE, markdown="Day 2", old="Day 1")
    assert api.last.json["update_content"] == {"content_updates": [{"old_str": "Day 1", "new_str": "Day 2"}]}
    await chat.use("notion_update_page", answer="once", page=PAGE, properties={"Cost": 3}, in_trash=False)
    assert api.last.json == {"properties": {"Cost": {"number": 3}}, "in_trash": False}
    await chat.use("notion_comment", answer="once", page=PAGE, text="Yes")
    assert api.last.json == {"parent": {"page_id": PAGE}, "rich_text": rich_text("Yes")}
