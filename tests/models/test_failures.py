import email.utils
import socket
import time

import pytest

from brain.core.base.messages import Message, Text, ToolCall, ToolResult
from brain.core.models.errors import ContextOverflow, ModelError
from tests.models.servers import KEY, SIGNATURE, Raw, Say, sse


def refusal(message, status=400, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


@pytest.mark.parametrize(
    ("step", "sentence"),
    [
        (refusal("You exceeded your quota", 429, code="insufficient_quota"), "no credit left"),
        (refusal("Your credit balance is too low"), "no credit left"),
        (refusal("Pay", 402), "no credit left"),
        (Raw([{"error": {"message": "API key not valid"}}], 400), "refused the API key"),
        (refusal("No such model", 404), "does not know the model plain. Check MODEL_NAME"),
        (refusal(f"{KEY} may not", 403), r"denies access.*It said: \[key\] may not"),
        (refusal("Slow down", 429, {"Retry-After": "10800"}), "asks to wait 3 h"),
        (refusal("Closed", 503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), r"asks to wait \d+ d"),
        (refusal("Odd"), r"refused the request \(error 400\).*It said: Odd"),
        (Raw({"error": {"code": 402, "message": "Pay"}}), "no credit left"),
        (Raw(b"<html>Welcome</html>", headers={"Content-Type": "text/html"}), "not a model's answer. Check MODEL_BASE"),
        (Raw(b"", 301, {"Location": "/elsewhere"}), "not a model's answer"),
        (Raw(sse({"choices": 5})), "not a model's answer"),
        (Raw(sse(*[{"choices": [{"delta": {"content": "again " * 50_000}}]}] * 7)), "kept writing without end"),
    ],
)
async def test_what_cannot_pass_is_explained_at_once(api, step, sentence):
    api.script = [step]
    with pytest.raises(ModelError, match=sentence):
        await api.ask()
    assert len(api.bodies) == 1


@pytest.mark.parametrize(
    "step",
    [
        refusal("Too much", code="context_length_exceeded"),
        refusal("prompt is too long: 210000 tokens > 200000 maximum"),
        refusal("request (9000 tokens) exceeds the available context size", 500),
        Raw({"error": "the input length exceeds the context length"}, 400),
        Raw(b"<html>Too large</html>", 413),
        Say(error={"code": "context_length_exceeded", "message": "Too much"}),
    ],
)
async def test_overflow_is_told_apart(api, step):
    api.script = [step]
    with pytest.raises(ContextOverflow):
        await api.ask()
    assert len(api.bodies) == 1


@pytest.mark.parametrize("form", ["seconds", "date"])
async def test_retry_after_is_honoured(api, form):
    due = int(time.time()) + 2 if form == "date" else time.time() + 1
    header = email.utils.formatdate(due, usegmt=True) if form == "date" else "1"
    api.script = [refusal("Slow down", 429, {"Retry-After": header})]
    assert (await api.ask()).message.text == "ok"
    assert time.time() >= due - 0.01


async def test_a_kept_connection_that_was_closed_costs_no_retry(api):
    api.use("plain", MODEL_RETRIES="0")
    api.script = [Say("one"), Raw(None), Say("two")]
    assert [(await api.ask()).message.text for _ in range(2)] == ["one", "two"]


async def test_retries_are_bounded(api):
    api.script = [refusal("Down", 502, {"Retry-After": "soon"})] * 5
    with pytest.raises(ModelError, match=r"failing or overloaded \(error 502\)"):
        await api.ask()
    assert len(api.bodies) == 2


async def test_silence_and_a_closed_port_are_explained(api):
    api.use("plain", MODEL_RETRIES="0", MODEL_TIMEOUT="1")
    api.script = [Raw({}, delay=1.3)]
    with pytest.raises(ModelError, match="silent for too long"):
        await api.ask()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        api.use("ollama/m", MODEL_BASE_URL=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with pytest.raises(ModelError, match=r"cannot be reached at 127.*Ollama is running"):
            await api.ask()


@pytest.mark.usefixtures("each_wire")
async def test_a_model_without_vision_is_told_of_the_picture(api, picture):
    api.script = [refusal("This model does not support image input")]
    for _ in range(2):
        await api.ask(Message("user", (picture, Text("What is this?"))))
        assert b"An image was left out" in api.bodies[-1] and b"cGl4ZWxz" not in api.bodies[-1]
    assert len(api.bodies) == 3


async def test_ollama_is_asked_once_whether_its_model_sees(api, picture):
    api.use("ollama/blind")
    for _ in range(2):
        await api.ask(Message("user", (picture,)))
        assert b"An image was left out" in api.bodies[-1]
    assert api.paths == ["/api/show", "/api/chat", "/api/chat"]


async def test_one_bad_picture_does_not_hide_later_ones(api, picture):
    shown = Message("user", (picture,))
    api.script = [refusal("Could not process image")]
    await api.ask(shown, Message("assistant", (Text("Hm."),)), shown)
    assert api.bodies[-1].count(b"cGl4ZWxz") == 1
    await api.ask(shown, Message("assistant", (Text("Hm."),)), shown)
    assert api.bodies[-1].count(b"cGl4ZWxz") == 2


@pytest.mark.usefixtures("each_wire")
async def test_a_model_without_tools_still_chats(api):
    api.script = [Raw({"error": "library/gemma does not support tools"}, 400)]
    called = Message("assistant", (ToolCall("a", "look", "{}"),))
    await api.ask("Look", called, Message("tool", (ToolResult("a", "look", "a wolf"),)))
    assert "tools" not in api.last
    assert b"cannot use tools" in api.bodies[-1] and b"a wolf" in api.bodies[-1]


@pytest.mark.parametrize(("name", "field"), [("plain", "stream_options"), ("anthropic/m", "cache_control")])
async def test_an_optional_field_is_dropped_when_refused(api, name, field):
    api.use(name)
    api.script = [refusal(f"{field}: Extra inputs are not permitted")]
    await api.ask()
    assert [field.encode() in body for body in api.bodies] == [True, False]


async def test_stale_signed_thinking_is_given_up_step_by_step(api):
    api.use("anthropic/m")
    api.script = [Say(thinks=True), *[refusal("Invalid `signature` in `thinking` block: bound to another prefix")] * 2]
    await api.ask("Hello", (await api.ask()).message, "Again")
    assert [(SIGNATURE.encode() in b, b"drop_block" in b) for b in api.bodies[1:]] == [(1, 0), (1, 1), (0, 0)]
    assert "thinking-binding" in api.headers[2]["anthropic-beta"]


async def test_an_openai_address_without_responses_gets_chat_completions(api):
    api.use("openai/m")
    api.missing.add("/v1/responses")
    assert [(await api.ask()).message.text for _ in range(2)] == ["ok", "ok"]
    assert api.paths == ["/v1/responses", "/v1/chat/completions", "/v1/chat/completions"]
