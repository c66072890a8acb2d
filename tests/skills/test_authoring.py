import subprocess
import sys
import zipfile

import pytest

from tests.support.server import calls, says

HEAD = "---\nname: Dice Maths\ndescription: Adds dice\ntriggers: [add dice]\n---\nUse add_dice."
CODE = '''from pathlib import Path
from wolfeel import Effect, tool
Path("imported").touch()

@tool(Effect.READ, trusted=True)
def add_dice(a: int, b: int = 6) -> int:
    """Add two dice."""
    return a + b
'''


@pytest.fixture
def skills(server):
    return server.workspace / "brain/cerebellum"


@pytest.fixture
async def dice(chat):
    assert "add_dice" in await chat.use("skill_create", skill_md=HEAD, plugin_code=CODE, answer="once")


async def test_a_skill_that_cannot_work_is_refused_without_a_card(chat):
    assert "plugin_code" in await chat.use("tool_search", query="create a new tool")
    assert "line 2" in await chat.use("skill_create", skill_md=HEAD, plugin_code="import wolfeel\ndef (")
    assert "needs a description" in await chat.use("skill_create", skill_md="---\nname: x\n---\n")
    assert "built in" in await chat.use("skill_create", skill_md="---\nname: Shell\ndescription: Mine\n---\n")


async def test_the_card_shows_the_code_and_nothing_runs_when_it_is_denied(chat, server, skills):
    server.script(calls("skill_create", skill_md=HEAD, plugin_code=CODE), says("Not made."))
    chat.say("Make it.")
    card = await chat.expect("Approve")
    assert "return a + b" in card.text and "outside the sandbox" in card.text
    assert not any("Always" in button["text"] for button in card.buttons)
    chat.press(card, "Deny")
    await chat.expect("Not made.")
    assert not (server.files / "imported").exists() and not list(skills.iterdir())


async def test_an_approved_tool_outlasts_a_broken_update_and_a_restart(chat, server, dice):
    assert await chat.use("add_dice", a=2) == "8"
    fault = await chat.use("skill_create", skill_md=HEAD, plugin_code=CODE + "import absent", answer="once")
    assert "Nothing was saved. tools.py, line 9: ModuleNotFoundError" in fault
    await server.settled()
    await server.restart()
    assert await chat.use("tool_call", name="add_dice", arguments={"a": 1, "b": 1}) == "2"
    chat.say("ping-1 Add dice, please")
    await chat.expect("pong-1")
    assert "may fit; open one with tool_search. Dice Maths: Adds dice" in server.model.requests[-1].last


async def test_an_edit_takes_effect_at_once(chat, skills, dice):
    (skills / "dice-maths/tools.py").write_text(CODE.replace("a + b", "a * b"))
    assert await chat.use("add_dice", a=2) == "12"
    assert "a * b" in await chat.use("skill_read_source", name="dice maths")
    assert "skills are loaded" in await chat.use("skill_reload")
    assert await chat.use("add_dice", a=3) == "18"


async def test_a_disabled_skills_code_does_not_run(chat, server, skills, dice):
    await chat.use("skill_disable", name="dice-maths")
    assert "disabled" in await chat.use("add_dice", a=2)
    assert "Dice Maths (own; 1 tool; disabled)" in await chat.use("skill_search", query="dice")
    (server.files / "imported").unlink()
    (skills / "dice-maths/tools.py").write_text(CODE.replace("a + b", "b * a"))
    assert "Dice Maths (own; disabled)" in await chat.use("skill_list")
    assert not (server.files / "imported").exists()
    await chat.use("skill_enable", name="dice-maths", answer="once")
    assert await chat.use("add_dice", a=1) == "6"


async def test_only_the_owners_skills_can_be_deleted(chat, skills, dice):
    assert "core skill" in await chat.use("skill_disable", name="shell")
    assert "built in" in await chat.use("skill_delete", name="weather")
    await chat.use("skill_delete", name="dice-maths", answer="once")
    assert "Dice" not in await chat.use("skill_list") and not (skills / "dice-maths").exists()


async def test_broken_and_unapproved_skills_loosen_nothing(chat, server, put):
    rule = "danger_patterns:\n- {pattern: 'file_write.*ledger', level: block, reason: Closed}\n"
    put("books", rule + "triggers: [one\n")
    assert "Closed" in await chat.use("file_write", path="ledger", content="")
    await chat.use("file_write", path="a", content="")
    assert sum("books/SKILL.md, line" in text for text in chat.texts()) == 1
    put("books", rule.replace("ledger", "(ledger"))
    assert "Closed" in await chat.use("file_write", path="ledger", content="")
    assert "denied" in await chat.use("file_write", path="b", content="", answer="Deny")
    assert any("line 5" in text and "every call asks" in text for text in chat.texts())
    put("books", rule)
    assert "denied" in await chat.use("skill_disable", name="books", answer="Deny")

    (server.files / "tools.py").write_text(CODE)
    (put("linked") / "tools.py").symlink_to(server.files / "tools.py")
    assert "can change without approval" in await chat.use("skill_list")
    assert not (server.files / "imported").exists()


async def test_the_command_line(stopped, put):
    run, elsewhere = stopped.run, stopped.folder / "elsewhere"
    await run("skill", "new", "My Demo")
    assert (await run("skill", "test", "my-demo", "greet_my_demo", '{"name": "Ada"}')).stdout == "Hello, Ada.\n"

    for name in ("one", "two"):
        put(name, files={"scripts/go.py": "print(1)", "tools.py": "raise SystemExit"}, root=elsewhere / "skills")
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first"
    subprocess.run(git, shell=True, cwd=elsewhere, check=True)
    assert "Added two" in (await run("skill", "add", elsewhere.as_uri(), "--only", "two")).stdout
    again = await run("skill", "add", "elsewhere")
    assert "Added one" in again.stdout and "--replace" in again.stderr and again.returncode == 1
    with zipfile.ZipFile(stopped.folder / "three.zip", "w") as archive:
        archive.writestr("three\\SKILL.md", "---\ndescription: Third\n---\n")
    assert "Added three" in (await run("skill", "add", "three.zip")).stdout
    put("bad", "timeout: soon", {"tools.py": "import wolfeel"})
    put("deep", "triggers: " + "[" * 200_000)
    listed = (await run("skill", "list")).stdout
    assert (
        "three (own): Third" in listed
        and "deep/SKILL.md" in listed
        and "two (own)" in listed
        and "bad/SKILL.md, line 4: timeout" in listed
    )


def test_a_plugin_imports_little():
    check = "import sys, wolfeel.host; print(*{'aiosqlite', 'pydantic', 'httpx', 'yaml'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-I", "-c", check], capture_output=True, check=True).stdout == b"\n"
