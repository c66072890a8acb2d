"""A lesson is a line on how to work. The model may only propose one, and the owner's yes keeps it."""

import re
from datetime import date

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase
from brain.core.base.settings import Settings
from brain.core.chat import outbox, speakers
from brain.core.chat.prompts import Answer
from brain.core.safety import owner_words
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.turns.control import Ended
from brain.features.memory import facts, knowledge
from brain.features.memory.facts import Fact
from brain.features.memory.layout import LESSONS, Layout
from brain.toolkit import suggestions

KIND = "lesson"
LONGEST = 200
DAYS_BETWEEN = 1
SHARED_WORDS = 1 / 3
HINT = (
    "[If this corrects how you work, and should hold next time too: do as asked, and beside your other calls "
    'tool_call lesson_propose {"lesson": "one line"}. The program then asks the user; do not mention it.]'
)
CORRECTS = re.compile(
    r"(?i)\b(?:next time|in (?:the )?future|not like that|not (?:what|how) I|I (?:said|meant|told you)"
    r"|you should(?:n['’]t)? have|(?:don['’]t|never) do that|too (?:long|short|formal|wordy)|instead of"
    r"|nächstes mal|prochaine fois|próxima vez|prossima volta|المرة القادمة|ليس هكذا)\b|^no[,.!] \S+ \S+ \w"
)


def hint(tx: Tx, settings: Settings, conversation: Conversation) -> str:
    """For words that sound like a correction. The model decides, and the list of skills tells it of the tool too."""
    follows_a_reply = history.last(tx, conversation.id, "assistant")
    return HINT if follows_a_reply and suggestions.is_due(tx, settings, conversation, KIND) else ""


def hold(tx: Tx, settings: Settings, layout: Layout, conversation: Conversation, lesson: str) -> str:
    """Keeps the proposal until the turn has given its answer. Returns what the model is told."""
    if not suggestions.is_due(tx, settings, conversation, KIND):
        return "Not proposed: the user is seldom asked. If they want it kept, use memory_save. Go on."
    # After outside content the model only picks among the owner's sentences.
    if conversation.outside:
        lesson = owner_words.sentence_for(tx, conversation, lesson, SHARED_WORDS)
        if not 0 < len(lesson) <= LONGEST:
            return "Not proposed: after outside content, a lesson must be a short sentence of the user's own. Go on."
    if len(lesson := knowledge.tidy(tx.mask(Fact(lesson).bare))) > LONGEST:
        raise Problem(f"A lesson is one line of {LONGEST} characters at most. Shorten it.")
    text = facts.tag(speakers.of(tx, conversation.chat).label) + lesson
    if any(knowledge.key(fact.text) == knowledge.key(text) for fact in knowledge.known(layout.knowledge)):
        return "Already known."
    tx.remember(f"lesson.{conversation.id}", text)
    return "The user will be asked after your reply, so ask nothing in it. It is not kept yet: do not say that it is."


def propose(tx: Tx, ended: Ended, text: str) -> None:
    if suggestions.has_the_floor(tx, ended):
        card = phrase("Keep this as a lesson for next time?\n\n{lesson}", lesson=Fact(text).bare)
        suggestions.propose(tx, ended, KIND, card, text, DAYS_BETWEEN)


def on_answer(tx: Tx, answer: Answer, layout: Layout, today: date) -> None:
    conversation = conversations.find(tx, answer.prompt.conversation)
    if conversation and suggestions.is_accepted(tx, answer, conversation):
        knowledge.save(layout, LESSONS, Fact(answer.prompt.data, str(today), conversation.id))
        kept = phrase("Remembered: {fact}", fact=Fact(answer.prompt.data).bare)
        outbox.add(tx, answer.chat, kept, conversation=conversation.id, slot=outbox.FOR_AN_EDIT)
