"""Keeps a Socket Mode connection open. Bolt acknowledges an envelope only once `Intake` has committed it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.response import BoltResponse

from brain.core.base.tasks import Tasks, backoff
from brain.core.chat.channel import Host, MaybeSent, SendLater
from channels.slack.api import QUIET, Api, Json, connector, http_proxy
from channels.slack.events import Translator
from channels.slack.intake import Intake

log = logging.getLogger(__name__)
CONNECT_SECONDS = 15
PING_SECONDS = 10
CLOSE_SECONDS = 1


async def listen(api: Api, host: Host, owners: Sequence[str]) -> None:
    pauses = backoff()
    while True:
        started, asked = time.monotonic(), None
        try:
            await _connection(api, host, owners)
        except (SendLater, MaybeSent) as failure:
            host.down(f"{failure}. Check the network, and that the app has Socket Mode on; Wolfeel keeps trying.")
            asked = getattr(failure, "seconds", None)
        if time.monotonic() - started > 60:
            pauses = backoff()
        await asyncio.sleep(asked or next(pauses))


async def _connection(api: Api, host: Host, owners: Sequence[str]) -> None:
    """Returns when the connection ends, as Slack makes it do every few hours."""
    me = (await api.identify())["user_id"]
    address, now = await api.open_socket()
    intake = Intake(api, host, Translator(api, host, me), me)
    await intake.prepare(owners, now)
    greeted, ended, tasks = asyncio.Event(), asyncio.Event(), Tasks()

    async def hear(_: object, message: Json, __: str | None) -> None:
        if message.get("type") == "hello":
            greeted.set()
            if message.get("num_connections", 1) > 1:
                log.warning("This Slack app has another connection. If that is a program, it takes some messages.")

    async def end(force: bool = False) -> None:
        ended.set()

    handler = AsyncSocketModeHandler(_app(api, intake), api.app_token, QUIET, ping_interval=PING_SECONDS)
    socket = handler.client
    socket.wss_uri, socket.proxy = address, http_proxy(address)
    await socket.aiohttp_client_session.close()
    socket.aiohttp_client_session = aiohttp.ClientSession(connector=connector(address))
    socket.message_listeners.append(hear)
    # The SDK would reconnect in silence, even with a revoked token, and skip what was missed meanwhile.
    socket.connect_to_new_endpoint = end  # type: ignore[method-assign]
    try:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await socket.connect()  # type: ignore[no-untyped-call]
                await greeted.wait()
        except TimeoutError:
            raise SendLater("Slack's socket does not open") from None
        host.up()
        tasks.start(intake.catch_up())
        await ended.wait()
    finally:
        await tasks.close()
        await _close(socket)


def _app(api: Api, intake: Intake) -> AsyncApp:
    # One first step takes everything. Bolt never acknowledges what matches no listener, and its
    # authorisation step would call Slack out of turn and answer strangers when that fails.
    async def take(body: Json) -> BoltResponse:
        try:
            return BoltResponse(status=200, body=await intake.take(body))
        except Exception:
            log.exception("A Slack event was not stored, and is left for Slack to send again")
            return BoltResponse(status=500)

    return AsyncApp(name="wolfeel", client=api.client, logger=QUIET, before_authorize=take)


async def _close(socket: Any) -> None:
    closing = asyncio.ensure_future(socket.close())
    await asyncio.wait([closing], timeout=CLOSE_SECONDS)  # a dead peer never returns the goodbye
    await socket.aiohttp_client_session.close()
