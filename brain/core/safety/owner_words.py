"""The owner's own words, taken whole. The model can choose among them, and can add nothing to them."""

import math
import re

from brain.core.base.messages import Message
from brain.core.safety import links
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

RECENT_MESSAGES = 6
SHORT_MESSAGE = 160
"""One of up to this many characters is never cut, since its next sentence may take the last one back."""
# A line break ends no sentence: a list's items mean nothing without the line above them.
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{4}[.!])\s+(?=[^\sa-z])|(?<=[?؟])\s+|(?<=[。！？])")


def recent(tx: Tx, conversation: int, most: int = RECENT_MESSAGES) -> list[Message]:
    """The latest messages that hold the owner's words, or a job's instruction. The newest is last."""
    return [row.message for row in reversed(history.by_owner(tx, conversation, most))]


def sentence_for(tx: Tx, conversation: Conversation, text: str, share: float = 1) -> str:
    """The owner's sentence that has this share of the text's keywords, or "". It is kept in the text's place.

    The comparison only picks a sentence. Nothing of the text is trusted for being like one.
    """
    from brain.core.base.words import gist

    if conversation.kind != "chat" or not (wanted := gist(text)):
        return ""
    said = [each for message in recent(tx, conversation.id) for each in _sentences(message.text)]
    best = max(reversed(said), key=lambda sentence: len(wanted & gist(sentence)), default="")
    missing = wanted - gist(best)
    exact = links.addresses(text) <= links.addresses(best) and not any(re.search(r"\d", word) for word in missing)
    return best if exact and len(missing) <= (1 - share) * len(wanted) + 1e-9 else ""


def bits(tx: Tx, conversation: Conversation, query: str) -> float | None:
    """What a query made of the words of the owner's request could convey besides them. None for any other query."""
    request = " ".join(message.text for message in recent(tx, conversations.root(tx, conversation.id), 1))
    written = {*request.split(), *re.findall(r"\w+", request)}
    spellings = {spelling for word in written for spelling in (word, word.lower(), word.capitalize())}
    words = query.split(" ")
    return len(words) * math.log2(len(spellings) + 1) if spellings.issuperset(words) else None


def says_more(sentence: str, text: str, spare: int) -> bool:
    """Whether the sentence has more than `spare` keywords beyond the text's, and so may hold another errand."""
    from brain.core.base.words import gist

    return sum(len(word) > 2 for word in gist(sentence) - gist(text)) > spare


def _sentences(message: str) -> list[str]:
    pieces = [message] if len(message) <= SHORT_MESSAGE else _SENTENCE_END.split(message)
    return [piece.strip() for piece in pieces if piece.strip()]
