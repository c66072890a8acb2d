"""Writing from one conversation to another of the owner's chats."""

from brain.core.base.chats import Chat, title_of
from brain.core.base.errors import Problem
from brain.core.chat import outbox, owners
from brain.core.chat.channels import Channels
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.tools.context import Context


async def send(context: Context, target: Chat, text: str) -> str:
    """Returns what to tell the model."""
    await context.journal.step(_queue, context, target, text)
    state = context.use(Channels).states()[target.channel]
    return (
        "Sent." if state == "connected" else f"Queued. It leaves when {title_of(target.channel)} works again: {state}"
    )


def _queue(tx: Tx, context: Context, target: Chat, text: str) -> None:
    outbox.add(tx, target, text, conversation=context.conversation.id, turn=context.call.turn)
    if target != context.chat:
        note = f"[From another chat, you sent this here:]\n{text}"
        conversations.add_context(tx, target, note, conversations.get(tx, context.conversation.id).outside)


async def status(context: Context) -> str:
    reachable = await context.journal.step(_reachable)
    lines = []
    for name, state in context.use(Channels).states().items():
        chats = ", ".join(chat.id for chat in reachable if chat.channel == name)
        lines.append(f"{name}: {state} (chats: {chats or 'none'})")
    return "\n".join([*lines, f"This chat is {context.chat.id} on {context.chat.channel}."])


def _reachable(tx: Tx) -> list[Chat]:
    direct = owners.direct_chats(tx)
    groups = owners.groups(tx)
    return direct + [group for group in groups if any(chat.channel == group.channel for chat in direct)]


def find_chat(tx: Tx, here: Chat, channel: str, to: str) -> tuple[Chat, bool]:
    """The chat that is meant, and whether only the person who asked can read it."""
    channel = channel.strip().lower() or here.channel
    if channel == here.channel and to in ("", here.id):
        return here, True
    reachable = _reachable(tx)
    target = next((chat for chat in reachable if chat.channel == channel and to in ("", chat.id)), None)
    if target is None:
        names = ", ".join(dict.fromkeys(chat.channel for chat in reachable))
        raise Problem(f"The owner has no such chat. The channels are {names}; channel_status lists their chats.")
    return target, [target] == [chat for chat in owners.direct_chats(tx) if chat.channel == channel]
