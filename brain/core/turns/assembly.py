"""Builds what the model reads. Between compactions a request only grows at its end, so that caches keep hitting."""

import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brain.core.base.home import Home
from brain.core.base.messages import Message, Note, Request, Text
from brain.core.base.settings import Settings, owner_zone
from brain.core.chat import speakers
from brain.core.chat.speakers import Speaker
from brain.core.models import tokens
from brain.core.models.client import Attempt
from brain.core.models.providers import Model, Quirk
from brain.core.models.size import is_small
from brain.core.safety.secrets import Secrets
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import Conversation, Entry
from brain.core.store.database import Journal, Tx
from brain.core.tools.limits import ToolLimits
from brain.core.tools.offers import Offers
from brain.core.tools.registry import Registry
from brain.core.tools.search import Match
from brain.core.turns import compaction_view, control, instructions, offering

CONVERSATIONS_IN_MEMORY = 32
FILLED = 0.8  # of a model's window; the rest is for its answer
# No model's window is smaller, so the refusal of a shorter request teaches nothing.
SMALLEST_WINDOW = 3000
Sections = Callable[[Conversation], Awaitable[Mapping[str, str]]]
Standing = Callable[[Tx, Conversation], Mapping[str, str]]
NoteSource = Callable[[Conversation, str], Awaitable[str]]


class Prefix(NamedTuple):
    body: str  # the system prompt and the tool list; "" leaves them as they are
    digests: dict[str, str]  # of each section, by its title


@dataclass(frozen=True, kw_only=True)
class NextRequest:
    """A conversation's next request, and its size. Tokens are estimates, except in `tokens`."""

    request: Request
    prefix: str
    summary: int
    newest: int
    version: object
    prefix_tokens: int
    history_tokens: int
    scales: dict[str, float]  # for the model that answered last, its count of tokens over the estimate
    refused: dict[str, int]  # for a model, the smallest request that was too long for it

    def tokens(self, model: Model) -> int:
        return round((self.prefix_tokens + self.history_tokens) * self.scales.get(model.name, 1))

    def room(self, model: Model) -> int:
        """How long the history may grow."""
        window = model.context_tokens / self.scales.get(model.name, 1)
        window = min(window, self.refused.get(model.name, window))
        return int(max(window * FILLED - self.prefix_tokens, window / 8))

    def note_overflow(self, model: Model) -> None:
        """The model's window is smaller than its settings say, so this conversation keeps below it from now on."""
        if (size := self.prefix_tokens + self.history_tokens) >= SMALLEST_WINDOW:
            self.refused[model.name] = size

    def record(self, tx: Tx, turn: turns.Turn, sent: Attempt) -> None:
        tx.insert(
            "requests",
            conversation=turn.conversation,
            turn=turn.id,
            at=tx.now,
            model=sent.model.name,
            quirks=sent.model.quirks.value,
            prefix=self.prefix,
            summary=self.summary,
            newest=self.newest,
            checksum=sent.checksum,
            estimate=self.prefix_tokens + self.history_tokens,
            counted=sent.usage.input,
        )


class Sent(NamedTuple):
    """A row of `requests`, which explains the fields."""

    id: int
    conversation: int
    turn: int
    at: float
    model: str
    quirks: int
    prefix: str
    summary: int
    newest: int
    checksum: int
    estimate: int
    counted: int


