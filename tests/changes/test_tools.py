"""Changes through the real server."""

import re
import shutil
import signal
import sys
import zipfile

import pytest

from tests.support.server import calls, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture
def notes(stopped):
    (stopped.files / "folder").mkdir()
    (note := stopped.files / "folder/notes.txt").write_text("years of notes")
    return note


async def test_a_wipe_is_listed_and_reverted_and_so_is_the_revert(server, chat, notes):
    await chat.use("shell_exec", command="rm -rf ./*")
    assert f"- deleted {notes}" in await chat.use("changes_list")
    assert f"Restored {notes}" in await chat.use("changes_revert", path="folder")
    assert notes.read_text() == "years of notes"
    await chat.use("changes_revert")
    assert not list(server.files.iterdir())
    assert not [text for text in chat.texts() if "Approve" in text]


@pytest.mark.parametrize("background", [False, True])
async def test_a_kill_in_the_middle_of_a_command_loses_nothing(server, chat, notes, background):
    command = "echo gone > folder/notes.txt; : > done; sleep 60"
    server.script(calls("shell_exec", command=command, background=background))
    chat.say("Run it.")
    await eventually((server.files / "done").exists)
    await server.restart(signal.SIGKILL)
    await server.settled()
    await chat.use("changes_revert")
    assert notes.read_text() == "years of notes" and not (server.files / "done").exists()


async def test_extraction_ffmpeg_and_git_are_recorded(server, chat, notes):
    with zipfile.ZipFile(server.files / "two.zip", "w") as archive:
        archive.writestr("a.txt", "a")
        archive.writestr("inner/b.txt", "b")
    await chat.use("archive_extract", path="two.zip")
    await chat.use("changes_revert")
    assert not (server.files / "two").exists()
    if shutil.which("git"):
        await chat.use("shell_exec", command="cd folder; git init -q; git add .; git commit -qm x; echo y > notes.txt")
        await chat.use("git_stash", repo="folder", action="push")
        await chat.use("changes_revert")
        assert notes.read_text() == "y\n"
    if shutil.which("ffmpeg"):
        before = notes.read_bytes()
        await chat.use("ffmpeg_run", args=["-y", "-f", "lavfi", "-i", "sine=d=0.1", "-f", "wav", str(notes)])
        assert notes.read_bytes().startswith(b"RIFF")
        await chat.use("changes_revert")
        assert notes.read_bytes() == before


async def test_only_the_owner_frees_the_copies(server, chat):
    (server.files / "big").write_bytes(b"x" * 3 * 2**20)
    await chat.use("shell_exec", command="rm big")
    turn = re.search(r"Turn (\d+)", await chat.use("changes_list"))[1]
    await chat.use("changes_discard", answer="Deny")
    assert list(server.home.glob("snapshots/conv-*/*"))
    assert "Freed 3 MB" in await chat.use("changes_discard", turn=turn, answer="nce")
    assert not list(server.home.glob("snapshots/conv-*/*"))
