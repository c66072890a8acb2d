"""A channel lives in its own folder, and its manifest is all that the rest of the program knows of it."""

import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.installed import CHANNELS
from brain.core.base.chats import title_of
from brain.core.base.home import Home, channel_names

ROOT = Path(__file__).parents[2]
# They name folders and tools of Wolffish's.
WOLFFISH_FORMATS = {"bot/importer/steps.py", "bot/importer/jobs.py"}
# As in a worker or a plugin, where nothing has imported a channel.
JUDGE = """
import sys
from pathlib import Path
from brain.core.base.home import Home
from brain.core.base.paths import Paths
paths = Paths(Home(Path(sys.argv[1])))
for path in paths.start.iterdir():
    if not (paths.is_private(path) or paths.is_second_name(path)):
        print(path.name)
"""


def python(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()


@pytest.mark.parametrize("platform", CHANNELS.platforms, ids=lambda platform: platform.name)
def test_no_platform_is_named_outside_its_folder(platform):
    packages = ("bot", "brain", "channels", "skills", "wolfeel")
    files = (path for package in packages for path in (ROOT / package).rglob("*.py"))
    others = (path for path in files if ROOT / "channels" / platform.name not in path.parents)
    named = re.compile(rf"{platform.title}|{platform.name.upper()}_|[\"'/.]{platform.name}\b")
    naming = {str(path.relative_to(ROOT)) for path in others if named.search(path.read_text("utf-8"))}
    assert naming - WOLFFISH_FORMATS == {"bot/installed.py"}


def test_every_folder_with_a_manifest_is_installed_and_names_real_code():
    assert sorted(channel_names()) == sorted(manifest.name for manifest in CHANNELS)
    for manifest in CHANNELS:
        assert pkgutil.resolve_name(manifest.adapter).name == manifest.name
    assert title_of("whatsapp") == "WhatsApp"
    for platform in CHANNELS.platforms:
        steps = [platform.link, platform.check] + ([platform.chat_link.run] if platform.chat_link else [])
        assert all(callable(pkgutil.resolve_name(step)) for step in steps)
        assert platform.allowed_users.name.startswith(f"{platform.name.upper()}_")


def test_a_manifest_imports_no_library_of_its_platform():
    imports = ", ".join(f"channels.{manifest.name}.manifest" for manifest in CHANNELS)
    core = "import sys, brain.core.base.settings, brain.core.base.phrases; before = set(sys.modules)"
    loaded = {
        name.partition(".")[0] for name in python(f"{core}; import {imports}; print(*sys.modules.keys() - before)")
    }
    assert loaded - sys.stdlib_module_names <= {"channels", "brain"}


def test_the_folder_of_a_channel_that_is_not_set_up_stays_private_behind_a_link(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    (home.files / "notes").mkdir()
    for manifest in CHANNELS:
        (moved := home.files / manifest.name).mkdir()
        (home.root / manifest.name).symlink_to(moved)
        (moved / "keys").write_text("private")
        os.link(moved / "keys", home.files / f"{manifest.name}-twin")
    assert python(JUDGE, str(home.root)) == ["notes"]
