"""Spoken replies."""

from brain.core.brain import Brain
from brain.core.turns.control import CANCELLED, ENDED
from brain.features.voice.speaking import notes
from brain.features.voice.speaking.speaker import Speaker


def install(brain: Brain) -> None:
    speaker = brain.service(Speaker)
    brain.journal.during(ENDED, notes.speak_reply)
    brain.journal.during(CANCELLED, notes.drop)
    brain.loop.listeners.append(speaker.listen)
    brain.attachments.warm_ups["voice"].append(speaker.warm_up)
