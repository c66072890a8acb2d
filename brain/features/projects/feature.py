"""Projects and procedures."""

from brain.core.brain import Brain
from brain.core.turns.control import ENDED
from brain.core.turns.standing import Standing
from brain.features.projects import procedures, projects


def install(brain: Brain) -> None:
    brain.journal.during(ENDED, procedures.on_ended)
    brain.service(Standing).add("Project", lambda tx, conversation: projects.briefing(tx, brain.home, conversation))
