"""The cached list of tools follows the code."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKILL = "---\nname: probe\ndescription: A probe.\n---\n"
TOOLS = '''
from brain.core.base.phrases import PROBE
from wolfeel import Effect, tool


@tool(Effect.READ)
def probe(size: int = PROBE) -> str:
    """Probes."""
    return ""
'''
SHOW = """
import asyncio, pathlib
from brain.core.tools.catalogue import Catalogue
catalogue = Catalogue(pathlib.Path("skills").resolve(), pathlib.Path("cache").resolve())
asyncio.run(catalogue.refresh())
print(catalogue.faults, catalogue.skills[0].tools[0].parameters)
"""


def test_a_change_to_the_brain_alone_renews_the_schemas(tmp_path):
    for package in ("brain", "wolfeel"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (folder := tmp_path / "skills/probe").mkdir(parents=True)
    for path, text in {"../__init__.py": "", "__init__.py": "", "SKILL.md": SKILL, "tools.py": TOOLS}.items():
        (folder / path).write_text(text)
    # Workers ignore PYTHONPATH, so the copy gets an environment of its own, in front of this one's packages.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    packages = next((tmp_path / "env/lib").glob("*/site-packages"))
    (packages / "copy.pth").write_text("\n".join([str(tmp_path), *filter(None, sys.path)]))
    for size in ("17", "4242"):
        with (tmp_path / "brain/core/base/phrases.py").open("a") as module:
            module.write(f"PROBE = {size}\n")
        shown = subprocess.run([tmp_path / "env/bin/python", "-c", SHOW], cwd=tmp_path, capture_output=True, text=True)
        assert size in shown.stdout, shown.stderr
