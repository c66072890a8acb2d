"""What the model asks for: an invoice, or a change to a Word table."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Percent = Annotated[float, Field(ge=0, le=100)]
Amount = Annotated[float, Field(gt=-1e12, lt=1e12)]


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    description: str
    quantity: Amount = 1
    price: Amount = Field(description="Of one")
    tax_percent: Percent | None = None


class Terms(NamedTuple):
    currency: str
    tax_percent: float = 0
    tax_included: bool = False
    discount_percent: float = 0
    paid: float = 0


@dataclass
class Invoice:
    seller: str
    buyer: str
    items: list[Item]
    terms: Terms
    number: str = ""
    date: str = ""
    due: str = ""
    notes: str = ""
    title: str = ""
    language: str = ""
    logo: str = ""
    tax_name: str = ""


class TableEdit(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    action: Literal["set", "add_row", "delete_row"] = "set"
    table: int | None = Field(None, ge=1, description="From 1; needed if the row could be in several")
    row: int | str | None = Field(None, description="Number (the top row is 1), or a cell's text. add_row goes below")
    column: int | str | None = Field(None, description="Number or heading; by default the cell after row's text")
    values: list[str] = Field([], description="Texts for that cell and those after it")
