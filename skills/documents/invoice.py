"""An invoice's facts and its arithmetic, which is in decimals and rounds halves up."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, NamedTuple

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


def exact(number: float) -> Decimal:
    """As it was written, where the float of 1.005 is a little less."""
    return Decimal(repr(number))


class Sums:
    """Each line is rounded, and each rate's tax once, so the printed figures add up."""

    def __init__(self, items: list[Item], terms: Terms, places: int) -> None:
        def rounded(amount: Decimal) -> Decimal:
            return amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP) + 0

        self.lines = [rounded(exact(item.quantity) * exact(item.price)) for item in items]
        self.rates = [exact(terms.tax_percent if item.tax_percent is None else item.tax_percent) for item in items]
        self.subtotal = sum(self.lines, Decimal())
        self.discount = rounded(self.subtotal * exact(terms.discount_percent) / 100)
        bases: dict[Decimal, Decimal] = {}
        for rate, line in zip(self.rates, self.lines, strict=True):
            bases[rate] = bases.get(rate, Decimal()) + line * (100 - exact(terms.discount_percent)) / 100
        self.taxes = {
            rate: rounded(base * rate / (100 + rate * terms.tax_included)) for rate, base in bases.items() if rate
        }
        self.total = self.subtotal - self.discount + sum(() if terms.tax_included else self.taxes.values())
        self.paid = rounded(exact(terms.paid))
        self.balance = self.total - self.paid
