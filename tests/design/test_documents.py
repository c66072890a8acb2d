import io
import re
import shutil

import docx
import lxml.html
import pypdfium2
import pytest
from pypdfium2.raw import FPDF_PAGEOBJ_PATH

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import fitting, themes
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import MARGIN, Look
from brain.toolkit.formats.design.typesetting import pdf
from brain.toolkit.formats.pdf import page_content
from brain.toolkit.formats.text import direction, pin_numbers
from skills.documents.web_writer import web_page
from skills.documents.word_writer import new_word

TABLES = "| A | B |\n|-|-|\n| x | 1 |\n\n| Item | Qty | Sum |\n|-|-|-|\n| Soap | 2 | 1,200.00 |\n| Tea | 10 | 7.50 |"
RISKY = '#read("x") <script>a</script> &lt; 5*3=15 and 4*2=8 pkg/__init__.py'
SECTIONS = "".join(f"## Part {name}\n\n{'Some plain words. ' * 150}\n\n" for name in "ABCD")
LEFT = MARGIN * 72 / 25.4


def document(markdown, **look):
    return Document(markdown, Look(**look), lambda address: None)


def pages(markdown, **look):
    return pypdfium2.PdfDocument(pdf(document(markdown, **look)))


def text(page):
    return page.get_textpage().get_text_range()


def edges(page, word):
    """Its left and right."""
    words = page.get_textpage()
    start, count = words.search(word).get_next()
    boxes = [words.get_charbox(index) for index in range(start, start + count)]
    return min(box[0] for box in boxes), max(box[2] for box in boxes)


def test_tables_span_the_text_and_figures_line_up():
    page = pages(TABLES)[0]
    rules = [shape.get_bounds() for shape in page.get_objects([FPDF_PAGEOBJ_PATH], max_depth=9)]
    rules = [(left, right) for left, bottom, right, top in rules if top - bottom < 2]
    assert len(rules) >= 3
    assert all(edge == pytest.approx((LEFT, page.get_width() - LEFT), abs=1) for edge in rules)
    assert edges(page, "1,200.00")[1] == pytest.approx(edges(page, "7.50")[1], abs=0.5)
    word = new_word(document(TABLES))
    for table in word.tables:
        assert sum(column.width for column in table.columns) == pytest.approx(word._block_width, rel=0.001)
    assert word.tables[1].columns[1].width == word.tables[1].columns[2].width


def test_an_arabic_table_begins_on_the_right():
    markdown = "| البند | المبلغ | الفرق |\n|-|-|-|\n| إيجار | 111 | -222 |"
    page = pages(markdown)[0]
    assert edges(page, "111")[0] > edges(page, "222")[1] > edges(page, "-")[1]
    assert new_word(document(markdown)).element.xpath("//w:tblPr/w:bidiVisual")
    assert '<html dir="rtl">' in web_page([document(markdown)])


def test_numbers_keep_their_order_in_arabic():
    assert pin_numbers("هاتف +966 11 000 0000 و -5") == "هاتف \u200e+966 11 000 0000 و \u200e-5"
    assert pin_numbers("ב-5 ימים, 10-15") == "ב-5 ימים, 10-15"
    texts = ("السادة Example Trading LLC المحترمين", "The word سلام is Arabic", "12")
    assert list(map(direction, texts)) == ["rtl", "ltr", ""]


def test_a_long_report_has_a_cover_true_contents_and_footers():
    made = document(markdown := f"# Review\n\nFor the board\n\n{SECTIONS}", layout=None)
    cover, *rest = map(text, pypdfium2.PdfDocument(pdf(made)))
    assert 'layout="plain"' in made.remarks() and cover.startswith("Review\r\nFor the board")
    listed = re.findall(r"(Part \w)\s*(\d)", cover)
    assert len(listed) == 4 and all(name in rest[int(number) - 2] for name, number in listed)
    assert rest[-1].endswith(f"Review {len(rest) + 1} / {len(rest) + 1}")
    word = new_word(document(markdown, layout="report")).element
    assert word.xpath("//w:hyperlink/@w:anchor") == word.xpath("//w:bookmarkStart/@w:name") != []
    page = lxml.html.fromstring(web_page([made]))
    assert [page.get_element_by_id(link[1:]).text for link in page.xpath("//nav/a/@href")] == [n for n, _ in listed]
    assert document("# Short\n\n## A", layout=None).layout == "plain"


