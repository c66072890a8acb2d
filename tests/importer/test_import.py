import contextlib
import json
import sqlite3

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from bot.cli.import_ import command
from bot.importer import skills, transcript
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.messages import load_parts
from brain.core.base.settings import Settings
from brain.core.chat import owners
from brain.core.store.database import Journal
from brain.core.tools.registry import BUILT_IN
from tests.importer import workspace as w
from tests.support.server import eventually, says


class Move:
    def __init__(self, folder):
        self.source = w.write(folder / ".wolffish" / "workspace", w.FILES)
        self.home = Home(folder / "home")

    def run(self, *options, answer=None, path=None, status=0):
        unset = dict.fromkeys(["ANTHROPIC_API_KEY", "MODEL_NAME", "MODEL_BASE_URL", "MODEL_API_KEY", "OLLAMA_HOST"])
        env = unset | {"WOLFEEL_HOME": str(self.home.root)}
        done = CliRunner().invoke(command, [str(path or self.source.parent), *options], input=answer, env=env)
        assert done.exit_code == status, (done.output, done.exception)
        assert not any(key in done.output for key in w.KEYS)
        return done.output if status == 0 else str(done.exception)

    def read(self, name):
        return (self.home.workspace / name).read_text()

    def rows(self, sql):
        with contextlib.closing(sqlite3.connect(self.home.journal)) as journal, journal:
            return journal.execute(sql).fetchall()


@pytest.fixture
def move(tmp_path):
    return Move(tmp_path)


def test_the_preview_changes_nothing_and_says_what_the_import_then_does(move):
    before = w.snapshot(move.source)
    preview = move.run("--dry-run")
    assert "Nothing was changed" in move.run(answer="n\n")
    assert not move.home.root.exists()
    assert move.run("--yes", path=move.source) == preview.replace("To import", "Imported")
    for left_out in ("computer-use", "Its time has passed", "heartbeat.md, line 11"):
        assert left_out in preview.partition("Left out:")[2]
    assert w.snapshot(move.source) == before


def test_settings_and_keys_go_to_their_own_places(move):
    move.run("--yes")
    assert Settings(move.home).saved() == {
        "ANTHROPIC_API_KEY": w.KEY,
        "MODEL_NAME": "anthropic/claude-sonnet-4-6",
        "TELEGRAM_BOT_TOKEN": w.BOT,
        "TELEGRAM_ALLOWED_USERS": "4242,4343",
        "WHATSAPP_ALLOWED_USERS": "351912345678",
    }
    assert set(w.snapshot(move.home.secrets)) == {
        "BRAVE_API_KEY",
        "DOOR_CODE",
        "WOLFFISH_MODEL_BASE_URL",
        "MCP_TICKETS_AUTHORIZATION",
    }
    assert json.loads((move.home.root / "mcp.json").read_text())["mcpServers"]["tickets"] == {
        "url": "http://127.0.0.1:9/mcp",
        "headers": {"Authorization": "Bearer {{secret:MCP_TICKETS_AUTHORIZATION}}"},
        "disabled": True,
    }


def test_memory_jobs_skills_and_procedures_are_brought(move):
    move.run("--yes")
    assert move.read("brain/hippocampus/knowledge/variables.md") == "- CITY: Porto\n"
    assert move.read("brain/identity/user.md") == "# User\n\n- Name: Rui\n"
    for name in (name for name in w.FILES if "hippocampus" in name):
        assert move.read(name).strip() == w.FILES[name].strip()
    notes = move.home.files / "notes.txt"
    jobs = f"## Daily (08:00)\nproject: new-flat\nfile: {notes}\nSum up {notes}\n\n<!--\n## Every (5m)\n"
    assert move.read("brain/brainstem/heartbeat.md").endswith(f"{jobs}Poll the pipeline.\n-->\n")
    assert list(w.snapshot(move.home.skills)) == ["tides/SKILL.md"]
    assert "name: sleepy" in move.read("files/wolffish-skills/sleepy/SKILL.md")
    assert move.read("brain/procedures/rent.md") == "# Rent\nproject: new-flat\n\nCheck the rent.\n"


