"""What holds in every wire format."""

import asyncio
import json
import random
from pathlib import Path

import pytest

from brain.core.base.messages import Message, Note, Text, ToolCall, ToolResult, dump_parts, load_parts
from brain.core.models.errors import ModelError
from tests.models.servers import SIGNATURE, THOUGHT, Say

pytestmark = pytest.mark.usefixtures("each_wire")
TEXT = "Grüße\u2028aus 東京 🐺\n\ndata: still text"
CALLS = [("call_AbCdEfGh", "look", '{"q": "a\u2028b"}'), ("call_AbCdEfGh", "look", '{"q": "c"}'), ("", "look", "{}")]


def results(message, *more):
    return Message("tool", (*(ToolResult(call.id, call.name, "found") for call in message.calls), *more))


def stored(message):
    opaque = json.loads(json.dumps(message.opaque))
    return Message(message.role, load_parts(dump_parts(message.parts)), message.model, opaque)


@pytest.mark.parametrize("streams", [True, False])
async def test_text_calls_usage_and_reasoning_make_a_round_trip(api, streams, picture):
    api.script = [Say(TEXT, CALLS, thinks=True, streams=streams), Say(too_long=True, streams=streams)]
    first = await api.ask("Look")
    message, usage = first.message, first.usage
    assert (message.text, "".join(api.preview), message.model, first.ending) == (TEXT, TEXT, api.model.name, "done")
    assert [json.loads(call.arguments) for call in message.calls] == [{"q": "a\u2028b"}, {"q": "c"}, {}]
    assert len({call.id for call in message.calls} - {""}) == 3
    assert (usage.input, usage.output, usage.cache_read) == (100, 7, 60)

    second = await api.ask("Look", stored(message), results(message, picture), "And hurry")
    sent = api.bodies[-1].decode()
    assert second.ending == "length"
    assert THOUGHT in sent or SIGNATURE in sent
    assert "cGl4ZWxz" in sent
    assert len(api.connections) == 1

    api.use(api.model.name + "2")
    await api.ask("Look", message, results(message))
    assert THOUGHT.encode() not in api.bodies[-1] and SIGNATURE.encode() not in api.bodies[-1]


async def test_a_request_only_grows_and_is_the_same_after_a_restart(api, picture):
    history = [Message("user", (Note("08:00"), picture, Text("What is this?")))]
    api.script = [Say("", CALLS, thinks=True), Say("A wolf.", thinks=True)]
    history += [called := (await api.ask(*history)).message, results(called)]
    history += [(await api.ask(*history)).message, Message("user", (Text("Thanks"),))]
    await api.ask(*history)
    await api.ask(*map(stored, history))
    one, two, three, restarted = api.bodies
    assert two.startswith(one[:-2]) and three.startswith(two[:-2])
    assert restarted == three

    await api.ask("A summary", *history[1:])
    assert b"A summary" in api.bodies[-1] and b"What is this?" not in api.bodies[-1]


async def test_a_picture_that_has_gone_is_mentioned(api, picture):
    Path(picture.path).unlink()
    await api.ask(Message("user", (picture,)))
    assert b"its file is gone" in api.bodies[-1]


async def test_any_history_from_any_provider_is_accepted(api, picture):
    chance = random.Random(7)
    texts = ["", " \n", "hello", "\ud83d", TEXT]
    arguments = ["", "{}", '{"q": ', "[1]", '{"q": NaN}', '{"q": 1e999}', "[" * 5000]
    for _ in range(25):
        history = []
        for n in range(chance.randrange(7)):
            text = Text(chance.choice(texts))
            if chance.random() < 0.5:
                history.append(Message("user", (text, *[picture] * chance.randrange(2))))
                continue
            ids = chance.sample([f"functions.look:{n}", f"{n}" * 80, f"toolu_{n}"], chance.randrange(3))
            calls = [ToolCall(i, chance.choice(["look", "no such.tool", ""]), chance.choice(arguments)) for i in ids]
            history.append(Message("assistant", (text, *calls), "other/model", {"thinking": "theirs"}))
            if calls:
                history.append(results(history[-1], *[picture] * chance.randrange(2)))
        assert (await api.ask(*history)).message.text == "ok"


async def test_an_answer_with_nothing_but_reasoning_can_be_followed(api):
    api.script = [Say("", thinks=True)]
    empty = (await api.ask()).message
    assert empty.parts == ()
    assert (await api.ask("Hello", empty, "Well?")).message.text == "ok"


@pytest.mark.parametrize("fault", [{"cut": True}, {"error": {"type": "overloaded_error", "message": "Overloaded"}}])
async def test_a_broken_stream_is_tried_again_and_then_explained(api, fault):
    api.script = [Say("Half an", **fault), Say("All of it")]
    assert (await api.ask()).message.text == "".join(api.preview) == "All of it"

    api.use(api.model.name, MODEL_RETRIES="0")
    api.script = [Say("Half an", **fault)]
    with pytest.raises(ModelError, match=r"broke off its answer|overloaded.*It said: Overloaded"):
        await api.ask()


async def test_a_wrong_key_is_named_but_not_shown_or_retried(api):
    api.use(api.model.name, MODEL_API_KEY="sk-wrong-9876543210")
    with pytest.raises(ModelError, match=r"refused the API key\. Correct MODEL_API_KEY\.$"):
        await api.ask()
    assert len(api.bodies) == 1
    assert "sk-wrong" not in repr(api.model)


async def test_many_conversations_call_at_once(api):
    responses = await asyncio.gather(*(api.ask(f"Hello {n}") for n in range(100)))
    assert [response.message.text for response in responses] == ["ok"] * 100
