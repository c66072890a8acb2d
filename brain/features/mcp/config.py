"""mcp.json, in the shapes that people paste and save. It lies beside .env, where no tool can read or write."""

import hashlib
import json
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.home import write_atomically
from brain.core.base.messages import Json
from brain.core.base.settings import yes_or_no

MOST_BYTES = 500_000
TRUST = "trustReadOnly"
READ_RESOURCE = "read-resource"  # the tool that stands for a server's resources
_WRAPPERS = ("mcpservers", "servers", "contextservers")
_URLS = ("url", "serverurl", "httpurl")
_TYPES = {"stdio": "stdio", "local": "stdio", "http": "http", "streamablehttp": "http", "remote": "http", "sse": "sse"}
_FENCE = re.compile(r"```\w*\s(.*?)```", re.DOTALL)
_TYPED = str.maketrans({"“": '"', "”": '"', "„": '"'})


@dataclass(frozen=True, kw_only=True)
class Server:
    name: str
    type: str  # stdio, http or sse
    command: str = ""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    oauth: dict[str, str] = field(default_factory=dict)  # keys as `_key` spells them
    timeout: float = 120
    disabled: bool = False
    trusted: bool = False  # its read-only hints count

    @property
    def reach(self) -> str:
        """All that decides what runs or is contacted, and with what."""
        parts = [self.name, self.type, self.command, self.args, self.env, self.cwd, self.url, self.headers, self.oauth]
        return json.dumps(parts, sort_keys=True)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.reach.encode()).hexdigest()[:24]

    @property
    def target(self) -> str:
        return self.url or shlex.join([self.command, *self.args])


@dataclass(frozen=True)
class ServerCall:
    """What is handed to the child that holds the connections."""

    ticket: int  # names it when the child has a question
    conversation: int
    written: Server
    server: Server  # with its references filled in
    sign_in_file: Path


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> tuple[dict[str, Server], list[str]]:
        """The servers, and what is wrong with the others."""
        servers, faults = {}, []
        try:
            entries = entries_of(parse(self._text()))
        except Problem as problem:
            return {}, [f"{self.path}: {problem}"]
        for name, entry in entries.items():
            try:
                servers[name] = server_from(name, entry)
            except Problem as problem:
                faults.append(f"{self.path}: {problem}")
        return servers, faults

    def change(self, edit: Callable[[Json], object]) -> None:
        """`edit` gets the entries by name. All else in the file stays."""
        try:
            text = self._text()
            document = parse(text) or {"mcpServers": {}}
            edit(entries_of(document))
        except Problem as problem:
            raise Problem(f"Nothing was changed, because {self.path} must be corrected first: {problem}") from None
        try:
            json.loads(text or "{}")
        except ValueError:  # It has comments or the like, which cannot be written back.
            write_atomically(self.path.with_suffix(".json.old"), text)
        write_atomically(self.path.resolve(), json.dumps(document, indent=2, ensure_ascii=False) + "\n")

    def _text(self) -> str:
        try:
            return self.path.read_text("utf-8-sig")
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise Problem(f"It cannot be read ({error.strerror}).") from None
        except UnicodeDecodeError:
            raise Problem("It is not UTF-8 text. Save it as UTF-8.") from None


def parse(text: str) -> Json:
    if len(text) > MOST_BYTES:
        raise Problem(f"It is longer than {MOST_BYTES:,} characters.")
    try:
        try:
            document = json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
        except ValueError:
            document = _parse_loosely(text)
    except RecursionError:
        raise Problem("It is nested too deeply.") from None
    if not isinstance(document, dict):
        raise Problem('It must look like {"mcpServers": {"NAME": {"command": "..."}}}.')
    return document


