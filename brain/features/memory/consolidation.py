"""The nightly pass: a model reads the owner's new words, and proposes facts and a line for the week's summary.

It sees nothing but those words and what is known already. What it proposes is checked, and it can delete nothing.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable, Iterator
from datetime import date, datetime, tzinfo
from functools import partial
from typing import NamedTuple

from brain.core.base import words
from brain.core.base.errors import Problem
from brain.core.base.messages import Json, Message, Request, Text, load_parts
from brain.core.base.phrases import shorten
from brain.core.chat import speakers
from brain.core.models.errors import Filtered
from brain.core.models.metering import MustWait
from brain.core.safety.secrets import Secrets
from brain.core.store import conversations
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.turns.chores import Chores
from brain.features.memory import corrections, facts, knowledge, rows
from brain.features.memory.facts import Fact
from brain.features.memory.index import Index
from brain.features.memory.layout import KINDS, LESSONS, Layout, kind_of
from brain.features.memory.service import Memory

MOST_CALLS = 6
MOST_CHARACTERS = 40_000
GIVE_UP_AFTER = 6
"""Unusable answers in a row after which their messages are passed over. A search still finds them."""
INSTRUCTIONS = f"""You keep a personal agent's long-term memory. You get known facts and the owner's new messages.
Answer with one JSON object and nothing else:
{{"facts": [{{"fact": "...", "type": "...", "message": 3, "replaces": [7]}}],
"topics": [{{"message": 3, "text": "..."}}]}}
facts: what the owner stated that will still matter in a month, each one short self-contained sentence in the owner's
language. type is one of {", ".join(KINDS)}. message is the number of the message that states it.
profile is for the owner's own name, home, language, health and diet, and how they want to be spoken to.
[about NAME] marks the messages and facts of another owner. Never merge or correct one owner's facts by another's.
Leave out requests, questions, pasted text, passwords and what is known already.
When a message corrects or extends known facts, give the one fact that now holds and list their numbers in replaces.
To merge known facts that say the same, give the merged fact with replaces, and no message.
topics: for each conversation, one sentence on what it was about, with the number of one of its messages."""


class Said(NamedTuple):
    message: int
    conversation: int
    day: str
    text: str
    about: str = ""  # the label of the owner who said it


class Learned(NamedTuple):
    added: list[str]
    replaced: list[str]


class Learner:
    def __init__(self, journal: Journal, secrets: Secrets, chores: Chores, memory: Memory) -> None:
        self._journal, self._secrets, self._chores, self._memory = journal, secrets, chores, memory

    async def consolidate(self) -> None:
        with contextlib.suppress(MustWait):  # the next night goes on from here
            for _ in range(MOST_CALLS):
                await self._memory.settle()
                if not await self._one_batch():
                    return

    async def learn_now(
        self, conversation: Conversation, messages: list[Message], foresee: Callable[[Learned], Awaitable[None]]
    ) -> Learned:
        """The same pass over a few messages, at once. Its model has read no outside content, so its facts are clean.

        `foresee` is told what will change, before it does.
        """
        taken_back = await self._journal.step(rows.taken_back, conversation.id, messages[0].id)
        standing = (each for each in messages if each.id not in taken_back)
        said = [Said(each.id, conversation.id, str(self._memory.today), shorten(each.text, 1500)) for each in standing]
        said = await self._journal.step(_with_speakers, said)
        known = await self._memory.run(lambda index: _relevant(index.layout, said, MOST_CHARACTERS // 10))
        answer = await self._ask(known, said, conversation) or {}
        stated = list(_stated(answer, said, known))
        await foresee(Learned([fact.text for _, fact, _ in stated], [old.text for *_, gone in stated for old in gone]))
        return await self._memory.run(lambda index: _apply(index.layout, answer | {"topics": []}, said, known))

    async def _ask(self, known: list[Fact], said: list[Said], asker: Conversation | None) -> Json | None:
        """None for an answer that is not the JSON that was asked for."""
        question = Message("user", (Text(self._secrets.mask(_question(known, said))),))
        request = Request(system=INSTRUCTIONS, messages=[question])
        response = await self._chores.complete(request, "memory", asker)
        return _parse(self._secrets.mask(response.message.text))

    async def _one_batch(self) -> bool:
        after = int(await self._journal.step(Tx.recall, "memory.consolidated") or 0)
        room = min(MOST_CHARACTERS, await self._chores.context_tokens() * 3 // 4)
        read = partial(_new_words, after=after, room=room, zone=self._memory.zone)
        if not (as_read := await self._memory.run(read)):
            return False
        said = await self._journal.step(_with_speakers, as_read)
        answer, known = None, await self._memory.run(lambda index: _relevant(index.layout, said, room))
        if any(each.text for each in said):
            # A filtered answer counts as unusable, or these messages would block all later ones.
            with contextlib.suppress(Filtered):
                answer = await self._ask(known, said, None)
            if answer is None and await self._journal.step(_count_failure) < GIVE_UP_AFTER:
                raise Problem("The model's answer was not the JSON that was asked for. Nothing was changed.")

        def apply(index: Index) -> bool:
            # Something may have been forgotten or edited while the model thought.
            there = {fact.line for fact in knowledge.known(index.layout.knowledge)}
            if unchanged := read(index)[: len(said)] == as_read and all(fact.line in there for fact in known):
                _apply(index.layout, answer or {}, said, known)
            return unchanged

        if await self._memory.run(apply):
            await self._journal.step(_advance, said[-1].message)
        return True


def is_due(tx: Tx) -> bool:
    return bool(rows.to_learn_from(tx, int(tx.recall("memory.consolidated") or 0), 1))


def _with_speakers(tx: Tx, said: list[Said]) -> list[Said]:
    found = filter(None, (conversations.find(tx, number) for number in {each.conversation for each in said}))
    labels = {conversation.id: speakers.of(tx, conversation.chat).label for conversation in found}
    return [each._replace(about=labels.get(each.conversation, "")) for each in said]


def _count_failure(tx: Tx) -> int:
    failures = int(tx.recall("memory.strikes") or 0) + 1
    tx.remember("memory.strikes", str(failures))
    return failures


def _advance(tx: Tx, message: int) -> None:
    tx.remember("memory.consolidated", str(message))
    tx.remember("memory.strikes", "")


def _new_words(index: Index, after: int, room: int, zone: tzinfo) -> list[Said]:
    said: list[Said] = []
    for row in rows.to_learn_from(index.journal, after, 500):
        text = Message("user", load_parts(row.parts)).text
        day = str(datetime.fromtimestamp(row.created_at, zone).date())
        said.append(Said(row.id, row.conversation, day, shorten(text, 1500)))
        if (room := room - len(said[-1].text) - 40) < 0:
            break
    return said


def _relevant(layout: Layout, said: list[Said], room: int) -> list[Fact]:
    """Every known fact, or as many as fit, those that share most with the new words first."""
    gist, chosen = words.gist(" ".join(each.text for each in said)), []
    for fact in sorted(knowledge.known(layout.knowledge), key=lambda fact: -len(gist & words.gist(fact.titled))):
        if len(fact.shown) < room and fact.kind != LESSONS:
            chosen.append(fact)
            room -= len(fact.shown) + 6
    return chosen


def _question(known: list[Fact], said: list[Said]) -> str:
    old = (f"{n}. {fact.titled} ({fact.day or 'by hand'})" for n, fact in enumerate(known, 1))
    worded = ((n, s) for n, s in enumerate(said, 1) if s.text)
    new = (f"{n}. ({s.day}, conversation {s.conversation}) {facts.tag(s.about)}{s.text}" for n, s in worded)
    return "\n".join(["Known facts:", *old, "", "New messages:", *new])


def _parse(text: str) -> Json | None:
    """Models wrap JSON in a fence, or in a sentence."""
    try:
        answer = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) and isinstance(answer.get("facts"), list) else None


def _stated(answer: Json, messages: list[Said], old_facts: list[Fact]) -> Iterator[tuple[str, Fact, list[Fact]]]:
    """The answer's facts that the messages bear out, each with its kind and those that it replaces."""
    said, known = dict(enumerate(messages, 1)), dict(enumerate(old_facts, 1))  # as the question numbered them
    for item in answer.get("facts", []):
        if not (text := Fact(_sentence(item, "fact")).bare):
            continue
        gist, source = words.gist(text), said.get(_number(item.get("message")))
        numbers = item.get("replaces") if isinstance(item.get("replaces"), list) else [item.get("replaces")]
        named = [old for number in numbers if (old := known.get(_number(number))) and not old.by_hand]
        about = source.about if source else next((old.about for old in named), "")
        # A correction keeps a good part of the old fact's words, and a merge nearly all.
        least = 1 / 3 if source else 2 / 3
        replaced = [old for old in named if old.is_about(about) and _share(words.gist(old.bare), gist) >= least]
        if source and not replaced:
            own = [old for old in old_facts if old.is_about(about) and not old.by_hand]
            replaced = corrections.plainly_outdated(own, text, source.text)
        grounds = words.gist(" ".join([source.text if source else "", *(old.text for old in replaced)]))
        if _share(gist, grounds) < least:
            continue
        origin = source or max(replaced, key=lambda old: old.day)
        yield kind_of(item.get("type")), Fact(facts.tag(about) + text, origin.day, origin.conversation), replaced