class Assembly:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        journal: Journal,
        secrets: Secrets,
        registry: Registry,
        limits: ToolLimits,
        *,
        sections: Sequence[Sections],
        standing: Sequence[Standing],
        notes: Sequence[NoteSource],
    ) -> None:
        self._home, self._settings, self._journal, self._secrets = home, settings, journal, secrets
        self._registry, self._offering = registry, offering.Offering(journal, limits)
        self._more_sections, self._standing, self._notes = sections, standing, notes
        self._cached: OrderedDict[int, NextRequest] = OrderedDict()

    async def absorb(self, conversation: Conversation, turn: turns.Turn, entries: list[Entry], model: Model) -> None:
        """Takes in waiting entries, together with notes of the time and of whatever else has changed."""
        now, zone = self._journal.clock.now(), owner_zone(self._settings)
        notes = [instructions.clock(now, zone)]
        entries = instructions.dated(entries, now, zone)
        words = "\n".join(part.text for entry in entries for part in entry.parts if isinstance(part, Text))
        await self._refresh_skills()
        speaker, body, unseen = await self._journal.step(self._before_absorbing, conversation)
        offers = self._offers(conversation, model)
        sections = self._sections(offers, model, speaker)
        matches = await self._offering.wanted(offers, conversation, entries)
        # A change between a small model and a capable one loses the cache anyway.
        if body and instructions.suits(body, offers):
            prefix, known = Prefix("", _digests(sections)), json.loads(conversation.sections_seen)
            changed = (title for title in sections if prefix.digests[title] != known.get(title))
            notes += [instructions.change(title, sections[title]) for title in changed]
        else:
            prefix = await self._prefix(conversation, model, offers, sections, matches)
        if conversation.planning:
            notes.append(instructions.PLANNING.text)
        if matches:
            listed = [tool.name for tool in instructions.load_prefix(prefix.body or body)[1]]
            earlier = (await self.next_request(conversation.id)).request.messages if body else []
            notes += filter(None, [offering.note(offers, model, matches, listed, [*earlier, *entries])])
        notes += unseen
        for annotate in self._notes:
            with self._journal.containing(annotate):
                notes += filter(None, [await annotate(conversation, words)])
        await self._journal.step(_absorb, turn, entries, notes, prefix)

    def _before_absorbing(self, tx: Tx, conversation: Conversation) -> tuple[Speaker, str, list[str]]:
        """Who writes, the prefix so far, and the instructions to tell."""
        body = stored_prefix(tx, conversation.prefix) if conversation.prefix else ""
        return _speaker(tx, conversation), body, self._unseen_instructions(tx, conversation)[0]

    async def renewed_request(self, conversation: Conversation, turn: turns.Turn) -> NextRequest:
        """A compaction or a change can come in the middle of a turn, with no message for a note to go with."""
        notes, upcoming = await self._journal.step(self._unseen_instructions, conversation)
        if not notes:
            return upcoming
        await self._journal.step(_append_notes, turn, notes)
        return await self.next_request(conversation.id)

    def _unseen_instructions(self, tx: Tx, conversation: Conversation) -> tuple[list[str], NextRequest]:
        """Of the features' own, with the request that lacks them.

        The history says what was told, so /undo or a compaction cannot leave that wrong.
        """
        standing = {title: text for source in self._standing for title, text in source(tx, conversation).items()}
        notes, upcoming = [], self._next_request(tx, conversation.id)
        for title, text in standing.items():
            start, version = f"[{title}, version ", instructions.digest(text)[:8]
            parts = (part for message in reversed(upcoming.request.messages) for part in reversed(message.parts))
            last = next((p.text for p in parts if isinstance(p, Note) and p.text.startswith(start)), "")
            if (text or last) and not last.startswith(start + version):
                notes.append(f"{start}{version}:]\n{text or 'None. What was told before no longer holds.'}")
        return notes, upcoming

    async def prefix(self, conversation: Conversation, model: Model) -> Prefix:
        """The system prompt and tool list as they are now, for a conversation's start and for each compaction."""
        await self._refresh_skills()
        offers, speaker = self._offers(conversation, model), await self._journal.step(_speaker, conversation)
        return await self._prefix(conversation, model, offers, self._sections(offers, model, speaker), [])

    async def _prefix(
        self, conversation: Conversation, model: Model, offers: Offers, sections: dict[str, str], matches: list[Match]
    ) -> Prefix:
        # The features' sections are not watched for changes, since counts that move with every call would be noise.
        parts = dict(sections)
        # Nor does a small model get them, since it would have to read its tools again whenever they differ.
        for more in () if offers.small else self._more_sections:
            with self._journal.containing(more):
                parts |= await more(conversation)
        rules = instructions.rules(self._home, offers)
        taken = len((rules + sections.get(instructions.SKILLS, "")).encode())
        tools = await self._offering.listed(offers, conversation, model, matches, taken)
        return Prefix(instructions.prefix(rules, tools, parts, offers), _digests(sections))

    def _offers(self, conversation: Conversation, model: Model) -> Offers:
        small, guided = is_small(self._settings, model), Quirk.GUIDED in model.quirks
        return Offers(registry=self._registry, group=conversation.is_group, small=small, guided=guided)

    async def _refresh_skills(self) -> None:
        if not self._registry.refreshing:  # A plugin that is slow to read holds up only the message that found it.
            await self._registry.refresh()

    def _sections(self, offers: Offers, model: Model, speaker: Speaker) -> dict[str, str]:
        group, small, first = offers.group, offers.small, not speaker.label
        window = model.context_tokens
        sections = instructions.sections(self._home, self._registry, window, group=group, small=small, first=first)
        return {title: self._secrets.mask(text) for title, text in sections.items()}

    async def next_request(self, conversation: int) -> NextRequest:
        return await self._journal.step(self._next_request, conversation)

    def _next_request(self, tx: Tx, conversation: int) -> NextRequest:
        """Only for a step that writes no message, since the cache would outlive a rollback."""
        built = self._read(tx, conversation, self._cached.pop(conversation, None))
        self._cached[conversation] = built
        if len(self._cached) > CONVERSATIONS_IN_MEMORY:
            self._cached.popitem(last=False)
        return built

    def _read(self, tx: Tx, conversation: int, last: NextRequest | None) -> NextRequest:
        now = conversations.get(tx, conversation)
        version = (now.revision, self._secrets.revision)
        if last and last.version == version:
            summary, read_to = last.summary, last.newest
            added = history.after(tx, conversation, read_to)
            messages, size = last.request.messages + added, last.history_tokens + tokens.in_messages(added)
        else:
            compacted = compaction_view.latest(tx, conversation)
            messages = compaction_view.view(self._home, compacted, compaction_view.originals(tx, compacted))
            # After /undo, no message may follow the cut, and those before it must not be read as new.
            summary, read_to, size = compacted.id, compacted.cut, tokens.in_messages(messages)
        body = stored_prefix(tx, now.prefix)
        sql = "SELECT model, 1.0 * counted / estimate FROM requests WHERE conversation = ? AND counted ORDER BY id DESC"
        # Some servers leave cached tokens out of their count, so a low one is not believed.
        scales = {model: min(max(scale, 0.75), 4) for model, scale in tx.all(f"{sql} LIMIT 1", conversation)}
        return NextRequest(
            request=build_request(conversation, body, messages),
            prefix=now.prefix,
            summary=summary,
            newest=max(read_to, messages[-1].id if messages else 0),
            version=version,
            prefix_tokens=tokens.in_text(body),
            history_tokens=size,
            scales=scales,
            refused=last.refused if last else {},
        )


