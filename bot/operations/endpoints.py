"""/health and /metrics on loopback. Other users of the machine can read them, so they hold numbers and no words."""

import os
import resource
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping

from aiohttp import web

from bot.operations.health import Health
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.machine import peak_memory
from brain.core.base.server_state import ServerState
from brain.core.chat import outbox, prompts, received
from brain.core.chat.channels import Channels
from brain.core.store import turns
from brain.core.store.database import Journal, Tx
from brain.features.usage import rows as usage


class Endpoints:
    def __init__(self, home: Home, journal: Journal, server: ServerState, channels: Channels, health: Health) -> None:
        self._home, self._journal, self._server, self._channels, self._health = home, journal, server, channels, health
        app = web.Application()
        app.add_routes([web.get("/health", self._on_health), web.get("/metrics", self._on_metrics)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def listen(self, port: int) -> None:
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", port).start()
        except OSError as error:
            why = os.strerror(error.errno or 0)
            raise Problem(f"Cannot listen on HEALTH_PORT {port} ({why}). Choose another port.") from None

    async def aclose(self) -> None:
        await self._runner.cleanup()

    async def _on_health(self, _: web.Request) -> web.Response:
        state = await self._health.report()
        channels = {name: trouble == "connected" for name, trouble in state["channels"].items()}
        body = {"healthy": state["healthy"], "channels": channels}
        return web.json_response(body, status=200 if state["healthy"] else 503)

    async def _on_metrics(self, _: web.Request) -> web.Response:
        text = "".join([*self._of_process(), *await self._journal.step(_of_journal)])
        return web.Response(body=text.encode(), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    def _of_process(self) -> Iterator[str]:
        used = resource.getrusage(resource.RUSAGE_SELF)
        up = {name: state == "connected" for name, state in self._channels.states().items()}
        yield _family("channel_up", "Whether a channel is connected.", "channel", up)
        yield _family("start_time_seconds", "When the server started.", "", {"": self._server.started_at})
        yield _family("cpu_seconds_total", "Processor time of the server.", "", {"": used.ru_utime + used.ru_stime})
        yield _family("peak_memory_bytes", "The most memory that the server has held.", "", {"": peak_memory()})
        yield _family("disk_free_bytes", "Room on the home's disk.", "", {"": shutil.disk_usage(self._home.root).free})


def _of_journal(tx: Tx) -> list[str]:
    states = Counter({"running": 0, "waiting": 0})
    states.update(turn.state for turn in turns.all_open(tx))
    day = [total for *_, total in usage.by_model_and_job(tx, tx.now - 86400, float("inf"))]
    tokens = {"input": sum(total.input for total in day), "output": sum(total.output for total in day)}
    return [
        _family("messages_received_total", "Messages accepted.", "", {"": tx.last_id("inbox")}),
        _family("turns_total", "Turns started.", "", {"": tx.last_id("turns")}),
        _family("tool_calls_total", "Tool calls proposed.", "", {"": tx.last_id("calls")}),
        _family("turns_open", "Turns that have not ended.", "state", states),
        _family("prompts_open", "Approvals and questions that wait.", "", {"": len(prompts.waiting(tx))}),
        _family("inbox_open", "Messages not yet read.", "", {"": len(received.waiting_chats(tx))}),
        _family("outbox_pending", "Messages not yet sent.", "", {"": len(outbox.pending(tx))}),
        _family("outbox_failed", "Messages that could not be sent.", "", {"": len(outbox.failures(tx))}),
        _family("day_tokens", "Tokens of the last 24 hours.", "direction", tokens),
        _family("day_cost_usd", "Spending of the last 24 hours.", "", {"": sum(total.cost for total in day)}),
    ]


def _family(name: str, meaning: str, label: str, values: Mapping[str, float]) -> str:
    kind, name = "counter" if name.endswith("_total") else "gauge", f"wolfeel_{name}"
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
    for key, value in values.items():
        lines.append(f'{name}{{{label}="{key}"}} {float(value)}' if label else f"{name} {float(value)}")
    return "\n".join(lines) + "\n"
