import io

import pypdfium2
import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import Look
from brain.toolkit.formats.design.typesetting import pdf
from brain.toolkit.formats.design.typst_markup import literal
from brain.toolkit.formats.pdf import page_content
from skills.pdf.pages import select, spell

FONTS = typst.Fonts(include_system_fonts=False)


@pytest.mark.parametrize(
    ("written", "pages"),
    [
        ("1-3,7", [1, 2, 3, 7]),
        ("Pages 2 – 3; 5 and 7", [2, 3, 5, 7]),
        ("pp. 7 to 99", [7, 8]),
        ("p3", [3]),
        ("[1, 2]", [1, 2]),
        ("7-", [7, 8]),
        ("last, 1", [8, 1]),
        ("3-1", [3, 2, 1]),
        ("even", [2, 4, 6, 8]),
        ("All", [*range(1, 9)]),
    ],
)
def test_pages_as_people_write_them(written, pages):
    assert select(written, 8) == pages


@pytest.mark.parametrize("written", ["0", "9", "9-12", "2-0", "-3", "iv", "1.5", "1-2-3"])
def test_pages_that_are_unclear_or_absent_are_refused(written):
    with pytest.raises(Problem, match=r"no page|not a page"):
        select(written, 8)


@given(st.lists(st.integers(1, 30), min_size=1, unique=True))
def test_spelled_pages_read_back(pages):
    assert select(spell(pages), 30) == pages


@settings(max_examples=25)
@given(st.text('ab#$@<>[](){}*_`\\"/=-+~;.', min_size=1, max_size=30))
def test_text_stays_text(text):
    document = pypdfium2.PdfDocument(io.BytesIO(typst.compile(f"#{literal(text)}".encode(), font_paths=FONTS)))
    assert document[0].get_textpage().get_text_range() == text


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*'a*_`#>|[]()"\\\n ש', "- ", "1. ", "\n\n", "```", "~~", "\n|-|\n", "](x:y)"])))
def test_any_markdown_is_valid_typst(pieces):
    assert pdf(Document("".join([*pieces, "\n\nend"]), Look(), lambda address: None)).startswith(b"%PDF")


@pytest.mark.parametrize(
    ("way", "line"), [("ltr", "he said to us אב, גד 12 הו and left"), ("rtl", "אב גד הו New York זח"), ("rtl", "אב גד")]
)
def test_mixed_directions_are_read_in_order(way, line):
    document = typst.compile(f"#set text(dir: {way})\n#{literal(line)}".encode(), font_paths=FONTS)
    assert page_content(pypdfium2.PdfDocument(document), 1).text == line