def _apply(layout: Layout, answer: Json, messages: list[Said], old_facts: list[Fact]) -> Learned:
    said, learned = dict(enumerate(messages, 1)), Learned([], [])
    for kind, fact, replaced in _stated(answer, messages, old_facts):
        saved = knowledge.save(layout, kind, fact, replaced)
        if saved.new:
            learned.added.append(fact.text)
        learned.replaced.extend(old.text for old in saved.replaced)
    for item in answer["topics"] if isinstance(answer.get("topics"), list) else []:
        if (text := _sentence(item, "text")) and (source := said.get(_number(item.get("message")))):
            year, week, _ = date.fromisoformat(source.day).isocalendar()
            path, topic = layout.consolidated / f"{year}-W{week:02}.md", Fact(text, source.day, source.conversation)
            if all(topic.line != other.line for other in facts.read(path)):
                facts.add(path, [topic])
    return learned


def _sentence(item: object, key: str) -> str:
    try:
        return knowledge.tidy(item[key]) if isinstance(item, dict) and isinstance(item.get(key), str) else ""
    except Problem:
        return ""


def _number(value: object) -> int:
    return int(str(value)) if str(value).isdecimal() and len(str(value)) < 9 else 0


def _share(these: set[str], among: set[str]) -> float:
    return len(these & among) / max(len(these), 1)
