import asyncio

import pytest

from tests.support.server import OWNER, calls, says

GROUP = -100


async def heard(chat, words):
    """The request that the words bring about."""
    chat.say(f"ping-{words}")
    await chat.expect(f"pong-{words}")
    return chat.server.model.requests[-1]


@pytest.fixture
async def page(chat, server):
    (server.files / "plan.txt").write_text("oak")
    await chat.use("project_create", title="Kitchen", icon="🏠", instructions="Quote in euros.", files=["plan.txt"])
    return server.workspace / "brain/projects/kitchen.md"


async def test_a_project_is_a_page_and_copies_of_its_files(chat, server):
    (server.files / "plan.txt").write_text("oak")
    page, copies = server.workspace / "brain/projects/kitchen.md", server.workspace / "uploads/project-kitchen"
    assert "not there" in await chat.use("project_create", title="Kitchen", files=["gone.txt"]) and not page.exists()
    await chat.use("project_create", title="Kitchen", icon="🏠", instructions="Quote in euros.")
    assert page.read_text() == "# Kitchen\nicon: 🏠\n\nQuote in euros.\n"
    assert chat.texts()[-1].endswith("✓ Created kitchen.md")
    assert "has that name" in await chat.use("project_create", title="kitchen!")
    await chat.use("project_add_files", project="kitchen", files=["plan.txt", "plan.txt"])
    (server.files / "plan.txt").write_text("pine")
    await chat.use("project_add_files", project="1", files=["plan.txt"], answer="Allow once")
    assert {copy.name: copy.read_text() for copy in copies.iterdir()} == {"plan.txt": "oak", "plan-2.txt": "pine"}


async def test_a_conversation_is_told_its_projects_instructions_once_and_again_when_they_change(chat, page):
    chat.say("/project kit")
    await chat.expect("New conversation in 🏠 Kitchen")
    assert "Quote in euros." in (first := await heard(chat, "a")).last and "plan.txt" in first.last
    assert str(await heard(chat, "b")).count("Quote in euros.") == 1
    page.write_text("---\ntags: home\n---\n# Kitchen\n\nQuote in kroner.\n")
    assert "kroner" in (await heard(chat, "c")).last
    chat.say("/undo")
    assert "kroner" in (await heard(chat, "d")).last
    assert "in francs" in await chat.use("project_update", project="Kitchen", title="Galley", instructions="in francs")
    assert page.read_text() == "---\ntags: home\n---\n# Galley\n\nin francs\n"


async def test_a_project_holds_for_new_conversations_in_its_chat_until_it_is_closed(chat, server):
    await chat.use("project_create", title="Galley", instructions="in francs")
    chat.say("/project galley")
    await heard(chat, "d")
    chat.say("/new")
    assert "in francs" in (await heard(chat, "e")).last
    chat.say("/project")
    await chat.expect("Galley (you are here)")
    assert (await chat.use("project_conversations", project="galley")).count("messages:") == 2
    server.telegram.say(OWNER, "/group", chat=GROUP)
    server.telegram.say(OWNER, "@rig_bot ping-group", chat=GROUP)
    await server.chat(GROUP).expect("pong-group")
    assert "francs" not in str(server.model.requests[-1])
    chat.say("/project close")
    assert "francs" not in str(await heard(chat, "f"))
    chat.say("/new")
    assert "francs" not in str(await heard(chat, "g"))


async def test_removing_a_project_takes_its_copies_and_leaves_the_originals(chat, server, page):
    copies = server.workspace / "uploads/project-kitchen"
    (copies / "plan-2.txt").write_text("pine")
    chat.say("/project kitchen")
    assert "plan-2.txt, plan.txt" in (await heard(chat, "a")).last
    await chat.use("project_remove_file", project="kitchen", file="plan-2.txt")
    assert "plan.txt (3 bytes)" in await chat.use("project_view", project="kitchen")
    assert "files: 1" in await chat.use("project_list")
    assert "no longer holds" in await chat.use("project_delete", project="kitchen")
    assert not page.exists() and not copies.exists() and (server.files / "plan.txt").exists()


async def test_instructions_outlast_every_compaction(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "8000"
    (folder := stopped.workspace / "brain/projects").mkdir(parents=True)
    (folder / "Garden.md").write_text("Never use peat.")
    seen, chat = [], stopped.chat()

    async def answer(request):
        if not request.tools:
            return says("They talked.")
        seen.append(str(request))
        return says(f"Reply {len(seen)}. " + "Some more words. " * 150)

    stopped.model.script = answer
    await stopped.start()
    chat.say("/project garden")
    for number in range(1, 17):
        chat.say("Go on.")
        await chat.expect(f"Reply {number}.")
    assert stopped.rows("SELECT count(DISTINCT cut) FROM summaries WHERE cut")[0][0] >= 2
    assert [request.count("Never use peat.") for request in seen] == [1] * 16


async def test_a_procedure_is_a_page(chat, server):
    await chat.use("project_create", title="Garden", instructions="Never use peat.")
    await chat.use("procedure_create", title="Morning brief", prompt="Count the beds.", project="garden")
    await chat.use("procedure_edit", procedure="1", mode="workflow")
    page = server.workspace / "brain/procedures/morning-brief.md"
    assert page.read_text() == "# Morning brief\nproject: garden\nmode: workflow\n\nCount the beds.\n"
    assert "1. Morning brief: Count the beds." in await chat.use("procedure_list")
    assert "mode: workflow" in await chat.use("procedure_view", procedure="morning")


@pytest.fixture
async def brief(chat):
    await chat.use("project_create", title="Garden", instructions="Never use peat.")
    await chat.use("procedure_create", title="Morning brief", prompt="Count the beds.", project="garden")
    await chat.use("procedure_edit", procedure="1", mode="workflow")


async def test_a_procedure_runs_in_the_background(chat, server, brief):
    server.script(calls("procedure_run", procedure="morning"), calls("shell_exec", command="echo nine", host=True))
    chat.say("/run morning")
    await chat.expect("Started Morning brief")
    await chat.expect("Asked by: Morning brief")
    first, second = server.model.requests[-2:]
    assert "Never use peat." in first.last and "Workflow mode" in first.last and "cannot start" in second.last
    chat.say("/run 1")
    await chat.expect("still running")
    await heard(chat, "meanwhile")
    await server.restart()
    server.script(lambda request: says(f"Beds: {request.last.split()[-1]}"))
    chat.say(f"/approve {server.rows('SELECT code FROM prompts WHERE outcome IS NULL')[0][0]}")
    assert "Morning brief" in (await chat.expect("Beds:")).text
    assert "Beds:" in (await heard(chat, "more")).last

    # The result drew on the shell's output, so the model may no longer start a run unasked.
    assert "denied" in await chat.use("procedure_run", procedure="morning", answer="Deny")


async def test_a_procedure_that_fails_is_cancelled_or_is_misspelt_says_so(chat, server, brief):
    server.script(says("no such model", status=404))
    chat.say("/run morning")
    await chat.expect("Morning brief failed")
    server.script(lambda _: asyncio.sleep(600))
    chat.say("/run morning")
    chat.say("/cancel")
    await chat.expect("Cancelled")
    assert not server.rows("SELECT 1 FROM turns WHERE ended_at IS NULL UNION SELECT 1 FROM queue WHERE conversation")
    (server.workspace / "brain/procedures/morning-brief.md").write_text("mode: fast\n\nCount.")
    chat.say("/run morning-brief")
    await chat.expect("Write single or workflow")
