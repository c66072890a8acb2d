"""Single mode, or workflow mode, in which the model splits large work among agents."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase
from brain.core.chat.commands import Invocation, command
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MODES = ("single", "workflow")
_WORKFLOW = """Workflow mode. Answer small things yourself. For large work, name its phases (workflow_plan), start an
agent for each independent part (agent_spawn), collect the reports (agents_await), and write one answer from them.
tool_search "workflow" describes these tools.""".replace("\n", " ")


def give(tx: Tx, conversation: int, mode: str) -> None:
    """Gives a job's or a procedure's run its mode. Anything but "workflow" is single."""
    if mode.lower() == "workflow":
        tx.run("REPLACE INTO conversation_modes VALUES (?, 'workflow')", conversation)


def of(tx: Tx, conversation: Conversation) -> str:
    """Empty where none was ever chosen."""
    if conversation.kind == "chat":
        return tx.recall("mode")
    return tx.value("SELECT mode FROM conversation_modes WHERE conversation = ?", conversation.id) or ""


def instructions(tx: Tx, conversation: Conversation) -> dict[str, str]:
    """Single mode has none, so choosing it withdraws those of workflow mode."""
    chosen = of(tx, conversation)
    return {"Mode": _WORKFLOW if chosen == "workflow" else ""} if chosen else {}


@command("mode", "Work alone, or split large work among agents", "[single|workflow]")
def mode_command(tx: Tx, invocation: Invocation) -> str:
    """The choice holds for every chat."""
    if wanted := invocation.argument.lower().strip(" .!"):
        if wanted not in MODES:
            raise Problem(phrase("Send /mode single or /mode workflow."))
        tx.remember("mode", wanted)
    if tx.recall("mode") == "workflow":
        return phrase("Workflow mode: I split large work among agents, which costs more. /mode single ends it.")
    return phrase("Single mode: I mostly work alone. /mode workflow has me split large work among agents.")
