"""How old the client is. WhatsApp has refused clients 127 to 153 days after they were built."""

import asyncio
import importlib.util
import mmap
import re
import time
from datetime import UTC, datetime
from pathlib import Path

from brain.core.base.phrases import code, phrase
from brain.core.chat.channel import Host

WARN_DAYS = 115
DAY = 86400
UPGRADE = "uv tool upgrade wolfeel"


def built_at() -> float | None:
    """The date of the whatsmeow inside neonize, which Go writes into the library. neonize is not imported."""
    spec = importlib.util.find_spec("neonize")
    for library in Path(spec.origin).parent.glob("neonize-*") if spec and spec.origin else ():
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if found := re.search(rb"go\.mau\.fi/whatsmeow\tv[\d.-]+?(\d{14})-", data):
                return datetime.strptime(found[1].decode(), "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    return None


async def warn_in_time(host: Host, connected: asyncio.Event) -> None:
    """Once for each client, while WhatsApp still carries the warning."""
    await connected.wait()
    built = await asyncio.to_thread(built_at)
    if built is None or await host.recall("warned_of_age") == str(built):
        return
    while (days := int((time.time() - built) / DAY)) < WARN_DAYS:
        await asyncio.sleep(DAY)
    notice = phrase(
        "My WhatsApp client is {days} days old, and WhatsApp refuses clients after about four months. "
        "Run {command} (with Docker, rebuild the image without its cache), and restart me. The link stays.",
        days=days,
        command=code(UPGRADE),
    )
    await host.tell_owner(notice)
    await host.remember("warned_of_age", str(built))
