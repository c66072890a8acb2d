"""Calls that run a few seconds after the reply, unless the owner aborts them. A restart drops them."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from brain.core.base.effects import Effect, Need, Requires
from brain.core.base.errors import Problem
from brain.core.base.messages import Json
from brain.core.base.phrases import code, code_block, duration, phrase, shorten
from brain.core.base.tasks import Tasks
from brain.core.base.translatable import Translatable
from brain.core.chat import outbox, prompts
from brain.core.chat.prompts import Answer, CardHandler, Option
from brain.core.feature import Feature
from brain.core.safety import grants
from brain.core.store import conversations
from brain.core.store.database import Event, Journal, Tx
from brain.core.tools.context import Context, Suspend
from brain.core.tools.proposal import Proposal, explain, propose
from brain.core.tools.tool import Result
from brain.core.turns import calls, control, receipts
from brain.toolkit import background

KIND = "countdown"
_ABORTED = Event[int]()


@dataclass
class Armed:
    context: Context
    proposal: Proposal
    seconds: int
    task: asyncio.Task[None] | None = None


class Countdowns(Feature):
    def __init__(self, journal: Journal, tasks: Tasks) -> None:
        self._journal, self._tasks = journal, tasks
        self._armed: dict[int, Armed] = {}
        journal.after(control.TURN_ENDED, self._on_turn_ended)
        journal.after(control.CANCELLED, self._disarm)
        journal.after(_ABORTED, self._disarm)

    def cards(self) -> Mapping[str, CardHandler]:
        return {KIND: _on_answer}

    async def start(self) -> None:
        await self._journal.step(prompts.withdraw, phrase("Dropped, because I restarted."), kind=KIND)

    def background_work(self, tx: Tx) -> Iterable[int]:
        return [card.data for card in prompts.waiting(tx, kind=KIND)]

    def erasing(self, tx: Tx, conversation: int) -> None:
        prompts.erase(tx, KIND, data=conversation)

    async def arm(self, context: Context, tool: str, arguments: Json, seconds: int) -> None:
        """A conversation has one countdown at most; a second replaces the first."""
        proposal = await propose(context, tool, arguments)
        self._disarm(context.conversation.id)
        self._armed[context.conversation.id] = Armed(context, proposal, seconds)

    def _disarm(self, conversation: int) -> None:
        if (armed := self._armed.pop(conversation, None)) and armed.task:
            armed.task.cancel()

    def _on_turn_ended(self, ended: control.Ended) -> None:
        armed = self._armed.get(ended.conversation.id)
        if armed and armed.task is None:
            # One that was armed just as its own turn was stopped must not fire after the next.
            if ended.ending == "done" and ended.turn.id == armed.context.call.turn:
                armed.task = self._tasks.start(self._count_down(armed))
            else:
                self._disarm(ended.conversation.id)

    async def _count_down(self, armed: Armed) -> None:
        journal, conversation = self._journal, armed.context.conversation.id
        card = await journal.step(_show, armed)
        try:
            # The card follows the reply in the outbox, so once it has gone, the reply has too.
            while await journal.step(prompts.is_unsent, card):
                await asyncio.sleep(0.1)
            await asyncio.sleep(armed.seconds)
        except asyncio.CancelledError:
            if not self._tasks.closed:
                await journal.step(prompts.withdraw, phrase("Aborted."), id=card)
            raise
        if await journal.step(_fire, armed, card):
            await journal.step(_report, armed, await _run(armed))
        self._armed.pop(conversation, None)


async def countdown_needs(context: Context, tool: str, arguments: Json, seconds: int) -> list[Need]:
    """Those of the armed call, beside the countdown's own."""
    armed = await propose(context, tool, arguments)
    if armed.name == "countdown_start":
        raise Problem("A countdown cannot arm another.")
    # The scope ties an approval to where the armed call's paths led when the card was shown.
    why = Translatable("wait {time} after my reply", time=duration(seconds))
    scope, said = armed.exact.scope, ("seconds",)
    own = Need(Effect.CONTAINED, why, scope=scope, explains=said, state=armed.pin, requires=Requires.WATCHER)
    return [own, *armed.needs]


def _on_answer(tx: Tx, answer: Answer) -> None:
    if answer.value:
        tx.emit(_ABORTED, answer.prompt.data)


def _show(tx: Tx, armed: Armed) -> int:
    conversation = conversations.get(tx, armed.context.conversation.id)
    call = code(shorten(armed.proposal.exact.label, 200))
    text = phrase("{call} runs in {seconds} s. /cancel aborts it.", call=call, seconds=armed.seconds)
    # It belongs to no conversation, so that a passing message does not withdraw it.
    return prompts.add(tx, conversation.chat, KIND, text, [Option(phrase("Abort"), "no")], data=conversation.id)


def _fire(tx: Tx, armed: Armed, card: int) -> bool:
    delivered = any(item.state == "sent" for item in outbox.items(tx, prompt=card))
    if fires := bool(delivered and prompts.waiting(tx, id=card)):
        grants.audit(tx, armed.context.conversation, armed.proposal.name, armed.proposal.as_json, "ran", "countdown")
        calls.note_marked_text(tx, calls.Ready(armed.context, armed.proposal))
    prompts.withdraw(tx, phrase("Started.") if fires else phrase("Aborted."), id=card)
    return fires


async def _run(armed: Armed) -> Result:
    armed.context.after_countdown = True
    try:
        proposal = await propose(armed.context, armed.proposal.name, armed.proposal.written)
        if proposal.exact != armed.proposal.exact:
            raise Problem("Its files have changed, or lead elsewhere, since it was armed.")
        return await proposal.run(armed.context)
    except Problem as problem:
        return Result(explain(problem), failed=True)
    except Suspend:
        return Result("That tool waits for an answer, which a countdown cannot do.", failed=True)


def _report(tx: Tx, armed: Armed, result: Result) -> None:
    conversation, name = conversations.get(tx, armed.context.conversation.id), armed.proposal.name
    text = tx.mask(result.text)[-1500:]
    outside = calls.origin_of(tx, calls.Ready(armed.context, armed.proposal), result) or conversation.outside
    said = phrase("{name} failed:", name=code(name)) if result.failed else phrase("{name} ran:", name=code(name))
    note = f"[The countdown ran {name}. Its result:]\n{text}"
    background.deliver(tx, conversation, f"{said}\n{code_block(text)}", note, outside)
    calls.add_to_receipt(tx, armed.context, armed.proposal, result)
    receipts.after_its_end(tx, armed.context.call.turn)
