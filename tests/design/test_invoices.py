from decimal import Decimal

import lxml.html
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import Look
from skills.documents.invoice import Sums, written
from skills.documents.specs import Invoice, Item, Terms
from skills.documents.web_writer import web_page

ITEMS = [{"description": "Design", "quantity": 37.5, "price": 85}, {"description": "Pins", "price": 1.005}]


def remarks(*terms, items=ITEMS, **facts):
    return written(Invoice("S", "B", [Item(**item) for item in items], Terms(*terms), **facts))[2]


def test_the_sums():
    assert remarks("USD") == "Total: $3,188.51."
    assert remarks("€", 20, False, 5, 1000) == (
        "Subtotal: 3,188.51; Discount (5%): -159.43; Tax (20%): 605.82; Total: €3,634.90; Paid: -1,000.00; "
        "Balance due: €2,634.90."
    )
    assert remarks("EUR", 19, True, language="de") == "Gesamtbetrag: 3.188,51\xa0€; Darin USt. (19%): 509,09."
    assert remarks("JPY", 10) == "Subtotal: 3,189; Tax (10%): 319; Total: ¥3,508."
    assert "; VAT (20%): 637.70;" in remarks("GBP", 20, tax_name="VAT")
    assert "Includes GST (10%)" in remarks("AUD", 10, True, tax_name="GST")
    assert "3,188.505" in remarks("KWD")
    mixed = [{"description": "كتب", "price": 100, "tax_percent": 0}, {"description": "أقلام", "price": 10}]
    assert "الضريبة (15%): 1.50; الإجمالي: \u200f111.50" in remarks("SAR", 15, items=mixed)
    assert "words are English" in remarks("PLN", language="pl")
    with pytest.raises(Problem, match="three-letter code"):
        remarks("$")


@given(
    st.lists(st.tuples(st.integers(1, 400), st.integers(-(10**6), 10**7), st.sampled_from([0, 7, 19.5])), min_size=1)
)
def test_the_total_is_exact_but_for_each_rounding(lines):
    items = [Item(description="x", quantity=n / 4, price=price / 1000, tax_percent=tax) for n, price, tax in lines]
    sums = Sums(items, Terms("EUR", discount_percent=3), 2)
    exact = sum(Decimal(n * price) / 4000 * Decimal("0.97") * (1 + Decimal(tax) / 100) for n, price, tax in lines)
    assert abs(sums.total - exact) <= Decimal("0.006") * (len(lines) + 3)
    assert sums.total == sum(sums.lines) - sums.discount + sum(sums.taxes.values())


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*"a1*_`~<>[]()#-+.!&;:\\|=", "<br>", "&amp;", "```", "a b"]), min_size=1).map("".join))
def test_text_stays_text(text):
    bill = Invoice(text, text, [Item(description=text, price=1)], Terms("USD"), text, notes=text, title=text)
    page = lxml.html.fromstring(web_page([Document(written(bill)[0], Look(layout="invoice"), lambda address: None)]))
    shown = [node.text_content() for node in page.xpath("//h1 | //p | //td")]
    assert shown.count(text) == 6 + (text == "1")


async def test_from_a_chat(server, chat):
    bill = {"seller": "Studio\n1 Road", "buyer": "Client", "items": ITEMS, "currency": "GBP", "tax_percent": 20}
    assert "Total: £3,826.21" in await chat.use("invoice_create", path="a.pdf", date="2026-03-01", **bill)
    [page] = pypdfium2.PdfDocument(server.files / "a.pdf")
    for part in ("March 1, 2026", "Design 37.5 85.00 3,187.50", "Pins 1 1.005 1.01", "Total £3,826.21"):
        assert part in page.get_textpage().get_text_range()
    await chat.use("invoice_create", path="a.docx", **bill)
    assert "£3,826.21" in await chat.use("document_read", path="a.docx")
    assert "| a   |  bb |\n| --- | --: |" in await chat.use("markdown_table", text="a|bb\n-|-:")
