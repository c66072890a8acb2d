"""Settings with wrong values, and lines of .env that set nothing."""

import difflib
import io
import os
import re
from collections.abc import AsyncIterator, Iterator

from dotenv.parser import parse_stream

from bot.operations.declared import declared_names, declared_settings
from bot.operations.doctor.finding import Deployment, Finding
from brain.core.base import network
from brain.core.base.errors import Problem
from brain.core.base.home import Home, read_text
from brain.core.base.settings import LOADED, Settings
from brain.core.models.providers import KEY_SETTINGS
from channels.manifest import Manifests

ALIKE, ALMOST_THE_SAME = 0.8, 0.9
# What other programs call these settings.
_SYNONYMS = {
    "MODEL": "MODEL_NAME",
    "TZ": "TIMEZONE",
    **dict.fromkeys(("DAILY_BUDGET", "BUDGET", "BUDGET_USD", "DAILY_LIMIT", "DAILY_LIMIT_USD"), "DAILY_BUDGET_USD"),
}
_GENERIC_NAMES = ("TZ", "MODEL")  # In the environment, these may be another program's.


async def check(deployment: Deployment) -> AsyncIterator[Finding]:
    declared = declared_settings()
    findings = mistakes(deployment.home, deployment.settings, deployment.channels)
    try:
        network.check()
    except Problem as problem:
        findings.append(Finding("failure", str(problem)))
    count = sum(bool(deployment.settings.raw(name)) for name in declared)
    for finding in findings or [Finding("ok", f"{count} set, all valid." if count else "None is set.")]:
        yield finding


def mistakes(home: Home, settings: Settings, channels: Manifests) -> list[Finding]:
    """Imports nothing, so it checks the values only of the parts that are loaded."""
    known = {*LOADED, *KEY_SETTINGS, *network.VARIABLES, "WOLFEEL_HOME", "TIMEZONE_CHOSEN"}
    synonyms, generic = dict(_SYNONYMS), set(_GENERIC_NAMES)
    for platform in channels.platforms:
        synonyms.update(platform.synonyms)
        generic.update(platform.generic_names)
    # Finding every declared name reads all the source, so it waits until some name is in doubt.
    if settings.saved().keys() - known or any(_environment(settings, known, synonyms, generic)):
        known |= declared_names()
    findings = [*_lines(home, settings, known, synonyms), *_environment(settings, known, synonyms, generic)]
    for _, setting in sorted(LOADED.copy().items()):
        try:
            settings[setting]
        except Problem as problem:
            findings.append(Finding("failure", str(problem)))
    return findings


def _environment(settings: Settings, known: set[str], synonyms: dict[str, str], generic: set[str]) -> Iterator[Finding]:
    """Most variables belong to other programs, so only a very close match is reported."""
    for name in sorted(os.environ.keys() - known - generic):
        meant = os.environ[name] and _meant(name.upper(), known, synonyms, ALMOST_THE_SAME)
        if meant and meant not in network.VARIABLES and not settings.raw(meant):
            advice = f"The environment has {name}, which is no setting. Rename it if you meant {meant}."
            yield Finding("warning", advice)


def _lines(home: Home, settings: Settings, known: set[str], synonyms: dict[str, str]) -> Iterator[Finding]:
    """A line is named by its number and never quoted, since it may be a key on its own."""
    path, seen = home.env, dict[str, str]()
    if "\0" in (content := read_text(path)):
        yield Finding("failure", f"{path} is not UTF-8 text, so it sets nothing. Save it as UTF-8.")
        return
    for line in parse_stream(io.StringIO(content)):
        text = line.original.string
        number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        place, name = f"Line {number} of {path}", (line.key or "").upper()
        if line.error or (name and line.value is None) or not re.fullmatch(r"[\w.-]*", name):
            yield Finding("failure", f"{place} sets nothing. Write it as NAME=value, and close any quotes.")
        elif not line.value:
            continue
        elif name == "WOLFEEL_HOME":
            yield Finding("warning", f"{place} sets WOLFEEL_HOME, which only the environment can. Remove the line.")
        elif name in known:
            if seen.setdefault(name, line.value) != line.value:
                yield Finding("warning", f"{place} sets {name} again, and the last line wins. Remove one.")
        elif meant := _meant(name, known, synonyms, ALIKE):
            sure = name in synonyms or difflib.SequenceMatcher(None, name, meant).ratio() >= ALMOST_THE_SAME
            advice = f"{place} has {name}, which is no setting. Rename it if you meant {meant}."
            yield Finding("failure" if sure and not settings.raw(meant) else "warning", advice)


def _meant(name: str, known: set[str], synonyms: dict[str, str], likeness: float) -> str:
    """Other names are left alone, since skills and MCP servers have their own."""
    bare = name.removeprefix("WOLFEEL_")
    return synonyms.get(bare) or next(iter(difflib.get_close_matches(bare, known, 1, likeness)), "")
