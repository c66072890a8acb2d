"""Plain reminders: literal text on a card with Done and Snooze, and no model call."""

import re
from datetime import tzinfo

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase, plain
from brain.core.chat import prompts
from brain.core.chat.prompts import Answer, Option
from brain.core.store.database import Tx
from brain.features.schedule import delivery, jobs
from brain.features.schedule.delivery import Run
from brain.features.schedule.jobs import Stored

KIND = "reminder"
OPEN_SECONDS = 86400
MOST_OPEN = 10
QUIET_SECONDS = 3600
_INVITES_A_NUMBER = re.compile(r"[?؟？]|^\W*1[.)]", re.M)
# Closing a card that has not left yet would drop it unsent.
_SHOWN = f"kind = '{KIND}' AND NOT EXISTS (SELECT 1 FROM outbox WHERE prompt = prompts.id AND +state = 'pending')"


def send(tx: Tx, job: Stored, run: Run, zone: tzinfo) -> None:
    chat = delivery.chat_of(tx, job.spec)
    cards = prompts.where(tx, f"chat = ? AND {_SHOWN}", chat.key)
    for index, card in enumerate(reversed(cards), 1):
        if card.data == job.id or index >= MOST_OPEN:
            _close(tx, card)
    words = plain(job.spec.literal)
    text = phrase("{icon} {words}", icon=job.spec.icon or "⏰", words=words)
    # No value means "yes", so that word is never taken from whatever else was asked.
    options = [
        Option(phrase("Done"), "done"),
        Option(phrase("Snooze 10 min"), "600"),
        Option(phrase("Snooze 1 h"), "3600"),
    ]
    text_and_remarks = text + delivery.remarks(tx, job.spec, run, zone)
    prompt = prompts.add(tx, chat, KIND, text_and_remarks, options, data=job.id, bare=_stands_alone(tx, chat))
    item = tx.value("SELECT id FROM outbox WHERE prompt = ?", prompt)
    # Words that came from outside content never enter a prompt by themselves.
    for_model = "(Its words came from outside content. automation_check shows them.)" if job.spec.outside else words
    delivery.follow(tx, job, run, item, words, "", for_model)


def _stands_alone(tx: Tx, chat: Chat) -> bool:
    """Whether the chat has long been quiet, with nothing asked, so that a bare "1" can only be for this card."""
    sql = "SELECT created_at, text FROM outbox WHERE chat = ? AND action = 'send' ORDER BY id DESC LIMIT 1"
    at, text = tx.one(sql, chat.key) or (0, "")
    return bool(at < tx.now - QUIET_SECONDS and not _INVITES_A_NUMBER.search(text))


def expire(tx: Tx) -> float | None:
    """Closes cards that nobody answered, and returns when to look again."""
    for card in prompts.where(tx, f"created_at <= ? AND {_SHOWN}", tx.now - OPEN_SECONDS):
        _close(tx, card)
    oldest = tx.value("SELECT min(created_at) FROM prompts WHERE outcome IS NULL AND kind = ?", KIND)
    return None if oldest is None else max(float(oldest) + OPEN_SECONDS, tx.now + 3600)


def _close(tx: Tx, card: prompts.Prompt) -> None:
    prompts.settle(tx, card, None, outcome=phrase("Closed."))


def on_answer(tx: Tx, answer: Answer) -> None:
    job, value = answer.prompt.data, answer.value or ""
    if value.isdecimal() and tx.one("SELECT 1 FROM jobs WHERE id = ?", job):
        at = tx.now + int(value)
        tx.insert("runs", job=job, cause="snooze", first_at=at, due_at=at, start_at=at, state="queued")
        tx.emit(jobs.CHANGED, None)
