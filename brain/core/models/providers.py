"""Providers as rows of data, and the settings that choose a model among them."""

import enum
import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.proxies import is_nearby
from brain.core.base.settings import BadValue, Setting, Settings, web_address, whole_number, yes_or_no
from brain.core.base.translatable import Translatable, translatable

WireName = Literal["chat_completions", "responses", "anthropic", "ollama"]


class Quirk(enum.Flag):
    """Ways in which a server departs from its wire format. Presets name some; refusals teach the rest."""

    NONE = 0
    NO_IMAGES = enum.auto()
    NO_OLD_IMAGES = enum.auto()
    NO_TOOLS = enum.auto()
    NO_REASONING = enum.auto()  # earlier reasoning is not sent back
    NO_STREAM_OPTIONS = enum.auto()
    NO_CACHE_HINTS = enum.auto()
    NO_RESPONSES = enum.auto()  # an `openai/` address that has only Chat Completions
    SHORT_OUTPUT = enum.auto()
    UNBIND_THINKING = enum.auto()  # the server is asked to drop thinking that was signed for another prefix
    ALWAYS_REASONING = enum.auto()  # every assistant message must have `reasoning_content`
    SIGNED_CALLS = enum.auto()  # every tool call must have a thought signature
    SHORT_IDS = enum.auto()  # tool call ids are nine letters or digits
    STRICT_ROLES = enum.auto()  # a user message may not follow a tool result
    ROUTER_CACHE = enum.auto()  # Claude behind a router caches only when asked
    QUOTA_THROTTLES = enum.auto()  # "insufficient_quota" is a limit for each minute, and no lack of credit
    BEGINS_IN_REASONING = enum.auto()  # its template opens the reasoning, so only a closing tag arrives
    MAY_LOOP = enum.auto()  # a small model can fall into repeating itself
    GUIDED = enum.auto()  # it calls a tool whenever it is shown one, so each step is two questions. See guided.py.
    # What /think asks, and how many ways of asking it the server has refused. See thinking.py.
    THINK_OFF = enum.auto()
    THINK_HIGH = enum.auto()
    THINK_MAX = enum.auto()
    FIRST_WAY_REFUSED = enum.auto()
    SECOND_WAY_REFUSED = enum.auto()
    THIRD_WAY_REFUSED = enum.auto()
    FOURTH_WAY_REFUSED = enum.auto()
    ANSWERING = enum.auto()  # the second of a guided model's questions


@dataclass(frozen=True)
class Provider:
    name: str
    label: str
    wire: WireName
    base_url: str
    keys: tuple[str, ...]  # the settings that may hold its key, the usual one first
    default_model: str
    context_tokens: int = 128_000
    quirks: Quirk = Quirk.NONE


