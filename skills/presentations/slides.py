"""What the model says about a slide."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from brain.toolkit.formats.text import direction

Layout = Literal[
    "title", "section", "bullets", "columns", "cards", "stats", "steps", "table", "chart", "image", "quote", "closing"
]
Kind = Literal[
    "column", "bar", "stacked_bar", "line", "area", "scatter", "pie", "donut", "heatmap", "radar", "gauge", "funnel"
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Item(_Strict):
    heading: str
    text: str = ""


class Chart(_Strict):
    kind: Kind = "column"
    categories: list[str] = Field(min_length=1)
    series: dict[str, list[FiniteFloat | None]] = Field(min_length=1)
    unit: str = Field("", max_length=20)


class Slide(_Strict):
    layout: Layout = "bullets"
    title: str = ""
    text: str = ""
    bullets: list[str] = []
    items: list[Item] = Field([], max_length=6)
    table: list[list[str]] = Field([], max_length=15)
    chart: Chart | None = None
    image: str = ""
    notes: str = ""


def run_right_to_left(slides: Sequence[Slide]) -> bool:
    return direction(" ".join(text for slide in slides for text in (slide.title, slide.text, *slide.bullets))) == "rtl"


class Move(_Strict):
    slide: int
    after: int


class Changes(NamedTuple):
    """Every number is a slide's place in the deck as it was, and after 0 is first."""

    delete: Sequence[int] = ()
    move: Sequence[Move] = ()
    add: Sequence[Slide] = ()
    after: int | None = None
