"""The choices that a tool's caller makes about a document."""

from dataclasses import dataclass
from typing import Literal

Layout = Literal["plain", "report", "letter"]
# Millimetres.
PAPERS = {"a4": (210, 297), "a5": (148, 210), "a3": (297, 420), "letter": (215.9, 279.4), "legal": (215.9, 355.6)}
MARGIN = 22


@dataclass(frozen=True)
class Look:
    theme: str = "blue"
    layout: str | None = "plain"  # or "invoice"; None chooses by the document's length
    paper: str = "a4"
    landscape: bool = False
    title: str = ""  # in place of the first heading, for the file's properties
    header: str = ""
    footer: str = ""

    @property
    def size(self) -> tuple[float, float]:
        """The page's width and height, in millimetres."""
        across, down = PAPERS[self.paper]
        return (down, across) if self.landscape else (across, down)

    @property
    def width(self) -> float:
        """Between the margins, in points."""
        return (self.size[0] - 2 * MARGIN) * 72 / 25.4
