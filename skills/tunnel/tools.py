import asyncio
import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from brain.core.base.phrases import duration, phrase
from brain.core.base.translatable import Translatable
from brain.toolkit import programs
from brain.toolkit.background import Background
from wolfeel import Context, Effect, Need, Problem, tool

START_SECONDS = 90
# The name is published a few seconds after the connection, and whoever asks too early remembers that it is unknown.
PUBLISH_SECONDS = 3
_CONNECTED = re.compile(rb"Registered tunnel connection|Connection \S+ registered")
# An error message names api.trycloudflare.com, which has no hyphen.
_ADDRESS = re.compile(rb"https://[a-z0-9]+(?:-[a-z0-9]+)+\.trycloudflare\.com")
Port = Annotated[int, Field(ge=1, le=65535)]


@dataclass
class Tunnel:
    address: asyncio.Future[str] = field(default_factory=asyncio.Future)
    task: asyncio.Task[str] = field(init=False)


class Tunnels:
    """Held in memory alone: the supervisor ends cloudflared when the server goes, however it goes."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self.open: dict[int, Tunnel] = {}

    def start(self, context: Context, port: int, minutes: int) -> Tunnel:
        tunnel = self.open[port] = Tunnel()
        tunnel.task = self._background.start(context.conversation.id, _run(context, tunnel, port, minutes))
        tunnel.task.add_done_callback(lambda _: self.open.pop(port))
        return tunnel


async def _run(context: Context, tunnel: Tunnel, port: int, minutes: int) -> str:
    """Returns cloudflared's last words."""
    loop, seen = asyncio.get_running_loop(), bytearray()

    def read(chunk: bytes) -> None:
        if not tunnel.address.done():
            seen.extend(chunk)
            # The address is printed first, and leads nowhere until cloudflared has reached Cloudflare.
            if _CONNECTED.search(seen) and (found := _ADDRESS.search(seen)):
                tunnel.address.set_result(found[0].decode())

    def on_output(chunk: bytes) -> None:
        loop.call_soon_threadsafe(read, chunk)

    # An empty configuration, since the owner's own could publish other services at this address.
    command = ["cloudflared", "tunnel", "--config", "/dev/null", "--no-autoupdate", "--url", f"http://localhost:{port}"]
    try:
        finished = await programs.on_host(context, command, timeout=minutes * 60, on_output=on_output)
    except Problem as problem:
        return str(problem)
    if tunnel.address.done():
        await context.say(phrase("The tunnel to port {port} has closed.", port=port))
    return finished.output.decode(errors="replace")[-1000:]


@tool(Effect.OUTWARD, secrets="keep", programs=["cloudflared"])
async def cloudflared_tunnel(context: Context, port: Port, minutes: Annotated[int, Field(ge=1, le=1440)] = 60) -> str:
    """Give a local web server a public address for a while."""
    tunnels = context.use(Tunnels)
    if port in tunnels.open:
        raise Problem(f"Port {port} has a tunnel. cloudflared_stop closes it.")
    tunnel = tunnels.start(context, port, minutes)
    try:
        await asyncio.wait([tunnel.address, tunnel.task], timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    finally:
        if not tunnel.address.done():
            tunnel.task.cancel()
    if tunnel.address.done():
        await asyncio.wait([tunnel.task], timeout=PUBLISH_SECONDS)
    if tunnel.task.done() or not tunnel.address.done():
        late = f"It did not reach Cloudflare in {START_SECONDS} s. A firewall may block the outgoing port 7844."
        ended = tunnel.task.done() and not tunnel.task.cancelled()
        raise Problem(f"cloudflared opened no tunnel. {tunnel.task.result() if ended else late}")
    until = f"for {duration(minutes * 60)}, or until cloudflared_stop"
    idle = "" if await _is_served(port) else " But nothing listens on that port yet, so visitors get an error."
    return f"Port {port} is public at {tunnel.address.result()} {until}.{idle}"


async def _is_served(port: int) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection("localhost", port), 2)
    except OSError:
        return False
    writer.close()
    return True


@cloudflared_tunnel.assess
def _needs(port: int, minutes: int) -> Need:
    why = Translatable(
        "open port {port} of this machine to anyone on the internet for {time}", port=port, time=duration(minutes * 60)
    )
    return Need(Effect.OUTWARD, why, explains=("port", "minutes"), repeatable=False)


@tool(Effect.CONTAINED, secrets="keep", programs=["cloudflared"])
async def cloudflared_stop(context: Context, port: Port | None = None) -> str:
    """Close the tunnel of one port, or without a port every tunnel."""
    chosen = {each: tunnel.task for each, tunnel in context.use(Tunnels).open.items() if port in (None, each)}
    if not chosen:
        return "No such tunnel is open."
    for task in chosen.values():
        task.cancel()
    await asyncio.wait(chosen.values())
    return f"Closed: port {', '.join(map(str, chosen))}."
