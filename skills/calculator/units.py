"""Conversions, by Pint's table of units. This runs in a worker."""

import contextlib
import functools
import re
from fractions import Fraction
from typing import Any

import pint

from brain.core.base.errors import Problem
from skills.calculator.numbers import HELP, Sum, spell

# What people mean by these, where Pint knows another unit or none.
_MEANT = {
    **dict.fromkeys(("c", "celsius", "centigrade"), "degC"),
    **dict.fromkeys(("f", "fahrenheit"), "degF"),
    **{f"{size}b": f"{size.upper().replace('K', 'k')}B" for size in "kmgt"},
    "k": "K",
    "kmh": "km/h",
    "fl oz": "floz",
    "st": "stone",
    "'": "ft",
    '"': "inch",
    "hrs": "h",
    "kwh": "kWh",
    "acre": "common_acre",
    "acres": "common_acre",
    "mpg": "mile/gallon",
    "kj": "kJ",
    "kw": "kW",
    "ml": "ml",
    "calories": "kcal",
    "nm": "nm",
    "sqft": "ft^2",
    "sqm": "m^2",
}
_AMERICAN = ("cup", "pint", "quart", "gallon", "fluid_ounce", "tablespoon", "teaspoon", "ton")
_PART = re.compile(r"([-−]?[\d.,(](?:[\d.,/*+() ]*[\d)])?) ?([^\d.,]+?[23]?)(?:,? and |,? |(?<=')|$)(?=[\d.]|$)")
# Pint would work out any power that stood in a unit's name.
_UNIT = re.compile(r"(?:[a-zµ_ ]{1,30}(?:\^[23])?)(?:/[a-z_ ]{1,30}(?:\^[23])?)?", re.IGNORECASE)


@functools.cache
def _registry() -> Any:
    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    registry.define("common_acre = 43560 * foot ** 2")  # Pint's acre is the old survey one.
    return registry


def convert(amount: str, target: str) -> str:
    """The amount may have parts, as in "5 ft 11 in", and the target two, as in "feet and inches"."""
    if not (parts := _PART.findall(amount)) or _PART.sub("", amount).strip():
        raise Problem(f"That cannot be read. {HELP}")
    given = [(_number(number), _unit(name)) for number, name in parts]
    *larger, unit = map(_unit, target.split(" and ", 1))
    try:
        total = functools.reduce(lambda a, b: a + b, (_registry().Quantity(*part) for part in given))
        wholes = [int(total.to(each).magnitude) for each in larger]
        rest = total - _registry().Quantity(wholes[0], larger[0]) if larger else total
        sign, value = spell(Fraction(rest.to(unit).magnitude), digits=7).split()
    except (pint.PintError, TypeError, AssertionError):
        why = "They measure different things. Between a volume and a weight, multiply by the density."
        raise Problem(f"{_name(given[0][1])} cannot be converted to {_name(unit)}. {why}") from None
    said = " ".join(f"{spell(number)[2:]} {_name(each)}" for number, each in given)
    return " ".join([said, sign, *(f"{n} {_name(u)}" for n, u in zip(wholes, larger, strict=True)), value, _name(unit)])


def _number(text: str) -> Fraction:
    return Sum(re.sub(r"^(\d+) (\d+/\d+)$", r"\1 + \2", text)).value  # 1 1/2 cups


def _unit(written: str) -> Any:
    name = re.sub(r"(?i)°|\bdeg(?:rees?)? (?=[cfk])|^us ", "", written).strip()
    name = re.sub(r"\^?([23])$", r"^\1", name.replace("²", "2").replace("³", "3")).replace(" per ", "/")
    name = re.sub(r"(?i)^(?:uk|imperial) ", "imperial_", _MEANT.get(name.lower(), name))
    name = re.sub(r"(?i)\b(fluid|nautical|metric|light) ", r"\1_", name)
    for spelling in (name, name.lower()) if _UNIT.fullmatch(name) else ():
        with contextlib.suppress(pint.PintError, ValueError, TypeError, AssertionError):
            return _registry().Unit(spelling)
    raise Problem(f'"{written}" is no unit that is known here. For money, look the exchange rate up, and multiply.')


def _name(unit: Any) -> str:
    """In full, which shows how it was read."""
    name = " / ".join(part if abs(n) == 1 else f"{part}^{abs(n)}" for part, n in _parts(unit))
    name = re.sub(rf"^(?=(?:{'|'.join(_AMERICAN)})$)", "US ", name)
    return name.replace("degree_", "degrees ").removeprefix("common_").replace("_", " ")


def _parts(unit: Any) -> list[tuple[str, Any]]:
    powers: Any = pint.util.to_units_container(unit)
    return sorted(powers.items(), key=lambda part: -part[1])
