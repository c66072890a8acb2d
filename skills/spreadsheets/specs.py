"""What the model asks for."""

import itertools
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictBool, StrictInt

Colour = Annotated[str, Field(pattern="^#?[0-9a-fA-F]{6}$")]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Formula(Spec):
    formula: str


Cell = str | StrictBool | StrictInt | FiniteFloat | Formula | None


class Style(Spec):
    range: str
    number_format: str | None = None
    bold: bool | None = None
    italic: bool | None = None
    size: Annotated[int, Field(ge=1, le=409)] | None = None
    color: Colour | None = None
    fill: Colour | None = None
    align: Literal["left", "center", "right"] | None = None
    wrap: bool | None = None
    border: bool = False
    width: Annotated[float, Field(gt=0, le=255)] | None = None


class Chart(Spec):
    type: Literal["column", "bar", "stacked_bar", "line", "area", "pie", "doughnut", "scatter", "radar"]
    labels: str
    values: Annotated[list[str], Field(min_length=1, max_length=20)]
    title: str = ""
    at: str = ""


class Sheet(Spec):
    name: str = ""
    columns: list[str] = Field(default_factory=list)
    rows: list[list[Cell]] = Field(default_factory=list)
    insert_at: Annotated[int, Field(ge=1)] | None = None
    delete_rows: list[int | str] = Field(default_factory=list)
    cells: dict[str, Cell] = Field(default_factory=dict)
    styles: list[Style] = Field(default_factory=list)
    charts: list[Chart] = Field(default_factory=list)

    def values(self) -> list[Cell]:
        return [*self.columns, *itertools.chain(*self.rows), *self.cells.values()]


@dataclass(frozen=True)
class Hints:
    """Settles what a table leaves open."""

    decimal: str | None = None
    dates: str | None = None
    header_row: int | None = None
    keep_totals: bool = False
    encoding: str = ""
