"""A stop or a crash between a change and its receipt."""

import sys

import pytest

from tests.support.server import calls, eventually, says

SLOW = """
import time
from wolfeel import Context, Effect, Result, tool

@tool(Effect.UNDOABLE, trusted=True)
def shelf_label(context: Context) -> Result:
    (context.workspace / "label").touch()
    while not (context.workspace / "go").exists():
        time.sleep(0.02)
    return Result("Labelled.", notice="Labelled the shelf", undo=1)

@shelf_label.undo
def _put_back(context: Context, undo: int) -> None:
    (context.workspace / "label").unlink()
"""
DIES_ON_SAVING = """
import os, sys
from bot.cli import main

def die_after(event, arguments):
    if saved:
        saved.clear()
        os.kill(os.getpid(), 9)
    if event == "os.rename" and str(arguments[1]).endswith(("heartbeat.md", "preferences.md")):
        saved.append(True)

saved = []
sys.addaudithook(die_after)
main()
"""
JOBS = "SELECT schedule FROM jobs WHERE gone_at IS NULL"


async def start_labelling(chat, server):
    (folder := server.workspace / "brain/cerebellum/shelf").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: shelf\ndescription: Labels\n---\n")
    (folder / "tools.py").write_text(SLOW)
    server.script(calls("shelf_label"), says("I was cut off."))
    chat.say("Label it.")
    await eventually((label := server.workspace / "label").exists)
    return label


async def test_a_change_elsewhere_that_a_crash_cut_off_is_named_as_possibly_done(chat, server):
    await start_labelling(chat, server)
    server.process.kill()
    await eventually(lambda: server.process.poll() is not None)
    await server.start()
    receipt = await chat.expect("I was cut off.")
    assert receipt.text.endswith("Cut off, and possibly done: shelf_label") and not receipt.buttons


async def test_a_fact_can_be_undone_after_a_crash(chat, server):
    usual, server.command = server.command, [sys.executable, "-c", DIES_ON_SAVING, "serve"]
    await chat.use("memory_save", fact="The owner has a cat")
    await server.restart()
    server.script(calls("memory_save", fact="The owner is vegetarian"), says("I was cut off."))
    chat.say("I am vegetarian.")
    await eventually(lambda: server.process.poll() is not None)
    (page,) = server.workspace.glob("brain/*/knowledge/preferences.md")
    assert "vegetarian" in page.read_text()
    server.command = usual
    await server.start()
    chat.press(await chat.expect("Cut off while remembering: The owner is vegetarian"), "Undo")
    await chat.expect("Undone")
    assert "vegetarian" not in page.read_text() and "has a cat" in page.read_text()


async def test_a_change_that_was_under_way_at_a_stop_gets_its_receipt(chat, server):
    label = await start_labelling(chat, server)
    chat.say("/stop")
    await chat.expect("possibly done")
    (server.workspace / "go").touch()
    chat.press(await chat.expect("✓ Labelled the shelf"), "Undo")
    await chat.expect("Undone")
    assert not label.exists()


@pytest.mark.parametrize(
    "call",
    [
        calls("automation_create", schedule="Daily (09:00)", instruction="Walk", reminder=True),
        calls("automation_edit", job="1", schedule="Daily (09:00)", instruction="Walk"),
        calls("automation_delete", job="1"),
    ],
)
async def test_a_change_to_a_job_can_be_undone_after_a_crash(chat, server, call):
    await chat.use("automation_create", schedule="Daily (07:00)", instruction="Stretch", reminder=True)
    await server.settled()
    usual, server.command = server.command, [sys.executable, "-c", DIES_ON_SAVING, "serve"]
    await server.restart()
    server.script(call, says("I was cut off."))
    chat.say("Change it.")
    await eventually(lambda: server.process.poll() is not None)
    server.command = usual
    await server.start()
    receipt = await chat.expect("Cut off while saving the job")
    await eventually(lambda: server.rows(JOBS) != [("Daily (07:00)",)])
    chat.press(receipt, "Undo")
    await chat.expect("Undone")
    assert server.rows(JOBS) == [("Daily (07:00)",)]
