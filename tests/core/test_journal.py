"""Whatever happens to a conversation, in any order, its history stays one that a provider accepts."""

import asyncio
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.chats import Chat
from brain.core.base.messages import Image, Message, Note, Text, ToolCall, ToolResult, dump_parts, load_parts
from brain.core.chat import activity, outbox, prompts
from brain.core.chat.channel import Incoming
from brain.core.store import conversations, history, turns
from brain.core.store.database import Event, Journal, Tx
from brain.core.turns import approvals, control, router

CHAT = Chat("test", "1")
texts = st.text(max_size=20)
parts = st.one_of(
    st.builds(Text, texts),
    st.builds(Note, texts),
    st.builds(Image, texts, texts),
    st.builds(ToolCall, texts, texts, texts),
    st.builds(ToolResult, texts, texts, texts, st.booleans()),
)


@given(st.lists(parts, max_size=5).map(tuple))
def test_parts_come_back_as_they_were(written):
    assert load_parts(dump_parts(written)) == written


def happen(tx, event, number):
    conversations.note_chat(tx, CHAT, group=False)
    conversation = activity.current(tx, CHAT)
    turn = turns.open_turn(tx, conversation.id)
    unfinished = [call for call in turns.latest_calls(tx, turn.id) if call.state != "done"] if turn else []
    if event == "write":
        router.route(tx, Incoming(chat=CHAT, id=str(number), sender="1", sent_at=0, text=f"message {number}"))
    elif event in ("stop", "cancel"):
        getattr(control, event)(tx, conversation.id)
    elif event == "answer":
        for prompt in prompts.shown_in(tx, CHAT):
            prompts.settle(tx, prompt, "an answer")
    elif unfinished and event == "finish":
        turns.finish_call(tx, unfinished[-1], "ok", "result")
    elif unfinished and event == "ask" and unfinished[0].state != "waiting":
        turns.suspend_call(tx, unfinished[0].id)
        prompts.add(tx, CHAT, "question", "Which?", [], conversation=conversation.id, call=unfinished[0].id)
    elif event == "model" and not unfinished:
        turn = turn or turns.require_open(
            tx, tx.insert("turns", conversation=conversation.id, state="running", started_at=0)
        )
        turns.append_results(tx, turn)
        control.take_in(tx, turn, conversations.waiting_entries(tx, conversation))
        made = tuple(ToolCall(f"{number}.{index}", "tool", "{}") for index in range(2))
        history.append(tx, conversation.id, turn.id, Message("assistant", made))
        for call in made:
            tx.insert(
                "calls", turn=turn.id, call_id=call.id, name="tool", arguments="{}", state="proposed", created_at=0
            )
    return conversation.id


@given(st.lists(st.sampled_from(["write", "model", "model", "finish", "ask", "answer", "stop", "cancel"]), max_size=25))
def test_every_call_gets_its_result_next_and_no_prompt_outlives_a_cancel(events):
    async def live(path):
        async with (journal := Journal(path)):
            journal.during(prompts.ANSWERED, prompts.by_kind(approvals.card_handlers()))
            for number, event in enumerate([*events, "cancel"]):
                conversation = await journal.step(happen, event, number)
            assert not await journal.step(activity.is_busy, conversation)
            return await journal.step(history.after, conversation)

    with tempfile.TemporaryDirectory() as folder:
        messages = asyncio.run(live(Path(folder) / "state.db"))
    for message, following in zip(messages, [*messages[1:], Message("user", ())], strict=False):
        results = [part.call_id for part in following.parts if isinstance(part, ToolResult)]
        assert results == [call.id for call in message.calls]


async def test_a_step_that_fails_leaves_nothing_and_announces_nothing(tmp_path):
    event, heard = Event(), []

    def fail(tx):
        outbox.add(tx, CHAT, "half done")
        tx.emit(event, 1)
        raise ValueError

    async with (journal := Journal(tmp_path / "state.db")):
        journal.after(event, heard.append)
        with pytest.raises(ValueError):
            await journal.step(fail)
        assert await journal.step(outbox.pending) == []
        assert await journal.step(Tx.value, "PRAGMA synchronous") == 2
    assert heard == []


async def test_a_savepoint_undoes_all_of_itself_after_one_inside_it_failed(tmp_path):
    def fail_twice(tx):
        with pytest.raises(ValueError), tx.savepoint():
            outbox.add(tx, CHAT, "half done")
            with pytest.raises(KeyError), tx.savepoint():
                raise KeyError
            raise ValueError
        return outbox.pending(tx)

    async with (journal := Journal(tmp_path / "state.db")):
        assert await journal.step(fail_twice) == []


async def test_several_commands_can_open_a_new_journal_at_once(tmp_path):
    async def count():
        async with (journal := Journal(tmp_path / "state.db")):
            return await journal.step(Tx.value, "SELECT count(*) FROM turns")

    assert await asyncio.gather(*(count() for _ in range(8))) == [0] * 8


async def test_reasoning_that_holds_a_secret_is_not_kept(tmp_path):
    def write(tx):
        conversation = conversations.create(tx, CHAT).id
        for thought in ("the pin is 4711", "nothing private"):
            history.append(tx, conversation, 0, Message("assistant", (Text("ok"),), opaque={"thinking": thought}))
        return [message.opaque for message in history.after(tx, conversation)]

    async with (journal := Journal(tmp_path / "state.db", lambda text: text.replace("4711", "[secret:PIN]"))):
        assert await journal.step(write) == [{}, {"thinking": "nothing private"}]
