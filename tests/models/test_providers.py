import pytest

from brain.core.base.errors import Problem
from brain.core.models import catalog
from brain.core.models.providers import PROVIDERS, resolve
from brain.features.usage.price_table import look_up


@pytest.mark.parametrize("provider", PROVIDERS.values(), ids=PROVIDERS)
def test_each_preset_needs_only_its_key(configure, provider):
    settings = configure(MODEL_NAME=f"{provider.name.upper()}/", **dict.fromkeys(provider.keys[-1:], "key"))
    model = resolve(settings)
    assert (model.name, model.base_url) == (f"{provider.name}/{provider.default_model}", provider.base_url)
    assert model.local == (provider.name == "ollama")
    assert resolve(settings, model.name) == model


@pytest.mark.parametrize(
    ("name", "typed", "base_url", "local"),
    [
        ("anthropic/x", "http://localhost:9", "http://localhost:9/v1", False),
        ("anthropic/x", "https://example.org/claude/v1/", "https://example.org/claude/v1", False),
        ("ollama/x", "http://192.168.1.5:11434/v1", "http://192.168.1.5:11434/api", True),
        ("ollama/x:120b-cloud", "http://localhost:9", "http://localhost:9/api", False),
        ("mistral", "http://localhost:9", "http://localhost:9/v1", True),
        ("meta/llama", "https://example.org/v2/chat/completions", "https://example.org/v2", False),
        ("claude-x", "http://proxy:4000/v1", "http://proxy:4000/v1", False),
    ],
)
def test_an_address_is_understood_as_people_type_it(configure, name, typed, base_url, local):
    model = resolve(configure(MODEL_NAME=name, MODEL_BASE_URL=typed))
    assert (model.name, model.base_url, model.local) == (name, base_url, local)


def test_the_address_and_key_stay_with_their_provider(configure):
    settings = configure(
        MODEL_NAME="anthropic/x", MODEL_BASE_URL="http://localhost:9", MODEL_API_KEY="own", MODEL_CONTEXT_TOKENS="32k"
    )
    same, ollama = resolve(settings, "anthropic/y"), resolve(configure(OLLAMA_HOST="0.0.0.0"), "ollama/y")
    other = resolve(configure(GROQ_API_KEY="groq"), "groq/y")
    assert (same.key, same.base_url, same.context_tokens) == ("own", "http://localhost:9/v1", 32_000)
    assert (other.key, other.base_url, other.context_tokens) == ("groq", PROVIDERS["groq"].base_url, 128_000)
    assert (ollama.key, ollama.base_url) == ("", "http://127.0.0.1:11434/api")
    with pytest.raises(Problem, match="OPENAI_API_KEY is not set"):
        resolve(settings, "openai/y")
    with pytest.raises(Problem, match="names no provider"):
        resolve(configure(MODEL_BASE_URL=""), "bare")


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({}, "MODEL_NAME is not set"),
        ({"MODEL_NAME": "antropic/x"}, "MODEL_NAME .* names no provider.*anthropic"),
        ({"MODEL_NAME": "xai/x"}, "XAI_API_KEY is not set"),
        ({"MODEL_NAME": "xai/x", "XAI_API_KEY": "xai-…"}, "XAI_API_KEY holds a character"),
        ({"MODEL_NAME": "x", "MODEL_BASE_URL": "localhost:9"}, "MODEL_BASE_URL must be an address"),
        ({"MODEL_NAME": "x", "MODEL_BASE_URL": "http://localhost:port"}, "MODEL_BASE_URL must be an address"),
        ({"MODEL_NAME": "ollama/x", "MODEL_CONTEXT_TOKENS": "lots"}, "MODEL_CONTEXT_TOKENS must be a whole number"),
        ({"MODEL_NAME": "ollama/x", "MODEL_RETRIES": "-1"}, "MODEL_RETRIES must be a whole number"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(configure, values, complaint):
    with pytest.raises(Problem, match=f"^{complaint}.*$"):
        resolve(configure(**values))


async def test_available_models_come_from_every_provider_that_is_set_up(api):
    api.use("groq/mine")
    assert await catalog.available(api.configure()) == ["groq/large", "groq/small", "ollama/qwen3:8b"]
    assert [("Authorization" in h) for h, path in zip(api.headers, api.paths, strict=True) if "tags" in path] == [False]
    api.missing.add("/v1/models")
    assert await catalog.available(api.configure()) == ["groq/mine", "ollama/qwen3:8b"]


@pytest.mark.parametrize("provider", [row for row in PROVIDERS.values() if row.keys], ids=lambda row: row.name)
def test_each_hosted_preset_has_a_price_and_is_not_retired(provider):
    ((_, rates),) = look_up(provider.default_model, provider.name, provider.base_url, 1_800_000_000, 1_800_000_001)
    assert rates and rates["output"][0][1] > 0
    assert provider.default_model not in ("deepseek-v4-flash", "qwen-plus")
