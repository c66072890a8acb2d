"""The lowest versions that the project allows must work."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def test_no_playwright_is_allowed_that_lacks_the_pages_snapshot():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (wanted,) = project["optional-dependencies"]["browser"]
    assert list(Requirement(wanted).specifier.filter(["1.55", "1.58", "1.59"])) == ["1.59"]
