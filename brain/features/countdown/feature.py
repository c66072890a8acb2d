"""A countdown does not outlive its server, and its card says so."""

from brain.core.base.phrases import phrase
from brain.core.brain import Brain
from brain.core.turns import control
from brain.features.countdown import countdown


def install(brain: Brain) -> None:
    brain.on_start.append(lambda: brain.journal.step(countdown.drop, phrase("Dropped, because I restarted.")))
    brain.journal.during(control.ERASING, countdown.erase)