@pytest.mark.parametrize("layout", ["report", "letter"])
def test_the_lines_of_a_long_title_do_not_touch(layout):
    words = pages(f"# {'gypsy Hall ' * 5}\n\nFor the board\n\nText", layout=layout)[0].get_textpage()
    upper, lower = words.get_text_range().split("\r\n")[:2]
    _, tail, _, top = words.get_charbox(upper.index("g"))
    assert tail - words.get_charbox(len(upper) + 2 + lower.index("l"))[3] > (top - tail) / 4


def test_a_letter_has_its_sender_and_no_page_number():
    assert text(pages("# Sender\n1 Road\n\nDear all", layout="letter")[0]) == "Sender\r\n1 Road\r\nDear all"
    with pytest.raises(Problem, match="sender's name"):
        document("Dear all", layout="letter")


def test_text_stays_text_in_every_part():
    markdown = f"# {RISKY}\n\n{RISKY}\n\n```tiles\n1 | {RISKY}\n```\n\n> [!TIP]\n> {RISKY}\n\n| a |\n|-|\n| {RISKY} |"
    made = [document(markdown, layout="letter", header=RISKY) for _ in range(3)]
    page = lxml.html.fromstring(web_page(made[:1]))
    word = " ".join("".join(p.xpath(".//w:t/text()")) for p in new_word(made[1]).element.xpath("//w:p"))
    assert not page.xpath("//script") and page.xpath("//blockquote[@class='callout']")
    for shown in (page.body.text_content(), word, " ".join(text(pypdfium2.PdfDocument(pdf(made[2]))[0]).split())):
        for piece in ('#read("x")', "<script>a</script>", "5*3=15 and 4*2=8", "__init__.py"):
            assert shown.count(piece) >= 5
        assert "[!TIP]" not in shown


def test_a_chart_is_drawn_in_each_format_with_its_values_described():
    markdown = '```chart column\nSales "up"\nMonth | Sum\nJan | $1,200\n```'
    about = 'Sales "up" (column chart). Sum: Jan $1,200'
    new_word(document(markdown)).save(saved := io.BytesIO())
    assert docx.Document(saved).inline_shapes[0]._inline.docPr.get("descr") == about
    assert lxml.html.fromstring(web_page([document(markdown)])).xpath("//img/@alt") == [about]
    assert len(list(pages(markdown)[0].get_objects([FPDF_PAGEOBJ_PATH], max_depth=9))) > 10
    with pytest.raises(Problem, match="one of: column"):
        document("```chart cloud\na | 1\n```")


def test_no_figure_is_broken_however_many_columns():
    rows = [["Name", *"ABCDEFG"], ["Several words of prose that go on and on", *["-1,234,567.00"] * 7]]
    widths, size = fitting.columns(rows, [False, *[True] * 7], 470, 9.5, 5)
    assert sum(widths) == pytest.approx(470) and size < 9.5
    assert min(widths[1:]) >= (fitting.ems("-1,234,567.00") + fitting.PADDING) * size


