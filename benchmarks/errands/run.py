"""Runs errands, each on a new server with an empty home, and keeps a folder for each."""

import asyncio
import contextlib
import json
import shutil
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from aiohttp import web

from benchmarks.errands.errand import Arrives
from benchmarks.errands.owner import Owner
from benchmarks.errands.proxy import Proxy
from tests.support.server import OWNER, prepared_server, serve

ZONES = ("Europe/Berlin", "Asia/Tokyo", "America/Los_Angeles")


class ModelFailed(Exception):
    """The model could not be asked, so the errand has no result."""


@dataclass
class Setup:
    ask: object  # as for Proxy
    model: str
    scratch: Path  # its path is in prompts, so answers are replayed only while it and `site_port` stay the same
    site_port: int = 0
    cache: Path | None = None
    limit: float = 600
    env: dict = field(default_factory=dict)


def daytime():
    """Now, where it is day. At night, "tomorrow" is rightly asked about."""
    return next(now for zone in ZONES if 7 <= (now := datetime.now(ZoneInfo(zone))).hour < 20)


@contextlib.asynccontextmanager
async def _site(pages, port):
    async def show(request):
        if request.path not in pages:
            raise web.HTTPNotFound
        return web.Response(text=pages[request.path], content_type="text/html")

    runner = web.ServerRunner(web.Server(show, access_log=None), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def attempt(errand, zone, command, setup, folder):
    for place in (folder, setup.scratch):
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir(parents=True)
    # An answer to "in ten minutes" may name a time of day, which would be wrong when it is replayed.
    is_relative = any(isinstance(judge, Arrives) and isinstance(judge.when, timedelta) for judge in errand.judges)
    proxy = Proxy(setup.ask, setup.model, folder, setup.cache, None if is_relative else zone)
    async with (
        serve(proxy.app) as address,
        _site(errand.pages, setup.site_port) as site,
        prepared_server(setup.scratch) as server,
    ):
        server.command = command
        server.env |= {
            "BOT_HOME": str(server.home),
            "TELEGRAM_ALLOWED_USERS": str(OWNER),
            "MODEL_BASE_URL": f"{address}/v1",
            "MODEL_NAME": setup.model,
            "MODEL_FREE": "yes",
            "MODEL_TIMEOUT": "3600",
            "TIMEZONE": zone.key,
            "TZ": zone.key,
            "FETCH_ALLOWED_HOSTS": site,
        } | setup.env
        owner = Owner(server, proxy, f"http://{site}", folder)
        await owner.start()
        began = time.perf_counter()
        try:
            async with asyncio.timeout(setup.limit):
                fault = await owner.fault_in(errand)
        except TimeoutError:
            fault = f"not finished in {setup.limit:g} s"
        owner.note_messages()
        (folder / "server.log").write_text(server.log())
    if proxy.failure:
        raise ModelFailed(proxy.failure)
    counts = {name: owner.counts[name] for name in ("calls", "replayed", "input", "output")}
    seconds = round(time.perf_counter() - began)
    result = {"done": not fault, "fault": fault, **counts, "cards": owner.cards, "seconds": seconds}
    (folder / "result.json").write_text(json.dumps(result))
    return result
