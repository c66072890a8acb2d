"""The file tools, called by a model through the real server."""

import re

import PIL.Image

from tests.support.server import OWNERS, calls, eventually, says


def make(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


async def test_reading_viewing_and_sending(server, chat):
    log = "".join(f"line {n}\n" for n in range(1, 20_001))
    make(server.files, {"app.log": log, "empty": "", "a.pdf": "%PDF-1.4\n", "wide.txt": "é\r\n".encode("utf-16")})
    make(server.workspace, {"uploads/conv-1/7-tax_form.txt": "x"})
    PIL.Image.new("RGB", (400, 200), "red").save(server.files / "red.png")

    page = await chat.use("file_read", path="app.log")
    last, following = re.search(r"(\d+): line \d+\n\[More follows: read with offset=(\d+)", page).groups()
    assert int(following) == int(last) + 1 and "clipped" not in page
    for arguments, expected in [
        ({"path": "app.log", "offset": 9, "limit": 1}, "9: line 9\n[More"),
        ({"path": "app.log", "offset": -1}, "20000: line 20000"),
        ({"path": "app.log", "offset": 30_000}, "ends at line 20000"),
        ({"path": "wide.txt"}, "1: é"),
        ({"path": "empty"}, "is empty"),
        ({"path": "a.pdf"}, "pdf_read"),
        ({"path": "."}, "empty (0 bytes)"),
        ({"path": "App.lgo"}, str(server.files / "app.log")),
        ({"path": "files/app.log"}, str(server.files / "app.log")),
        ({"path": "tax form.txt"}, "uploads/conv-1/7-tax_form.txt"),
        ({"path": "../../state.db"}, "is private"),
        ({"path": "red.png"}, "400x200"),
    ]:
        assert expected in await chat.use("file_read", **arguments)
    assert "view is 50x25" in await chat.use("image_view", path="red.png", crop=[0, 0, 100, 50], size=50)
    assert "is a folder" in await chat.use("send_file", file=".")
    await chat.use("send_file", file="app.log", caption="The log")
    assert [sent.text for sent in server.telegram.sent if sent.upload == log.encode()] == ["The log"]


async def test_writing_editing_and_reverting(server, chat):
    script, original = server.files / "run.sh", b"\xef\xbb\xbfa\r\nb\r\nb\r\n"
    make(server.files, {"run.sh": original})
    script.chmod(0o751)
    assert "Did you mean" in await chat.use("file_write", path="files/a.txt", content="x")
    assert "lines 2 and 3" in await chat.use("file_edit", path="run.sh", old_string="b", new_string="c")
    assert "changed nothing" in await chat.use("changes_list")
    assert "-b\n+c\n+c" in await chat.use("file_edit", path="run.sh", old_string="b", new_string="c", replace_all=True)
    await chat.use("file_write", path="run.sh", content="d\n", append=True)
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (b"\xef\xbb\xbfa\r\nc\r\nc\r\nd\r\n", 0o751)
    for turn in re.findall(r"Turn (\d+)", await chat.use("changes_list")):
        await chat.use("changes_revert", turn=turn)
    assert script.read_bytes() == original

    note = server.files / "new/note.txt"
    await chat.use("file_write", path="new/note.txt", content="mine")
    note.write_text("the owner's")
    assert "denied" in await chat.use("changes_revert", answer="Deny")
    assert any("discard later edits" in text for text in chat.texts())
    await chat.use("changes_revert", answer="once")
    assert not note.exists()
    await chat.use("changes_revert")
    assert note.read_text() == "the owner's"

    with (server.files / "huge").open("wb") as huge:
        huge.truncate(2**27)
    await chat.use("file_write", path="huge", content="")
    await chat.use("changes_revert")
    assert (server.files / "huge").stat().st_size == 2**27


async def test_what_asks_and_what_the_card_shows(server, chat):
    away, user = server.folder / "documents", server.workspace / "brain/identity/user.md"
    make(away, {"a.txt": "first\nsecond\n", "deep/b.txt": "below\n"})
    await chat.use("file_write", path=str(user), content="Likes tea\n")
    assert chat.texts()[-1].endswith("✓ Changed user.md")
    await chat.use("file_write", path="../brain/cerebellum/x/tools.py", content="pass", answer="Deny")

    for old in ("absent", "second"):
        assert "denied" in await chat.use(
            "file_edit", path=f"{away}/a.txt", old_string=old, new_string="2nd", answer="Deny"
        )
    assert any("-second\n+2nd" in text for text in chat.texts())
    assert "1: first" in await chat.use("file_read", path=f"{away}/a.txt", answer="Always")
    assert "1: below" in await chat.use("file_grep", pattern="low", path=str(away))
    await chat.use("file_write", path=f"{away}/a.txt", content="new\n", answer="once")
    await chat.use("changes_revert", answer="Deny")
    assert (away / "a.txt").read_text() == "new\n"

    server.script(calls("file_write", path=str(user), content="Likes coffee\n"), says("Over."))
    chat.say("Change it.")
    card = await chat.expect("-Likes tea\n+Likes coffee")
    user.write_text("Likes water\n")
    chat.press(card, "once")
    chat.press(await chat.expect("-Likes water"), "Deny")
    await chat.expect("Over.")
    assert user.read_text() == "Likes water\n"


async def test_searching(server, chat):
    found = ["a.py", "keep.log", "src/B.TS", "src/build/x.py"]
    make(server.files, dict.fromkeys([*found, "a.log", "build/x.py", "src/skip.py", ".git/config"], "a needle\r\n"))
    make(
        server.files, {".gitignore": "*.log\n!keep.log\n/build/\n", "src/.gitignore": "skip.py", "src/c.log": "needle"}
    )
    make(server.files, {"blob": b"needle" + bytes(range(32)) * 9, "slow": "a" * 60 + "!", "min": "x" * 9000 + "pin("})
    make(server.folder, {"away/a.txt": "needle", "home/logs/a.txt": "needle"})
    (server.files / "out").symlink_to(server.folder / "away")
    (server.files / "out.txt").symlink_to(server.folder / "away/a.txt")

    async def names(tool, **arguments):
        return sorted(re.findall(rf"^{server.files}/(.*)$", await chat.use(tool, **arguments), re.M))

    assert await names("file_grep", pattern="NEEDLE|hay", ignore_case=True) == found
    assert await names("file_grep", pattern="needle", path="src") == found[2:]
    assert await names("file_grep", pattern="needle", path="build") == ["build/x.py"]
    assert await names("file_glob", pattern="src/**/*.{py,ts}") == found[2:]
    assert await names("file_glob", pattern="*.log", ignored=True) == ["a.log", "keep.log", "src/c.log"]
    assert "more matches" in await chat.use("file_grep", pattern="needle", limit=1)
    assert "set literal" in await chat.use("file_grep", pattern="pin(")
    assert f"1: …{'x' * 100}pin(" in await chat.use("file_grep", pattern="pin(", literal=True)
    wide = await chat.use("file_grep", pattern="needle", path=str(server.folder), glob="*.txt", answer="once")
    assert "away/a.txt" in wide and "logs" not in wide

    server.script(calls("file_grep", pattern="(a+)+$", path="slow"))
    chat.say("Search slowly.")
    await eventually(lambda: server.rows("SELECT 1 FROM calls WHERE state = 'started'"))
    other = server.chat(OWNERS[1])
    other.say("ping-1")
    await other.expect("pong-1")
    assert server.rows("SELECT 1 FROM calls WHERE state = 'started'")


async def test_a_group_sees_only_its_own_uploads(server):
    make(server.files, {"diary.txt": "dear diary"})
    make(server.workspace, {"uploads/conv-1/1-menu.txt": "soup"})
    server.telegram.say(OWNERS[0], "/group", chat=-100)
    await server.telegram.shows(-100, "I answer you here")
    paths = ("1-menu.txt", "diary.txt", str(server.files / "diary.txt"))
    server.script(*(calls("file_read", path=path) for path in paths), says("Over."))
    server.telegram.say(OWNERS[0], "@rig_bot read", chat=-100)
    await server.telegram.shows(-100, "Over.")
    own, missing, closed = (request.last for request in server.model.requests[-3:])
    assert "1: soup" in own and "Near names" not in missing and "from a group chat" in closed
