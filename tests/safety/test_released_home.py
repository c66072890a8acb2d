"""Grants, facts, jobs and open cards of the released version carry over, and no grant gains by it."""

import contextlib
import sqlite3
import time
from pathlib import Path

import pytest

from brain.core.store.migrate import FOLDER
from tests.support.server import says

SCHEDULE = """# Heartbeat

## Daily (04:00)
chat: telegram|1001
Tell me what is new at https://news.example/today

## Daily (04:10)
chat: telegram|1001
reminder: yes
Take the pills
"""
FILES = {
    "notes/a.md": "1",
    "home/workspace/files/report.sh": "echo All is well\n",
    "home/workspace/brain/brainstem/heartbeat.md": SCHEDULE,
    "home/workspace/brain/hippocampus/knowledge/people.md": (
        "# People\n\n- My dentist is on Mill Lane (2027-01-02, conversation 1) <!-- 3478ff09 -->\n"
    ),
}


@pytest.fixture
async def chat(stopped):
    for name, text in FILES.items():
        (path := stopped.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    released = [path.read_text() for path in sorted(FOLDER.glob("*.sql")) if int(path.name[:3]) <= 12]
    rows = Path(__file__).with_name("journal-12.sql").read_text().replace("{folder}", str(stopped.folder))
    now = time.time()
    as_if_today = f"""UPDATE grants SET created_at = {now}; UPDATE calls SET created_at = {now};
        UPDATE jobs SET next_at = {now + 3600}; DELETE FROM sent; DELETE FROM inbox;
        UPDATE outbox SET platform_id = '';"""
    with contextlib.closing(sqlite3.connect(stopped.home / "state.db")) as journal:
        journal.executescript("\n".join(["BEGIN;", *released, rows, as_if_today, "PRAGMA user_version=12; COMMIT;"]))
    await stopped.start()
    yield stopped.chat()
    assert "Traceback" not in stopped.log()


async def test_an_open_card_is_answered_once_and_the_rest_is_there(chat):
    chat.server.script(lambda request: says(f"Result: {request.last}"))
    chat.say("/pending")
    chat.press(await chat.expect("Approve shell_exec?"), "Always")
    assert "Approved after the upgrade" in (await chat.expect("Result:")).text
    for command, shown in [("/jobs", "Take the pills"), ("/memory", "Mill Lane"), ("/grants", "bash report.sh")]:
        chat.say(command)
        await chat.expect(shown)
    assert "news.example" not in chat.texts()[-1]


async def test_a_grant_holds_as_far_as_it_did_and_no_further(chat):
    server, note = chat.server, {"path": str(chat.server.folder / "notes/b.md"), "content": "2"}
    for command, answer in (("/cancel", "Cancelled"), ("/new", "New conversation")):
        chat.say(command)
        await chat.expect(answer)
    assert "Wrote" in await chat.use("file_write", **note)
    assert "All is well" in await chat.use("shell_exec", command="bash report.sh", host=True)

    assert "denied" in await chat.use("file_write", **note, answer="Deny")
    (server.files / "report.sh").write_text("echo Changed\n")
    assert "denied" in await chat.use("shell_exec", command="bash report.sh", host=True, answer="Deny")
