"""A model at a nearby address is free only when it is known to be."""

import pytest


@pytest.mark.parametrize(
    ("name", "owner", "said", "free"),
    [
        ("deepseek-chat", "openai", "", False),  # LiteLLM names this owner for every model
        ("my-alias", None, "", False),
        ("my-alias", None, "yes", True),
        ("deepseek-chat", "vllm", "", True),
        ("my-alias", "llamacpp", "no", False),
    ],
)
async def test_a_cap_of_nothing_lets_only_a_free_model_answer(stopped, name, owner, said, free):
    stopped.model.owner = owner
    stopped.env |= {"MODEL_NAME": name, "MODEL_FREE": said, "DAILY_BUDGET_USD": "0"}
    await stopped.start()
    chat = stopped.chat()
    chat.say("ping-1")
    if not free:
        card = await chat.expect("budget is used up")
        assert not stopped.model.requests
        chat.press(card, "Allow")
    await chat.expect("pong-1")
    await stopped.settled()
    assert (stopped.rows("SELECT pricing FROM usage") == [("local",)]) == free
