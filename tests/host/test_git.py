import shutil
import subprocess

import pytest

from brain.core.base.home import Home
from brain.core.safety.sandbox import programs


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
async def test_git_works_and_a_repository_cannot_reach_out(server, chat):
    if why := await programs.unavailable(Home(server.home)):
        pytest.skip(why)
    repo, outside = server.files / "site", server.folder / "outside"
    subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
    (hook := repo / ".git/hooks/pre-commit").write_text(f"#!/bin/sh\necho hook ran\ntouch {outside}\nexit 0\n")
    hook.chmod(0o755)
    with (repo / ".git/config").open("a") as config:
        config.write(f'[core]\nfsmonitor = touch {outside}\n[filter "x"]\nclean = "touch {outside}; cat"\n')
    for name, text in {".gitattributes": "* filter=x\n", "--all": "one\n", "other": "two\n"}.items():
        (repo / name).write_text(text)

    assert "hook ran" in await chat.use("git_commit", repo="site", message="--amend", files=["--all"])
    assert ": --amend" in await chat.use("git_log", repo="site")
    assert "?? other" in await chat.use("git_status", repo="site")
    (repo / "--all").write_text("three\n")
    assert "-one\n+three" in await chat.use("git_diff", repo="site", revision="HEAD", files=["--all"])
    assert "revision" in await chat.use("git_diff", repo="site", revision="--output=written")
    await chat.use("git_stash", repo="site", action="push")
    assert (repo / "--all").read_text() == "one\n"
    await chat.use("git_branch", repo="site", switch="fix/a", create=True)
    assert "* fix/a" in await chat.use("git_branch", repo="site")
    assert "outside the files folder" in await chat.use("git_status", repo=str(server.folder))
    assert not outside.exists() and not (repo / "written").exists()
