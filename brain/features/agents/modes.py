"""Single mode, or workflow mode, in which the model splits large work among agents."""

from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MODES = ("single", "workflow")
_WORKFLOW = """Workflow mode. Answer small things yourself. For large work, name its phases (workflow_plan), start an
agent for each independent part (agent_spawn), collect the reports (agents_await), and write one answer from them.
tool_search "workflow" describes these tools.""".replace("\n", " ")


def of_chats(tx: Tx) -> str:
    return tx.recall("mode") or "single"


def choose(tx: Tx, mode: str) -> None:
    tx.remember("mode", mode)


def give(tx: Tx, conversation: int, mode: str) -> None:
    """Gives a job's or a procedure's run its mode. Anything but "workflow" is single."""
    if mode.lower() == "workflow":
        tx.run("REPLACE INTO conversation_modes VALUES (?, 'workflow')", conversation)


def of(tx: Tx, conversation: Conversation) -> str:
    """Empty where none was ever chosen."""
    if conversation.kind == "chat":
        return tx.recall("mode")
    return tx.value("SELECT mode FROM conversation_modes WHERE conversation = ?", conversation.id) or ""


def briefing(tx: Tx, conversation: Conversation) -> str | None:
    return {"workflow": _WORKFLOW, "single": ""}.get(of(tx, conversation))
