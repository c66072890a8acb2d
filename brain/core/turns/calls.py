"""Takes a model message's tool calls one step further: through the gate, into a wait, or to their results."""

import asyncio
import contextlib
import time
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.home import write_atomically
from brain.core.base.phrases import code, phrase, shorten
from brain.core.base.translatable import rewrite, translatable
from brain.core.chat import outbox
from brain.core.safety import allowances, gate, grants, invisible, links, origins, pins
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.store.turns import Call
from brain.core.tools.context import Context, Contexts, Suspend
from brain.core.tools.proposal import Blocked, CallRejected, Proposal, explain, propose
from brain.core.tools.registry import Registry
from brain.core.tools.tool import Result
from brain.core.turns import approvals, control, receipts
from brain.core.turns.approvals import Question

MOST_AT_ONCE = 8
FINISHING_SECONDS = 4  # less than the server waits for its tasks when it stops
LONGEST_HOLD_SECONDS = allowances.LONG_STEP_SECONDS  # in case the clock has gone back
_SAID_IN_RECEIPTS = (Effect.LASTING, Effect.UNDOABLE, Effect.PRIVATE)
_SAID_IF_CUT_OFF = (*_SAID_IN_RECEIPTS, Effect.OUTWARD)
UNKNOWN = (
    "The server restarted while this call ran, so its outcome is unknown: it may have happened wholly, partly or "
    "not at all. Check before you repeat it."
)


class Passed(Enum):
    YES = auto()
    NO = auto()  # it has its result already
    MUST_ASK = auto()


class Ready(NamedTuple):
    context: Context
    proposal: Proposal

    @property
    def runs_in_parallel(self) -> bool:
        return self.proposal.read_only and not self.proposal.tool.info.alone


async def advance(
    journal: Journal, factory: Contexts, conversation: Conversation, calls: list[Call], output_limit: int
) -> None:
    """Runs the next call, or the next few if they only read. Those after a call that waits, wait with it."""
    conversation_then, top = await journal.step(_state_when_written, conversation.id, calls[0])
    contexts = [factory.for_call(conversation_then, call, output_limit, top) for call in calls]
    batch: list[Ready] = []
    held_until = 0.0
    for index, context in enumerate(contexts):
        if context.call.state == "waiting" or len(batch) == MOST_AT_ONCE:
            break
        if not (ready := await _prepare(context)):
            continue
        if batch and not ready.runs_in_parallel:
            break
        passed, starts_at = await journal.step(_start, ready)
        if passed is not Passed.YES:
            if passed is Passed.MUST_ASK and not batch:
                await journal.step(_ask, [ready, *await _look_ahead(contexts[index + 1 :])])
            break
        batch.append(ready)
        held_until = max(held_until, starts_at)
        if not ready.runs_in_parallel:
            break
    if held_until:
        await asyncio.sleep(min(held_until - journal.clock.now(), LONGEST_HOLD_SECONDS))
    async with asyncio.TaskGroup() as group:
        for ready in batch:
            group.create_task(_run_shielded(ready) if ready.proposal.tool.info.undoable else _run(ready))


def _state_when_written(tx: Tx, number: int, call: Call) -> tuple[Conversation, int]:
    """The conversation with `outside` as it was when the model wrote the calls, and the one whose folders they use.

    What one call of a step reads cannot have influenced the others, since they were already written.
    """
    conversation = conversations.get(tx, number)
    if not call.is_late and (asking := history.last(tx, number, "assistant")):
        conversation = replace(conversation, outside=asking.outside)
    # A group may open only its own conversation's folders, so its agents share them.
    return conversation, conversations.root(tx, number) if conversation.is_group else 0


async def _prepare(context: Context) -> Ready | None:
    """None when the call has been given its result without running."""
    call = context.call
    if call.state == "started" and not call.read_only:
        await context.journal.step(_refuse, context, "unknown", UNKNOWN)
        return None
    try:
        return Ready(context, await propose(context, call.name, call.arguments))
    except Exception as error:
        outcome: turns.Outcome = "refused" if isinstance(error, Blocked) else "failed"
        outside = (error.outside if isinstance(error, CallRejected) else "") or context.paths.followed
        await context.journal.step(_refuse, context, outcome, explain(error), outside)
        return None


async def _look_ahead(contexts: list[Context]) -> list[Ready]:
    """The step's later calls, for one card to cover. One that needs an earlier one's work is judged in its turn."""
    found = []
    for context in contexts:
        if context.call.state == "proposed":
            with contextlib.suppress(Exception):
                found.append(Ready(context, await propose(context, context.call.name, context.call.arguments)))
    return found


def _refuse(tx: Tx, context: Context, outcome: turns.Outcome, why: str, outside: str = "") -> None:
    turns.require_open(tx, context.call.turn)
    grants.audit(tx, context.conversation, context.call.name, context.call.arguments, f"not run ({outcome})", why)
    turns.finish_call(tx, context.call, outcome, _marked(tx, context, why, outside))