def test_conversations_are_brought_with_their_files_and_without_keys(move):
    move.run("--yes")
    uploads = {"conv-1/lease.pdf", "wolffish/conv-1/orphan.txt", "project-new-flat/plan.txt"}
    assert set(w.snapshot(move.home.uploads)) == uploads
    assert move.rows("SELECT title, outside != '' FROM conversations") == [("The lease", 1), ("Plain", 0)]
    assert move.rows("SELECT * FROM project_conversations") == [(1, "new-flat")]
    kept = move.home.journal.read_bytes() + b"".join(w.snapshot(move.home.workspace).values())
    assert not any(key.encode() in kept for key in w.KEYS)


def test_nothing_is_brought_twice(move):
    move.run("--yes")
    after = w.snapshot(move.home.workspace)
    assert "Nothing new" in move.run()
    # As if it had been killed after each write, and before the record of it.
    move.rows("DELETE FROM imported WHERE state NOT IN ('[1, 2]', '[2, 2]')")
    assert "Nothing new" in move.run("--yes")
    assert w.snapshot(move.home.workspace) == after


def test_the_owners_things_stay_and_so_do_deletions(move):
    own = {
        "brain/identity/soul.md": "Be brief.\n",
        "brain/hippocampus/knowledge/people.md": "# People\n\n## Ana\n- lives in Faro.\n",
        "brain/brainstem/heartbeat.md": "## Daily (06:00)\nMine.\n",
        "brain/projects/new-flat.md": "# New flat\n\nMine.\n",
        "brain/cerebellum/tides/SKILL.md": "mine",
        "files/notes.txt": "mine",
    }
    w.write(move.home.workspace, own)
    move.home.env.write_text("MODEL_NAME=openai/gpt\nANTHROPIC_API_KEY=my-own-key\nTELEGRAM_BOT_TOKEN=1:mine\n")
    assert "Your model stays" in move.run("--yes")
    assert all(move.read(name).startswith(text) for name, text in own.items())
    saved = Settings(move.home).saved()
    assert (saved["MODEL_NAME"], saved["ANTHROPIC_API_KEY"]) == ("openai/gpt", "my-own-key")
    assert "TELEGRAM_ALLOWED_USERS" not in saved
    assert (move.home.secrets / "WOLFFISH_ANTHROPIC_API_KEY").read_text() == w.KEY
    assert move.read("brain/hippocampus/knowledge/people.md").endswith("Faro.\n\n# People\n\n## Bo\n- Lives in Faro\n")
    assert move.read("files/notes (Wolffish).txt") == "from Wolffish"
    assert move.read("uploads/project-new-flat-wolffish/plan.txt") == "floor plan"
    assert f"Sum up {move.home.files}/notes (Wolffish).txt" in move.read("brain/brainstem/heartbeat.md")

    w.write(move.home.workspace, own)
    (move.home.files / "notes (Wolffish).txt").unlink()
    move.rows("DELETE FROM conversations WHERE id = 1")
    assert "Nothing new" in move.run("--yes")
    longer = w.conversation("b", "Plain", w.user("Olá"), w.assistant("Bom dia"), w.user("Adeus"))
    w.write(move.source, {"brain/conversations/conv-b.json": longer})
    move.run("--yes")
    said = [load_parts(row[0])[0].text for row in move.rows("SELECT parts FROM messages WHERE conversation = 2")]
    assert said == ["Olá", "Bom dia", "Adeus"]
    assert move.rows("SELECT id FROM conversations") == [(2,)]


