import random
from itertools import pairwise
from pathlib import Path

import pytest

from brain.core.base.home import Home
from brain.core.base.messages import Image, Message, Note, Text, ToolCall, ToolResult
from brain.core.models import tokens
from brain.core.turns.compaction_plan import plan, summary_tokens
from brain.core.turns.compaction_view import Summary, view

HOME = Home(Path("/home"))


def exchange(chance):
    def text():
        return chance.choice(["word ", "汉字", "كلمة "]) * int(10 ** chance.uniform(0, chance.choice([2, 2, 3, 4])))

    if chance.random() < 0.3:
        yield "assistant", (Text(text()),)
        yield "user", (Note("[clock]"), Text(text()), *[Image("a.png", "image/png")] * chance.choice([0, 0, 1, 5]))
    else:
        made = [ToolCall(f"c{chance.random()}", "tool", f'{{"a": "{text()}"}}') for _ in range(chance.randint(1, 6))]
        yield "assistant", tuple(made)
        yield "tool", tuple(ToolResult(call.id, call.name, text()) for call in made)


@pytest.mark.parametrize("room", [2500, 4000, 24_000])
def test_any_history_is_made_to_fit_with_each_call_beside_its_result(room):
    chance = random.Random(room)
    summary, stored, compactions = Summary(conversation=1), [Message("user", (Text("Go."),), id=1)], 0
    for _ in range(300):
        for role, parts in exchange(chance):
            stored.append(Message(role, parts, id=len(stored) + 1))
        if tokens.in_messages(view(HOME, summary, stored)) <= room:
            continue
        live = [message for message in stored if message.id > summary.cut or message.id == summary.pinned]
        summary, compactions = plan(HOME, summary, live, room), compactions + 1
        shown = view(HOME, summary, stored)
        assert tokens.in_messages(shown) + summary_tokens(room) * bool(summary.cut) <= room
        assert shown[0].role == "user" and shown[-1].id == stored[-1].id
        assert max(m.id for m in stored if m.role == "user") in [m.id for m in shown]
        for before, message in pairwise(shown):
            results = [part.call_id for part in message.parts if isinstance(part, ToolResult)]
            assert results == [call.id for call in before.calls]
    assert compactions > 10
