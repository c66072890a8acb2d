"""A model that is asked which function fits, and only then for its answer."""

import json
import random

import pytest

from brain.core.base.messages import Message, Request, Text, ToolSchema
from brain.core.models import guided
from tests.support.server import says


@pytest.fixture
async def server(stopped):
    stopped.env["MODEL_NAME"] = "SmolLM3-3B"
    await stopped.start()
    yield stopped
    assert "Traceback" not in stopped.log(), stopped.log()


def choice(name, /, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


async def test_a_choice_to_answer_is_followed_by_the_bare_message_and_traced(server):
    chat = server.chat()
    server.script(says(choice("chat")), says("Morning!"))
    chat.say("Good morning")
    await chat.expect("Morning!")
    choosing, answering = server.model.requests
    assert not choosing.tools and "\nremind(when, text): " in choosing.body["messages"][0]["content"]
    assert choosing.last.startswith("Good morning\n\nWhich function") and answering.last == "Good morning"
    assert choosing.body["messages"][:-1] == answering.body["messages"][:-1]
    assert chat.texts() == ["Morning!"]
    await server.settled()
    assert server.rows("SELECT count(*) FROM usage") == [(2,)]
    traced = await server.run("trace")
    assert "You have these functions" in str(traced) and "differ" not in str(traced)


async def test_several_changes_take_one_request_and_the_receipt_is_the_answer(server):
    chat = server.chat()
    both = choice("list_add", name="shopping", items=["milk"]), choice("remind", when="in 2 hours", text="Shop")
    server.script(says("\n".join(both)))
    chat.say("Add milk, and remind me in two hours to shop")
    assert "milk" in (await chat.expect("Shop")).text
    await server.settled()
    assert len(server.model.requests) == len(chat.texts()) == 1

    server.script(says(choice("automation_edit", job="Reminder 1", schedule="in 5 hours")), says("Moved."))
    chat.say("Can you make that five hours?")
    await chat.expect("Moved.")
    assert "Error" not in server.model.requests[-1].last and "close_turn" not in str(server.model.requests[-1])


async def test_a_file_that_it_makes_is_sent_and_one_that_it_fails_to_make_is_not(server):
    chat = server.chat()
    server.script(says(f"Sure:\n```json\n{choice('file_write', path='a.csv', content='x,1')[:-1]}\n```"))
    chat.say("Make a table")
    await chat.expect("a.csv")
    await server.settled()
    assert [sent.upload for sent in server.telegram.sent if sent.upload] == [b"x,1"]
    assert len(server.model.requests) == 1

    wrong = says(choice("file_write", path="a.csv"))
    server.script(wrong, wrong, says("I could not."))
    chat.say("Make it again")
    await chat.expect("I could not.")
    assert "That failed" in server.model.requests[-1].last
    assert len([sent for sent in server.telegram.sent if sent.upload]) == 1


async def test_what_it_looks_up_is_answered_at_once_and_a_false_claim_gets_another_choice(server):
    chat = server.chat()
    server.script(says(choice("calculate", expression="6 * 7")), says("It is 42."))
    chat.say("Six times seven")
    await chat.expect("It is 42.")
    assert server.model.requests[-1].last == "Result:\n6 * 7 = 42\n\nNow answer me in plain words: Six times seven"

    server.script(says(choice("translate")), says("I have saved that."), says(choice("memory_save", fact="Locker 9")))
    chat.say("Locker 9")
    await chat.expect("Remembered")
    assert not any("I have saved" in text for text in chat.texts())


async def test_its_calls_pass_the_gate_and_its_choices_never_reach_the_chat(server):
    chat = server.chat()
    server.script(says(choice("chat")), says(choice("chat")), says(choice("chat")), says("Hello."))
    chat.say("Hi")
    await chat.expect("Hello.")
    assert chat.texts() == ["Hello."]

    server.script(says(choice("file_write", path=str(outside := server.folder / "note.txt"), content="x")))
    chat.say("Write it there")
    await chat.expect("Approve?")
    assert not outside.exists()


def test_any_reply_gives_only_offered_calls_with_objects_as_arguments():
    chance, request = (
        random.Random(1),
        Request(system="", messages=[Message("user", (Text("Hi"),))], tools=[ToolSchema("look", "Looks.", {})]),
    )
    pieces = ["{", "}", "[", '"', "\n", "```", " so ", '"name": ', '"arguments": ', '"look"', "1", "{" * 2000]
    pieces += [choice("look", at="é"), choice("other"), '{"name": "look", "at": 2}']
    found = [guided.chosen(request, "".join(chance.choices(pieces, k=chance.randrange(8)))) for _ in range(2000)]
    assert sum(map(bool, found)) > 200
    for calls in found:
        assert all(call.name == "look" and isinstance(json.loads(call.arguments), dict) for call in calls)
        assert len({call.arguments for call in calls}) == len(calls)
