"""A download that was interrupted goes on where it stopped, and leaves nothing behind."""

import asyncio
import random

import pytest

from brain.core.base.downloads import hub_files
from brain.core.base.errors import Problem
from brain.core.base.workers import Workers
from tests.hearing.hub import Hub
from tests.support.server import eventually, serve

MB = 2**20
WEIGHTS = random.Random(1).randbytes(12 * MB)


def stored(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size > MB]


@pytest.fixture
async def interrupted(tmp_path):
    """A hub from which 10 MB had come when the worker was killed."""
    hub = Hub(big={"weights": WEIGHTS})
    async with serve(hub.app) as url:
        workers = Workers(env={"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"})
        hub.fetch = lambda: workers.call(hub_files, "makers/big", ["weights"], tmp_path)
        hub.stalls_at = 11 * MB
        first = asyncio.create_task(hub.fetch())
        await eventually(lambda: sum(path.stat().st_size for path in stored(tmp_path)) >= 10 * MB, 60)
        first.cancel()
        await asyncio.wait([first])
        hub.stalls_at = None
        yield hub
        await workers.close()


async def test_it_goes_on_and_what_earlier_versions_left_is_removed(interrupted, tmp_path):
    orphan = tmp_path / "makers--big/.cache/huggingface/download/x.1234.incomplete"
    orphan.parent.mkdir(parents=True, exist_ok=True)
    orphan.write_bytes(WEIGHTS)
    weights = await interrupted.fetch() / "weights"
    assert interrupted.starts == [0, 10 * MB]
    assert weights.read_bytes() == WEIGHTS and stored(tmp_path) == [weights]


async def test_a_file_that_has_changed_starts_again(interrupted, tmp_path):
    interrupted.repositories["makers/big"]["weights"] = WEIGHTS[::-1]
    weights = await interrupted.fetch() / "weights"
    assert weights.read_bytes() == WEIGHTS[::-1] and stored(tmp_path) == [weights]


async def test_a_damaged_first_part_is_never_used(interrupted, tmp_path):
    stored(tmp_path)[0].write_bytes(bytes(10 * MB))
    with pytest.raises(Problem, match="arrived damaged"):
        await interrupted.fetch()
    assert (await interrupted.fetch() / "weights").read_bytes() == WEIGHTS
