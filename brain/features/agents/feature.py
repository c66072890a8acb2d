"""Sub-agents, and workflow mode."""

from brain.core.brain import Brain
from brain.core.turns.control import ENDED, STOPPED
from brain.core.turns.standing import Standing
from brain.features.agents import modes, progress, reports, rows


def install(brain: Brain) -> None:
    brain.journal.during(ENDED, reports.on_ended)
    brain.journal.during(STOPPED, reports.on_stopped)
    brain.journal.during(rows.CHANGED, lambda tx, board: progress.show(tx, brain.channels, board))
    brain.service(Standing).add("Mode", modes.briefing)
