"""The ways in which OpenAI-compatible servers differ."""

import random
import re

import pytest

from brain.core.base.messages import Message, ToolCall, ToolResult
from tests.models.servers import Raw, Say, sse


def stream(*deltas):
    return Raw(b": waiting\n\n" + sse(*({"choices": [{"delta": delta}]} for delta in deltas), "[DONE]"))


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def answered(message):
    return message, Message("tool", tuple(ToolResult(call.id, call.name, "") for call in message.calls))


@pytest.mark.parametrize(
    ("content", "visible"),
    [
        ("<think>a < b</think>\n\nYes.", "Yes."),
        ("\n<thought>x</thought><think></think>Yes.", "Yes."),
        ("<think>never closed", ""),
        ("Use <think> and </think> tags.", "Use <think> and </think> tags."),
        ("<table> is a tag.", "<table> is a tag."),
        ("    indented code", "    indented code"),
    ],
)
async def test_reasoning_in_tags_is_hidden_however_it_is_split(api, content, visible):
    chance = random.Random(3)
    for _ in range(8):
        cuts = [0, *sorted(chance.sample(range(len(content)), 6)), len(content)]
        api.script = [stream(*({"content": content[cuts[n] : cuts[n + 1]]} for n in range(7)))]
        assert (await api.ask()).message.text == "".join(api.preview) == visible


@pytest.mark.parametrize(
    ("contents", "text"),
    [
        (["Hm, so.\n</think>\n\n", "Yes."], "Yes."),
        (["<"], "<"),
        (["a\ud83d", "\udc3a"], "a🐺"),
        ([[{"type": "thinking", "thinking": []}], [{"type": "text", "text": "Yes."}]], "Yes."),
    ],
)
async def test_odd_content_becomes_clean_text(api, contents, text):
    api.script = [stream(*({"content": content} for content in contents))]
    assert (await api.ask()).message.text == text


@pytest.mark.parametrize(
    "deltas",
    [
        [piece('{"q": 1}', "look", id="a"), piece('{"q": 2}', "look", id="b")],
        [piece('{"q": 1}', "look", index=0, id=""), piece('{"q": 2}', "look", index=0, id="")],
        [
            piece('{"q"', "look", index=0, id="a"),
            piece(": 1}", "look", index=0, id="a"),
            piece({"q": 2}, "look", index=1),
        ],
        [piece("", "look", index=3), piece('{"q": 1}'), piece('{"q": ', "look", index=4), piece("2}", index=4, id="x")],
    ],
)
async def test_calls_are_told_apart_without_reliable_ids_or_indexes(api, deltas):
    api.script = [stream(*deltas)]
    calls = (await api.ask()).message.calls
    assert [(call.name, call.arguments) for call in calls] == [("look", '{"q": 1}'), ("look", '{"q": 2}')]
    assert calls[0].id != calls[1].id


async def test_malformed_arguments_are_passed_on_and_an_id_is_used_once(api):
    api.script = [Say("", [("call_AbCdEfGh", "look", '{"q": oops')])] * 2
    first = (await api.ask()).message
    second = (await api.ask("Hello", *answered(first))).message
    assert first.calls == [ToolCall("call_AbCdEfGh", "look", '{"q": oops')]
    assert second.calls[0].id != "call_AbCdEfGh"


async def test_presets_get_what_they_insist_on(api):
    history = ["Look", *answered(Message("assistant", (ToolCall("toolu_1", "look", "{}"),), "other/m")), "Hurry"]
    sent = {}
    for name in ("gemini/m", "deepseek/m", "mistral/m", "openrouter/anthropic/claude-x"):
        api.use(name)
        await api.ask(*history)
        sent[name.partition("/")[0]] = api.last
    assert sent["gemini"]["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]
    assert sent["deepseek"]["messages"][2]["reasoning_content"]
    assert re.fullmatch(r"[a-zA-Z0-9]{9}", sent["mistral"]["messages"][3]["tool_call_id"])
    assert [message["role"] for message in sent["mistral"]["messages"][3:]] == ["tool", "assistant", "user"]
    assert sent["openrouter"]["cache_control"] == {"type": "ephemeral"}


async def test_signatures_return_whole(api):
    signed = {"google": {"thought_signature": "abc"}}
    details = [
        {"type": "reasoning.text", "index": 0, **part} for part in ({"text": "a"}, {"text": "b"}, {"signature": "s"})
    ]
    api.script = [stream(*({"reasoning_details": [d]} for d in details), piece("{}", "look", extra_content=signed))]
    await api.ask("Hello", *answered((await api.ask()).message))
    replayed = api.last["messages"][2]
    assert replayed["reasoning_details"] == [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]
    assert replayed["tool_calls"][0]["extra_content"] == signed
