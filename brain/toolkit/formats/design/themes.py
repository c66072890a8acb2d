"""The looks that a tool's caller chooses among: colours, paper and layout. A colour is six hexadecimal digits."""

from dataclasses import dataclass
from typing import Literal

ThemeName = Literal["blue", "green", "plum", "rust", "slate", "teal", "crimson", "bronze"]
INK, MUTED, HAIRLINE, WHITE = "1F2933", "5A6673", "D5DAE0", "FFFFFF"
# After Okabe and Ito's, which colour-blind readers can tell apart.
_SERIES = ("E69F00", "56B4E9", "009E73", "CC79A7", "5D3A9B", "D55E00", "7F7F7F", "0072B2")
_CALLOUTS = {"tip": "1B6B50", "warning": "9A5B00", "caution": "B42318"}
Layout = Literal["plain", "report", "letter"]
# Millimetres.
PAPERS = {"a4": (210, 297), "a5": (148, 210), "a3": (297, 420), "letter": (215.9, 279.4), "legal": (215.9, 355.6)}
MARGIN = 22


def paler(colour: str, white: float) -> str:
    return "".join(f"{round(part + (255 - part) * white):02X}" for part in bytes.fromhex(colour))


@dataclass(frozen=True)
class Theme:
    accent: str  # dark enough to carry white text
    like: str  # the series colour that is too like the accent to stand beside it

    @property
    def tint(self) -> str:
        return paler(self.accent, 0.92)

    def series(self, index: int) -> str:
        """Eight colours in a fixed order, and then the same, paler."""
        colours = (self.accent, *(colour for colour in _SERIES if colour != self.like))
        return paler(colours[index % 8], (0, 0.5, 0.75)[index // 8 % 3])

    def callout(self, kind: str) -> str:
        return _CALLOUTS.get(kind, self.accent)


THEMES: dict[str, Theme] = {
    "blue": Theme("1D4E89", "0072B2"),
    "green": Theme("1B6B50", "009E73"),
    "plum": Theme("6B2D6B", "5D3A9B"),
    "rust": Theme("A8431F", "D55E00"),
    "slate": Theme("334155", "7F7F7F"),
    "teal": Theme("0F6674", "009E73"),
    "crimson": Theme("9B1C31", "D55E00"),
    "bronze": Theme("75561A", "D55E00"),
}
DEFAULT = THEMES["blue"]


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
