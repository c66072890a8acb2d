import os
import signal

import pytest

from brain.core.base.errors import Problem
from brain.core.base.workers import Workers


async def test_a_failure_of_the_system_is_told_in_its_words(tmp_path):
    workers = Workers()
    with pytest.raises(Problem) as failure:
        await workers.call(os.stat, str(tmp_path / "gone"))
    await workers.close()
    assert str(failure.value) == f"No such file or directory: {tmp_path / 'gone'}"


async def test_a_child_that_died_while_idle_is_replaced():
    workers = Workers()
    first = await workers.call(os.getpid)
    os.kill(first, signal.SIGKILL)
    second = await workers.call(os.getpid)
    await workers.close()
    assert second != first


async def test_a_crash_during_a_call_is_told_and_not_repeated(tmp_path):
    workers = Workers()
    child = await workers.call(os.getpid)
    with pytest.raises(Problem, match="crashed"):
        await workers.call(os.system, f"echo ran >> {tmp_path}/runs; kill -9 {child}")
    assert (tmp_path / "runs").read_text() == "ran\n"
