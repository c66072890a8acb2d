"""The transport that HTTP clients share."""

import asyncio

import pytest
from aiohttp import web

from brain.core.base.http import MOST_IDLE_CONNECTIONS, NoCookies, new_client
from tests.support.server import eventually, serve


class Counter:
    """Answers with the number of the connection, once so many requests wait together."""

    def __init__(self):
        self.connections, self.together = [], asyncio.Barrier(1)
        self.app = web.Application()
        self.app.router.add_get("/", self.answer)

    async def answer(self, request):
        if request.transport not in self.connections:
            self.connections.append(request.transport)
        number = self.connections.index(request.transport)
        await self.together.wait()
        return web.json_response([number, dict(request.cookies)], headers={"Set-Cookie": "who=me"})

    def still_open(self):
        return sum(not connection.is_closing() for connection in self.connections)


async def test_requests_in_a_row_share_a_connection_and_no_cookie():
    counter = Counter()
    async with serve(counter.app) as url, new_client(cookies=NoCookies()) as client:
        assert [(await client.get(url)).json() for _ in range(3)] == [[0, {}]] * 3


async def test_requests_at_once_wait_for_no_other_and_only_so_many_connections_stay():
    counter, many = Counter(), MOST_IDLE_CONNECTIONS + 8
    counter.together = asyncio.Barrier(many)
    async with serve(counter.app) as url:
        async with new_client() as client:
            answers = await asyncio.gather(*(client.get(url) for _ in range(many)))
            assert sorted(answer.json()[0] for answer in answers) == list(range(many))
            await eventually(lambda: counter.still_open() == MOST_IDLE_CONNECTIONS)
        await eventually(lambda: not counter.still_open())


async def test_the_answer_to_a_cancelled_request_is_not_taken_for_the_next():
    counter = Counter()
    counter.together = asyncio.Barrier(2)
    async with serve(counter.app) as url, new_client() as client:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.get(url), 0.2)
        await eventually(lambda: not counter.still_open())
        counter.together = asyncio.Barrier(1)
        assert (await client.get(url)).json()[0] == len(counter.connections) - 1
