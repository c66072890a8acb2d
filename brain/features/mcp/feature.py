"""The servers in mcp.json are skills, and their questions do not outlive the calls that asked them."""

from brain.core.brain import Brain
from brain.features.mcp.questions import withdraw_left_over
from brain.features.mcp.source import Servers


def install(brain: Brain) -> None:
    brain.registry.add_source(brain.service(Servers))
    brain.on_start.append(lambda: brain.journal.step(withdraw_left_over, brain))
