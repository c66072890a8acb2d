"""Answers to the cards that /resume and /delete show."""

from brain.core.brain import Brain
from brain.core.chat.prompts import ANSWERED
from brain.core.turns.control import ERASING
from brain.features.conversations import commands as conversation


def install(brain: Brain) -> None:
    brain.journal.during(ANSWERED, lambda tx, answer: conversation.on_answer(tx, brain, answer))
    brain.journal.after(ERASING, lambda _: brain.tasks.start(brain.journal.scrub()))
    brain.on_start.append(brain.journal.scrub)  # A reader may have outlasted the last server.
