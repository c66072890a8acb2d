import asyncio
import signal
import time

import pytest
from hypothesis import settings

from tests.support.server import prepared_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell ignores Ctrl-C for what it runs in the background, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# In some zone a day ends at these minutes of every hour, or nightly work or a test's daily job falls due.
BUSY_MINUTES = (0, 10, 30)
CLEAR_SECONDS = 20


async def keep_clear_of_busy_minutes():
    """Waits until such a moment has passed if it is near, so that no test's few seconds straddle one."""
    until_next = min((minute * 60 + 1 - time.time()) % 3600 for minute in BUSY_MINUTES)
    if until_next < CLEAR_SECONDS:
        await asyncio.sleep(until_next)


@pytest.fixture
async def stopped(tmp_path):
    """A server that has not started, so that a test can change its settings or its home first."""
    await keep_clear_of_busy_minutes()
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