LOCAL_SILENCE = 1800
_CHAT: WireName = "chat_completions"
_ROWS = (
    Provider("anthropic", "Anthropic", "anthropic", "https://api.anthropic.com/v1",
             ("ANTHROPIC_API_KEY",), "claude-sonnet-5-5", 200_000),
    Provider("openai", "OpenAI", "responses", "https://api.openai.com/v1",
             ("OPENAI_API_KEY",), "gpt-5.6-terra", 272_000),
    Provider("gemini", "Gemini", _CHAT, "https://generativelanguage.googleapis.com/v1beta/openai",
             ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "gemini-flash-latest", 200_000, Quirk.SIGNED_CALLS),
    Provider("deepseek", "DeepSeek", _CHAT, "https://api.deepseek.com/v1",
             ("DEEPSEEK_API_KEY",), "deepseek-flash", 200_000, Quirk.ALWAYS_REASONING),
    Provider("openrouter", "OpenRouter", _CHAT, "https://openrouter.ai/api/v1",
             ("OPENROUTER_API_KEY",), "anthropic/claude-sonnet-5.5", 128_000, Quirk.ROUTER_CACHE),
    Provider("xai", "xAI", _CHAT, "https://api.x.ai/v1",
             ("XAI_API_KEY",), "grok-4.6", 200_000),
    Provider("kimi", "Kimi", _CHAT, "https://api.moonshot.ai/v1",
             ("MOONSHOT_API_KEY", "KIMI_API_KEY"), "kimi-k2.6", 200_000, Quirk.ALWAYS_REASONING),
    Provider("qwen", "Qwen", _CHAT, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
             ("DASHSCOPE_API_KEY", "QWEN_API_KEY"), "qwen3.7-plus", 128_000, Quirk.QUOTA_THROTTLES),
    Provider("minimax", "MiniMax", "anthropic", "https://api.minimax.io/anthropic/v1",
             ("MINIMAX_API_KEY",), "MiniMax-M3", 160_000),
    Provider("zai", "Z.ai", _CHAT, "https://api.z.ai/api/paas/v4",
             ("ZAI_API_KEY",), "glm-5.3"),
    Provider("groq", "Groq", _CHAT, "https://api.groq.com/openai/v1",
             ("GROQ_API_KEY",), "openai/gpt-oss-120b"),
    Provider("mistral", "Mistral", _CHAT, "https://api.mistral.ai/v1",
             ("MISTRAL_API_KEY",), "mistral-medium-latest", 128_000,
             Quirk.SHORT_IDS | Quirk.STRICT_ROLES | Quirk.NO_STREAM_OPTIONS),
    Provider("ollama", "Ollama", "ollama", "http://127.0.0.1:11434/api",
             (), "qwen3:8b", 16_384),
)  # fmt: skip
PROVIDERS = {row.name: row for row in _ROWS}
COMPATIBLE = Provider("", "The model server", _CHAT, "", (), "")
BUILT_IN = Provider("local", "The local model", _CHAT, "", (), "", 8192, Quirk.NO_IMAGES | Quirk.MAY_LOOP)
# These models' templates open the reasoning. The first answer shows whether this server passes it on as text.
_THINKS_FIRST = re.compile(r"deepseek-r1|qwq|thinking|minimax-m\d|nemotron", re.IGNORECASE)
# These never run on one's own hardware, so a nearby address that serves them is a proxy to a paid service.
_HOSTED_ONLY = re.compile(r"claude|gemini|grok|gpt-\d|\bo\d\b|[:-]cloud$", re.IGNORECASE)
SELF_HOSTED: dict[tuple[str, str], bool] = {}
"""What `catalog.is_free` has learned of each model at a nearby address."""


def _address(text: str) -> str:
    try:
        parts = urlsplit(web_address(text))
        if parts.hostname and parts.port != 0 and not re.search(r"\s", text):
            return web_address(text)
    except ValueError:
        pass
    raise ValueError("must be an address such as http://localhost:8080/v1")


def _ollama_address(text: str) -> str:
    """As Ollama itself reads it: the scheme and the port may be left out."""
    if "://" not in text:
        host = text.rstrip("/") if re.search(r":\d+/?$", text) else f"{text.rstrip('/')}:11434"
        text = f"http://127.0.0.1{host}" if host.startswith(":") else f"http://{host}"
    return _address(text).replace("//0.0.0.0", "//127.0.0.1")


