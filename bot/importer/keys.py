"""Stores settings and secrets. Where the owner has another value, that one stays."""

import itertools
import re
import unicodedata
from typing import Any

from bot.importer.run import Run, item
from brain.core.base.home import channel_names
from brain.core.base.settings import Setting
from brain.core.safety.secrets import LONGEST, SHORTEST, SHORTEST_CREDENTIAL

# A secret also serves as the setting of its name, and a Variable must not change how Wolfeel runs.
_PREFIXES = "|".join(name.upper() for name in channel_names())
_OUR_SETTINGS = re.compile(
    rf"({_PREFIXES}|MODEL|FETCH|SHELL|STT|TTS|MAIL|CALDAV|CALENDAR|OLLAMA|LOG|DAILY)_|TIMEZONE|.*_API_URL$"
)
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|credential|pin\b", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"[A-Za-z0-9+=_-]{20}|://[^/\s]*@")


def looks_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))


class Keys:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._planned: dict[str, str] = {}  # so that a preview sees what it would have written

    def credential(self, name: str, value: str, aliases: tuple[str, ...] = ()) -> None:
        held = next(filter(self._value, (name, *aliases)), name)
        self.setting(Setting(held, "", "", str), value)

    def setting(self, setting: Setting[Any], value: str) -> bool:
        """Returns whether that is the setting's value now."""
        run, name, value = self._run, setting.name, value.strip()
        if not value:
            return False
        if is_key := name.endswith(("_KEY", "_TOKEN")):
            self._hide(name, value, SHORTEST_CREDENTIAL)
        try:
            if not value.isprintable():
                raise ValueError("holds a line break or a control character")
            setting.parse(value)
        except ValueError as error:
            run.leave(name, f"The value in Wolffish will not do: it {error}.")
            return False
        key, current = item("setting", name, value), self._value(name)
        if current and current != value and key not in run.known:
            other = f"the secret {self.secret(f'WOLFFISH_{name}', value)}" if is_key else value
            run.notes.append(f"Your {name} stays as it is. Wolffish's is {other}.")
            return False
        run.count("Settings", new=(new := not current and key not in run.known))
        if new:
            run.notes.append(f"{name} is taken over." if is_key else f"{name} becomes {value}.")
            self._planned[name] = value
            if run.for_real:
                run.settings.save(name, value)
        run.done(key)
        return self._value(name) == value

    def secret(self, label: str, value: str) -> str:
        """Returns the name that it has here, or "" if it cannot be a secret."""
        run, value = self._run, value.strip()
        label = " ".join(label.split())
        letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().upper()
        name = re.sub(r"[^A-Z0-9]+", "_", letters).strip("_")[:50] or "VARIABLE"
        if not value:
            return ""
        if not SHORTEST <= len(value) <= LONGEST:
            run.leave(label, f"A secret has from {SHORTEST} to {LONGEST:,} characters.")
            return ""
        plain = name.removeprefix("WOLFFISH_")
        own = [name] if name[0].isalpha() and not _OUR_SETTINGS.match(name) else []
        names = itertools.chain(own, [f"WOLFFISH_{plain}"], (f"WOLFFISH_{plain}_{n}" for n in itertools.count(2)))
        key = item("secret", name, value)
        chosen: str = run.known.get(key) or next(one for one in names if self._value(one) in ("", value))
        self._hide(chosen, value, SHORTEST)
        # One that is only a setting cannot be written as {{secret:NAME}}, so it is stored all the same.
        run.count("Secrets", new=(new := key not in run.known and chosen not in run.secrets.names()))
        if new:
            renamed = f"{label} becomes the secret {chosen}"
            run.notes.append(f"{chosen} becomes a secret." if chosen == label.upper() else f"{renamed}.")
            self._planned[chosen] = value
            if run.for_real:
                run.secrets.save(chosen, value)
        run.done(key, chosen)
        return chosen

    def _value(self, name: str) -> str:
        return self._run.settings.raw(name) or self._planned.get(name, "")

    def _hide(self, name: str, value: str, shortest: int) -> None:
        if len(value) >= shortest:
            self._run.secrets.hide(name, value)
