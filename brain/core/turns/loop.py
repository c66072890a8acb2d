"""The agent loop: read the journal, take the next step. Recovery is this same loop, so it replays nothing."""

import contextlib
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.messages import Message, Response, ToolResult
from brain.core.base.phrases import phrase, plain
from brain.core.base.server_state import ServerState
from brain.core.base.settings import Settings, owner_zone
from brain.core.base.translatable import Translatable
from brain.core.chat import outbox
from brain.core.chat.channels import Channels
from brain.core.chat.courier import Courier
from brain.core.models import metering
from brain.core.models.client import Attempt
from brain.core.models.errors import ContextOverflow, Filtered, Outage
from brain.core.models.metering import MeteredModels, ModelCall, MustWait
from brain.core.models.providers import Model
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import Conversation, Entry
from brain.core.store.database import Journal, Tx
from brain.core.store.turns import Call, Turn, TurnOver
from brain.core.tools.changes import rows as changes
from brain.core.tools.context import Contexts
from brain.core.turns import calls, control, fallback, filtering, finishing, instructions, outages, receipts, replies
from brain.core.turns.assembly import Assembly, NextRequest
from brain.core.turns.choice import model_of
from brain.core.turns.compaction import Compactor
from brain.core.turns.fallback import Fallback, Replaced

log = logging.getLogger(__name__)
MOST_STEPS = 100
MOST_REPEATS = 5
MOST_OVERFLOWS = 8


@dataclass(frozen=True)
class Step:
    """Run the calls if there are any; else take in the entries if there are any, and ask the model."""

    conversation: Conversation
    turn: Turn
    model: Model
    calls: list[Call] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    cut_off: list[Attempt] = field(default_factory=list)  # attempts that broke off after some output
    replaced: Replaced | None = None  # set if `model` is a fallback


Listener = Callable[[Step], AbstractContextManager[Callable[[str], None] | None]]


