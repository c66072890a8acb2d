"""Many jobs at once: choosing them by lists and ranges, and deleting them after a card that names them."""

import json
import re
import unicodedata
from datetime import tzinfo

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase, plain
from brain.core.chat import activity, outbox, prompts
from brain.core.chat.prompts import Answer, Option
from brain.core.store.database import Event, Journal, Tx
from brain.features.schedule import jobs, reports, undoing
from brain.features.schedule.jobs import Stored
from brain.features.schedule.scheduler import Scheduler

KIND = "jobs"
_ALL = re.compile(r"\*|everything|all(?: of them| (?:my |the )?jobs)?")
_ITEM = re.compile(r"#?(\d{1,9})(?:(?:\s*(?:[-‐-―−]|\.\.\.?)\s*|\s+(?:to|through)\s+)#?(\d{1,9}))?")
_BETWEEN = re.compile(r"[\s,;،、&+.]+|and|jobs?")

CONFIRMED = Event[None]()


def select(tx: Tx, typed: str) -> list[Stored]:
    """At least one job. A number that is no job's is taken for a slip, and a range may have gaps."""
    text = _tidy(typed)
    if _ALL.fullmatch(text):
        chosen = jobs.between(tx)
    elif _ITEM.search(text) and not _BETWEEN.sub("", _ITEM.sub("", text)):
        spans = _ITEM.findall(text)
        if backwards := [f"{first}-{last}" for first, last in spans if last and int(last) < int(first)]:
            raise Problem(phrase("{range} runs backwards. Write the smaller number first.", range=backwards[0]))
        found = (jobs.between(tx, int(a), int(b)) if b else [jobs.find(tx, str(int(a)))] for a, b in spans)
        chosen = list({job.id: job for some in found for job in some}.values())
    else:
        chosen = [jobs.find(tx, typed)]
    if not chosen:
        raise Problem(phrase("There are no such jobs. /jobs lists them, with their numbers."))
    return chosen


def is_a_span(typed: str) -> bool:
    """Whether it may mean more jobs than were named one by one."""
    return bool(_ALL.fullmatch(text := _tidy(typed)) or any(last for _, last in _ITEM.findall(text)))


def _tidy(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).lower().strip(" .")


def ask_to_delete(tx: Tx, chat: Chat, chosen: list[Stored], zone: tzinfo) -> None:
    """The card holds the jobs as they are now, so one that is added or rewritten before the answer stays."""
    prompts.withdraw(tx, kind=KIND, chat=chat.key)
    text = phrase("Delete these jobs?\n\n{jobs}", jobs=reports.lines(tx, chosen, zone))
    options = [Option(phrase("Delete them ({count})", count=len(chosen)), "yes"), Option(phrase("Keep them"), "no")]
    here, data = activity.current(tx, chat).id, [[job.id, job.fingerprint] for job in chosen]
    prompts.add(tx, chat, KIND, text, options, conversation=here, data=data)


def on_answer(tx: Tx, answer: Answer) -> None:
    if answer.value == "yes":
        # The file is written after this step, so the list waits here in case of a crash.
        before = undoing.states(tx, (job for job, _ in answer.prompt.data))
        tx.remember(f"jobs.deleting.{answer.prompt.id}", json.dumps([answer.chat.key, answer.prompt.data, before]))
        tx.emit(CONFIRMED, None)
    elif answer.value == "no":
        outbox.add(tx, answer.chat, phrase("Kept."))


async def delete_confirmed(journal: Journal, scheduler: Scheduler) -> None:
    for name, saved in (await journal.step(Tx.recall_all, "jobs.deleting.")).items():
        chat, listed, before = json.loads(saved)
        await scheduler.reload()
        unchanged, kept = await journal.step(_split_by_change, listed)
        try:
            await scheduler.delete(*unchanged)
            said = phrase("Jobs deleted: {count}.", count=len(listed) - len(kept))
            if kept:
                said = phrase("{said} I kept {jobs}, changed since I asked.", said=said, jobs=", ".join(map(str, kept)))
        except Problem as problem:
            said = plain(problem)
        await journal.step(_finish, name, Chat.from_key(chat), said, before)


def _split_by_change(tx: Tx, listed: list[tuple[int, str]]) -> tuple[list[Stored], list[int]]:
    fingerprints = dict(listed)
    there = [job for job in jobs.between(tx, min(fingerprints), max(fingerprints)) if job.id in fingerprints]
    changed = [job.id for job in there if job.fingerprint != fingerprints[job.id]]
    return [job for job in there if job.id not in changed], changed


def _finish(tx: Tx, name: str, chat: Chat, said: str, before: undoing.States) -> None:
    tx.forget(name)
    gone = [(job, old) for job, old in before if not undoing.state(tx, job)]
    undoing.answer_command(tx, chat, said, gone)
