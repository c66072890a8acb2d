import pytest

from brain.home import Home
from brain.safety.paths import Paths


@pytest.fixture
def paths(tmp_path):
    (home := Home(tmp_path / "own")).files.mkdir(parents=True)
    return Paths(home)