def _marked(tx: Tx, context: Context, text: str, outside: str) -> str:
    conversations.mark_outside(tx, context.conversation.id, outside)
    return conversations.labelled(text, outside)


def _start(tx: Tx, ready: Ready) -> tuple[Passed, float]:
    """Commits "started" if the call may run. Also returns any moment that it must wait for."""
    context, proposal = ready
    turns.require_open(tx, context.call.turn)
    call, conversation = turns.get_call(tx, context.call.id), _judged_as(tx, context)
    if call.state == "done":
        return Passed.NO, 0
    if call.state == "proposed" and _repeats_a_lasting_change(tx, call, proposal):
        turns.finish_call(tx, call, "refused", "Not run: you have just made this very change, and it stands.")
        return Passed.NO, 0
    verdict = gate.decide(tx, proposal.case(conversation))
    if verdict.refusal:
        _refuse(tx, context, "refused", verdict.refusal)
        return Passed.NO, 0
    starts_at = 0.0
    if not _has_passed(call, proposal):
        if verdict.unmet:
            return Passed.MUST_ASK, 0
        _record(tx, ready, "granted" if verdict.granted else "ran")
        allowances.spend(tx, conversation.id, verdict.cost)
        starts_at = verdict.starts_at
        if conversation.outside and any(need.effect is Effect.PRIVATE and need.comes_back for need in proposal.needs):
            origins.note_skill(tx, _skill(ready))  # No card showed the text, and the service may return it later.
        if conversations.chat_state(tx, conversation.chat).verbose:
            shown = code(shorten(f"{proposal.name} {proposal.as_json}", 200))
            outbox.add(tx, conversation.chat, shown, conversation=conversation.id)
    for need in proposal.needs:
        if need.effect is Effect.FETCH:
            links.note_fetched(tx, conversation.id, need.url, need.author)
    if starts_at or (proposal.tool.info.remote and not conversation.outside):  # No outside text chose that moment.
        allowances.note_noticed(tx, conversation.id, starts_at or tx.now)
    note_marked_text(tx, ready)
    _foresee(tx, ready)
    turns.start_call(tx, call.id)
    return Passed.YES, starts_at


def _foresee(tx: Tx, ready: Ready) -> None:
    """The receipt names a change from before it begins, in case of a crash or a stop. The result then replaces that."""
    context, proposal = ready
    if change := next((need for need in proposal.needs if need.effect in _SAID_IF_CUT_OFF), None):
        what = rewrite(
            translatable(change.why or proposal.name), lambda text: shorten(invisible.spelled_out(text), 200)
        )
        line = phrase("Cut off, and possibly done: {change}.", change=what)
        receipts.add_line(tx, context.call, proposal.name, line)


def _judged_as(tx: Tx, context: Context) -> Conversation:
    return replace(conversations.get(tx, context.conversation.id), outside=context.conversation.outside)


def _has_passed(call: Call, proposal: Proposal) -> bool:
    """An approval holds only for the call that was shown, so one whose paths or files have changed is judged anew."""
    scope, pinned, pin = call.fingerprint.partition(" ")
    same = scope == proposal.exact.scope and pins.holds(pin if pinned else None, call.created_at, proposal.pin)
    return call.state != "proposed" and same


def _record(tx: Tx, ready: Ready, decision: str) -> None:
    context, proposal = ready
    turns.update_call(tx, context.call.id, fingerprint=_fingerprint(proposal), read_only=proposal.read_only)
    effects = ", ".join(sorted({need.effect for need in proposal.needs}))
    grants.audit(tx, _judged_as(tx, context), proposal.name, proposal.as_json, decision, effects)


def _fingerprint(proposal: Proposal) -> str:
    return f"{proposal.exact.scope} {proposal.pin}"


def note_marked_text(tx: Tx, ready: Ready) -> None:
    """Notes text that the call stores elsewhere after outside content, since it would come back with no label."""
    context, proposal = ready
    if proposal.read_only or not context.conversation.outside:
        return
    if any(need.effect in (Effect.PRIVATE, Effect.OUTWARD) for need in proposal.needs) or _plugin(ready):
        links.note_stored(tx, context.conversation, proposal.written)
    if proposal.written and (plugin := _plugin(ready)):
        origins.note_skill(tx, plugin)


def origin_of(tx: Tx, ready: Ready, result: Result) -> str:
    plugin = _plugin(ready)
    return result.outside or (f"the skill {plugin}" if plugin and origins.skill_is_marked(tx, plugin) else "")


def _skill(ready: Ready) -> str:
    skill = ready.context.use(Registry).skill_of(ready.proposal.name)
    return skill.name if skill else ""


def _plugin(ready: Ready) -> str:
    """The name of its skill, unless that is built in."""
    skill = ready.context.use(Registry).skill_of(ready.proposal.name)
    return skill.name if skill and not skill.built_in else ""


