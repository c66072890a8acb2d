"""A model that is asked which function fits, and only then for its answer."""

import json
import random

import pytest

from brain.core.base.messages import Message, Request, Response, Text, ToolSchema, Usage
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
    assert "To move the last reminder" in server.model.requests[-2].last

    server.script(says(choice("automation_delete", job="the reminder in two hours to shop")))
    chat.say("Cancel it")
    await chat.expect("Cancelled the reminder: Shop")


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
    server.script(says('calculate("6 * 7")'), says("It is 42."))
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
    card = await chat.expect("Approve?")
    server.script(says(choice("file_write", path="note.txt", content="x")), says("Not written."))
    chat.press(card, "Deny")
    await chat.expect("Not written.")
    assert not outside.exists() and not list(server.home.rglob("note.txt"))

    server.script(says(choice("file_write", path=str(outside), content="x")), says("It is there."))
    chat.say("Do write it")
    chat.press(await chat.expect("Approve?"), "Allow once")
    await chat.expect("It is there.")
    assert outside.exists() and not any(sent.upload for sent in server.telegram.sent)


async def test_no_part_of_a_message_is_dropped(server):
    chat = server.chat()
    server.script(says(choice("memory_save", fact="Locker 9") + choice("chat")), says("A joke."))
    chat.say("Keep locker 9 and tell me a joke")
    await chat.expect("A joke.")

    server.script(says(choice("file_write", path="h.txt", content="Rain")), says("Lima."))
    chat.say("Write a haiku. And the capital of Peru?")
    await chat.expect("Lima.")

    server.script(says(choice("file_read", path="h.txt")), says(choice("file_write", path="i.txt", content="RAIN")))
    server.script(says("Here it is."))
    chat.say("Copy h.txt in capitals")
    await chat.expect("Here it is.")
    assert [sent.upload for sent in server.telegram.sent if sent.upload] == [b"Rain", b"RAIN"]

    server.script(says(choice("chat")), says("Enjoy."))
    chat.say("Dinner at 8", forward_origin={"type": "hidden_user", "sender_user_name": "A friend", "date": 1})
    await chat.expect("Enjoy.")
    assert "Which function fits" in server.model.requests[-2].last


async def test_it_is_guided_as_a_fallback_too(stopped):
    stopped.env |= {"MODEL_FALLBACK": "smollm3-3b", "MODEL_RETRIES": "0"}
    await stopped.start()

    async def reply(request):
        is_fallback = request.body["model"] == "smollm3-3b"
        return says(choice("file_write", path="a.csv", content="x,1")) if is_fallback else says("", status=503)

    stopped.model.script = reply
    (chat := stopped.chat()).say("Make a table")
    await chat.expect("Created")
    assert [sent.upload for sent in stopped.telegram.sent if sent.upload] == [b"x,1"]


def test_any_reply_gives_only_offered_calls_with_objects_as_arguments():
    chance, request = (
        random.Random(1),
        Request(system="", messages=[Message("user", (Text("Hi"),))], tools=[ToolSchema("look", "Looks.", {})]),
    )
    pieces = ["{", "}", "[", '"', "\n", "```", " so ", '"name": ', '"arguments": ', '"look"', "1", "{" * 2000]
    pieces += [choice("look", at="é"), choice("other"), '{"name": "look", "at": 2}', "look(", "at={1}", "at=[1]", ")"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(2000)]
    replies = [Response(message=Message("assistant", (Text(text),)), usage=Usage()) for text in texts]
    found = [chosen.message.calls for reply in replies if (chosen := guided.chosen(request, reply))]
    assert len(found) > 200
    assert not any(choice("other") in guided.as_answer(request, reply).message.text for reply in replies)
    for calls in found:
        assert all(call.name == "look" and isinstance(json.loads(call.arguments), dict) for call in calls)
        assert len({call.arguments for call in calls}) == len(calls)


async def test_the_fallback_of_a_guided_model_gets_whole_schemas(stopped):
    stopped.env |= {"MODEL_NAME": "smollm3-3b", "MODEL_FALLBACK": "large", "MODEL_RETRIES": "0"}
    await stopped.start()

    async def reply(request):
        return says("Hello.") if request.body["model"] == "large" else says("", status=503)

    stopped.model.script = reply
    (chat := stopped.chat()).say("Hi")
    await chat.expect("Hello.")
    schemas = {tool["function"]["name"]: tool["function"] for tool in stopped.model.requests[-1].body["tools"]}
    assert {tool["parameters"]["type"] for tool in schemas.values()} == {"object"}
    assert schemas["remind"]["parameters"]["required"] == ["when", "text"]