@pytest.mark.parametrize("theme", themes.THEMES.values())
def test_a_theme_is_legible(theme):
    def light(colour):
        parts = (((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(colour))
        return sum(part * weight for part, weight in zip(parts, (0.2126, 0.7152, 0.0722), strict=True)) + 0.05

    assert min(light(theme.tint) / light(ink) for ink in (theme.accent, themes.MUTED)) >= 4.5
    assert len({theme.series(index) for index in range(20)}) == 20


def faults(*rows, head="Item | Qty | Price | Amount"):
    return document("\n".join([head, "-|" * head.count("|") + "-", *rows])).remarks()


def test_wrong_arithmetic_is_named():
    remarks = faults("A | 3 | $4.50 | $14.50", "Subtotal | | | $14.50", "VAT 20% | | | $3.90", "Total | | | $19.40")
    for fault in (
        "3 × 4.50 is 13.50",
        "20% of 14.50 is 2.90",
        "'Total' says 19.40, but the rows above it come to 18.40",
    ):
        assert fault in remarks
    assert "come to 1,300.5" in faults("A | 1.200,50", "B | 100,00", "Summe | 1.400,50", head="Was | Betrag")
    assert "come to 30" in faults("أ | 10", "ب | 20", "الإجمالي | 40", head="البند | المبلغ")
    assert "the last do not show" in faults("a | b | c", head="A | B")


@pytest.mark.parametrize(
    "rows",
    [
        ("A | 100", "B | 50", "Subtotal | 150", "Discount | 15", "VAT 20% | 27", "Total | 162", "Balance due | 162"),
        ("Pay | 900", "Gift | 100", "Total income | 1,000", "Rent | 700", "Total costs | 700", "Net total | 300"),
        ("A | 1.200", "B | 900", "Total | 2.100"),
        ("A | 0.3", "B | 0.3", "C | 0.3", "Total | 1.0"),
        ("A | 10%", "B | 30%", "Total | 18%"),
        ("Total Energies | 5", "B | 6", "C | 7"),
    ],
)
def test_right_arithmetic_passes(rows):
    assert faults(*rows, head="Item | Sum") == ""


def test_what_is_taller_than_a_page_is_not_cut():
    lines = "<br>".join(f"n{number}" for number in range(90))
    for markdown in (f"| a |\n|-|\n| {lines} |", f"> [!NOTE]\n> {lines}"):
        assert "n89" in text(pages(markdown)[1])


def test_a_raised_digit_is_read_as_one():
    assert page_content(pages("Area 10<sup>6</sup> m"), 1, columns=True)[0] == "Area 10^6 m"


def test_a_callout_in_word_is_one_box_whatever_it_holds():
    word = new_word(document("> [!NOTE]\n> Decide:\n> - one\n> - two\n>\n> > Quoted\n\nAfter"))
    (box,) = word.tables
    inside = [(each.text, each.style.name) for each in box.cell(0, 0).paragraphs]
    assert inside == [("Decide:", "Normal"), ("one", "List Paragraph"), ("two", "List Paragraph"), ("Quoted", "Quote")]
    assert (word.paragraphs[-1].text, word.paragraphs[-1].style.name) == ("After", "Normal")


def test_a_chart_has_its_documents_decimal_mark():
    def labels(prose, *cells):
        body = document(f"{prose}\n\n```chart column\nA | {cells[0]}\nB | {cells[1]}\n```").body
        return body[-1].meta["chart"].description().partition(". ")[2].replace("\xa0", " ")

    assert labels("Plain.", "30,5 %", "31 %") == "A 30,5%; B 31%"
    assert labels("Um 12,5 % mehr.", "1.200 €", "900 €") == "A 1.200 €; B 900 €"
    assert labels("Um 12,5 % mehr.", "1200.5", "3") == "A 1.200,5; B 3"
    assert labels("See 1,2 and 3, for $1,200.50.", "1,200", "3") == "A 1,200; B 3"
    with pytest.raises(Problem, match="unclear"):
        labels("Um 12,5 % mehr.", "1,200", "3")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
async def test_contents_in_word_have_their_pages(server, chat):
    content = "# Title\n\nFor all\n\n## Same\n\na\n\n<pagebreak>\n\n## Same\n\nb\n\n<pagebreak>\n\n## خاتمة *2*\n\nc"
    remarks = await chat.use("document_create", path="r.docx", content=content, layout="report")
    entries = [each.text for each in docx.Document(server.files / "r.docx").paragraphs if each.style.name == "toc 1"]
    assert entries == ["Same\t2", "Same\t3", "خاتمة 2\t4"] and "without page numbers" not in remarks


async def test_a_search_that_finds_a_guide_also_gives_the_tools(chat):
    assert "- pdf_create: " in await chat.use("tool_search", query="create a report PDF")
