import os

import pytest

from brain.core.base import files
from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.paths import Paths


@pytest.mark.parametrize("linked", ["", "workspace", "workspace/files", "workspace/brain", "around"])
def test_the_rules_hold_wherever_the_workspace_is_linked(tmp_path, monkeypatch, linked):
    monkeypatch.setenv("HOME", str(tmp_path))
    home = Home(tmp_path / "user" / "home")
    if linked:
        link = home.workspace if linked == "around" else home.root / linked
        link.parent.mkdir(parents=True)
        (tmp_path / "disk").mkdir()
        link.symlink_to(tmp_path / ("user" if linked == "around" else "disk"))
    home.create()
    home.secrets.mkdir()
    (home.secrets / "KEY").write_text("value")
    (home.files / "settings").write_text("A=1")
    home.env.symlink_to(home.files / "settings")
    (home.files / "door").symlink_to(home.root)
    os.link(home.secrets / "KEY", home.files / "twin")
    (home.files / "plugin").mkdir()
    (home.skills / "linked").symlink_to(home.files / "plugin")
    paths = Paths(home)

    closed = ["door/.env", "door/state.db-wal", "door/logs/../whatsapp/a", "door/snapshots", "settings", "twin"]
    for written in [*closed, "~/user/home/secrets/KEY", home.brain / "cortex.db-wal"]:
        with pytest.raises(Problem, match="is private"):
            paths.resolve(written)
    for written, effect in {
        "new/../a.txt": Effect.FILE,
        home.brain / "identity/soul.md": Effect.LASTING,
        home.skills / "new/tools.py": Effect.OUTWARD,
        "plugin/tools.py": Effect.OUTWARD,
        home.uploads / "a.txt": Effect.PRIVATE,
    }.items():
        assert paths.to_read(paths.resolve(written)).effect is Effect.READ
        assert paths.to_write(paths.resolve(written)).effect is effect
    assert paths.to_read(paths.resolve("~/notes.txt")).scope == f"read:{tmp_path}/notes.txt only"
    assert paths.to_search(tmp_path).scope != paths.to_read(tmp_path).scope

    group = Paths(home, 7, 8)  # a group's conversation, and its agent's
    assert group.to_read(group.resolve(home.tool_output / "conv-8/message-3.txt")).effect is Effect.READ
    assert group.resolve("a.txt") == home.uploads.resolve() / "conv-7/a.txt"
    for written in ("../conv-70/a.txt", home.files / "a.txt", "~"):
        with pytest.raises(Problem, match="group chat"):
            group.resolve(written)


def test_a_link_planted_after_the_gate_is_not_followed(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a").write_text("kept")
    (tmp_path / "folder").symlink_to(tmp_path / "real")
    (tmp_path / "a").symlink_to(tmp_path / "real/a")
    os.mkfifo(tmp_path / "pipe")
    for name in ("folder/a", "a", "pipe"):
        for write in (files.replace_resolved, files.append_resolved):
            with pytest.raises(OSError, match=name):
                write(tmp_path / name, b"lost")
        with pytest.raises(OSError, match=name):
            files.open_resolved(tmp_path / name)
    with pytest.raises(OSError, match="folder"):
        files.list_resolved(tmp_path / "folder")
    with pytest.raises(RuntimeError), files.replacing(tmp_path / "real/a") as draft:
        draft.write(b"half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in (tmp_path / "real").iterdir()] == [("a", "kept")]


def test_a_browser_profile_that_is_linked_into_the_workspace_stays_private(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    (home.files / "profile").mkdir()
    home.browser.symlink_to(home.files / "profile")
    with pytest.raises(Problem, match="private"):
        Paths(home).resolve("profile/Cookies")
