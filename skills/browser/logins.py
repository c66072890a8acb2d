"""The sites that the browser has signed in to. A visit there is made in the owner's name."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from brain.core.base.home import read_text, write_atomically


def of_cookies(cookies: Iterable[Mapping[str, Any]]) -> set[str]:
    """The sites of those that a session is usually kept in: the ones that scripts cannot read."""
    return {cookie["domain"].lstrip(".") for cookie in cookies if cookie.get("httpOnly")}


def sites(profile: Path) -> set[str]:
    """Where a profile has no list, any of its sessions may be a login."""
    if listed := read_text(profile / "logins.json"):
        return set(json.loads(listed))
    return of_cookies(json.loads(read_text(profile / "cookies.json") or "[]"))


def add(profile: Path, new: Iterable[str]) -> None:
    write_atomically(profile / "logins.json", json.dumps(sorted({*sites(profile), *new})))


def site_of(profile: Path, host: str) -> str:
    """The signed-in site that the host belongs to, if any."""
    return min((site for site in sites(profile) if f".{host}".endswith(f".{site}")), key=len, default="")
