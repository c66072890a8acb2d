"""Ending, stopping and waking turns. Each is one step of the journal, so any task may do it at any time."""

import shutil
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Literal, NamedTuple

from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.base.messages import Message, Note
from brain.core.base.phrases import duration, phrase
from brain.core.chat import activity, outbox, prompts
from brain.core.safety import allowances, grants, links
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import WAKE, Conversation, Entry
from brain.core.store.database import Event, Inquiry, Tx
from brain.core.store.turns import Turn
from brain.core.turns import instructions

Ending = Literal["done", "stopped", "failed"]
LATE_SECONDS = 60


class Ended(NamedTuple):
    conversation: Conversation
    turn: Turn
    ending: Ending
    text: str  # the reply, or why there is none


TURN_ENDED = Event[Ended](contained=True)
HALTED = Event[int]()
"""The conversation's task must drop what it is doing."""
STOPPED = Event[int](contained=True)
"""The conversation has been stopped, with all that it started."""
CANCELLED = Event[int](contained=True)
"""Whatever the conversation has going outside its turn, such as background jobs, must end too."""
ERASING = Event[int]()
BACKGROUND_WORK = Inquiry[[], Iterable[int]]()
STARTED_WORK = Inquiry[[int], bool]()


def end_turn(tx: Tx, turn: Turn, ending: Ending, text: str = "") -> None:
    """Leaves a history that any provider accepts: every call has its result."""
    for call in turns.latest_calls(tx, turn.id):
        if call.state == "started" or (call.state != "done" and any(tx.ask(STARTED_WORK, call.id))):
            turns.finish_call(tx, call, "stopped", "Stopped while it ran. Part of it may have happened.")
        elif call.state != "done":
            turns.finish_call(tx, call, "stopped", "Not run: the turn was stopped.")
        prompts.withdraw(tx, conversation=turn.conversation, call=call.id)
    turns.append_results(tx, turn)
    turns.update(tx, turn.id, state=ending, ended_at=tx.now)
    turn = turns.get(tx, turn.id)
    late = phrase("Late: the model could not be reached for {time}.", time=duration(turn.delay))
    marked = f"{text}\n\n_{late}_" if ending == "done" and text and turn.delay > LATE_SECONDS else text
    conversation = conversations.get(tx, turn.conversation)
    if conversation.kind == "chat" and text.strip() and not _already_said(tx, conversation, turn, text):
        outbox.add(tx, conversation.chat, marked, conversation=conversation.id, turn=turn.id)
    # A job's result says when it was due, and a reply may be spoken.
    tx.emit(TURN_ENDED, Ended(conversation, turn, ending, text if conversation.kind in ("chat", "job") else marked))


def fail_turn(tx: Tx, turn: Turn, why: str) -> None:
    """A turn that failed before it took in its messages takes them now, or they would start it again for ever."""
    last = history.last(tx, turn.conversation)
    if not last or last.turn != turn.id:
        take_in(tx, turn, conversations.waiting_entries(tx, conversations.get(tx, turn.conversation)))
    end_turn(tx, turn, "failed", why)
    tx.emit(WAKE, turn.conversation)


def take_in(tx: Tx, turn: Turn, entries: list[Entry], notes: Sequence[str] = ()) -> None:
    """Moves waiting entries into the history, as one message."""
    if not entries:
        return
    for entry in entries:
        conversations.drop_entry(tx, entry.id)
        conversations.mark_outside(tx, turn.conversation, entry.outside)
    message = Message("user", (*map(Note, notes), *(part for entry in entries for part in entry.parts)))
    conversation = conversations.get(tx, turn.conversation)
    links.add_written(tx, conversation.id, message.text, granted=conversation.kind == "job")
    if conversation.kind == "chat" and message.text:
        allowances.renew(tx, conversation.id)
    history.append(tx, turn.conversation, turn.id, message)
    turns.update(tx, turn.id, steps=0, spoken=entries[-1].spoken, clocked_at=tx.now)


