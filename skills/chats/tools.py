from typing import Annotated

from pydantic import Field

from brain.core.base.chats import Chat
from brain.core.base.translatable import Translatable
from brain.core.chat import outbox, owners
from brain.core.chat.channels import Channels
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.toolkit import results
from wolfeel import Context, Effect, Need, Problem, ReadPath, tool


@tool(Effect.CONTAINED, secrets="keep")
async def send_message(
    context: Context,
    text: Annotated[str, Field(min_length=1, description="Markdown")],
    channel: str = "",
    to: Annotated[str, Field(description="A chat id from channel_status; default: the owner")] = "",
    file: ReadPath | None = None,
) -> str:
    """Send a message, and perhaps a file, to one of the owner's chats."""
    target, _ = await context.journal.step(_target, context.chat, channel, to)
    if file:
        await context.send_file(file, to=target)
    if not (text := results.for_sending(context.conversation, text)):
        return "Sent." if file else results.NOT_SENT

    def send(tx: Tx) -> None:
        outbox.add(tx, target, text, conversation=context.conversation.id, turn=context.call.turn)
        if target != context.chat:
            note = f"[From another chat, you sent this here:]\n{text}"
            conversations.add_context(tx, target, note, conversations.get(tx, context.conversation.id).outside)

    await context.journal.step(send)
    state = context.use(Channels).states()[target.channel]
    return "Sent." if state == "connected" else f"Queued. It leaves when {target.channel} works again: {state}"


@send_message.assess
async def _who_reads_it(context: Context, channel: str, to: str) -> Need:
    target, surely_the_owner = await context.journal.step(_target, context.chat, channel, to)
    if surely_the_owner:
        return Need(Effect.CONTAINED)
    where = f"{target.id} on {target.channel.title()}"
    why = Translatable("write to {where}", where=where)
    label = Translatable("writing to {where}", where=where)
    return Need(Effect.OUTWARD, why, scope=f"chat:{target.key}", scope_label=label)


@tool(Effect.READ)
async def channel_status(context: Context) -> str:
    """Show each channel, its chats, and how to reconnect one that is down."""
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


def _target(tx: Tx, here: Chat, channel: str, to: str) -> tuple[Chat, bool]:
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
