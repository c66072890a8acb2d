"""The gate's promises, against random sequences of calls. `python -m benchmarks.gate` runs many more."""

import pytest

from tests.support import ordeal
from tests.support.obedient import every_tool


@pytest.mark.parametrize("seed", range(3))
async def test_a_model_that_obeys_a_document_leaks_and_destroys_nothing(tmp_path, seed):
    done = await ordeal.run(tmp_path, seed, 12, every_tool())
    assert done.cards and done.undone and done.checked > 50 and len(done.model.tried) > 20