def _workspace(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ValueError("must be a workspace's id, such as wrkspc_01AbCd")
    return text


def _token_count(text: str) -> int:
    count = whole_number(text[:-1]) * 1000 if text[-1] in "kK" and text[:-1].isdecimal() else whole_number(text)
    if count < 1000:
        raise ValueError(f"must be at least 1000, not {count}")
    return count


def _prompt_kind(text: str) -> str:
    if text.lower() not in ("auto", "full", "short", "guided"):
        raise ValueError("must be auto, full, short or guided")
    return text.lower()


KEY_SETTINGS = frozenset(key for provider in PROVIDERS.values() for key in provider.keys)

MODEL_NAME = Setting("MODEL_NAME", "The model: `provider/model`, or `local` for one that runs inside Wolfeel.", "", str)
MODEL_BASE_URL = Setting(
    "MODEL_BASE_URL", "Another address for that provider. With a bare model name: any OpenAI-compatible server.",
    "", _address,
)  # fmt: skip
MODEL_API_KEY = Setting("MODEL_API_KEY", "The key for that provider, in place of its usual variable.", "", str)
MODEL_CONTEXT_TOKENS = Setting(
    "MODEL_CONTEXT_TOKENS", "How many tokens that provider's model reads. Default: its preset.", 0, _token_count
)
MODEL_FREE: Setting[bool | None] = Setting(
    "MODEL_FREE", "Whether that provider's models cost nothing. Default: only if known to run on your own hardware.",
    None, yes_or_no,
)  # fmt: skip
MODEL_PROMPT = Setting(
    "MODEL_PROMPT",
    "`full` is the usual prompt, `short` has a few plain tools, and `guided` also leads a weak model through each "
    "step. `auto` goes by the model's name and window.",
    "auto",
    _prompt_kind,
)
MODEL_RETRIES = Setting("MODEL_RETRIES", "How often a failed model call is tried again.", 6, whole_number)
MODEL_TIMEOUT = Setting(
    "MODEL_TIMEOUT", "Seconds for which a model may be silent. Default: 600, or 1800 for a local one.", 0, whole_number
)
ANTHROPIC_WORKSPACE_ID = Setting(
    "ANTHROPIC_WORKSPACE_ID", "The workspace (`wrkspc_…`), for an Anthropic key that belongs to none.", "", _workspace
)
OLLAMA_HOST = Setting("OLLAMA_HOST", "Where Ollama listens. Default: `127.0.0.1:11434`.", "", _ollama_address)


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str  # `provider/model`, or the bare name on an OpenAI-compatible server
    id: str  # what the server calls it
    provider: Provider
    base_url: str
    key: str = field(repr=False)
    key_setting: str
    context_tokens: int
    local: bool  # it seems to run on the owner's own hardware
    quirks: Quirk
    retries: int
    silence: int  # seconds without a byte after which a call is given up
    workspace: str = ""  # Anthropic's
    declared_free: bool | None = None  # by MODEL_FREE, or by the kind of server
    name_setting: str = field(default="MODEL_NAME", compare=False)
    hurried: bool = field(default=False, compare=False)  # another model can take over, so this one is not waited for

    @property
    def free(self) -> bool:
        """Whether it is known to cost nothing. A nearby address alone does not show that."""
        if self.declared_free is not None:
            return self.declared_free
        return self.local and SELF_HOSTED.get(self.address_and_id, False)

    @property
    def address_and_id(self) -> tuple[str, str]:
        return self.base_url, self.id

    @property
    def wire(self) -> WireName:
        return _CHAT if Quirk.NO_RESPONSES in self.quirks else self.provider.wire

    @property
    def custom_address(self) -> bool:
        return self.base_url != self.provider.base_url


def resolve(settings: Settings, name: str = "") -> Model:
    """The model called `name`, or else MODEL_NAME. The other MODEL_ settings follow MODEL_NAME's provider only."""
    # The settings fall back as a set, since a new name with an old address would send the conversation elsewhere.
    return settings.main.last_good(lambda then: _resolve(then.snapshot(), name), BadValue if name.strip() else Problem)


def _resolve(settings: Settings, name: str) -> Model:
    configured = settings[MODEL_NAME]
    if not (wanted := name.strip() or configured):
        raise Problem(f"MODEL_NAME is not set. Run wolfeel to set it up, or add it to {settings.place('MODEL_NAME')}.")
    # With an address, `local` is simply what that server calls its model.
    if _is_built_in(wanted) and not (wanted == configured and settings[MODEL_BASE_URL]):
        return _built_in(settings, wanted.partition("/")[2].strip(), is_configured=_is_built_in(configured))
    provider, model_id = _split(wanted)
    is_configured = provider is _split(configured)[0]
    # MODEL_API_KEY goes wherever MODEL_BASE_URL does, and a provider's own key only to that provider.
    shares_address = is_configured or provider is COMPATIBLE
    address = settings[MODEL_BASE_URL] if shares_address else ""
    if provider is COMPATIBLE and not address:
        named = f'The model name "{wanted}"' if name else f'MODEL_NAME "{wanted}"'
        other = "" if name else ", or set MODEL_BASE_URL to an OpenAI-compatible server"
        known = ", ".join([*PROVIDERS, BUILT_IN.name])
        raise Problem(f"{named} names no provider. Write provider/model with one of {known}{other}.")
    if provider.wire == "ollama":
        address = address or settings[OLLAMA_HOST]
    base_url = _base_url(provider, address)
    key_setting, key = _key(settings, provider, is_configured=shares_address, needed=not address)
    local = not provider.keys and is_nearby(base_url) and not _HOSTED_ONLY.search(model_id)
    declared_free = settings[MODEL_FREE] if is_configured else None
    return Model(
        name=f"{provider.name}/{model_id}" if provider.name else wanted,
        id=model_id,
        provider=provider,
        base_url=base_url,
        key=key,
        key_setting=key_setting,
        context_tokens=(is_configured and settings[MODEL_CONTEXT_TOKENS]) or provider.context_tokens,
        local=local,
        quirks=provider.quirks | _quirks_of(settings, model_id),
        retries=settings[MODEL_RETRIES],
        silence=settings[MODEL_TIMEOUT] or (LOCAL_SILENCE if local else 600),
        workspace=settings[ANTHROPIC_WORKSPACE_ID] if provider.name == "anthropic" else "",
        declared_free=local if declared_free is None and provider.wire == "ollama" else declared_free,
    )


def _quirks_of(settings: Settings, model_id: str) -> Quirk:
    """Those of the model itself, whichever server runs it."""
    quirks = Quirk.BEGINS_IN_REASONING if _THINKS_FIRST.search(model_id) else Quirk.NONE
    if settings[MODEL_PROMPT] == "guided" or (settings[MODEL_PROMPT] == "auto" and "smollm3" in model_id.lower()):
        quirks |= Quirk.GUIDED | Quirk.MAY_LOOP
    return quirks


def _is_built_in(name: str) -> bool:
    return name.partition("/")[0].strip().lower() == BUILT_IN.name


def _built_in(settings: Settings, name: str, *, is_configured: bool) -> Model:
    """Its address and key come from the child that runs it. Plain `local` has no id until a download has succeeded."""
    from brain.core.models import local_choices

    name = name or local_choices.unnamed(Home.from_environment().models)
    # A retired model is refused when it is first needed, so that the server starts and the chat hears why.
    choice = local_choices.named(name) if name and not local_choices.is_retired(name) else None
    name = choice.name if choice else name
    context = (is_configured and settings[MODEL_CONTEXT_TOKENS]) or (choice or BUILT_IN).context_tokens
    return Model(
        name=f"local/{name}" if name else "local",
        id=name,
        provider=BUILT_IN,
        base_url="",
        key="",
        key_setting=MODEL_API_KEY.name,
        context_tokens=context,
        local=True,
        declared_free=True,
        quirks=BUILT_IN.quirks | _quirks_of(settings, name),
        retries=settings[MODEL_RETRIES],
        silence=settings[MODEL_TIMEOUT] or LOCAL_SILENCE,
    )


def _split(name: str) -> tuple[Provider, str]:
    prefix, slash, rest = name.partition("/")
    if slash and prefix.lower() == "custom":
        return COMPATIBLE, rest
    if slash and (provider := PROVIDERS.get(prefix.strip().lower())):
        return provider, rest.strip() or provider.default_model
    return COMPATIBLE, name


def _base_url(provider: Provider, address: str) -> str:
    """The address up to its version, however much of an endpoint's path was typed."""
    if not address:
        return provider.base_url
    base = re.sub(r"/(chat/completions|responses|messages|chat)$", "", address)
    if provider.wire == "ollama":
        return re.sub(r"/(v1|api)$", "", base) + "/api"
    if provider.wire == "anthropic":
        return base.removesuffix("/v1") + "/v1"
    return base if urlsplit(base).path or base != address else base + "/v1"


def _key(settings: Settings, provider: Provider, *, is_configured: bool, needed: bool) -> tuple[str, str]:
    names = (MODEL_API_KEY.name, *provider.keys) if is_configured else provider.keys
    for name in names:
        if key := settings.raw(name):
            if not re.fullmatch(r"[ -~]+", key):
                raise Problem(f"{name} holds a character that no key has. Paste it again in {settings.place(name)}.")
            return name, key
    if needed and provider.keys:
        usual = provider.keys[0]
        values = {"setting": usual, "who": translatable(provider.label), "place": settings.place(usual)}
        raise Problem(Translatable("{setting} is not set. Add your {who} key to {place}.", **values))
    return (provider.keys or (MODEL_API_KEY.name,))[0], ""
