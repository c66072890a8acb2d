"""Answers to the cards that /resume and /delete show."""

from bot.commands import conversation
from brain.chat.prompts import ANSWERED
from brain.core import Brain
from brain.turns.control import ERASING


def install(brain: Brain) -> None:
    brain.journal.during(ANSWERED, lambda tx, answer: conversation.on_answer(tx, brain, answer))
    brain.journal.after(ERASING, lambda _: brain.tasks.start(brain.journal.scrub()))
    brain.on_start.append(brain.journal.scrub)  # A reader may have outlasted the last server.
