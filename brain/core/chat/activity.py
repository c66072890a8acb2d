"""Which conversation a chat is in, and whether more is to come of either."""

from brain.core.base.chats import Chat
from brain.core.chat import outbox, pauses, prompts, received
from brain.core.store import conversations, turns
from brain.core.store.clock import likeliest
from brain.core.store.conversations import IDLE_SECONDS, Conversation
from brain.core.store.database import Tx


def current(tx: Tx, chat: Chat, quoted: int | None = None) -> Conversation:
    """The conversation that a message in this chat joins. A long silence ends one, unless it is quoted."""
    bound, now = conversations.bound_to(tx, chat), likeliest(tx.now, tx.believed)
    if bound and ((bound.title and now - bound.active_at < IDLE_SECONDS) or is_busy(tx, bound.id)):
        return bound
    old = conversations.find(tx, quoted)
    if old and old.kind == "chat" and old.chat == chat:
        chosen = old
    elif bound and not bound.title:
        return bound
    else:
        chosen = conversations.create(tx, chat)
        if bound:
            pauses.note(tx, bound, chosen)
    conversations.bind(tx, chat, chosen.id)
    return chosen


def is_busy(tx: Tx, conversation: int) -> bool:
    working = turns.open_turn(tx, conversation) or conversations.has_entries(tx, conversation)
    return bool(working or prompts.waiting(tx, conversation=conversation))


def more_is_coming(tx: Tx, chat: Chat) -> bool:
    """Whether more will be sent to the chat without a further message from it."""
    if outbox.next_for(tx, chat) or chat in received.waiting_chats(tx):
        return True
    working = {each.id for each in conversations.working(tx) if each.chat == chat and not each.grantee}
    askers = (conversations.get(tx, card.conversation) for card in prompts.waiting(tx) if card.conversation)
    waiting_for_owner = {number for asker in askers for number in (asker.id, asker.parent)}
    return bool(working - waiting_for_owner)