@dataclass(eq=False)
class Loop:
    home: Home
    settings: Settings
    journal: Journal
    server: ServerState
    channels: Channels
    courier: Courier
    models: MeteredModels
    assembly: Assembly
    compactor: Compactor
    fallback: Fallback
    contexts: Contexts
    preparations: Sequence[Callable[[Step], Awaitable[None]]]
    listeners: Sequence[Listener]

    async def drive(self, conversation: int) -> None:
        """Returns when the conversation has nothing to do, or must wait."""
        with contextlib.ExitStack() as typing:
            turn = None
            while step := await self.journal.step(self._next_step, conversation):
                if step.turn.id != turn and step.conversation.kind == "chat":
                    typing.close()
                    typing.enter_context(self.courier.typing(step.conversation.chat))
                turn = step.turn.id
                await self.journal.clock.calm()
                try:
                    with contextlib.suppress(TurnOver):
                        await self._take(step)
                except Exception as error:
                    if not self.journal.on_stuck:  # The server is starting or stopping, and the disk may be full.
                        raise
                    # Not even the failure could be recorded, so the same paid call would be made again and again.
                    log.exception("A turn could not be ended")
                    self.journal.halt(
                        f"I cannot record how a turn ended ({type(error).__name__}). "
                        "See `wolfeel logs`, and then restart me."
                    )

    async def _take(self, step: Step) -> None:
        try:
            if step.calls:
                await calls.advance(
                    self.journal, self.contexts, step.conversation, step.calls, _output_limit(step.model)
                )
            else:
                await self._ask_model(step)
        except TurnOver:
            raise  # It was stopped, which is no failure.
        except Outage as outage:
            hold = partial(outages.hold, paid=bool(step.cut_off), asked=bool(step.entries))
            await self.journal.step(hold, self._may_wait, step.turn, step.model.name, outage)
        except Filtered as refusal:
            await self.journal.step(_filtered, step.turn, plain(refusal))
        except ContextOverflow:
            why = phrase(
                "Even shortened, this does not fit the model's context. Give the model a larger one and set "
                "MODEL_CONTEXT_TOKENS to match, or pick another with /model. /new starts a fresh conversation."
            )
            await self.journal.step(_fail, step.turn, why)
        except MustWait as refusal:
            await self.journal.step(refusal.hold, step.turn)
        except Problem as problem:
            if not self.journal.fault:  # With a journal fault, the turn waits for the repair instead.
                await self.journal.step(_fail, step.turn, plain(problem))
        except Exception as error:
            log.exception("A turn failed")
            why = phrase("Something went wrong in me ({kind}). The log has the details.", kind=type(error).__name__)
            await self.journal.step(_fail, step.turn, why)

    def _next_step(self, tx: Tx, conversation_id: int) -> Step | None:
        if not (conversation := conversations.find(tx, conversation_id)):
            return None
        entries = conversations.waiting_entries(tx, conversation)
        if self.journal.fault and self._may_wait(conversation):
            if conversation.kind == "chat" and entries:
                outbox.add(tx, conversation.chat, phrase("This has to wait. {why}", why=self.journal.fault))
            return None
        if not (turn := turns.open_turn(tx, conversation.id)):
            if not entries:
                return None
            turn = turns.start_turn(tx, conversation.id)
        if turn.state == "waiting":
            return None
        try:
            if self.journal.fault:
                raise Problem(self.journal.fault)
            model = model_of(tx, self.settings, conversation)
        except Problem as problem:
            _fail(tx, turn, plain(problem))
            return None
        latest = turns.latest_calls(tx, turn.id)
        if unfinished := [call for call in latest if call.state != "done"]:
            if unfinished[0].state != "waiting":
                return Step(conversation, turn, model, calls=unfinished)
            turns.pause(tx, turn.id)
            return None
        turns.append_results(tx, turn)
        if latest and not latest[0].is_late:
            replies.say_aside(tx, conversation, turn, calls_are_done=True)
        if entries and (late := turns.take_late_calls(tx, turn)):
            return Step(conversation, turn, model, calls=late)
        if not entries and _is_closed(tx, turn, latest) and replies.close(tx, turn):
            return None
        if not entries and finishing.finish(tx, conversation, turn, latest, self.home.files):
            return Step(conversation, turn, model, calls=turns.latest_calls(tx, turn.id))
        if not entries and abs(tx.believed - turn.clocked_at) > instructions.STALE_SECONDS:
            with contextlib.suppress(Problem):
                control.tell_time(tx, turn, owner_zone(self.settings))
        return Step(conversation, turn, model, entries=entries)

    def _may_wait(self, conversation: Conversation) -> bool:
        """False where someone sits and waits for the answer, who would rather hear at once that there is none."""
        channel = self.channels.get(conversation.chat.channel)
        return self.server.serving and not (channel and channel.capabilities.attended and not conversation.grantee)

    async def _ask_model(self, step: Step) -> None:
        if step.entries:
            await self.assembly.absorb(step.conversation, step.turn, step.entries, step.model)

        async def ask(model: Model, replaced: Replaced | None) -> None:
            await self._ask_within_window(replace(step, model=model, replaced=replaced))

        await self.fallback.ask(step.conversation, step.turn, step.model, ask)

    async def _ask_within_window(self, step: Step) -> None:
        upcoming = await self._prepared(step, instructed=bool(step.entries))
        if not step.entries:
            _refuse_to_loop(step.turn, upcoming.request.messages)
        if upcoming.history_tokens > upcoming.room(step.model):
            upcoming = await self._compact(step, upcoming.room(step.model))
        for overflows in itertools.count(1):
            try:
                await self._call(step, upcoming)
                return
            except ContextOverflow:
                size = upcoming.history_tokens
                upcoming.note_overflow(step.model)
                upcoming = await self._compact(step, min(upcoming.room(step.model), size * 2 // 3))
                if overflows == MOST_OVERFLOWS or upcoming.history_tokens >= size:
                    raise

    async def _prepared(self, step: Step, *, instructed: bool = False) -> NextRequest:
        """`instructed` if the instructions have just been renewed, along with the entries."""
        for prepare in self.preparations:
            await prepare(step)
        if instructed:
            return await self.assembly.next_request(step.conversation.id)
        return await self.assembly.renewed_request(step.conversation, step.turn)

    async def _compact(self, step: Step, room: int) -> NextRequest:
        await self.compactor.compact(step.conversation.id, step.model, room)
        return await self._prepared(step)

    async def _call(self, step: Step, upcoming: NextRequest) -> None:
        await self.models.check(step.model)
        request, attempts = replace(upcoming.request, conversation=step.conversation.id), list[Attempt]()
        with contextlib.ExitStack() as stack:
            callbacks = [stack.enter_context(listen(step)) for listen in self.listeners]
            is_chat = step.conversation.kind == "chat"
            preview = stack.enter_context(self.courier.previews.stream(step.conversation.chat)) if is_chat else None
            if preview:
                callbacks.append(preview.add)

            def on_text(text: str) -> None:
                for callback in filter(None, callbacks):
                    callback(text)

            try:
                response = await self.models.unmetered.complete(
                    step.model, request, on_text, preview.pieces.clear if preview else None, attempts.append
                )
            except BaseException:  # A call that was stopped or broke off has still been paid for.
                step.cut_off.extend(attempt for attempt in attempts if attempt.characters)
                await self.journal.step(_record_attempts, step, upcoming, attempts)
                raise
            await self.journal.step(_record_response, step, upcoming, attempts, response)


def _is_closed(tx: Tx, turn: Turn, step: list[Call]) -> bool:
    """A model that ends its turn beside other calls has not seen their results, so the user must be shown them."""
    if not any(call.ends_turn for call in step) or any(call.outcome != "ok" for call in step):
        return False
    if all(call.ends_turn for call in step):
        return True
    sent = [item for item in outbox.items(tx, conversation=turn.conversation, turn=turn.id) if not item.prompt]
    return bool(sent or receipts.lines_of(tx, turn.id) or changes.summary(tx, turn.id))


def _record_attempts(tx: Tx, step: Step, upcoming: NextRequest, attempts: list[Attempt]) -> None:
    tx.keep(lambda tx: metering.record(tx, ModelCall(step.conversation, attempts, upcoming.tokens(step.model))))
    if attempts and turns.find(tx, step.turn.id):
        upcoming.record(tx, step.turn, attempts[-1])


def _record_response(tx: Tx, step: Step, upcoming: NextRequest, attempts: list[Attempt], response: Response) -> None:
    _record_attempts(tx, step, upcoming, attempts)
    turn = turns.open_turn(tx, step.conversation.id)
    message = response.message
    if turn is None or turn.id != step.turn.id:
        return
    turns.update(tx, turn.id, steps=turn.steps + 1, strikes=0, alone=False)
    outages.answered(tx, turn, step.replaced.name if step.replaced else step.model.name)
    fallback.answered(tx, step.conversation, step.model, step.replaced)
    text = tx.mask(message.text).strip()
    if text or message.calls:
        filtering.accepted(tx, step.conversation)
    conversation = conversations.get(tx, turn.conversation)
    if not message.calls:
        _conclude(tx, conversation, turn, text, response)
        return
    history.append(tx, turn.conversation, turn.id, message)
    for call in message.calls:
        turns.add_call(tx, turn.id, call)
    replies.say_aside(tx, conversation, turn, calls_are_done=False)


def _conclude(tx: Tx, conversation: Conversation, turn: Turn, text: str, response: Response) -> None:
    cut = ""
    if response.ending == "length":
        cut = phrase("(The model reached its length limit here. Ask me to continue.)")
    if text:
        replies.give(tx, turn, response.message, f"{text}\n\n{cut}".strip())
    elif cut or (response.ending == "done" and _last_call_answered(tx, turn)):
        control.end_turn(tx, turn, "done", cut)
    elif response.ending == "refusal":
        filtering.refused(tx, turn, phrase("The model declined to answer that."))
    elif (last := history.latest(tx, conversation.id)) and instructions.EMPTY in last.parts:
        control.end_turn(tx, turn, "failed", phrase("The model gave an empty answer. /retry asks it again."))
    else:
        history.append(tx, conversation.id, turn.id, Message("user", (instructions.EMPTY,)))


def _last_call_answered(tx: Tx, turn: Turn) -> bool:
    """Whether the turn's last call sent a message or a file. Words beside a call, such as "Let me look", are none."""
    items = outbox.items(tx, conversation=turn.conversation, turn=turn.id)
    if not (sent := next((item for item in reversed(items) if not item.prompt), None)):
        return False
    asking = history.latest(tx, turn.conversation, "assistant")
    ended_since = [call for call in turns.calls_of(tx, turn.id) if (call.ended_at or 0) >= sent.created_at]
    sent_by_a_tool = sent.media or (asking and sent.text != asking.text.strip())
    return len(ended_since) == 1 and bool(sent_by_a_tool)


def _filtered(tx: Tx, turn: Turn, why: str) -> None:
    filtering.refused(tx, turns.require_open(tx, turn.id), why)


def _fail(tx: Tx, turn: Turn, why: str) -> None:
    control.fail_turn(tx, turns.require_open(tx, turn.id), why)


def _refuse_to_loop(turn: Turn, messages: list[Message]) -> None:
    if turn.steps >= MOST_STEPS:
        why = Translatable(
            'I stopped after {count} steps without finishing. Say "continue" if I should go on.', count=MOST_STEPS
        )
        raise Problem(why)
    if not turn.steps:
        return
    # Each step adds two messages: its calls, and their results. A loop is up to three steps long.
    count = 2 * min(turn.steps, 3 * MOST_REPEATS)
    recent = [_calls_and_results(message) for message in messages[-count:]]
    for period in (2, 4, 6):
        if recent[-period * MOST_REPEATS :] == recent[-period:] * MOST_REPEATS:
            raise Problem(
                "I stopped, because the model kept repeating a call with the same result. Try other words, or /model."
            )


def _calls_and_results(message: Message) -> object:
    results = [part.text for part in message.parts if isinstance(part, ToolResult)]
    return [(call.name, call.arguments) for call in message.calls], results


def _output_limit(model: Model) -> int:
    """About a tenth of the context, in characters."""
    return max(2000, min(model.context_tokens * 2 // 5, 30_000))
