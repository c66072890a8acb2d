"""A document as every format receives it: its head, its body and its look."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markdown_it.token import Token

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import arithmetic
from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.design.components import components, runs_right_to_left, words
from brain.toolkit.formats.design.themes import THEMES, Look
from brain.toolkit.formats.images import Embedded
from brain.toolkit.formats.markdown import parse
from brain.toolkit.formats.pipe_tables import lint

if TYPE_CHECKING:
    from brain.toolkit.formats.design.drawing import Drawn

LONG_CHARACTERS, LONG_SECTIONS = 8000, 4  # about three pages
LONGEST_SUBTITLE, MOST_ENTRIES = 300, 24
Loader = Callable[[str], Embedded | None]  # from an image's address; None leaves the image out


@dataclass
class Head:
    """What a cover or a letterhead shows."""

    title: Token
    subtitle: Token | None = None
    logo: str = ""


def cover_size(head: Head) -> int:
    """The title's, in points."""
    return 32 if (length := len(words(head.title))) <= 60 else 25 if length <= 140 else 19


class Document:
    def __init__(self, markdown: str, look: Look, load: Loader) -> None:
        self.look, self.theme, self.load = look, THEMES[look.theme], load
        tokens, self.length = parse(markdown), len(markdown.strip())
        self.rtl = runs_right_to_left(tokens)
        self.body = components(tokens)
        headings = self.headings(1, 2, 3, 4, 5, 6)
        self.name = look.title or next((" ".join(words(inline).split()) for _, inline in headings), "")
        self.titled = bool(look.title) or (bool(headings) and headings[0][0] == 1)
        tables = [token.meta["table"] for token in self.body if token.type == "grid"]
        self.notes = arithmetic.check(tables) if look.layout != "invoice" else []
        self.notes += [f"A table may be wrong. {fault}" for fault in lint(markdown) if "do not show" in fault][:3]
        self.layout = look.layout or self._fitting_layout()
        self.head = self._take_head() if self.layout != "plain" else None

    def headings(self, *levels: int) -> list[tuple[int, Token]]:
        """Each with its level."""
        pairs = zip(self.body, self.body[1:], strict=False)
        found = ((int(a.tag[1]), b) for a, b in pairs if a.type == "heading_open" and not a.level)
        return [(level, inline) for level, inline in found if level in levels]

    def contents(self) -> list[tuple[int, Token]]:
        """A report's sections, and their parts if those are few. The top level is 0."""
        if self.layout != "report" or len(every := self.headings(1, 2, 3)) < 3:
            return []
        top = min(level for level, _ in every)
        both = [(level - top, inline) for level, inline in every if level <= top + 1]
        return both if len(both) <= MOST_ENTRIES else [entry for entry in both if not entry[0]]

    def footer(self) -> str:
        name = self.name if len(self.name) <= 90 else f"{self.name[:90]}…"
        return self.look.footer or (name if self.titled else "")

    def draw(self, chart: Chart, form: str = "png", *, narrow: bool = False) -> "Drawn":
        from brain.toolkit.formats.design import drawing

        size = drawing.PHONE if narrow or self.look.width < 350 else drawing.PAGE
        drawn = drawing.draw(chart, self.theme, size, form)
        self.notes += drawn.notes
        return drawn

    def remarks(self) -> str:
        """What the model should know, to follow a sentence."""
        return "".join(f" {note}" for note in dict.fromkeys(self.notes))

    def _fitting_layout(self) -> str:
        one_title = len(self.headings(1)) == 1 and self.body[0].tag == "h1"
        if not (one_title and self.length >= LONG_CHARACTERS and len(self.headings(2)) >= LONG_SECTIONS):
            return "plain"
        self.notes.append('Being long, it has a cover and contents; layout="plain" leaves them out.')
        return "report"

    def _take_head(self) -> Head:
        body, logo = self.body, ""
        if body and body[0].type == "paragraph_open" and [child.type for child in body[1].children or ()] == ["image"]:
            body, logo = body[3:], str((body[1].children or [])[0].attrs["src"])
        if not body or body[0].type != "heading_open":
            first = "the sender's name" if self.layout == "letter" else "its title"
            raise Problem(f"A {self.layout} begins with {first} as a # heading. Nothing was written.")
        head, self.body = Head(body[1], None, logo), body[3:]
        if self.body and self.body[0].type == "paragraph_open":
            inline = self.body[1]
            pictured = any(child.type == "image" for child in inline.children or ())
            if len(words(inline)) <= LONGEST_SUBTITLE and not pictured:
                head.subtitle, self.body = inline, self.body[3:]
        return head
