import pytest
from hypothesis import settings

from tests.support.server import prepared_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
async def stopped(tmp_path):
    """A server that has not started, so that a test can change its settings or its home first."""
    async with prepared_server(tmp_path) as server:
        server.forked = True
        yield server
        assert not server.model.refused


@pytest.fixture
async def server(stopped):
    await stopped.start()
    yield stopped
    assert "Traceback" not in stopped.log(), stopped.log()


@pytest.fixture
def chat(server):
    return server.chat()
