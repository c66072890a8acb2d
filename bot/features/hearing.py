"""Voice notes are transcribed on this machine."""

from functools import partial

from brain.core.brain import Brain
from brain.features.voice.hearing import notes


def install(brain: Brain) -> None:
    brain.attachments.readers["voice"] = partial(notes.read, brain)
    brain.attachments.warm_ups["voice"].append(partial(notes.warm_up, brain))
