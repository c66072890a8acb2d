"""Only the answer shows, in previews too, and a call that was written as text is run or asked for again."""

import json
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.core.base.messages import Message, Request, Text, ToolCall, ToolResult
from brain.core.models.errors import ModelError
from tests.models.servers import Say
from tests.models.test_dialects import stream

CALL = '{"name": "look", "arguments": {"q": "12"}}'


def in_pieces(content, seed):
    chance = random.Random(seed)
    cuts = [0, *sorted(chance.sample(range(len(content)), len(content) // seed)), len(content)]
    return stream(*({"content": content[start:end]} for start, end in pairwise(cuts)))


@pytest.mark.parametrize(
    ("content", "visible"),
    [
        ("<mm:think>Hm.</mm:think>Yes.", "Yes."),
        ("<seed:think>Hm.</seed:think>\nYes.", "Yes."),
        ("<mm:think>Hm.</thinking>Yes.", "Yes."),
        ("[THINK]Hm.[/THINK]Yes.", "Yes."),
        ("◁think▷Hm.◁/think▷Yes.", "Yes."),
        ("<|channel>thought\nHm.<channel|>Yes.", "Yes."),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Yes."),
        ("<|channel|>final<|message|>Yes.", "Yes."),
        ("One.\n<think>Hm.</think>Two.", "One.\nTwo."),
        ("</think>Yes.", "Yes."),
        ("Hm, so.</think>Yes.", "Yes."),
        ("Hm, so. </think> Yes.", " Yes."),
        ("Try `a`.\n```\nb\n```\nSo.\n</mm:think>\n\nYes.", "Yes."),
        ("Yes.\n</think>", "Yes."),
        ("<Thought>Hm.</Thought>Yes.<|im_end|>", "Yes."),
        ("<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>", "Yes."),
        ("It is <|begin_of_box|>42<|end_of_box|>.<｜end▁of▁sentence｜>", "It is 42."),
        *(
            (text, text)
            for text in (
                "It ends at `</think>`, and ``a ` <tool_call>{`` calls.",
                "Like so:\n```\n<think>\n</think>\n<tool_call>{}\n```\nSee?",
                "The tag </think> ends it, as does the other </mm:think>.",
                "A <tool_call> tag wraps each call.",
                "The token <|im_end|> ends a turn, as `<eos>` does.",
                "max(1, 2)",
                '{"name": "Ada", "arguments": 3}',
                "a[0] < b[1], <3 and [x](y)",
            )
        ),
    ],
)
async def test_only_the_answer_shows(api, content, visible):
    for seed in (1, 2, 5, 1000):
        api.script = [in_pieces(content, seed)]
        message = (await api.ask()).message
        assert message.text == "".join(api.preview) == visible and not message.calls


@pytest.mark.usefixtures("each_wire")
async def test_a_model_that_began_in_reasoning_once_is_not_previewed_before_its_closing_tag(api):
    api.script = [Say("Private musing.</think>Yes."), Say("Private musing.</think>Yes."), Say("Plain."), Say("Plain.")]
    await api.ask()
    shown = []
    request = Request(system="", messages=[Message("user", (Text("Hello"),))])
    await api.models.complete(api.model, request, shown.append)
    assert "".join(shown) == "Yes."
    await api.ask()
    await api.ask()
    assert api.preview == ["Pla", "in."]


async def test_nor_is_one_whose_name_says_that_it_will(api):
    api.use("DeepSeek-R1-Distill-Qwen-7B")
    api.script, shown = [Say("Private musing.</think>Yes.")], []
    request = Request(system="", messages=[Message("user", (Text("Hello"),))])
    await api.models.complete(api.model, request, shown.append)
    assert "".join(shown) == "Yes."


@pytest.mark.parametrize(
    "call",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>{CALL}",
        f"[TOOL_CALLS][{CALL}]",
        f"<TOOLCALL>[{CALL}]</TOOLCALL>",
        '<|python_tag|>{"name": "look", "parameters": {"q": "12"}}',
        "<tool_call>\n<function=look>\n<parameter=q>\n12\n</parameter>\n</function>\n</tool_call>",
        '<minimax:tool_call>\n<invoke name="look">\n<parameter name="q">12</parameter></invoke></minimax:tool_call>',
        '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="look">\n<｜DSML｜parameter name="q" string="true">12'
        "</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    ],
)
async def test_a_call_written_as_text_is_run(api, call):
    for seed in (1, 3, 1000):
        api.script = [in_pieces(f"Let me see.\n{call}", seed)]
        message = (await api.ask()).message
        assert [(c.name, json.loads(c.arguments)) for c in message.calls] == [("look", {"q": "12"})]
        assert message.text == "".join(api.preview).strip() == "Let me see."


@pytest.mark.usefixtures("each_wire")
@pytest.mark.parametrize(
    ("text", "count"), [(CALL, 1), (f"<tool_call>{CALL}</tool_call>\n" * 2, 2), (f"{CALL}\n{CALL}\n</tool_call>", 2)]
)
async def test_such_calls_go_back_to_any_provider_as_real_ones(api, text, count):
    api.script = [Say(text)]
    message = (await api.ask()).message
    assert len(message.calls) == count and not message.text and not api.preview
    await api.ask("Hello", message, Message("tool", tuple(ToolResult(c.id, c.name, "found") for c in message.calls)))


@pytest.mark.usefixtures("each_wire")
@pytest.mark.parametrize(
    "text",
    [
        f'<tool_call>{CALL}</tool_call><tool_call>{{"name": "look", "argu',
        "<tool_call>look<arg_key>q</arg_key><arg_value>12</arg_value></tool_call>",
        'Now.]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name="look">]<]minimax[>[<q>12]<]minimax[>[</q>',
        '<|tool_calls_section_begin|><|tool_call_begin|>functions.look:0<|tool_call_argument_begin|>{"q": "12"}',
        f"```json\n{CALL}\n```",
        '<xai:function_call name="look"><argument name="q">12</argument></xai:function_call>',
        '<|channel|>commentary to=functions.look <|constrain|>json<|message|>{"q": "12"}<|call|>',
        '<|tool_call_start|>[look(q="12")]<|tool_call_end|>',
        '[look(q="12")]',
        '```tool_code\nprint(default_api.look(q="12"))\n```',
    ],
)
async def test_a_call_that_cannot_be_run_is_asked_for_again(api, text):
    api.script = [Say(text), Say("", [("a", "look", "{}")])]
    message = (await api.ask()).message
    assert [call.name for call in message.calls] == ["look"] and not api.preview
    assert b"written as text" in api.bodies[-1]


async def test_it_is_asked_only_once(api):
    api.script = [Say("<tool_call>look(")] * 2 + [Say(f"```json\n{CALL}\n```")] * 2
    with pytest.raises(ModelError, match="tool calls as text"):
        await api.ask()
    assert (await api.ask()).message.text == f"```json\n{CALL}\n```"
    assert len(api.bodies) == 4


async def test_a_call_that_the_model_only_quotes_is_not_run(api):
    quoted = f"<tool_call>{CALL}</tool_call>"
    api.script = [Say(f"It says: {quoted}")]
    read = Message("assistant", (ToolCall("a", "look", "{}"),)), Message("tool", (ToolResult("a", "look", quoted),))
    message = (await api.ask("Read it", *read)).message
    assert message.text == f"It says: {quoted}" and not message.calls


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([*"<>[]{}`/| \na", "think", "```", "json"]), max_size=6).map("".join)))
def test_text_without_markers_loses_nothing(pieces):
    from brain.core.models.visible import Visible

    text, shown = "".join(pieces), []
    if "think>" not in text and text.strip():
        visible = Visible(shown.append, shown.clear, str, calls=True, hold_back=False)
        for piece in pieces:
            visible.feed(piece)
        assert visible.finish(has_calls=False) == text.lstrip("\n")
        visible.show_the_rest()
        assert "".join(shown) == text.lstrip("\n")
