"""What Wolfeel offers unasked. It is rare, follows the answer, and may be ignored."""

from brain.core.base.phrases import phrase
from brain.core.base.settings import Setting, Settings, yes_or_no
from brain.core.chat import prompts, speakers
from brain.core.chat.channels import Channels
from brain.core.chat.prompts import Answer, Option
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.turns.control import Ended

DAY = 86400
DAYS_AFTER_A_NO = 14
SUGGESTIONS = Setting(
    "SUGGESTIONS",
    "Whether Wolfeel offers, unasked, to fill your profile or to keep a lesson or a procedure.",
    True,
    yes_or_no,
)


def is_due(tx: Tx, settings: Settings, conversation: Conversation, kind: str) -> bool:
    """Whether this person may be offered something of the kind now."""
    is_private = conversation.kind == "chat" and not conversation.is_group and not tx.recall("household")
    return is_private and settings[SUGGESTIONS] and float(tx.recall(_key(tx, conversation, kind)) or 0) <= tx.now


def put_off(tx: Tx, conversation: Conversation, kind: str, days: float) -> None:
    tx.remember(_key(tx, conversation, kind), str(tx.now + days * DAY))


def is_in_a_chat_app(channels: Channels, ended: Ended) -> bool:
    """In a terminal, a script may be reading the answer."""
    channel = channels.get(ended.conversation.chat.channel)
    return bool(channel and not channel.capabilities.attended)


def has_the_floor(tx: Tx, ended: Ended) -> bool:
    """Whether the owner's next "yes" could be meant for nothing else."""
    cards = [card for card in prompts.shown_in(tx, ended.conversation.chat) if card.conversation]
    is_question = any(mark in ended.text for mark in "?؟？")
    return ended.ending == "done" and not (cards or is_question or ended.conversation.planning)


def propose(tx: Tx, ended: Ended, kind: str, text: str, data: object, days: float) -> None:
    """Any other message of the owner's withdraws the card."""
    conversation = ended.conversation
    options = [Option(phrase("Keep it"), "yes"), Option(phrase("No, thanks"), "no")]
    prompts.add(tx, conversation.chat, kind, text, options, conversation=conversation.id, data=data)
    put_off(tx, conversation, kind, days)


def is_accepted(tx: Tx, answer: Answer, conversation: Conversation) -> bool:
    if answer.value == "no":
        put_off(tx, conversation, answer.prompt.kind, DAYS_AFTER_A_NO)
    return answer.value == "yes"


def _key(tx: Tx, conversation: Conversation, kind: str) -> str:
    return f"suggest.{kind}.{speakers.of(tx, conversation.chat).label}"
