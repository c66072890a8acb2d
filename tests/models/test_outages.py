"""Which failures pass, which are final, and which are a content filter's."""

import asyncio
import json
import time
from dataclasses import replace

import pytest

from bot.setup.model import _with_key
from brain.core.base.messages import Message, Text
from brain.core.models import errors
from brain.core.models.errors import ModelError
from tests.models.servers import KEY, Drip, Raw, Say, sse
from tests.models.test_failures import refusal

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def gemini_quota(period, delay, limit=20):
    """As its OpenAI-compatible endpoint sends it: in a list, and with no Retry-After."""
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier", "quotaValue": str(limit)}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = f"{QUOTA}\n* Quota exceeded for metric: generativelanguage.googleapis.com/requests, limit: {limit}, model"
    return Raw([{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}], 429)


async def failure(api, *messages):
    with pytest.raises(ModelError) as raised:
        await api.ask(*messages)
    return raised.value


@pytest.mark.parametrize(
    ("step", "wait"),
    [
        (refusal("Down", 503), 0),
        (refusal("Overloaded", 529), 0),
        (Say(cut=True), 0),
        (Say(error={"type": "overloaded_error", "message": "Overloaded"}), 0),
        (refusal("Slow down", 429, {"Retry-After": "10800"}), 10800),
        (refusal("Limit reached on tokens per day. Please try again in 1h2m3.5s.", 429), 3723.5),
        (gemini_quota("Minute", "36s"), 36),
        (refusal(json.dumps(gemini_quota("Minute", "36s").body), 429), 36),
        (refusal("Allocated quota exceeded, please increase your quota limit.", 429, code="insufficient_quota"), 0),
        (refusal(f"{QUOTA} See https://example.com/error-code#token-limit", 429, code="insufficient_quota"), 0),
    ],
)
async def test_an_outage_is_told_apart_with_its_wait(api, step, wait):
    api.use("plain", MODEL_RETRIES="0")
    api.script = [step]
    error = await failure(api)
    assert type(error) is errors.Outage and error.wait == wait


@pytest.mark.parametrize(
    ("step", "sentence"),
    [
        (gemini_quota("Day", "1s"), "daily quota for plain is used up"),
        (gemini_quota("Minute", "1s", limit=0), "no quota for plain"),
        (refusal(QUOTA, 429, code="insufficient_quota"), "no credit left"),
        (refusal("Free allocated quota exceeded.", 429, code="insufficient_quota"), "no credit left"),
        (refusal("The postpaid bill is overdue.", 429, code="PostpaidBillOverdue"), "no credit left"),
        (refusal("余额不足", 429, code="1113"), "no credit left"),
    ],
)
async def test_a_spent_quota_is_final(api, step, sentence):
    api.script = [step]
    error = await failure(api)
    assert type(error) is ModelError and sentence in str(error) and len(api.bodies) == 1


async def test_the_wait_in_geminis_body_is_kept(api):
    api.script, start = [gemini_quota("Minute", "1s")], time.monotonic()
    assert (await api.ask()).message.text == "ok"
    assert time.monotonic() - start >= 1


async def test_qwen_is_asked_again_when_it_only_throttles(api):
    api.use("qwen/m")
    api.script = [refusal(QUOTA, 429, code="insufficient_quota")]
    assert (await api.ask()).message.text == "ok"


@pytest.mark.parametrize(
    "step",
    [
        refusal("Content Exists Risk"),
        refusal("Input text data may contain inappropriate content.", code="data_inspection_failed"),
        refusal("The request was rejected because it was considered high risk"),
        refusal("系统检测到输入或生成内容可能包含不安全或敏感内容", code="1301"),
        refusal("The prompt triggered our content management policy.", code="content_filter"),
        refusal("Invalid prompt: your prompt was flagged as potentially violating our usage policy."),
        refusal("This model requires moderation. Your input was flagged for violence", 403),
        refusal("input new_sensitive (1026)", 500),
        refusal("The content you provided or machine outputted is blocked.", 451, code="censorship_blocked"),
        Say(error={"message": "Output blocked by content filtering policy"}),
    ],
)
async def test_a_content_filter_is_told_apart(api, step, picture):
    api.script = [step]
    error = await failure(api, Message("user", (Text("Look"), picture)))
    assert type(error) is errors.Filtered and "content filter" in str(error) and len(api.bodies) == 1


@pytest.mark.parametrize(
    ("name", "drip"),
    [
        ("plain", Drip(b": keep-alive\n\n")),
        ("plain", Drip(sse({"choices": [{"delta": {"content": ""}}]}))),
        ("plain", Drip(b"\n", "application/json")),
        ("anthropic/m", Drip(sse({"type": "ping"}))),
        ("openai/m", Drip(sse({"type": "keepalive"}))),
        ("ollama/m", Drip(b'{"message": {"content": ""}, "done": false}\n', "application/x-ndjson")),
    ],
)
async def test_keep_alives_alone_do_not_keep_a_call_for_ever(api, name, drip):
    api.use(name, MODEL_RETRIES="0")
    api.model = replace(api.model, silence=0.4)
    api.script = [drip]
    error = await asyncio.wait_for(failure(api), 10)
    assert type(error) is errors.Outage and "silent for too long" in str(error)


@pytest.mark.parametrize("field", ["content", "reasoning_content", "reasoning"])
async def test_a_slow_model_that_goes_on_writing_is_not_cut_off(api, field):
    api.use("plain", MODEL_RETRIES="0")
    api.model = replace(api.model, silence=1.5)
    end = sse({"choices": [{"delta": {"content": "Done"}, "finish_reason": "stop"}]}, "[DONE]")
    api.script = [Drip(sse({"choices": [{"delta": {field: "hm "}}]}), times=36, end=end)]
    assert (await api.ask()).message.text.endswith("Done")


async def test_a_key_that_belongs_to_no_workspace(api):
    api.workspace = "wrkspc_01Right"
    api.use("anthropic/m")
    assert "Set ANTHROPIC_WORKSPACE_ID" in str(await failure(api))
    api.use("anthropic/m", ANTHROPIC_WORKSPACE_ID="wrkspc_01Wrong")
    assert "Correct ANTHROPIC_WORKSPACE_ID" in str(await failure(api))
    api.use("anthropic/m", ANTHROPIC_WORKSPACE_ID="wrkspc_01Right")
    assert (await api.ask()).message.text == "ok"


async def test_the_workspace_goes_to_no_other_provider(api):
    api.use("minimax/m", ANTHROPIC_WORKSPACE_ID="wrkspc_01Right")
    await api.ask()
    assert "anthropic-workspace-id" not in api.headers[-1]


async def test_set_up_asks_for_the_workspace_and_keeps_it(api, stopped):
    api.workspace = "wrkspc_01Right"
    stopped.env |= {"MODEL_NAME": "anthropic/m", "MODEL_BASE_URL": api.url, "MODEL_API_KEY": KEY}
    done = await stopped.run("setup", stdin="1\nwrkspc_01Right\n")
    assert "anthropic/m answers" in done.stdout
    assert "ANTHROPIC_WORKSPACE_ID=" in (stopped.home / ".env").read_text()


@pytest.mark.parametrize("key", ["AIza" + "x" * 35, "AQ.Ab8" + "x" * 40])
def test_set_up_knows_both_kinds_of_gemini_key(key):
    assert _with_key(key)["GEMINI_API_KEY"] == key
