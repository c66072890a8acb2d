"""Arithmetic on exact fractions. Python's parser reads the expression, and nothing in it is ever run."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from brain.core.base.errors import Problem

LARGEST_POWER = 300  # of ten
DIGITS = 60  # for roots, logarithms, and fractions that have grown past EXACT_BITS
EXACT_BITS = 4000
HELP = (
    'Write it like "(12.50 + 8) * 3", "15% of 80", "5 miles to km", "2027-03-01 + 45 days", '
    '"days between 2027-03-01 and 2027-12-24" or "time in Tokyo".'
)
_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:usd|eur|gbp|chf|dollars?|euros?)\b")
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?![\d,])(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?"
_CONTINENTAL = r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})|\d+,\d+"
_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3}(?!\d))?"
_SPELLINGS = {
    r"(?<=\d)[ '’](?=\d{3}\b)": "",
    r"\bper ?cent\b": "%",
    r"^(.+?) (?:as|in|is what) (?:an? )?(?:%|percentage) of (.+)": r"100 * (\1) / (\2)",
    r"^([\d.,]+ ?%) (?:off|discount on) (.+)": r"(\2) - \1",
    r"×|·|(?<=[\d )])x(?=[\d (])|\b(?:times|multiplied by|(?:tip )?o[fn])\b": "*",
    r"÷|\bdivided by\b": "/",
    r"−|–|\bminus\b": "-",
    r"\bplus\b": "+",
    r"\*\*": "^",
    "²": "^2",
    "³": "^3",
    r"√([\d.]+)": r"sqrt(\1)",
    r"% ?(?=[\d(])": " mod ",
}
_SIMPLE: dict[type, Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494")


def answer(text: str) -> str:
    sum_ = Sum(text)
    result = spell(sum_.value, exact=sum_.is_exact)
    return f"{sum_.as_read} {result}"


def spell(value: Fraction, *, exact: bool = True, digits: int = 12) -> str:
    """With = or ≈ in front."""
    context = decimal.Context(prec=LARGEST_POWER + 2 if value.denominator == 1 else 40)
    number = context.divide(value.numerator, value.denominator)
    if not (exact := exact and not context.flags[decimal.Inexact]):
        context = decimal.Context(prec=min(max(digits, number.adjusted() + 5), 40), rounding=decimal.ROUND_HALF_UP)
    number = number.normalize(context)
    return f"{'=' if exact else '≈'} {number:{'f' if exact or -12 < number.adjusted() < 36 else 'e'}}"


class Sum:
    def __init__(self, text: str) -> None:
        self._context = decimal.Context(prec=DIGITS, Emax=LARGEST_POWER, Emin=-LARGEST_POWER)
        self._context.traps[decimal.Underflow] = True
        self._names = {"pi": _PI}
        try:
            self.value = self._value(ast.parse(self._as_python(text), mode="eval").body)
        except ZeroDivisionError:
            raise Problem("That divides by zero, so it has no result.") from None
        except (decimal.Overflow, decimal.Underflow):
            raise Problem(f"Numbers here lie between 10^-{LARGEST_POWER} and 10^{LARGEST_POWER}.") from None
        except decimal.InvalidOperation:
            raise Problem("That has no result among the real numbers.") from None
        except (RecursionError, MemoryError):
            raise Problem("That has too many terms or brackets. Use sum(1, 2, 3), or work it out in parts.") from None
        except (SyntaxError, ValueError, TypeError, OverflowError):
            raise Problem(f"That cannot be read. {HELP}") from None

    @property
    def is_exact(self) -> bool:
        return not self._context.flags[decimal.Inexact]

    def _as_python(self, text: str) -> str:
        text = text.lower()
        if len({{"$": "us", "do": "us", "€": "eu", "£": "gb"}.get(s[:2], s[:2]) for s in _CURRENCY.findall(text)}) > 1:
            raise Problem("That mixes currencies. Look the exchange rate up, and multiply by it.")
        text = _CURRENCY.sub("", text).strip()
        for spelling, meant in _SPELLINGS.items():
            text = re.sub(spelling, meant, text)
        # In max(1,2) the comma separates, and in max(1,200, 950) only the one with a space does.
        separates = re.search(r"\b(?:round|min|max|sum|mean|average|log|pow) ?\(", text) and ", " not in text
        number = f"({_PLAIN})" if separates else f"({_GROUPED})|({_CONTINENTAL})|({_PLAIN})"

        def plain(found: re.Match[str]) -> str:
            return found[0].replace(".", "").replace(",", ".") if found.lastindex == 2 else found[0].replace(",", "")

        def named(found: re.Match[str]) -> str:
            self._names[name := f"N{len(self._names)}"] = Fraction(found[1])
            return f" percent({name})" if found[2] else f" {name} "

        self.as_read = " ".join(re.sub(rf"(?<![a-z\d])(?:{number})", plain, text).split())
        source = re.sub(rf"(?<![a-z\d])({_PLAIN})( ?%)?", named, self.as_read)
        if re.search(r"[^\w ()+*/^,-]", source):
            raise ValueError
        return re.sub(r"\bmod\b", "%", source).replace("^", "**").strip()

    def _value(self, node: ast.expr) -> Fraction:
        value = Fraction(self._unchecked(node))
        if value and not Fraction(1, 10**LARGEST_POWER) <= abs(value) <= 10**LARGEST_POWER:
            raise decimal.Overflow
        return Fraction(self._decimal(value)) if _bits(value) > EXACT_BITS else value

    def _unchecked(self, node: ast.expr) -> Fraction | Decimal | int:
        match node:
            case ast.Name(name) if name in self._names:
                self._context.flags[decimal.Inexact] |= name == "pi"
                return self._names[name]
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._value(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Call(ast.Name("percent")) as share) if not (
                _is_percentage(left)
            ):
                return self._value(left) * _SIMPLE[type(sign)](Fraction(1), self._value(share))  # 80 + 15% is 92.
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self._value(left), self._value(right))
            case ast.BinOp(left, sign, right) if type(sign) in _SIMPLE:
                return _SIMPLE[type(sign)](self._value(left), self._value(right))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, [self._value(argument) for argument in arguments])
        raise ValueError

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction | Decimal:
        if exponent.denominator == 1 and _bits(base) * abs(exponent) <= EXACT_BITS:
            return base**exponent.numerator
        return self._context.power(self._decimal(base), self._decimal(exponent))

    def _call(self, name: str, values: list[Fraction]) -> Fraction | Decimal | int:
        context = self._context
        match name, values:
            case "percent", [x]:
                return x / 100
            case "round", [x, *places] if len(places) < 2 and abs(count := int(sum(places))) <= DIGITS:
                unit = Fraction(10) ** -count  # Halves go away from zero, as on a bill.
                return math.floor(abs(x) / unit + Fraction(1, 2)) * unit * (-1 if x < 0 else 1)
            case "abs" | "floor" | "ceil", [x]:
                return abs(x) if name == "abs" else math.floor(x) if name == "floor" else math.ceil(x)
            case "min" | "max", [_, *_]:
                return min(values) if name == "min" else max(values)
            case "sum" | "mean" | "average", [_, *_]:
                return sum(values, Fraction()) / (1 if name == "sum" else len(values))
            case "pow", [x, y]:
                return self._power(x, y)
            case "sqrt" | "exp" | "ln" | "log" | "log10", [x]:
                functions = {"sqrt": context.sqrt, "exp": context.exp, "ln": context.ln}
                return functions.get(name, context.log10)(self._decimal(x))
            case "log", [x, base]:
                return context.divide(context.ln(self._decimal(x)), context.ln(self._decimal(base)))
        raise ValueError

    def _decimal(self, value: Fraction) -> Decimal:
        return self._context.divide(value.numerator, value.denominator)


def _is_percentage(node: ast.expr) -> bool:
    """10% + 5% is 15%."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_percentage(right) and _is_percentage(left)
        case ast.Call(ast.Name("percent")):
            return True
    return False


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
