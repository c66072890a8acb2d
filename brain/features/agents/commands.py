"""Single or workflow mode. The choice holds for every chat."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase
from brain.core.chat.commands import Invocation, command
from brain.core.store.database import Tx
from brain.features.agents import modes


@command("mode", "Work alone, or split large work among agents", "[single|workflow]")
def mode(tx: Tx, invocation: Invocation) -> str:
    if wanted := invocation.argument.lower().strip(" .!"):
        if wanted not in modes.MODES:
            raise Problem(phrase("Send /mode single or /mode workflow."))
        modes.choose(tx, wanted)
    if modes.of_chats(tx) == "workflow":
        return phrase("Workflow mode: I split large work among agents, which costs more. /mode single ends it.")
    return phrase("Single mode: I mostly work alone. /mode workflow has me split large work among agents.")
