from typing import Annotated

from pydantic import Field

from brain.core.base.chats import title_of
from brain.core.base.translatable import Translatable
from brain.features.conversations import elsewhere, messaging
from brain.toolkit import results
from wolfeel import Context, Effect, Need, ReadPath, tool


@tool(Effect.CONTAINED, secrets="keep")
async def send_message(
    context: Context,
    text: Annotated[str, Field(min_length=1, description="Markdown")],
    channel: str = "",
    to: Annotated[str, Field(description="A chat id from channel_status; default: the owner")] = "",
    file: ReadPath | None = None,
) -> str:
    """Send a message, and perhaps a file, to one of the user's chats."""
    target, _ = await context.journal.step(messaging.find_chat, context.chat, channel, to)
    if file:
        await context.send_file(file, to=target)
    if not (text := results.for_sending(context.conversation, text)):
        return "Sent." if file else results.NOT_SENT
    return await messaging.send(context, target, text)


@send_message.assess
async def _who_reads_it(context: Context, channel: str, to: str) -> Need:
    target, surely_the_owner = await context.journal.step(messaging.find_chat, context.chat, channel, to)
    if surely_the_owner:
        return Need(Effect.CONTAINED)
    where = f"{target.id} on {title_of(target.channel)}"
    why = Translatable("write to {where}", where=where)
    label = Translatable("writing to {where}", where=where)
    return Need(Effect.OUTWARD, why, scope=f"chat:{target.key}", scope_label=label)


@tool(Effect.CONTAINED)
async def card_bring(context: Context, card: int = 0) -> str:
    """Show a card here that waits for the user in another chat. With no number, all of them."""
    return await context.journal.step(elsewhere.ask_for, context.conversation, card)


@tool(Effect.READ)
async def channel_status(context: Context) -> str:
    """Show each channel, its chats, and how to reconnect one that is down."""
    return await messaging.status(context)
