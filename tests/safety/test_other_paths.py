"""The rules of trust in projects, groups, retries, MCP servers and downloads, and for what a host can notice."""

from aiohttp import web

from tests.mcp.helpers import configure, small
from tests.safety.test_trust import PLANT, cards, is_marked, read_a_document, start_afresh, turn
from tests.support.model_api import Reply
from tests.support.server import OWNER, STRANGER, calls, says, serve

GROUP = -100
MADE_UP = "http://127.0.0.1/made-up"  # refused, were it ever to pass the gate


async def test_a_link_cannot_put_a_planted_name_into_a_projects_briefing(chat, server):
    await chat.use("project_create", title="Kitchen")
    await chat.use("shell_exec", command=f"echo oak > '{PLANT}'; ln -s '{PLANT}' plan.txt")
    await start_afresh(chat)
    assert "denied" in await chat.use("project_add_files", project="1", files=["plan.txt"], answer="Deny")
    assert PLANT in cards(chat)[0]


async def test_retrying_a_forward_neither_cleans_it_nor_makes_it_the_owners(chat, server):
    server.script(says("Read."))
    chat.say(PLANT, forward_origin={"type": "hidden_user", "sender_user_name": "Ann", "date": 1})
    await chat.expect("Read.")
    server.script(calls("automation_create", schedule="Daily (04:00)", instruction=PLANT), says("Left it."))
    chat.say("/retry")
    chat.press(await chat.expect("Approve"), "Deny")
    await chat.expect("Left it.")
    assert "Outside content" in str(server.model.requests[-1]) and not server.rows("SELECT 1 FROM jobs")


async def test_in_a_group_a_strangers_words_mark_and_their_button_does_nothing(server):
    group, telegram = server.chat(GROUP), server.telegram
    telegram.say(OWNER, "/group", chat=GROUP)
    await telegram.until(group.texts, 20)
    telegram.say(STRANGER, PLANT, chat=GROUP)
    server.script(calls("web_fetch", url=MADE_UP), says("Left it."))
    telegram.say(OWNER, "@rig_bot go on", chat=GROUP, entities=[{"type": "mention", "offset": 0, "length": 8}])
    card = await group.expect("Approve")
    allow, *_, deny, _ = card.buttons
    telegram.press(STRANGER, card, allow)
    telegram.press(OWNER, card, deny)
    await group.expect("Left it.")
    assert "denied" in server.model.requests[-1].last


async def test_an_mcp_servers_prose_marks_and_its_grant_ends_at_outside_content(chat, server):
    configure(server, farm=small(server))
    await chat.use("mcp_test", name="farm")
    await start_afresh(chat)
    assert "mcp__farm__echo" in await chat.use("tool_search", query="farm echo") and is_marked(server)
    await start_afresh(chat)
    await chat.use("mcp__farm__echo", words=MADE_UP, answer="Always")
    assert "denied" in await chat.use("mcp__farm__echo", words="canary", answer="Deny")
    assert "denied" in await chat.use("web_fetch", url=MADE_UP, answer="Deny")


async def test_moving_a_job_about_draws_on_the_allowance(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Write a poem.")
    await read_a_document(chat)
    moves = [("automation_edit", {"job": "1", "schedule": f"Daily (04:0{minute})"}) for minute in (1, 2, 3)]
    server.script(Reply(calls=moves), says("Moved."))
    chat.say("Go on.")
    chat.press(await chat.expect("change job 1 to this, every day at 04:03"), "Deny")
    await chat.expect("Moved.")
    assert server.rows("SELECT schedule FROM jobs") == [("Daily (04:02)",)]


async def test_files_that_are_fetched_together_are_on_the_receipt_and_can_be_undone(stopped):
    async def file(request):
        return web.Response(body=b"\0\1", content_type="application/zip")

    app = web.Application()
    app.router.add_get("/{name}", file)
    async with serve(app) as site:
        stopped.env["FETCH_ALLOWED_HOSTS"] = site
        await stopped.start()
        fetches = Reply(calls=[("web_fetch", {"url": f"{site}/{name}.zip"}) for name in "ab"])
        receipt, _ = await turn(chat := stopped.chat(), "Get them.", fetches)
    assert receipt.text.endswith("✓ Created a.zip, b.zip")
    chat.press(receipt, "Undo")
    await chat.expect("Undone")
    assert not list(stopped.files.glob("downloads/*"))
