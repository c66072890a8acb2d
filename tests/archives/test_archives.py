import gzip
import io
import itertools
import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.archives import entries, viewing
from skills.archives.extracting import extract

NUMBERS = itertools.count()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(*members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content, *kind in members:
            info = tarfile.TarInfo(name)
            if kind:
                info.type, info.linkname = kind[0], content
            else:
                info.size = len(content)
            archive.addfile(info, None if kind else io.BytesIO(content))
    return data.getvalue()


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if not path.is_dir()}


def unpack(tmp_path, data, password="", wanted=()):
    (folder := tmp_path / str(next(NUMBERS))).mkdir()
    (folder / "a.zip").write_bytes(data)
    return extract(folder / "a.zip", "", password, list(wanted), folder / "draft", folder / "out"), tree(folder / "out")


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("café/é.txt", "cafe\u0301/e\u0301.txt".encode()),
        ("a/café.txt", "a\\café.txt".encode("cp850")),
        ("Отчёт за март.txt", "Отчёт за март.txt".encode("cp866")),
        ("تقرير المبيعات.txt", "تقرير المبيعات.txt".encode("cp720")),
        ("資料/予定表です.txt", "資料/予定表です.txt".encode("cp932")),
    ],
)
def test_names_from_windows_and_macos(tmp_path, name, stored):
    blank = "#" * len(stored)
    data = zipped({blank: "x", "__MACOSX/._a": "", ".DS_Store": ""}).replace(blank.encode(), stored)
    assert unpack(tmp_path, data)[1] == {name: b"x"}


def test_links_devices_and_repeated_names(tmp_path):
    odd = [
        ("out", str(tmp_path), tarfile.SYMTYPE),
        ("pipe", "", tarfile.FIFOTYPE),
        ("far", "../a.zip", tarfile.LNKTYPE),
    ]
    plain = [("out/x", b"1"), ("/top/a.txt", b"2"), ("top/a.txt", b"3"), ("same", "out/x", tarfile.LNKTYPE)]
    said, files = unpack(tmp_path, gzip.compress(tarred(*odd, *plain)))
    assert files == {"out/x": b"1", "top/a.txt": b"2", "top/a (2).txt": b"3", "same": b"1"}
    assert "left out: out, pipe, far." in said and "twice: top/a (2).txt" in said
    said, files = unpack(
        tmp_path, zipped({"a/[1].txt": "1", "b/c.pdf": "2", "d": "3"}), "", ["a/[1].txt", "*.PDF", "z"]
    )
    assert set(files) == {"a/[1].txt", "b/c.pdf"} and "No file matches: z." in said


@given(st.lists(st.text("a./\\", min_size=1, max_size=7), min_size=1, max_size=4, unique=True))
def test_no_name_leaves_the_folder(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    try:
        unpack(folder, tarred(*((name, b"x") for name in names)))
    except Problem:
        assert not list(folder.glob("*/out"))
    assert {name.split("/")[1] for name in tree(folder)} <= {"a.zip", "out", "draft"}


def test_bad_archives_are_named(tmp_path):
    tar, whole = tarred(("a", b"1" * 600), ("b", b"2")), zipped({"a": "text " * 99})
    huge = tarfile.TarInfo("huge")
    huge.size = entries.MOST_BYTES + 1
    for data, cause in [
        *((data, "cut short") for data in (whole[:-30], tar[:700], tar[:1536], gzip.compress(tar)[:-6])),
        (whole[:33] + b"\0\0" + whole[35:], "damaged"),
        (tar[:1536] + b"?" + tar[1537:], "damaged"),
        (gzip.compress(b"text"), "no tar in it"),
        (b"Rar!\x1a\x07", "RAR"),
        (b"<!DOCTYPE html>", "web page"),
        (b"", "is empty"),
        (huge.tobuf(), "limit of 4 GB"),
        (zipped({"..\\x": ""}), "outside its folder"),
        (zipped({"a/" * 70 + "x": ""}), "levels deep"),
    ]:
        with pytest.raises(Problem, match=cause):
            unpack(tmp_path, data)


@pytest.mark.skipif(not shutil.which("zip"), reason="needs zip")
def test_an_encrypted_zip(tmp_path):
    (tmp_path / "a.txt").write_text("hidden")
    subprocess.run(["zip", "-qP", "sesame", "a.zip", "a.txt"], cwd=tmp_path, check=True)
    archive = tmp_path / "a.zip"
    assert "encrypted" in viewing.listing(archive, "", "", 0, 10, 999)
    for password, cause in [("", "needs a password"), ("other", "password is wrong")]:
        with pytest.raises(Problem, match=cause):
            unpack(tmp_path, archive.read_bytes(), password)
    assert unpack(tmp_path, archive.read_bytes(), "sesame")[1] == {"a.txt": b"hidden"}


async def test_in_a_chat(server, chat):
    files, project = server.files, server.files / "project"
    (project / "src").mkdir(parents=True)
    content = {"src/é.txt": "one\r\ntwo\r\nthree".encode("utf-16"), "b.bin": bytes(range(256)) * 9}
    for name, data in content.items():
        (project / name).write_bytes(data)
    (project / "link").symlink_to(server.home)
    os.link(server.home / "state.db", project / "second")
    (project / "key").write_bytes(b"." * (2**20 - 5) + server.env["TELEGRAM_BOT_TOKEN"].encode())
    for name, folder in [("p.zip", "p"), ("p.tar.gz", "p-2")]:
        assert "key holds the value of a secret" in await chat.use("archive_create", paths=["project"], output=name)
        said = await chat.use("archive_create", paths=["project"], output=name, exclude=["key"])
        assert "project/link (a link), project/second (private)" in said
        assert "Unpacked 2 files" in await chat.use("archive_extract", path=name)
        assert tree(files / folder / "project") == content
    assert "exists" in await chat.use("archive_create", paths=["p"], output="p.zip")
    assert "exists" in await chat.use("archive_extract", path="p.zip", destination="p")
    assert "offset=1" in await chat.use("archive_list", path="p.zip", limit=1)
    assert "two\nthree\n[Lines 2" in await chat.use(
        "archive_read", path="p.zip", entry="project/src/é.txt", start_line=2
    )
    assert "binary file" in await chat.use("archive_read", path="p.tar.gz", entry="project/b.bin")
    (files / "cut.tar").write_bytes(tarred(("a", b"1"), ("b", b"2" * 9000))[:3000])
    assert "cut short" in await chat.use("archive_extract", path="cut.tar", destination="new/deep")
    assert {path.name for path in files.iterdir()} == {"project", "p", "p-2", "p.zip", "p.tar.gz", "cut.tar"}
