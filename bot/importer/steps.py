"""The order of an import."""

import contextlib
import sqlite3

from bot.importer import config, conversations, files, jobs, markdown, projects, skills
from bot.importer.run import Run
from bot.importer.source import Source
from bot.lock import AlreadyRunning, hold_lock
from brain.core.base.errors import Problem
from brain.core.base.home import Home

_TAKEN = {
    "": "config.json config.json.bak .lock brain files uploads",
    "brain": "identity prefrontal hippocampus brainstem cerebellum conversations projects.json procedures.json",
    "brain/identity": "soul.md user.md",
    "brain/prefrontal": "agents.md",
    "brain/hippocampus": "knowledge episodes consolidated",
    "brain/brainstem": "heartbeat.md",
}
_REASONS = {
    "Wolffish's own instructions, logs and working state, for which Wolfeel has its own.": (
        "agents.core.md workflow.md workflow-agent.md .debug cortex.db cortex.db-shm cortex.db-wal corpus motor "
        "basalganglia heartbeat-state.json run-history.md logs usage extension telegram"
    ),
    "Recordings and screenshots come only where a message has them attached.": "voice speech screenshots",
    "A WhatsApp login cannot be moved. Run `wolfeel link` to link the phone again.": "whatsapp",
    "Lessons that Wolffish wrote for its own tools. Copy what still holds into agents.md.": "reflection",
}


def carry_out(source: Source, home: Home, *, for_real: bool) -> Run:
    try:
        with hold_lock(home.create(), "import") if for_real else contextlib.nullcontext():
            run = Run(source, home, for_real=for_real)
            # Keys come first, so that they are masked in all the rest; jobs last, so that they find what they need.
            for step in (config, markdown, projects, conversations, files, skills, jobs):
                step.bring(run)
                run.commit()
    except AlreadyRunning:
        raise Problem("Another import is running. Wait until it has finished.") from None
    except (OSError, sqlite3.OperationalError) as error:
        raise Problem(f"The import stopped: {error}. Put that right and repeat it; it carries on from there.") from None
    _list_the_rest(run)
    return run


def _list_the_rest(run: Run) -> None:
    for folder, taken in _TAKEN.items():
        with run.attempt(folder or "."):
            for name, is_folder in run.source.entries(folder):
                last = name.rpartition("/")[2]
                if last not in taken.split() and (not is_folder or next(files.under(run, name), None)):
                    why = next((why for why, names in _REASONS.items() if last in names.split()), None)
                    run.leave(name, why or "Wolfeel has no place for this. Copy it into files/ if you need it.")