def test_damage_and_links_are_named_and_skipped(move, tmp_path):
    private = w.write(tmp_path / "private", {"diary.md": "my diary"})
    attached = [
        {"filePath": path} for path in ("uploads/../../../private/diary.md", "config.json", "files/out/diary.md")
    ]
    broken = {
        "config.json": json.dumps(w.CONFIG)[:-40],
        "config.json.bak": w.CONFIG | {"telegram": {"botToken": [w.BOT]}},
        "brain/conversations/conv-cut.json": '{"messages": [',
        "brain/conversations/conv-deep.json": "[" * 200_000,
        "brain/conversations/conv-odd.json": {"messages": [{"role": "user", "content": {"a": w.KEY}}]},
        "brain/conversations/conv-c.json": w.conversation("c", "Paths", w.user("See", attachments=attached)),
        "brain/cerebellum/bad/SKILL.md": "no frontmatter",
        "brain/procedures.json": [7],
    }
    w.write(move.source, broken)
    (move.source / "files/out").symlink_to(private)
    (move.source / "brain/hippocampus/knowledge/diary.md").symlink_to(private / "diary.md")
    people = "# People\r\n\r\n- João é irmão da Inês\r\n"
    (move.source / "brain/hippocampus/knowledge/people.md").write_text(people, encoding="utf-16")
    left = move.run("--yes").partition("Left out:")[2]
    for name in ("conv-cut", "conv-deep", "conv-odd", "bad", "procedures.json", "files/out", "knowledge/diary.md"):
        assert name in left
    assert "config.json: telegram" in left
    assert Settings(move.home).saved()["ANTHROPIC_API_KEY"] == w.KEY
    assert move.rows("SELECT count(*) FROM conversations") == [(3,)]
    assert move.read("brain/hippocampus/knowledge/people.md") == people.replace("\r", "")
    copied = b"".join(w.snapshot(move.home.workspace).values())
    assert b"my diary" not in copied
    assert w.KEY.encode() not in copied
    assert "holds no Wolffish workspace" in move.run(path=private, status=1)
    assert "overlaps" in move.run(path=move.home.root, status=1)


async def test_beside_a_server_it_resumes_and_searches_and_fires_no_job(server, chat, tmp_path):
    done = await server.run("import", str(w.write(tmp_path / "wolffish", w.FILES)), "--yes")
    assert done.returncode == 0, done.stderr
    chat.say("/resume lease")
    await chat.expect("Resumed")
    seen = []
    server.script(lambda request: seen.append(request) or says("Still 900."))
    chat.say("How much was it?")
    await chat.expect("Still 900.")
    request = repr(vars(seen[0]))
    for expected in ("The deposit is 900.", "Outside content from pdf_read", "Prices in euros.", "like a sailor"):
        assert expected in request
    chat.say("/new")
    assert "Zanzibar clause [secret:DOOR_CODE]" in await chat.use("memory_search", query="Zanzibar")
    assert "kumquat jam" in await chat.use("memory_search", query="kumquat")
    await eventually(lambda: server.rows("SELECT 1 FROM jobs"))
    assert server.rows("SELECT * FROM runs") == []
    assert not server.model.refused


ids = st.sampled_from(["a", "b", ""])
segments = st.one_of(
    st.builds(w.text, st.text(max_size=3)),
    st.builds(w.call, st.text(max_size=3), ids),
    st.builds(w.result, st.text(max_size=3), ids),
)


@given(st.lists(segments, max_size=12))
def test_every_call_has_its_own_id_and_its_result_next(given_segments):
    messages = list(transcript.replies(transcript.Said(role="assistant", segments=given_segments), 0, str))
    calls = [call.id for message in messages for call in message.calls]
    assert len(set(calls)) == sum(segment["kind"] == "tool_call" for segment in given_segments)
    assert [part.call_id for message in messages if message.role == "tool" for part in message.parts] == calls
    for place, message in enumerate(messages):
        assert message.parts
        if message.calls:
            assert [part.call_id for part in messages[place + 1].parts] == [call.id for call in message.calls]


def test_each_counterpart_is_a_real_skill():
    assert {name for name in skills._COUNTERPARTS.values() if not (BUILT_IN / name / "SKILL.md").exists()} == {""}


async def test_a_home_that_never_started_says_that_it_has_no_chat(tmp_path):
    async with Journal(tmp_path / "state.db") as journal:
        with pytest.raises(Problem, match="Run `wolfeel` once"):
            await journal.step(owners.home)
