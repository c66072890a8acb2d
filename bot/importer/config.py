"""config.json: the model, keys, channels and Variables."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import Field

from bot.importer import markdown, mcp
from bot.importer.keys import Keys, looks_secret
from bot.importer.run import Run
from bot.importer.source import Record, Unusable, checked
from bot.installed import CHANNELS
from brain.core.models.providers import MODEL_API_KEY, MODEL_BASE_URL, MODEL_NAME, OLLAMA_HOST, PROVIDERS
from brain.features.voice.hearing.options import STT_LANGUAGE, STT_MODEL
from brain.features.voice.speaking.voices import TTS_VOICE
from channels.manifest import Platform

# Wolffish's providers that have no preset here, and speak Chat Completions.
_COMPATIBLE = {"mimo": "https://api.xiaomimimo.com/v1", "stepfun": "https://api.stepfun.ai/v1"}
_INTEGRATIONS = {
    "brave.apiKey": "BRAVE_API_KEY",
    "memes.giphy.apiKey": "GIPHY_API_KEY",
    "memes.imgflip.password": "IMGFLIP_PASSWORD",
    "video.apiKey": "VIDEO_API_KEY",
    "github.token": "GITHUB_TOKEN",
    "notion.token": "NOTION_TOKEN",
}
_SPEECH = {"stt.defaultModel": STT_MODEL, "stt.language": STT_LANGUAGE, "tts.defaultVoice": TTS_VOICE}
_PLATFORMS = {platform.name: platform for platform in CHANNELS.platforms if platform.import_note}
_READ = "version llm variables brave memes video github notion google mcp stt tts disabledCapabilities".split()


class _Choice(Record, str_strip_whitespace=True):
    id: str = ""
    provider: str = Field("", alias="providerId")
    model: str = ""
    key: str = Field("", alias="apiKey")
    endpoint: str = ""
    enabled: bool = False


class _Models(Record):
    providers: list[_Choice] = Field(default_factory=list)
    brain: _Choice = _Choice.model_validate({})
    local: _Choice = _Choice.model_validate({})
    local_only: bool = Field(False, alias="localOnly")


class _Channel(Record):
    enabled: bool = True
    token: str = Field("", alias="botToken")
    users: list[str] | str = Field([], alias="allowedUserIds")
    numbers: list[str] | str = Field([], alias="allowedPhoneNumbers")


class _Variable(Record):
    name: str
    value: str = ""
    sensitive: bool = True


def bring(run: Run) -> None:
    config, keys = _load(run), Keys(run)
    parts: dict[str, Callable[[Run, Keys, dict[str, Any]], None]] = {"models": _models}
    parts |= {name: partial(_channel, platform) for name, platform in _PLATFORMS.items()}
    parts |= {"integrations": _integrations, "variables": _variables, "speech": _speech, "mcp": _mcp}
    for name, part in parts.items():
        with run.attempt(f"config.json: {name}"):
            part(run, keys, config)
    run.disabled_skills = [str(name) for name in _list(config, "disabledCapabilities")]
    if _at(config, "google.status") == "active":
        why = "A Google sign-in cannot be moved. See docs/tools/mail.md and docs/tools/calendar.md."
        run.leave("config.json: google", why)
    if rest := [name for name in config if name not in (*_READ, *_PLATFORMS)]:
        run.leave(f"config.json: {', '.join(rest)}", "Preferences of the Wolffish app.")
    if _at(config, "safety.bypassPermissions"):
        run.notes.append("Wolffish was set to skip approvals. Wolfeel asks before risky calls, in jobs too.")


def _load(run: Run) -> dict[str, Any]:
    for name in filter(run.source.has, ("config.json", "config.json.bak")):
        with run.attempt(name):
            if not isinstance(config := run.source.json(name), dict):
                raise Unusable("Damaged: it holds no settings.")
            if name != "config.json":
                run.notes.append(f"Settings come from Wolffish's backup, {name}.")
            return config
    return {}


def _at(data: Any, path: str) -> Any:
    for name in path.split("."):
        data = data.get(name) if isinstance(data, dict) else None
    return data


def _list(data: Any, path: str) -> list[Any]:
    found = _at(data, path) or []
    return found if isinstance(found, list) else [found]


def _models(run: Run, keys: Keys, config: dict[str, Any]) -> None:
    llm = checked(_Models, config.get("llm") or {})
    for given in llm.providers:
        if (provider := PROVIDERS.get(given.id.lower())) and provider.keys:
            keys.credential(provider.keys[0], given.key, aliases=provider.keys[1:])
        else:
            keys.secret(f"{given.id}_API_KEY", given.key)
    usable = {given.id.lower(): given for given in llm.providers if given.key}
    name = llm.brain.provider.lower() or next(iter(usable), "ollama")
    given = llm.local if llm.local_only or name == "ollama" else usable.get(name, llm.brain)
    model = (llm.brain.model if not llm.local_only else "") or given.model
    if not model:
        return
    if given is llm.local:
        wanted = {MODEL_NAME: f"ollama/{model}", OLLAMA_HOST: given.endpoint}
    elif name in PROVIDERS:
        wanted = {MODEL_NAME: f"{name}/{model}"}
    elif name in _COMPATIBLE:
        wanted = {MODEL_BASE_URL: _COMPATIBLE[name], MODEL_API_KEY: given.key, MODEL_NAME: f"custom/{model}"}
    else:
        raise Unusable(f"Wolfeel does not know the provider {name}. Set MODEL_NAME and MODEL_BASE_URL.")
    # These belong together: with half of them, a key would go to another provider's address.
    together = (MODEL_NAME, MODEL_BASE_URL, MODEL_API_KEY)
    if any(run.settings.raw(one.name) not in ("", wanted.get(one)) for one in together):
        run.notes.append(f"Your model stays as it is. Wolffish used {name}/{model}.")
        return
    for setting, value in wanted.items():
        keys.setting(setting, value)


def _channel(platform: Platform, run: Run, keys: Keys, config: dict[str, Any]) -> None:
    given, token = checked(_Channel, config.get(platform.name) or {}), platform.token
    users = given.users or given.numbers
    if not given.enabled:
        if token:
            keys.secret(token.name, given.token)
        if given.token or users:
            raise Unusable("Switched off in Wolffish, so it is not set up here.")
    elif not token or keys.setting(token, given.token):
        listed = keys.setting(platform.allowed_users, users if isinstance(users, str) else ",".join(users))
        if token or listed:
            run.notes.append(platform.import_note)
    elif users:
        setting = platform.allowed_users.name
        raise Unusable(f"Its allowed users come only with its bot. Add them to {setting} if you wish.")


def _integrations(_: Run, keys: Keys, config: dict[str, Any]) -> None:
    for path, name in _INTEGRATIONS.items():
        keys.secret(name, str(_at(config, path) or ""))
    for service in ("github", "notion"):
        for number, connection in enumerate(_list(config, f"{service}.connections"), 1):
            label = f"_{_at(connection, 'label') or number}" if number > 1 else ""
            keys.secret(f"{service}{label}_TOKEN", str(_at(connection, "token") or ""))


def _variables(run: Run, keys: Keys, config: dict[str, Any]) -> None:
    """A secret is masked wherever it appears, which would blank out a city or a name. So those become knowledge."""
    plain = []
    for number, data in enumerate(_list(config, "variables"), 1):
        with run.attempt(f"config.json: Variable {number}"):
            variable = checked(_Variable, data)
            if variable.sensitive or looks_secret(variable.name, variable.value):
                keys.secret(variable.name, variable.value)
            elif variable.value.strip():
                plain.append(f"- {variable.name}: {' '.join(variable.value.split())}\n")
    if plain and markdown.merge(run, "hippocampus/knowledge/variables.md", "".join(plain), "Facts"):
        run.notes.append("Variables that are not sensitive go to knowledge/variables.md, where the model reads them.")


def _speech(_: Run, keys: Keys, config: dict[str, Any]) -> None:
    for path, setting in _SPEECH.items():
        keys.setting(setting, str(_at(config, path) or ""))


def _mcp(run: Run, keys: Keys, config: dict[str, Any]) -> None:
    for number, server in enumerate(_list(config, "mcp.servers"), 1):
        with run.attempt(f"config.json: MCP server {number}"):
            mcp.add(run, keys, server)