def _parse_loosely(text: str) -> Any:
    """With comments, trailing commas, a code fence, a phone's quotation marks, or no outer braces."""
    import json5

    if fenced := _FENCE.search(text):
        text = fenced[1]
    text = text.rstrip("\0\x1a")
    if '"' not in text:
        text = text.translate(_TYPED)
    if text.lstrip().startswith('"'):
        text = f"{{{text}\n}}"
    try:
        return json5.loads(text, object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise Problem(f"It is not valid JSON: {str(error).replace('<string>:', 'line ')}.") from None


def _without_repeats(pairs: Any) -> Json:
    found: Json = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:  # NaN differs even from itself.
            raise Problem(f'"{key}" stands twice in one place. Rename or remove one.')
    return found


def entries_of(document: Json) -> Json:
    """The part of a document that maps names to servers."""
    for key, value in document.items():
        if isinstance(value, dict) and not is_entry(value):
            if _key(key) in _WRAPPERS:
                return value
            if _key(key) == "mcp":
                return entries_of(value)
    return document


def is_entry(value: Json) -> bool:
    return any(_key(key) in ("command", *_URLS) and isinstance(item, str | list) for key, item in value.items())


def set_field(entry: Json, name: str, value: object, *also: str) -> None:
    """Replaces a field under any spelling, and those that would contradict it. A false value only removes."""
    for key in [key for key in entry if _key(key) in (_key(name), *also)]:
        del entry[key]
    if value:
        entry[name] = value


def server_from(name: str, entry: object) -> Server:
    try:
        if not name.strip() or len(name) > 100 or not name.isprintable():
            raise ValueError("needs a name of 1 to 100 characters")
        if not isinstance(entry, dict):
            raise ValueError('must be an object with a "command" or a "url"')
        return _server(name, {_key(key): value for key, value in entry.items() if value not in (None, "")})
    except ValueError as error:
        raise Problem(f'The server "{name[:100]}" {error}.') from None


def _server(name: str, entry: Json) -> Server:
    url = next((str(entry[key]).strip() for key in _URLS if key in entry), "")
    command, args = entry.get("command", ""), _words(entry.get("args", []), "args")
    if isinstance(command, str) and (args or Path(command[:200].strip()).is_file()):
        words = [command.strip(), *args]
    else:
        words = _words(command, "command") + args
    if bool(url) == bool(words and words[0]):
        raise ValueError('needs either a "command" or a "url"')
    if url and not url.lower().startswith(("http://", "https://", "${", "{{")):
        raise ValueError('has a "url" that does not start with https:// or http://')
    written = entry.get("type") or entry.get("transport") or ("http" if url else "stdio")
    if (kind := _TYPES.get(_key(str(written)))) is None or (kind == "stdio") == bool(url):
        raise ValueError(f'has the type "{written}". A command is "stdio", and a url is "http" or "sse"')
    headers = _texts(entry.get("headers") or {}, "headers")
    return Server(
        name=name,
        type=kind,
        command="" if url else words[0],
        args=words[1:],
        env=_texts(entry.get("env") or entry.get("environment") or {}, "env"),
        cwd=str(entry.get("cwd", "")),
        url=url,
        headers={key: " ".join(value.split()) for key, value in headers.items()},  # no-break spaces too
        oauth={_key(key): value for key, value in _texts(entry.get("oauth") or {}, "oauth").items()},
        timeout=_seconds(entry.get("timeout", Server.timeout)),
        disabled=_flag(entry, "disabled", False) or not _flag(entry, "enabled", True),
        trusted=_flag(entry, TRUST, False),
    )


def _key(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _words(value: object, what: str) -> list[str]:
    if isinstance(value, list):
        return [_text(word) for word in value]
    try:
        return shlex.split(_text(value))
    except ValueError:
        raise ValueError(f'has an unclosed quotation mark in "{what}"') from None


def _texts(value: object, what: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError(f'needs "{what}" as an object, such as {{"NAME": "value"}}')
    return {key.strip(): _text(item) for key, item in value.items() if item is not None}


def _flag(entry: Json, name: str, default: bool) -> bool:
    try:
        return yes_or_no(str(entry.get(_key(name), default)).strip())
    except ValueError:
        raise ValueError(f'needs "{name}" as true or false') from None


def _seconds(value: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", text := str(value).strip()) or not float(text):
        raise ValueError('needs "timeout" as a number of seconds')
    # Some clients count it in milliseconds, and theirs start at about 5000.
    return float(text) / 1000 if float(text) >= 5000 else float(text)
