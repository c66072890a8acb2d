from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from brain.toolkit.formats.design import charts
from brain.toolkit.formats.design.themes import THEMES, ThemeName
from wolfeel import Context, Effect, Problem, WritePath, tool

Text = Annotated[str, Field(max_length=200)]


class Series(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = ""
    values: list[FiniteFloat | None]
    x: list[str] | None = Field(None, description="Its own x values, for a line, area or scatter")


@tool(Effect.CONTAINED, secrets="keep")
async def chart_create(
    context: Context,
    output: WritePath,
    kind: charts.Kind,
    series: list[Series],
    labels: list[str] | None = None,
    title: Text = "",
    x_label: Text = "",
    y_label: Text = "",
    unit: Annotated[str, Field(max_length=20)] = "",
    theme: ThemeName = "blue",
    decimal: Literal[".", ","] = ".",
) -> str:
    """Draw a chart as a PNG for a phone. labels are the categories, ISO dates or x values, one for each value of a
    series; null is a gap. y_label names the values, however the bars lie. unit is such as $, % or kg. decimal is the
    mark that the reader's language uses."""
    if output.suffix.lower() != ".png":
        raise Problem("A chart is a PNG, so end output with .png.")
    rows = [charts.Series(each.name, each.x or labels or [], each.values) for each in series]
    chart = charts.Chart(kind, rows, title, x_label, y_label, unit, decimal)
    notes: list[str] = await context.work("brain.toolkit.formats.design.drawing:save_png", output, chart, THEMES[theme])
    return " ".join([f"Wrote {output}. It is not sent: send_file does that.", *notes])
