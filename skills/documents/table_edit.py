"""How the model names a change to a Word table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class TableEdit(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    action: Literal["set", "add_row", "delete_row"] = "set"
    table: int | None = Field(None, ge=1, description="From 1; needed if the row could be in several")
    row: int | str | None = Field(None, description="Number (the top row is 1), or a cell's text. add_row goes below")
    column: int | str | None = Field(None, description="Number or heading; by default the cell after row's text")
    values: list[str] = Field([], description="Texts for that cell and those after it")
