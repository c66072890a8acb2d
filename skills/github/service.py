"""GitHub's address, and the names of things in it."""

import re
from typing import Annotated

from pydantic import Field

from brain.core.base.settings import Setting, web_address
from brain.toolkit.services.api import Service, key_header, path
from wolfeel import Problem

GITHUB_TOKEN = Setting("GITHUB_TOKEN", "A personal access token, from https://github.com/settings/tokens.", "", str)
GITHUB_API_URL = Setting(
    "GITHUB_API_URL", "For GitHub Enterprise: `https://HOST/api/v3`.", "https://api.github.com", web_address
)
GITHUB = Service(
    "GitHub",
    GITHUB_API_URL,
    key_header(GITHUB_TOKEN),
    "The owner sends /connect github with a new token.",
    {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
)
Repo = Annotated[str, Field(description="owner/name")]
Number = Annotated[int, Field(ge=1)]
_REPO = re.compile(r"(?:https?://[^/]+/|github\.com/|git@[^:]+:)?([\w.-]+)/([\w.-]+?)(?:\.git)?/?")


def at(repo: str, template: str = "", *values: object) -> str:
    if not (found := _REPO.fullmatch(repo.strip())):
        raise Problem("Give the repository as owner/name.")
    return path("/repos/{}/{}" + template, *found.groups(), *values)


def contents(repo: str, file: str) -> str:
    parts = [part for part in file.removeprefix("./").split("/") if part and file != "."]
    return at(repo, "/contents" + "/{}" * len(parts), *parts)
