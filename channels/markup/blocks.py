"""A text as a flat list of blocks: all the structure that a chat can show."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple


class Span(NamedTuple):
    text: str
    link: str = ""
    strike: bool = False
    bold: bool = False
    italic: bool = False
    code: bool = False  # never with another style: a platform may forbid that

    @property
    def styled(self) -> bool:
        return self.strike or self.bold or self.italic


Row = Sequence[Sequence[Span]]


class Block(NamedTuple):
    kind: Literal["prose", "code", "table", "rule"]
    spans: Sequence[Span] = ()
    rows: Sequence[Row] = ()  # of a table, the header first
    head: str = ""  # the lines that every piece of a split table starts with
    language: str = ""
    heading: int = 0
    quoted: bool = False
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # "•" or "3.", on the first block of a list item
    tight: bool = False  # no empty line before it

    @property
    def text(self) -> str:
        return text_of(self.spans)

    def lead(self, indent: str, bullet: str = "•") -> str:
        if self.marker:
            return f"{indent * (self.depth - 1)}{self.marker.replace('•', bullet)} "
        return indent * self.depth


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def emboldened(spans: Iterable[Span]) -> list[Span]:
    return [span._replace(bold=not span.code) for span in spans]


def separated(spans: Sequence[Span], gap: Callable[[Span, Span], tuple[str, str]]) -> list[Span]:
    """Where the style changes, `gap` gives what to add to the end of one span and to the start of the next."""
    result = list(spans)
    for at in range(1, len(result)):
        one, other = result[at - 1 : at + 1]
        if one.text and other.text and one[1:] != other[1:]:  # all but their texts
            end, start = gap(one, other)
            result[at - 1 : at + 1] = one._replace(text=one.text + end), other._replace(text=start + other.text)
    return result


def write_spans(
    spans: Iterable[Span],
    escape: Callable[[str], str],
    wrap: Callable[[str, str, Span], str],
    styles: Sequence[str] = ("link", "strike", "bold", "italic", "code"),
) -> str:
    """Nests the styles, outermost first. `wrap` gets a style's name, the text inside it and its first span."""
    style, written = styles[0], []
    for value, group in groupby(spans, lambda span: getattr(span, style)):
        run = list(group)
        if style == "code":
            inside = text_of(run) if value else escape(text_of(run))
        else:
            inside = write_spans(run, escape, wrap, styles[1:])
        written.append(wrap(style, inside, run[0]) if value else inside)
    return "".join(written)


def with_marks(mark: str, text: str) -> str:
    """Puts the mark around each line, inside its outer spaces: apps ignore one that spans lines or touches a space."""
    lines = text.split("\n")
    return "\n".join(line.replace(core, mark + core + mark, 1) if (core := line.strip()) else line for line in lines)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
