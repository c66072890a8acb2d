"""Ending, stopping and waking turns. Each is one step of the journal, so any task may do it at any time."""

import shutil
from collections.abc import Sequence
from datetime import tzinfo
from typing import Literal, NamedTuple

from brain.core.base.chats import Chat
from brain.core.base.home import Home
from brain.core.base.messages import Message, Note
from brain.core.base.phrases import duration, phrase
from brain.core.chat import outbox, prompts
from brain.core.safety import allowances, links
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import WAKE, Conversation, Entry
from brain.core.store.database import Event, Tx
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


def end_turn(tx: Tx, turn: Turn, ending: Ending, text: str = "") -> None:
    """Leaves a history that any provider accepts: every call has its result."""
    for call in turns.latest_calls(tx, turn.id):
        began_agents = call.state != "done" and tx.one("SELECT 1 FROM agent_starts WHERE call = ?", call.id)
        if call.state == "started" or began_agents:
            turns.finish_call(tx, call, "stopped", "Stopped while it ran. Part of it may have happened.")
        elif call.state != "done":
            turns.finish_call(tx, call, "stopped", "Not run: the turn was stopped.")
        for prompt in prompts.where(tx, "conversation = ? AND call = ?", turn.conversation, call.id):
            prompts.settle(tx, prompt, None)
    turns.append_results(tx, turn)
    tx.update("turns", turn.id, state=ending, ended_at=tx.now)
    turn = Turn(**tx.all("SELECT * FROM turns WHERE id = ?", turn.id)[0])
    late = phrase("Late: the model could not be reached for {time}.", time=duration(turn.delay))
    marked = f"{text}\n\n_{late}_" if ending == "done" and text and turn.delay > LATE_SECONDS else text
    conversation = conversations.get(tx, turn.conversation)
    if conversation.kind == "chat" and text.strip() and not _already_said(tx, conversation, turn, text):
        outbox.add(tx, conversation.chat, marked, conversation=conversation.id, turn=turn.id)
    # A job's result says when it was due, and a reply may be spoken.
    tx.emit(TURN_ENDED, Ended(conversation, turn, ending, text if conversation.kind in ("chat", "job") else marked))


def fail_turn(tx: Tx, turn: Turn, why: str) -> None:
    """A turn that failed before it took in its messages takes them now, or they would start it again for ever."""
    latest = "SELECT turn FROM messages WHERE conversation = ? ORDER BY id DESC LIMIT 1"
    if tx.value(latest, turn.conversation) != turn.id:
        take_in(tx, turn, conversations.waiting_entries(tx, conversations.get(tx, turn.conversation)))
    end_turn(tx, turn, "failed", why)
    tx.emit(WAKE, turn.conversation)


def take_in(tx: Tx, turn: Turn, entries: list[Entry], notes: Sequence[str] = ()) -> None:
    """Moves waiting entries into the history, as one message."""
    if not entries:
        return
    for entry in entries:
        tx.run("DELETE FROM queue WHERE id = ?", entry.id)
        conversations.mark_outside(tx, turn.conversation, entry.outside)
    message = Message("user", (*map(Note, notes), *(part for entry in entries for part in entry.parts)))
    conversation = conversations.get(tx, turn.conversation)
    links.add_written(tx, conversation.id, message.text, granted=conversation.kind == "job")
    if conversation.kind == "chat" and message.text:
        allowances.renew(tx, conversation.id)
    history.append(tx, turn.conversation, turn.id, message)
    tx.update("turns", turn.id, steps=0, spoken=entries[-1].spoken, clocked_at=tx.now)


def tell_time(tx: Tx, turn: Turn, zone: tzinfo) -> None:
    """For a turn that goes on long after its message, as after a card or an outage. Only the latest is kept."""
    last = history.latest(tx, turn.conversation)
    if last and all(map(instructions.is_later, last.parts)):
        tx.run("DELETE FROM messages WHERE id = ?", last.id)
        history.revise(tx, turn.conversation)
    history.append(tx, turn.conversation, turn.id, Message("user", (Note(instructions.later(tx.believed, zone)),)))
    tx.update("turns", turn.id, clocked_at=tx.believed)


def stop(tx: Tx, conversation: int) -> bool:
    """Ends the running turn and those it started. Messages that wait then start the next."""
    stopped = False
    for member in conversations.family(tx, conversation):
        # What waits for an agent is no message of the owner's, and would only start it again.
        if member != conversation and tx.run("DELETE FROM queue WHERE conversation = ?", member):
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
    busy = any(conversations.is_busy(tx, member) for member in family)
    stop(tx, conversation)
    for member in family:
        tx.run("DELETE FROM queue WHERE conversation = ?", member)
        _withdraw_prompts(tx, member)
        tx.emit(CANCELLED, member)
    return busy


def cancel_chat(tx: Tx, chat: Chat) -> None:
    """Also ends its procedures, and the agents, background commands and countdowns of conversations that it left."""
    sql = """SELECT id FROM conversations WHERE chat = ? AND kind IN ('chat', 'procedure') AND id IN (
        SELECT conversation FROM shell_jobs
        UNION SELECT conversation FROM turns INDEXED BY turns_open WHERE ended_at IS NULL
        UNION SELECT conversation FROM queue
        UNION SELECT parent FROM agents JOIN conversations USING (id)
            WHERE state = 'running' OR id IN (SELECT conversation FROM shell_jobs)
        UNION SELECT CAST(data AS INTEGER) FROM prompts WHERE outcome IS NULL AND kind = 'countdown')"""
    for conversation in {*conversations.active_in(tx, chat), *tx.column(sql, chat.key)}:
        cancel(tx, conversation)


def interrupt_waiting(tx: Tx, conversation: int) -> None:
    """The owner wrote something that is no answer, so whatever waits gives way and the model reads it."""
    turn = turns.open_turn(tx, conversation)
    calls = turns.latest_calls(tx, turn.id) if turn else []
    # A card that has been set aside holds nothing up.
    for prompt in prompts.where(tx, "conversation = ? AND (call OR kind != ?)", conversation, prompts.APPROVAL):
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
        tx.run("UPDATE audit SET arguments = '', reason = '' WHERE conversation = ?", member)
        outbox.erase(tx, member)
        tx.run(
            "DELETE FROM queue WHERE conversation IS NULL AND chat IN (SELECT key FROM chats WHERE conversation = ?)",
            member,
        )
        for folder in home.conversation_folders(member):
            shutil.rmtree(folder, ignore_errors=True)
    tx.run("DELETE FROM conversations WHERE id = ?", conversation)


def _withdraw_prompts(tx: Tx, conversation: int) -> None:
    turns.drop_late_calls(tx, conversation)
    for prompt in prompts.where(tx, "conversation = ?", conversation):
        prompts.settle(tx, prompt, None)


def _already_said(tx: Tx, conversation: Conversation, turn: Turn, text: str) -> bool:
    """A model often ends with the very words that it has just sent."""
    sql = "SELECT text FROM outbox WHERE conversation = ? AND turn = ? AND +chat = ? ORDER BY id DESC LIMIT 1"
    said: str = tx.value(sql, conversation.id, turn.id, conversation.chat.key) or ""
    return said.strip() == text.strip()
