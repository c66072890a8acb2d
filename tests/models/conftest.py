import pytest
from aiohttp.test_utils import TestServer

from brain.core.base.home import Home
from brain.core.base.messages import Image, Message, Request, Text, ToolSchema
from brain.core.base.settings import Settings
from brain.core.models.client import Models
from brain.core.models.providers import PROVIDERS, resolve
from tests.models.servers import KEY, Server

TOOLS = [ToolSchema("look", "Looks something up.", {"type": "object", "properties": {"q": {"type": "string"}}})]
NAMES = ("MODEL_NAME", "MODEL_BASE_URL", "MODEL_API_KEY", "MODEL_CONTEXT_TOKENS", "MODEL_RETRIES", "MODEL_TIMEOUT")
OTHERS = ("OLLAMA_HOST", "ANTHROPIC_WORKSPACE_ID", "MODEL_SMALL", "MODEL_VISION", "MODEL_FALLBACK")


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Sets settings, starting from none: this machine's own keys must never be used."""
    for name in (*NAMES, *OTHERS, *(key for provider in PROVIDERS.values() for key in provider.keys)):
        monkeypatch.delenv(name, raising=False)

    def configure(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, value)
        return Settings(Home(tmp_path))

    return configure


class Caller(Server):
    """The loopback server together with a client that calls it."""

    def use(self, name, **values):
        self.model = resolve(self.configure(MODEL_NAME=name, **values))

    async def ask(self, *messages):
        history = [Message("user", (Text(m),)) if isinstance(m, str) else m for m in messages or ["Hello"]]
        request = Request(system="Be brief.", messages=history, tools=TOOLS, cache_key="7")
        self.preview = preview = []
        self.attempts = []
        return await self.models.complete(self.model, request, preview.append, preview.clear, self.attempts.append)


@pytest.fixture
async def api(configure):
    api = Caller()
    async with TestServer(api.app) as server:
        api.url, api.configure = f"http://127.0.0.1:{server.port}", configure
        api.models = Models(
            configure(MODEL_BASE_URL=api.url, OLLAMA_HOST=api.url, MODEL_API_KEY=KEY, MODEL_RETRIES="1")
        )
        api.use("plain")
        yield api
        await api.models.close()
    assert not api.refused


@pytest.fixture(params=["plain", "openai/m", "anthropic/m", "ollama/m"])
def each_wire(api, request):
    api.use(request.param)


@pytest.fixture
def picture(tmp_path):
    path = tmp_path / "picture.png"
    path.write_bytes(b"pixels")  # cGl4ZWxz in base64
    return Image(str(path), "image/png")
