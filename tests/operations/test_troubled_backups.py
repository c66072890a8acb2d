"""A backup saves what it can, and a reader of the journal holds up nobody."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.changes.conftest import small_disk  # noqa: F401
from tests.support.server import OWNERS, WOLFEEL, eventually, says


def names(archive):
    with tarfile.open(archive) as tar:
        return tar.getnames()


async def test_what_cannot_be_read_is_named_and_the_rest_is_restored(stopped, tmp_path):
    command = """echo kept > kept; echo x > locked; mkdir closed; chmod 0 locked closed; truncate -s 2G hollow
        name=$(printf %0200d 0); (for i in $(seq 25); do mkdir $name; cd $name; done)
        mkdir -p $(printf 'a/%.0s' $(seq 300))"""
    subprocess.run(["bash", "-c", command], cwd=stopped.files, check=True)
    if not os.geteuid() and not shutil.which("setpriv"):
        pytest.skip("root reads every file, and setpriv is not installed")
    unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (not os.geteuid())
    options = {"env": stopped.env, "cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([*unprivileged, WOLFEEL, "backup"], check=False, **options)
    subprocess.run("chmod 700 closed; rm -rf 0* a", shell=True, cwd=stopped.files, check=True)
    assert done.returncode == 0 and done.stderr.count("Left out workspace/files/") == 5, done.stderr
    assert "files/locked: Permission denied" in done.stderr and "too long" in done.stderr
    stopped.env["WOLFEEL_HOME"] = str(tmp_path / "a home with a longer name")
    assert (await stopped.run("restore", done.stdout.strip())).returncode == 0
    assert Path(stopped.env["WOLFEEL_HOME"], "workspace/files/kept").read_text() == "kept\n"


@pytest.mark.parametrize("open_journal", [False, True])
async def test_a_full_home_disk_is_saved(stopped, tmp_path, small_disk, open_journal):  # noqa: F811
    home = small_disk(tmp_path / "disk")
    stopped.env["WOLFEEL_HOME"] = str(home)
    with contextlib.closing(sqlite3.connect(home / "state.db")) as journal:
        journal.executescript("PRAGMA journal_mode=WAL; CREATE TABLE words AS SELECT zeroblob(9000000) AS said")
        if not open_journal:
            journal.close()
        with contextlib.suppress(OSError), (home / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(2**20)):
                pass
        done = await stopped.run("backup")
    assert done.returncode == 0, done.stderr
    with tarfile.open(done.stdout.strip()) as tar:
        (tmp_path / "copy.db").write_bytes(tar.extractfile("state.db").read())
    with contextlib.closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT length(said) FROM words").fetchone() == (9000000,)


async def test_a_damaged_journal_does_not_cost_the_files(stopped):
    (stopped.files / "kept").touch()
    (stopped.home / "state.db").write_bytes(b"nonsense" * 1000)
    done = await stopped.run("backup")
    assert done.returncode == 1 and "Left out state.db" in done.stderr
    assert {"workspace/files/kept", "state.db.unreadable"} <= set(names(done.stdout.strip()))


async def test_a_restored_home_can_still_undo(server, chat, tmp_path):
    (server.files / "old").write_text("old")
    await chat.use("shell_exec", command="echo new > old; ln -s old link; mkdir folder; : > folder/$'caf\\xe9'")
    assert len(list(server.files.rglob("*"))) == 4
    archive = (await server.run("backup")).stdout.strip()
    await server.stop()
    server.env["WOLFEEL_HOME"] = str(home := tmp_path / "new")
    await server.run("restore", archive)
    await server.start()
    await chat.use("changes_revert")
    assert {path.name: path.read_text() for path in (home / "workspace/files").iterdir()} == {"old": "old"}


async def test_erasing_beside_a_slow_reader_stalls_nobody_and_the_words_go_after_it(server, chat):
    def lingering():
        return [path.name for path in server.home.glob("state.db*") if b"quokka" in path.read_bytes()]

    server.script(says("I see."), says("Still quick."))
    chat.say("My quokka is ill.")
    await chat.expect("I see.")
    await server.settled()
    # In another process, since closing the file in this one would drop the reader's locks.
    script = """import sys, pathlib, brain.core.store.reading
with brain.core.store.reading.snapshot(pathlib.Path(sys.argv[1])): input('.')"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, server.home / "state.db"], **pipes) as reader:
        await asyncio.to_thread(reader.stdout.read, 1)
        chat.say("/delete")
        chat.press(await chat.expect("Erase conversation"), "Erase it")
        await eventually(lambda: not server.rows("SELECT 1 FROM messages"))
        (other := server.chat(OWNERS[1])).say("Hello.")
        await other.expect("Still quick.", 10)
        assert lingering()
        reader.communicate(b"\n")
    await eventually(lambda: not lingering())
