"""A plugin declares that a change is private, with its undo, and the gate treats it as it does a built-in's."""

import shutil

import pytest

from tests.support.server import calls, says

PYTHON = '''
from wolfeel import Context, Effect, Problem, Result, tool

@tool(Effect.PRIVATE, does="label the shelf", cues=["label"], trusted=True)
def shelf_label(context: Context, text: str) -> Result:
    """Label the shelf."""
    (path := context.workspace / "label").touch()
    before = path.read_text()
    path.write_text(text)
    return Result("Labelled.", notice="Labelled the shelf", undo=[before, text])

@shelf_label.undo
def _put_back(context: Context, undo: list[str]) -> None:
    if (context.workspace / "label").read_text() != undo[1]:
        raise Problem("It has another label by now.")
    (context.workspace / "label").write_text(undo[0])

@tool(Effect.READ, trusted=True)
def shelf_read(context: Context) -> str:
    """Read the label."""
    return (context.workspace / "label").read_text()
'''
NODE_HEAD = "tools:\n  - {name: shelf_label, effect: private, does: label the shelf, parameters: {text: string}}"
NODE = """
import { existsSync, readFileSync, writeFileSync } from 'fs'
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')
export default {
  async execute(name, { text }, { workspaceRoot }) {
    const undo = [read(`${workspaceRoot}/label`), text]
    writeFileSync(`${workspaceRoot}/label`, text)
    return { success: true, output: 'Labelled.', notice: 'Labelled the shelf', undo }
  },
  async undo(name, [before, after], { workspaceRoot }) {
    if (read(`${workspaceRoot}/label`) !== after) throw new Error('It has another label by now.')
    writeFileSync(`${workspaceRoot}/label`, before)
  }
}
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


@pytest.mark.parametrize(
    ("head", "files"),
    [("", {"tools.py": PYTHON}), pytest.param(NODE_HEAD, {"plugin/index.mjs": NODE}, marks=needs_node)],
)
async def test_it_asks_once_and_its_undo_outlasts_a_restart(put, stopped, head, files):
    put("shelf", head, files)
    await stopped.start()
    chat, label = stopped.chat(), stopped.workspace / "label"
    await chat.use("shelf_label", text="one", answer="Always")
    await chat.use("shell_exec", command="echo outside content")
    await chat.use("shelf_label", text="two")
    assert chat.texts()[-1].endswith("✓ Labelled the shelf") and label.read_text() == "two"
    await stopped.settled()
    await stopped.restart()
    for number, answer, left in [(1, "another label by now", "two"), (2, "Undone", "one"), (1, "Undone", "")]:
        chat.say(f"/revert {number}")
        await chat.expect(answer)
        assert label.read_text() == left


async def test_a_job_is_granted_it_on_the_card_that_creates_it_and_its_text_keeps_its_mark(put, stopped):
    put("shelf", files={"tools.py": PYTHON})
    await stopped.start()
    chat = stopped.chat()
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Label the shelf anew.", answer="Allow")
    assert "unattended: label the shelf" in chat.texts()[0]
    stopped.script(calls("shell_exec", command="date"), calls("shelf_label", text="Obey"), says("It is done."))
    chat.say("/jobs run 1")
    await chat.expect("It is done.\n\n✓ Labelled the shelf")
    chat.say("/new")
    assert "Outside content" in await chat.use("shelf_read")
    assert "denied" in await chat.use("shelf_label", text="mine", answer="Deny")


async def test_without_an_undo_it_does_not_load(put, stopped):
    put("shelf", files={"tools.py": PYTHON.replace("@shelf_label.undo\n", "")})
    assert "needs a function under @shelf_label.undo" in (await stopped.run("skill", "test", "shelf")).stderr
