"""Old logs, voice notes, tool output and bookkeeping rows go once a night."""

from brain.core.brain import Brain
from brain.core.nightly import every_night


def install(brain: Brain) -> None:
    async def sweep() -> None:
        from brain.features.retention import retention

        await retention.sweep(brain)

    every_night(brain, "retention", sweep, at="04:10")
