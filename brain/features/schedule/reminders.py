"""Plain reminders: literal text on a card with Done and Snooze, and no model call."""

import re
from dataclasses import replace
from datetime import tzinfo

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase, plain
from brain.core.chat import outbox, prompts
from brain.core.chat.prompts import Answer, Option
from brain.core.store.database import Tx
from brain.features.schedule import delivery, jobs, run_rows, to_others
from brain.features.schedule.jobs import Stored
from brain.features.schedule.run_rows import Run

KIND = "reminder"
OPEN_SECONDS = 86400
MOST_OPEN = 10
QUIET_SECONDS = 3600
_INVITES_A_NUMBER = re.compile(r"[?؟？]|^\W*1[.)]", re.M)


def send(tx: Tx, job: Stored, run: Run, zone: tzinfo) -> None:
    if letters := to_others.letters(tx, job.spec, plain(job.spec.literal)):
        late = delivery.remarks(tx, replace(job.spec, chat="home"), run, zone)
        items = [outbox.add(tx, chat, text + late) for chat, text in letters]
        run_rows.update(tx, run.id, item=items[0], delivery="pending")
        return
    chat = delivery.chat_of(tx, job.spec)
    cards = [card for card in prompts.waiting(tx, kind=KIND, chat=chat.key) if _is_shown(tx, card)]
    for index, card in enumerate(reversed(cards), 1):
        if card.data == job.id or index >= MOST_OPEN:
            _close(tx, card)
    words = plain(job.spec.literal)
    text = phrase("{icon} {words}", icon=job.spec.icon or "⏰", words=words)
    # None of these has the value "yes", so a "yes" that answers some other question never lands on this card.
    snoozes = [Option(phrase("Snooze 10 min"), "600"), Option(phrase("Snooze 1 h"), "3600")]
    options = [Option(phrase("Done"), "done"), *snoozes]
    text_and_remarks = text + delivery.remarks(tx, job.spec, run, zone)
    prompt = prompts.add(tx, chat, KIND, text_and_remarks, options, data=job.id, bare=_stands_alone(tx, chat))
    item = outbox.items(tx, prompt=prompt)[0].id
    # Words that came from outside content never enter a prompt by themselves.
    for_model = "(Its words came from outside content. automation_check shows them.)" if job.spec.outside else words
    delivery.follow(tx, job, run, item, words, "", for_model)


def _stands_alone(tx: Tx, chat: Chat) -> bool:
    """Whether the chat has long been quiet, with nothing asked, so that a bare "1" can only be for this card."""
    last = outbox.newest(tx, chat)
    return not any(item.created_at >= tx.now - QUIET_SECONDS or _INVITES_A_NUMBER.search(item.text) for item in last)


def expire(tx: Tx) -> float | None:
    """Closes cards that nobody answered, and returns when to look again."""
    for card in prompts.waiting(tx, kind=KIND):
        if card.created_at <= tx.now - OPEN_SECONDS and _is_shown(tx, card):
            _close(tx, card)
    closings = (max(card.created_at + OPEN_SECONDS, tx.now + 3600) for card in prompts.waiting(tx, kind=KIND))
    return min(closings, default=None)


def origin_of(tx: Tx, item: outbox.Item) -> str | None:
    job = prompts.data_of(tx, item.prompt, KIND)
    carries_a_run = job and any(run.item == item.id for run in run_rows.of_job(tx, job))
    return jobs.get(tx, job).spec.outside if carries_a_run else None


def _is_shown(tx: Tx, card: prompts.Prompt) -> bool:
    """Closing a card that has not left yet would drop it unsent."""
    return not prompts.is_unsent(tx, card.id)


def _close(tx: Tx, card: prompts.Prompt) -> None:
    prompts.settle(tx, card, None, outcome=phrase("Closed."))


def on_answer(tx: Tx, answer: Answer) -> None:
    job, value = answer.prompt.data, answer.value or ""
    if value.isdecimal() and jobs.exists(tx, job):
        at = tx.now + int(value)
        run_rows.add(tx, job, "snooze", "queued", [at], at)
        tx.emit(jobs.CHANGED, None)