def tell_time(tx: Tx, turn: Turn, zone: tzinfo) -> None:
    """For a turn that goes on long after its message, as after a card or an outage. Only the latest is kept."""
    last = history.latest(tx, turn.conversation)
    if last and all(map(instructions.is_later, last.parts)):
        history.remove(tx, turn.conversation, [last.id])
    history.append(tx, turn.conversation, turn.id, Message("user", (Note(instructions.later(tx.believed, zone)),)))
    turns.update(tx, turn.id, clocked_at=tx.believed)


def stop(tx: Tx, conversation: int) -> bool:
    """Ends the running turn and those it started. Messages that wait then start the next."""
    stopped = False
    for member in conversations.family(tx, conversation):
        # An agent's queue holds no message of the owner's, and would only restart the agent.
        if member != conversation and conversations.drop_entries(tx, member):
            stopped = True
        if turn := turns.open_turn(tx, member):
            stopped = True
            end_turn(tx, turn, "stopped")
            _withdraw_prompts(tx, member)
            tx.emit(HALTED, member)
            tx.emit(WAKE, member)
    tx.emit(STOPPED, conversation)
    return stopped


def cancel(tx: Tx, conversation: int) -> bool:
    """Ends everything in the conversation. Returns whether a turn, a message or a prompt was waiting."""
    family = conversations.family(tx, conversation)
    busy = any(activity.is_busy(tx, member) for member in family)
    stop(tx, conversation)
    for member in family:
        conversations.drop_entries(tx, member)
        _withdraw_prompts(tx, member)
        tx.emit(CANCELLED, member)
    return busy


def cancel_chat(tx: Tx, chat: Chat) -> None:
    """Also ends its procedures, and the agents, background commands and countdowns of conversations that it left."""
    busy = {each.id for each in conversations.working(tx)}.union(*tx.ask(BACKGROUND_WORK))
    roots = (conversations.lineage(tx, number)[-1] for number in busy if conversations.find(tx, number))
    own = (root.id for root in roots if root.chat == chat and not root.grantee)
    for conversation in {*conversations.active_in(tx, chat), *own}:
        cancel(tx, conversation)


def interrupt_waiting(tx: Tx, conversation: int) -> None:
    """The owner wrote something that is no answer, so whatever waits gives way and the model reads it."""
    turn = turns.open_turn(tx, conversation)
    calls = turns.latest_calls(tx, turn.id) if turn else []
    # A card that has been set aside holds nothing up.
    for prompt in prompts.waiting(tx, conversation=conversation):
        if prompt.call or prompt.kind != prompts.APPROVAL:
            prompts.settle(tx, prompt, None)
    if any(call.state == "waiting" for call in calls):
        for call in calls:
            # What was to come after the wait must not run early, with the message still unread.
            if call.state == "proposed":
                turns.finish_call(tx, call, "refused", "Not run: the owner wrote a message first.")
            turns.answer_call(tx, call.id, None)
    if turn:
        turns.resume(tx, turn.id)


def erase(tx: Tx, home: Home, conversation: int) -> None:
    """Follow it with `Journal.scrub`."""
    cancel(tx, conversation)
    for member in conversations.family(tx, conversation):
        tx.emit(ERASING, member)
        grants.blank_decisions(tx, member)
        outbox.erase(tx, member)
        for folder in home.conversation_folders(member):
            shutil.rmtree(folder, ignore_errors=True)
    conversations.delete(tx, conversation)


def _withdraw_prompts(tx: Tx, conversation: int) -> None:
    turns.drop_late_calls(tx, conversation)
    prompts.withdraw(tx, conversation=conversation)


def _already_said(tx: Tx, conversation: Conversation, turn: Turn, text: str) -> bool:
    """A model often ends with the very words that it has just sent."""
    said = outbox.last_said(tx, conversation, turn.id)
    return said is not None and said.text.strip() == text.strip()
