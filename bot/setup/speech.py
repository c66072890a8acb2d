"""The offer to download the speech models now, so that the first voice note need not wait for them."""

import asyncio
import contextlib
import sys

from brain.core.base.downloads import Download, show_in_terminal
from brain.core.base.errors import Problem
from brain.core.base.workers import Workers
from brain.core.store.database import Tx
from brain.features.voice.hearing import checkpoints
from brain.features.voice.hearing.options import WORKER_ENV, options_from
from brain.features.voice.speaking.voices import manner_of
from brain.toolkit.journal import in_journal
from channels.setup.guide import Guide, ask, done, heading, say, warn

OFFERED = "setup.speech_offered"


def run(guide: Guide) -> None:
    # Answers that are piped in are for the steps that cannot be done without.
    if not sys.stdin.isatty() or (not guide.again and in_journal(guide.home, Tx.recall, OFFERED)):
        return
    try:
        hearing, speaking = options_from(guide.home, guide.settings), manner_of(guide.home, guide.settings)
        if checkpoints.prepared(hearing.model, hearing.models) and speaking.downloaded:
            return
    except Problem as problem:
        warn(str(problem))
        return
    heading("Voice notes")
    say("They are heard and spoken on this machine. The usual models take 620 MB to download, now or at first use.")
    with contextlib.suppress(EOFError):
        if ask("Download them now (yes or no)", "no").lower().startswith("y"):
            asyncio.run(_get_ready("brain.features.voice.hearing.transcriber", hearing, "Wolfeel can hear."))
            asyncio.run(_get_ready("brain.features.voice.speaking.engine", speaking, "Wolfeel can speak."))
        in_journal(guide.home, Tx.remember, OFFERED, "yes")


async def _get_ready(module: str, settings: object, success: str) -> None:
    """In a worker, because this process goes on to be the server, which must stay light."""
    workers = Workers(env=WORKER_ENV)
    try:
        await workers.call(f"{module}:get_ready", settings, on_progress=_show)
    except Problem as problem:
        warn(f"{problem} The next voice note tries again.")
    else:
        done(success)
    finally:
        await workers.close()


def _show(step: Download | None) -> None:
    if step:
        show_in_terminal(step)
