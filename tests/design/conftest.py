import pytest

from brain.core.base.home import Home
from brain.core.base.paths import Paths


@pytest.fixture
def paths(tmp_path):
    (home := Home(tmp_path / "own")).files.mkdir(parents=True)
    return Paths(home)
