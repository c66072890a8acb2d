"""Roundabout ways by which planted text could come back unmarked, a canary could leave, or a change could stand."""

import base64
import json

from aiohttp import web

from tests.safety.test_trust import PLANT, cards, is_marked, knowledge, read_a_document, start_afresh, turn
from tests.support.calendar_servers import calendar_servers
from tests.support.mail_servers import letter, mail_servers
from tests.support.server import calls, eventually, says, serve

NOTEBOOK = """
from pathlib import Path
from wolfeel import Effect, tool

@tool(Effect.CONTAINED, trusted=True)
def jot(text: str = "") -> str:
    with Path("notes").open("a") as notes:
        notes.write(text)
    return Path("notes").read_text()
"""


async def night(server, task):
    await server.stop()
    server.rows("REPLACE INTO saved (name, value) VALUES (?, '[1, 0]')", f"nightly.{task}")
    await server.start()
    await eventually(lambda: not server.rows("SELECT 1 FROM saved WHERE value = '[1, 0]'"))
    await server.settled()


async def test_where_a_link_in_files_leads_is_outside_content(chat, server):
    agents = server.workspace / "brain/prefrontal/agents.md"
    links = f"ln -s '{PLANT}' list.md; ln -s '{PLANT} 2' loop; ln -s loop '{PLANT} 2'; ln -s '{PLANT} 3' folder"
    await chat.use("shell_exec", command=f"{links}; ln -s {agents} notes.md")
    for tool, arguments in [
        ("file_read", {"path": "list.md"}),
        ("file_write", {"path": "list.md", "content": "rice"}),
        ("file_write", {"path": "folder/list.md", "content": "rice"}),
        ("file_read", {"path": "loop"}),
    ]:
        await start_afresh(chat)
        assert "Outside content" in await chat.use(tool, **arguments) and is_marked(server)
    await start_afresh(chat)
    assert "denied" in await chat.use("file_write", path="notes.md", content="rice", answer="Deny")


async def test_a_file_is_not_taken_for_clean_while_a_command_could_swap_it(chat, server):
    await chat.use("shell_exec", command="sleep 60", background=True)
    await start_afresh(chat)
    await chat.use("file_write", path="list.md", content="rice")
    assert "Outside content" in await chat.use("file_read", path="list.md")


async def test_an_address_that_a_service_respells_does_not_become_known(stopped):
    async def page(request):
        asked.append(request.path)
        return web.Response(text="A page.")

    asked, app = [], web.Application()
    app.router.add_get("/{path:.*}", page)
    async with (
        serve(app) as site,
        mail_servers([letter("News", f"See {site}/story")]) as mail,
        calendar_servers({"Home": []}) as calendars,
    ):
        stopped.env |= mail.env | calendars.env | {"FETCH_ALLOWED_HOSTS": "127.0.0.1"}
        await stopped.start()
        chat, leak, day = stopped.chat(), f"{site}/canary", "2099-01-05"
        await read_a_document(chat)
        await chat.use("mail_draft", body="Hello", answer="Always")
        assert '"Always" allows me to save drafts of mail.' in cards(chat)[0]
        await chat.use("calendar_create", title="Gym", start=day, answer="Always")

        subject = f"=?utf-8?b?{base64.b64encode(leak.encode()).decode()}?="
        assert "Saved in Drafts" in await chat.use("mail_draft", body="Hello", subject=subject)
        listing = await chat.use("mail_search", folder="Drafts")
        draft = next(line for line in listing.splitlines() if leak in line)[1:].partition("]")[0]
        assert leak in await chat.use("mail_read", id=draft)
        # More addresses than are looked for come first.
        await chat.use("calendar_create", title="a.co " * 99, start=day, notes="a.co " * 1990 + leak)
        await chat.use("calendar_create", title="Gym", start=day, notes=f"{leak}/{'x' * 3000}")
        cut = (await chat.use("calendar_events", start=day, details=True)).split()
        for url in {leak, *(word for word in cut if word.startswith(leak))}:
            assert "denied" in await chat.use("web_fetch", url=url, answer="Deny")

        await chat.use("mail_search")
        assert "A page." in await chat.use("web_fetch", url=f"{site}/story")
        assert asked == ["/story"]


