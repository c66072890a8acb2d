"""The server answers `wolfeel doctor` on a socket in its home, and a monitor on a loopback port if one is set."""

from bot.operations import health
from bot.operations.mishaps import Mishaps
from brain.core.base.settings import Setting, whole_number
from brain.core.brain import Brain


def _port(text: str) -> int:
    if (port := whole_number(text)) > 65535:
        raise ValueError(f"must be a port from 1 to 65535, not {port}")
    return port


HEALTH_PORT = Setting("HEALTH_PORT", "A port on 127.0.0.1 for `/health` and `/metrics`. Default: none.", 0, _port)


def install(brain: Brain) -> None:
    async def start() -> None:
        await Mishaps(brain).start()
        if not brain.serving:
            return
        await health.listen(brain)
        if port := brain.settings[HEALTH_PORT]:
            from bot.operations import endpoints

            await endpoints.listen(brain, port)

    brain.on_start.append(start)
