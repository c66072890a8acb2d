"""The built wheel, installed away from the checkout, does the main job."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("bot", "brain", "channels", "skills", "wolfeel")


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], cwd=ROOT, check=True)


@pytest.mark.skipif(
    not os.environ.get("WOLFEEL_TEST_DOWNLOADS"), reason="installs packages; set WOLFEEL_TEST_DOWNLOADS=1"
)
@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
async def test_the_wheel_is_whole_and_works(stopped, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    source = {str(path.relative_to(ROOT)) for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file()}
    assert {name for name in source if "__pycache__" not in name} <= set(zipfile.ZipFile(wheel).namelist())

    uv("venv", environment := tmp_path / "environment")
    uv("pip", "install", "--no-config", "--python", environment, "--constraints", "constraints.txt", wheel)
    stopped.command = [str(environment / "bin" / "wolfeel"), "serve"]
    await stopped.start()
    chat = stopped.chat()
    assert "42" in await chat.use("shell_exec", command="echo $((6 * 7))")
    assert "1 pages" in await chat.use("pdf_create", output="a.pdf", markdown="# Hello")
    assert "/connect google" in await chat.use("manual_search", query="connect my Gmail")
    # Every built-in skill can be read with the declared dependencies alone.
    assert "not loaded" not in stopped.log()
