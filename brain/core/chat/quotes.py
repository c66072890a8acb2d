"""What a message's quote says, and which conversation it leads to."""

from brain.core.base.chats import Chat
from brain.core.chat import activity, outbox, received
from brain.core.chat.channel import Incoming
from brain.core.chat.commands import may_hold_secret
from brain.core.store import conversations
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

LONGEST_QUOTE = 4000


def conversation_for(tx: Tx, message: Incoming) -> Conversation:
    quoted = None
    if quotes_parent(message):  # a thread goes on, however long it was silent
        bound = conversations.bound_to(tx, message.chat)
        quoted = bound.id if bound else None
    elif quote := message.quote:
        quoted = conversation_of(tx, message.chat, quote.id)
    return activity.current(tx, message.chat, quoted)


def conversation_of(tx: Tx, chat: Chat, message_id: str) -> int | None:
    """The one that a message belongs to, whoever sent it."""
    ours = outbox.shown_as(tx, chat, message_id)
    return ours.conversation if ours else received.conversation_of(tx, chat, message_id)


def quotable(tx: Tx, text: str) -> str:
    """Masked before it is cut, so that no half of a secret is left. An unsaved /secret has no mask, so it goes."""
    return "/secret" if may_hold_secret(text) else tx.mask(text)[:LONGEST_QUOTE]


def quotes_parent(message: Incoming) -> bool:
    """Every message in a thread may quote the one that it hangs from, which is in the outer chat."""
    return bool(message.quote and message.chat.thread and message.quote.id == message.chat.thread)