def sent_requests(tx: Tx, number: int | None, conversation: int | None, most: int) -> list[Sent]:
    """The latest first. None stands for any."""
    sql = "SELECT * FROM requests WHERE id = coalesce(?, id) AND conversation = coalesce(?, conversation)"
    return [Sent(*row) for row in tx.all(f"{sql} ORDER BY id DESC LIMIT ?", number, conversation, most)]


def stored_prefix(tx: Tx, digest: str) -> str:
    body = tx.value("SELECT body FROM prefixes WHERE digest = ?", digest)
    return tx.mask(body or '{"system": "", "tools": []}')


def build_request(conversation: int, prefix: str, messages: list[Message]) -> Request:
    system, tools = instructions.load_prefix(prefix)
    return Request(system=system, messages=messages, tools=tools, cache_key=f"wolfeel-{conversation}")


def keep_prefix(tx: Tx, conversation: int, prefix: Prefix) -> None:
    if prefix.body:
        digest = instructions.digest(prefix.body)
        tx.run("INSERT OR IGNORE INTO prefixes VALUES (?, ?)", digest, prefix.body)
        conversations.update(tx, conversation, prefix=digest)
    conversations.set_sections_seen(tx, conversation, prefix.digests)


def _speaker(tx: Tx, conversation: Conversation) -> Speaker:
    return Speaker("") if conversation.is_group else speakers.of(tx, conversation.chat)


def _digests(sections: dict[str, str]) -> dict[str, str]:
    return {title: instructions.digest(text) for title, text in sections.items()}


def _absorb(tx: Tx, turn: turns.Turn, entries: list[Entry], notes: list[str], prefix: Prefix) -> None:
    turns.require_open(tx, turn.id)
    keep_prefix(tx, turn.conversation, prefix)
    control.take_in(tx, turn, entries, notes)


def _append_notes(tx: Tx, turn: turns.Turn, notes: list[str]) -> None:
    turns.require_open(tx, turn.id)
    history.append(tx, turn.conversation, turn.id, Message("user", tuple(map(Note, notes))))
