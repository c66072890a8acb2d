"""Each level of /think, on each provider."""

import pytest

from brain.core.base.messages import Message, ToolResult
from brain.core.models import thinking
from brain.core.models.providers import PROVIDERS
from tests.models.servers import Raw, Say, sse
from tests.models.thinking_rules import asked

ADAPTIVE = "thinking.type=adaptive"
ON, OFF = "thinking.type=enabled", "thinking.type=disabled"
TEMPLATE = "chat_template_kwargs.enable_thinking"
CLAUDE = (f"{ADAPTIVE} output_config.effort=high", f"{ADAPTIVE} output_config.effort=max")


def flat(*efforts):
    return [f"reasoning_effort={effort}" for effort in efforts]


def nested(*efforts):
    return [f"reasoning.effort={effort}" for effort in efforts]


# What is sent in the end for off, high and max, and then the shortfall of each that has one.
ENDS = {
    "anthropic/": ("thinking.type=between_tools", *CLAUDE),
    "anthropic/claude-opus-5-5": ("output_config.effort=low least", *CLAUDE),
    "anthropic/claude-opus-4-8": (OFF, *CLAUDE),
    "anthropic/claude-haiku-4-5": (OFF, ON, ON),
    "minimax/": (OFF, ADAPTIVE, ADAPTIVE),
    "openai/": nested("none", "high", "max"),
    "openai/gpt-5.2": nested("none", "high", "xhigh"),
    "openai/gpt-5": nested("minimal least", "high", "high"),
    "openai/o3": nested("low least", "high", "high"),
    "openai/gpt-4.1": ("", "ignored", "ignored"),
    "gemini/": flat("minimal least", "high", "high"),
    "gemini/gemini-2.5-flash": flat("none", "high", "high"),
    "deepseek/": (OFF, *flat(f"high {ON}", f"max {ON}")),
    "openrouter/": nested("low least", "high", "max"),
    "xai/": flat("low least", "high", "high"),
    "kimi/": (OFF, ON, ON),
    "qwen/": ("enable_thinking=False", "enable_thinking=True", "enable_thinking=True"),
    "zai/": flat("low least", f"high {ON}", f"max {ON}"),
    "groq/": flat("low least", "high", "high"),
    "groq/llama-3.3-70b-versatile": ("", "ignored", "ignored"),
    "mistral/": flat("none", "high", "high"),
    "ollama/": ("think=False", "think=high", "think=max"),
    "ollama/llama3.2": ("think=False", "ignored", "ignored"),
    "vllm-model": flat(f"none {TEMPLATE}=False", f"high {TEMPLATE}=True", f"high {TEMPLATE}=True"),
    "gateway-model": flat("none", "high", "high"),
}


def use(api, name, level):
    api.use(name)
    api.model = thinking.at(api.model, level)


def last_way(api):
    words = [f"{field}={value}" for field, value in asked(api.last).items()]
    return {*words, thinking.way(api.attempts[-1].model).shortfall} - {""}


def test_no_provider_is_left_out():
    assert {f"{name}/" for name in PROVIDERS} <= ENDS.keys()


@pytest.mark.parametrize("name", ENDS)
async def test_each_level_ends_in_a_request_that_the_model_takes_and_is_remembered(api, name):
    for level, expected in zip(("normal", "off", "high", "max"), ("", *ENDS[name]), strict=True):
        use(api, name, level)
        api.script = [Say("", [("call_abcdefgh", "look", "{}")], thinks=level in ("high", "max"))]
        first = (await api.ask()).message
        assert last_way(api) == set(expected.split()), level
        sent = len(api.bodies)
        await api.ask("Hello", first, Message("tool", (ToolResult(first.calls[0].id, "look", "seen"),)))
        assert len(api.bodies) == sent + 1 and last_way(api) == set(expected.split())


async def test_a_turn_that_began_without_a_budget_ends_without_one(api):
    use(api, "anthropic/claude-haiku-4-5", "normal")
    api.script = [Say("", [("call_abcdefgh", "look", "{}")])]
    first = (await api.ask()).message
    use(api, "anthropic/claude-haiku-4-5", "high")
    await api.ask("Hello", first, Message("tool", (ToolResult(first.calls[0].id, "look", "seen"),)))
    assert "thinking" not in api.last
    await api.ask()
    assert last_way(api) == {ON}


@pytest.mark.parametrize(("level", "bound"), [("max", True), ("off", False)])
async def test_thinking_that_was_signed_for_another_prefix_is_given_up_and_the_level_is_not(api, level, bound):
    use(api, "anthropic/claude-opus-4-8", level)
    refusal = Raw({"error": {"message": "messages.1.content.0: The block is bound to a different conversation."}}, 400)
    api.script = [refusal] * (1 if bound else 2)
    await api.ask()
    assert ("block_binding" in api.last["thinking"]) == bound
    assert last_way(api) == set((CLAUDE[1] if bound else OFF).split())


async def test_a_refusal_that_names_no_cause_fails_no_turn(api):
    use(api, "plain", "high")
    api.script = [
        lambda body: Raw({"error": "Bad request"}, 400) if "effort" in body or "kwargs" in body else Say()
    ] * 4
    assert (await api.ask()).message.text == "ok" and last_way(api) == {"ignored"}


async def test_a_server_that_takes_off_and_thinks_all_the_same_is_found_out(api):
    use(api, "vllm-model", "off")
    api.script = [Say(thinks=True)]
    await api.ask()
    await api.ask()
    assert last_way(api) == {"reasoning_effort=low", "least"}


async def test_mistral_gets_its_thinking_back_as_content(api):
    use(api, "mistral/", "high")
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    chunks = ({"choices": [{"delta": {"content": content}}]} for content in ([thought], "Yes."))
    api.script = [Raw(sse(*chunks, "[DONE]"))]
    answer = (await api.ask()).message
    await api.ask("Hello", answer, "Sure?")
    assert answer.text == "Yes." and api.last["messages"][2]["content"] == [thought, {"type": "text", "text": "Yes."}]
