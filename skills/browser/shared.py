"""What passes between the server and the browser's process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brain.toolkit.fetch.addresses import Allowed

NO_PAGE = "No page is open: the browser closes when idle, and on a restart. Start again with browser_navigate."
ACTION_SECONDS = 60
USUAL_SIZE = (1280, 800)


@dataclass(frozen=True)
class Call:
    conversation: int
    program: str
    profile: Path
    allowed: Allowed
    downloads: Path
    sandbox: bool


@dataclass(frozen=True)
class Element:
    page: str  # the address of its own frame
    kind: Literal["link", "reveal", "other"]  # "reveal" only unfolds a part of the page
    label: str
    leads_to: str  # a link's address, or where its form is sent
