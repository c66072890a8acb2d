"""An invoice's sums, and the invoice as Markdown, which every format lays out alike. Babel spells money and dates."""

import contextlib
import datetime
import re
import tomllib
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from urllib.parse import quote

from babel import Locale, UnknownLocaleError, dates, numbers

from brain.core.base.errors import Problem
from brain.toolkit.formats.text import direction
from skills.documents.specs import Invoice, Item, Terms

_WORDS = tomllib.loads(Path(__file__).with_name("invoice_words.toml").read_text("utf-8"))
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "₪": "ILS"}  # those that name one currency


def exact(number: float) -> Decimal:
    """As it was written, where the float of 1.005 is a little less."""
    return Decimal(repr(number))


class Sums:
    """Each line is rounded, halves up, and each rate's tax once, so the printed figures add up."""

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


def _text(text: str) -> str:
    """No mark in it is markup."""
    lines = (re.sub(r"[\\`*_~<>\[\]&|#!=+.)-]", lambda mark: f"&#{ord(mark[0])};", line) for line in text.splitlines())
    return "<br>".join(filter(None, map(str.strip, lines)))


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _party(text: str) -> str:
    name, broken, rest = _text(text).partition("<br>")
    return f"<b>{name}</b>{broken}{rest}"


def _locale(bill: Invoice) -> Locale:
    texts = " ".join([bill.title, bill.buyer, *(item.description for item in bill.items)])
    guess = "ar" if direction(texts) == "rtl" and re.search("[ء-ي]", texts) else "en"
    try:
        return Locale.parse((bill.language or guess).replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise Problem(f"language is a code, such as en-GB or ar, and not {bill.language!r}.") from None


class _Spelling:
    def __init__(self, bill: Invoice) -> None:
        given = bill.terms.currency.strip()
        self.locale, self.currency = _locale(bill), _SYMBOLS.get(given, given.upper())
        if not numbers.is_currency(self.currency):
            raise Problem(f"currency is a three-letter code, such as USD, EUR or SAR, and not {given!r}.")
        self.places = numbers.get_currency_precision(self.currency)

    def number(self, value: Decimal, places: int = 0) -> str:
        """With at least these decimals, and any more that it has."""
        grouping = self.locale.decimal_formats[None].pattern.partition(".")[0]
        pattern = f"{grouping}.{'0' * places}" if places else grouping
        return numbers.format_decimal(value, pattern, self.locale, decimal_quantization=False).replace("\u200e", "")

    def money(self, value: Decimal) -> str:
        return numbers.format_currency(value, self.currency, locale=self.locale)

    def date(self, text: str) -> str:
        with contextlib.suppress(ValueError):
            return dates.format_date(datetime.date.fromisoformat(text.strip()), "long", self.locale)
        return text


def _closing(bill: Invoice, sums: Sums, words: dict[str, str], spell: _Spelling) -> list[tuple[str, str, bool]]:
    """The lines under the items: a label, an amount, and whether it is a total."""

    def line(name: str, amount: Decimal, rate: Decimal | None = None) -> tuple[str, str, bool]:
        label = words[name] + (f" ({spell.number(rate)}%)" if rate else "")
        final = name in ("total", "balance")
        return label, spell.money(amount) if final else spell.number(amount, spell.places), final

    included = bill.terms.tax_included
    taxes = [line("included" if included else "tax", tax, rate) for rate, tax in sums.taxes.items()]
    steps = [line("discount", -sums.discount, exact(bill.terms.discount_percent))] if sums.discount else []
    steps += [] if included else taxes
    lines = [line("subtotal", sums.subtotal), *steps] if steps else []
    lines += [line("total", sums.total), *(taxes if included else [])]
    return [*lines, line("paid", -sums.paid), line("balance", sums.balance)] if sums.paid else lines


def written(bill: Invoice) -> tuple[str, str, str]:
    """The Markdown, the document's name, and what the model is told."""
    if not (bill.seller.strip() and bill.buyer.strip()):
        raise Problem("Give the seller and the buyer, each with a name on its first line.")
    spell = _Spelling(bill)
    words, sums = _WORDS.get(spell.locale.language, _WORDS["en"]), Sums(bill.items, bill.terms, spell.places)
    if name := " ".join(bill.tax_name.split()):
        usual = re.escape(words["tax"].removeprefix("ال"))  # Arabic drops the article after "includes".
        words = words | {"tax": name, "included": re.sub(usual, lambda _: name, words["included"], flags=re.IGNORECASE)}
    closing, mixed = _closing(bill, sums, words, spell), len(set(sums.rates)) > 1
    names = ["description", "quantity", "price", *(["tax"] if mixed else []), "amount"]
    table = [_row(*(_text(words[name]) for name in names)), _row("---", *["---:"] * (len(names) - 1))]
    for item, rate, amount in zip(bill.items, sums.rates, sums.lines, strict=True):
        figures = [spell.number(exact(item.quantity)), spell.number(exact(item.price), spell.places)]
        figures += [*([f"{spell.number(rate)}%"] if mixed else []), spell.number(amount, spell.places)]
        table.append(_row(_text(item.description), *figures))
    for label, shown, final in closing:
        table.append(_row(f"**{label}**" if final else _text(label), *[""] * (len(names) - 2), shown))
    facts = [(spell.date(text), words[name]) for name, text in (("date", bill.date), ("due", bill.due)) if text]
    facts.append((spell.money(sums.balance), words["balance" if sums.paid else "total"]))
    tiles = (_row(" ".join(value.split()).replace("|", "\\|"), label) for value, label in facts)
    title = " ".join(bill.title.split()) or words["invoice"]
    parties = (_row(words["seller"], words["buyer"]), _row("-", "-"), _row(_party(bill.seller), _party(bill.buyer)))
    logo = f"![]({quote(bill.logo)})" if bill.logo else ""
    blocks = [logo, f"# {_text(title)}", _text(bill.number), "\n".join(parties)]
    blocks += ["\n".join(["```tiles", *tiles, "```"]), "\n".join(table), *map(_text, re.split(r"\n\s*\n", bill.notes))]
    remarks = "; ".join(f"{label}: {shown}" for label, shown, _ in closing) + "."
    if spell.locale.language not in _WORDS:
        remarks += f" Its own words are English, since they exist only in {', '.join(_WORDS)}."
    return "\n\n".join(filter(None, blocks)), f"{title} {bill.number}".strip(), remarks