def _ask(tx: Tx, step: list[Ready]) -> None:
    context = step[0].context
    turns.require_open(tx, context.call.turn)
    conversation = _judged_as(tx, context)
    questions = []
    for ready in step:
        call = turns.get_call(tx, ready.context.call.id)
        if call.state == "done":
            continue
        verdict = gate.decide(tx, ready.proposal.case(conversation))
        if verdict.unmet:
            _record(tx, ready, "asked")
            questions.append(Question(call, ready.proposal, verdict))
    if questions:
        approvals.ask(tx, context.home, conversation, questions)


def _repeats_a_lasting_change(tx: Tx, call: Call, proposal: Proposal) -> bool:
    """A model that loops would otherwise set the same reminder again and again, since each gets a new number."""
    if not any(need.effect in (Effect.LASTING, Effect.UNDOABLE) for need in proposal.needs):
        return False
    made = [each.fingerprint for each in turns.calls_of(tx, call.turn) if each.outcome == "ok" and not each.read_only]
    return made[-1:] == [_fingerprint(proposal)]


async def _run_shielded(ready: Ready) -> None:
    """A stop lets an undoable call finish, since the data for its undo is in its result."""
    running = asyncio.create_task(_run(ready))
    try:
        await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running], timeout=FINISHING_SECONDS)
        raise
    finally:
        running.cancel()


async def _run(ready: Ready) -> None:
    context, proposal = ready
    began = time.time()
    try:
        result = await proposal.run(context)
    except Suspend as suspend:
        await context.journal.step(_suspend, context, suspend)
        return
    if pins.is_of_command(proposal.pin):
        await _follow_own_changes(ready, began)
    if len(result.text) > context.output_limit:
        result = replace(result, text=await asyncio.to_thread(_clip, context, result.text))
    await context.journal.step(_finish, ready, result)


async def _follow_own_changes(ready: Ready, began: float) -> None:
    context, proposal = ready

    def follow(tx: Tx, pin: str) -> None:
        if not pins.may_be_changing(tx, but=context.call.id, since=began):
            grants.follow_own_changes(tx, proposal.exact, pin)

    if await context.journal.step(grants.exists, proposal.exact.scope):
        with contextlib.suppress(Problem):
            await context.journal.step(follow, (await propose(context, proposal.name, proposal.written)).pin)


def _suspend(tx: Tx, context: Context, suspend: Suspend) -> None:
    call, conversation = context.call.id, context.conversation.id
    if turns.get_call(tx, call).state != "started":
        return
    receipts.drop_line(tx, call)
    suspend.begin(tx)
    # A message that came while the model wrote would otherwise lie unread until the time is up.
    if turns.get_call(tx, call).wake_at and conversations.has_entries(tx, conversation):
        control.interrupt_waiting(tx, conversation)


def _clip(context: Context, text: str) -> str:
    text = context.secrets.mask(text)
    try:
        path = context.output_file()
        write_atomically(path, text)
        rest = f"All {len(text):,} characters are in {path}"
    except OSError as error:
        rest = f"The rest could not be saved: {error.strerror}"
    head, tail = context.output_limit * 2 // 3, context.output_limit // 4
    return f"{text[:head]}\n[… clipped. {rest} …]\n{text[-tail:]}"


def _finish(tx: Tx, ready: Ready, result: Result) -> None:
    context, proposal = ready
    if turns.get_call(tx, context.call.id).state != "started":
        if result.undo is not None:  # Its turn was stopped meanwhile, and the change stands.
            add_to_receipt(tx, context, proposal, result)
            receipts.after_its_end(tx, context.call.turn)
        return
    text = _marked(tx, context, result.text or "(no output)", origin_of(tx, ready, result))
    if proposal.tool.info.remote and not (result.failed or result.echoes or origins.skill_is_marked(tx, _skill(ready))):
        links.add_returned(tx, context.conversation, result.text, proposal.written)
    receipts.drop_line(tx, context.call.id)
    add_to_receipt(tx, context, proposal, result)
    turns.finish_call(tx, context.call, "failed" if result.failed else "ok", text, result.images)
    if result.ends_turn:
        turns.update_call(tx, context.call.id, ends_turn=True)


def add_to_receipt(tx: Tx, context: Context, proposal: Proposal, result: Result) -> None:
    """A plugin's change is listed even if it says nothing of it. Files are listed from the record of changes."""
    stated = (need for need in proposal.needs if need.effect in _SAID_IN_RECEIPTS and not result.failed)
    change = next(stated, None) if _plugin(Ready(context, proposal)) or result.undo is not None else None
    line = result.notice
    if change and not line:
        line = phrase("Done: {change}.", change=translatable(change.why or proposal.name))
    if line:
        undo = result.undo if proposal.tool.info.undoable else None
        receipts.add_line(tx, context.call, proposal.name, line, undo)