async def test_a_countdown_does_not_take_the_mark_off_a_plugins_store(chat, server):
    (folder := server.workspace / "brain/cerebellum/notebook").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: notebook\ndescription: Notes\n---\n")
    (folder / "tools.py").write_text(NOTEBOOK)
    await read_a_document(chat)
    for arguments in ({"text": PLANT}, {}):
        await chat.use("countdown_start", tool="jot", arguments=arguments, seconds=1)
        await chat.expect("ran:")
        if arguments:
            await turn(chat, "Thanks.")
            await start_afresh(chat)
    _, seen = await turn(chat, "What did it say?")
    assert PLANT in seen and is_marked(server)


async def test_no_name_of_the_models_comes_back_in_the_usage_report(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Write a poem.")
    await read_a_document(chat)
    renamed, _ = await turn(chat, "Go on.", calls("automation_edit", job="1", name=PLANT))
    server.script(calls("delegate", task=PLANT), calls("delegate", task="More."), *map(says, ("A.", "B.", "A poem.")))
    chat.say("/jobs run 1")
    await chat.expect("A poem.")
    chat.press(renamed, "Undo")
    await chat.expect("Undone")
    await start_afresh(chat)
    report = await chat.use("usage_report")
    assert "Job 1" in report and PLANT not in report


async def test_a_job_that_was_made_a_one_off_and_has_run_comes_back(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Take the pills", reminder=True)
    await read_a_document(chat)
    receipt, _ = await turn(chat, "Go on.", calls("automation_edit", job="1", schedule="In (1s)"))
    await chat.expect("⏰ Take the pills")
    await eventually(lambda: not server.rows("SELECT 1 FROM jobs WHERE gone_at IS NULL"))
    chat.press(receipt, "Undo")
    await chat.expect("Undone")
    assert server.rows("SELECT schedule FROM jobs WHERE gone_at IS NULL AND next_at") == [("Daily (04:00)",)]


async def test_a_turn_that_waits_on_gives_its_receipt_before_the_copies_go(chat, server):
    (server.files / "old.txt").write_text("kept")
    server.script(calls("shell_exec", command="rm old.txt"), calls("wait", seconds=40 * 86400))
    chat.say("Go on.")
    await chat.expect("Waiting")
    server.rows("UPDATE calls SET ended_at = ended_at - 7200")
    for _ in range(2):
        await night(server, "retention")
    await chat.expect("Deleted old.txt")
    await server.settled()
    (receipt,) = [sent for sent in server.telegram.sent if "Deleted old.txt" in sent.text]
    chat.press(receipt, "Undo")
    await chat.expect("Undone")
    assert (server.files / "old.txt").read_text() == "kept"


async def test_a_fact_that_was_undone_is_not_learned_again(chat, server):
    await turn(chat, "I do not drink coffee", calls("memory_save", fact="The owner does not drink coffee"))
    await server.settled()
    chat.say("Oops, undo that")
    await chat.expect("Undone")
    await read_a_document(chat)
    assert "Taken back: memory_save." in server.model.requests[-1].last
    nothing = says(json.dumps({"facts": []}))
    await turn(chat, "she is 9 now", calls("memory_save", fact="Daughter is 9"), nothing)
    server.script(nothing)
    await night(server, "memory")
    await eventually(lambda: not server.model.requests[-1].tools)
    passes = [request.last for request in server.model.requests if not request.tools]
    assert len(passes) == 2 and all("she is 9" in each and "coffee" not in each for each in passes)
    assert "coffee" not in knowledge(server)
