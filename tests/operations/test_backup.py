import contextlib
import io
import json
import sqlite3
import tarfile
from pathlib import Path

import PIL.Image
import pytest
from markdown_it import MarkdownIt

from bot.installed import CHANNELS
from bot.operations import backup
from bot.operations.relocation import places, relocate
from bot.operations.restore import restore
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.store import tables
from tests.support.server import says

MANIFEST = {"format": 1, "created_at": 0, "places": {}}


@pytest.fixture
async def lived_in(server, chat):
    PIL.Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "JPEG")
    server.script(says("A **red** square.\n```\nleft open"))
    chat.say(caption="# what <b>is</b>\n- this?", photo=server.telegram.photo(picture.getvalue()))
    await chat.expect("square")
    await chat.use("file_write", path="notes.txt", content="first")
    await server.settled()


async def test_an_export_is_whole_and_keeps_text_as_text(server, lived_in, tmp_path):
    assert (await server.run("export", "out")).returncode == 0
    html = MarkdownIt().render(next(tmp_path.glob("out/*.md")).read_text())
    assert "# what &lt;b&gt;is&lt;/b&gt;<br />\n- this?" in html and "<strong>red</strong>" in html
    assert html.count("<h2>You") == 2
    messages = json.loads(next(tmp_path.glob("out/*.json")).read_text())["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2 + ["tool", "assistant"]


async def test_a_running_home_is_saved_and_goes_on_elsewhere(server, chat, lived_in, tmp_path):
    old = server.home
    for name in ("models/big.onnx", "whatsapp/linked"):
        (old / name).parent.mkdir()
        (old / name).write_text("")
    (server.files / "outside").symlink_to("/etc")

    with contextlib.closing(sqlite3.connect(old / "whatsapp/session.db", isolation_level=None)) as session:
        session.executescript("PRAGMA journal_mode=WAL; CREATE TABLE keys (k); INSERT INTO keys VALUES ('in the log')")
        session.executescript("BEGIN; INSERT INTO keys VALUES ('uncommitted')")
        archive = Path((await server.run("backup")).stdout.strip())
    assert archive.stat().st_mode & 0o777 == 0o600
    with tarfile.open(archive) as tar:
        unwanted = ("models", "cache", "logs", "cortex", "-wal", ".lock", ".sock", "outside/")
        assert not [name for name in tar.getnames() if any(word in name for word in unwanted)]
    assert "is running" in (await server.run("restore", "--replace", str(archive))).stderr

    await server.stop()
    old.rename(tmp_path / "gone")
    server.env["WOLFEEL_HOME"] = str(new := tmp_path / 'the "new" hôme')
    server.home = new
    assert (await server.run("restore", str(archive))).returncode == 0
    with contextlib.closing(sqlite3.connect(new / "whatsapp/session.db")) as session:
        assert session.execute("SELECT * FROM keys").fetchall() == [("in the log",)]
    (new / "whatsapp/linked").unlink()
    assert (new / "workspace/files/outside").readlink() == Path("/etc")
    assert server.rows("SELECT path FROM changes") == [(str(new / "workspace/files/notes.txt"),)]
    assert not server.rows("SELECT 1 FROM messages WHERE instr(parts, ?)", f"{old}/")
    await server.start()
    seen = []
    server.script(lambda request: seen.append(json.dumps(request.body)) or says("Still here."))
    chat.say("And now?")
    await chat.expect("Still here.")
    assert "data:image/jpeg;base64" in seen[0]


def packed(*members, manifest=MANIFEST):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        for name, content in [("wolfeel-backup.json", json.dumps(manifest).encode()), *members]:
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


def test_a_bad_archive_changes_nothing_and_a_good_one_destroys_nothing(tmp_path):
    (home := Home(tmp_path / "home")).create()
    (outside := tmp_path / "outside").mkdir()
    home.env.write_text("MINE=1")
    (newer := sqlite3.connect(":memory:")).execute("PRAGMA user_version=9999")
    good = packed((".env", b"THEIRS=1"))
    refused = [
        ("no backup", b"PK\3\4 a zip"),
        ("damaged", good[:-5]),
        ("damaged", good[:-8] + bytes(4) + good[-4:]),
        ("damaged", packed(("state.db", b"nonsense" * 100))),
        ("damaged", packed(manifest=[])),
        ("newer", packed(manifest=MANIFEST | {"format": 2})),
        ("newer", packed(("state.db", newer.serialize()))),
        ("not safe", packed(("../../outside/file", b"x"))),
        ("not safe", packed((f"{outside}/file", b"x"))),
        ("not safe", packed(("workspace", str(outside)))),
        ("damaged", packed(("workspace/files/link", str(outside)), ("workspace/files/link/file", b"x"))),
    ]
    newer.close()
    for why, archive in refused:
        with pytest.raises(Problem, match=why):
            restore(home, io.BytesIO(archive), tables.CORE, replace=True)
    with pytest.raises(Problem, match="--replace"):
        restore(home, io.BytesIO(good), tables.CORE, replace=False)
    assert home.env.read_text() == "MINE=1" and not list(outside.iterdir()) and not list(home.root.glob(".restore*"))
    aside = restore(home, io.BytesIO(good), tables.CORE, replace=True).set_aside
    assert (home.env.read_text(), (aside / ".env").read_text()) == ("THEIRS=1", "MINE=1")


def test_a_part_that_lives_on_another_disk_is_saved_too(tmp_path):
    (home := Home(tmp_path / "home")).root.mkdir()
    (vault := tmp_path / "vault" / "files").mkdir(parents=True)
    (vault / "run é.sh").write_text("kept")
    (vault / "run é.sh").chmod(0o755)
    (vault.parent / "circle").symlink_to(vault.parent)
    home.workspace.symlink_to(vault.parent)
    file = io.BytesIO()
    assert backup.write(home, file, CHANNELS).files == 1
    restore(new := Home(tmp_path / "new"), io.BytesIO(file.getvalue()), tables.CORE, replace=False)
    assert (new.files / "run é.sh").read_text() == "kept" and (new.files / "run é.sh").stat().st_mode & 0o777 == 0o700
    vault.parent.rename(tmp_path / "unmounted")
    saved = backup.write(home, io.BytesIO(), CHANNELS)
    assert saved.lacks_a_part and "Mount its disk" in saved.left_out["workspace"]


def test_only_whole_paths_move():
    with contextlib.closing(sqlite3.connect(":memory:")) as journal:
        journal.execute("CREATE TABLE messages (parts)")
        text = "/dätä/spool/a\n/dätä/spool https://example.org/dätä/spool/a /dätä/spooled /x/dätä/spool"
        journal.executemany("INSERT INTO messages VALUES (?)", [[json.dumps(text, ensure_ascii=a)] for a in (0, 1)])
        relocate(journal, tables.CORE, places(Home(Path("/dätä"))), Home(Path("/new")))
        moved = [json.loads(parts) for (parts,) in journal.execute("SELECT * FROM messages")]
    assert moved == [text.replace("/dätä", "/new", 2)] * 2
