"""What a person sees in a file is what the model reads."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pptx
import pypdf
import pytest
import xlsxwriter
from pypdf.annotations import FreeText

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.paths import Paths
from brain.core.safety.sandbox import programs
from brain.toolkit.formats.design.themes import Look
from brain.toolkit.formats.html import parse_html, to_markdown
from brain.toolkit.formats.images import open_image
from brain.toolkit.formats.pdf import open_pdf, page_content
from skills.pdf import forms, typeset
from skills.presentations import work
from skills.spreadsheets import reading, writing
from skills.spreadsheets.specs import Hints, Sheet
from tests.pdf.test_tools import book, form


def sheet_text(path):
    return reading.read(path, "", "", Hints(), 0, 0, 5000)


def test_a_pdf_keeps_its_columns_and_what_was_filled_in(tmp_path):
    table = "#table(columns: (4cm,) * 3, [Item], [Debit], [Credit], [Rent], [12], [], [Pay], [], [30])"
    head, rent, pay = page_content(open_pdf(book(table)), 1, columns=True)[0].split("\n")
    assert (rent.index("12"), pay.index("30")) == (head.index("Debit"), head.index("Credit"))
    assert page_content(open_pdf(book("Area 10#super[6] m")), 1, columns=True)[0] == "Area 10^6 m"

    (writer := form()).add_annotation(0, FreeText(text="No deposit", rect=(9, 200, 99, 250)))
    writer.write(path := tmp_path / "form.pdf")
    forms.fill(path, "", {"name": "Zoë"}, path)
    assert page_content(open_pdf(path), 1)[0] == "[Field name: Zoë]\n[Typed on the page: No deposit]"


def test_a_pdf_takes_the_markdown_and_pictures_that_documents_do(tmp_path):
    (home := Home(tmp_path)).files.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "images" / "turned.heic", home.files)
    markdown = "Rent[^1], again[^1]\n\n<pagebreak>\n\n![](turned.heic)\n\n[^1]: Due monthly"
    typeset.create(markdown, path := home.files / "a.pdf", Look(), Paths(home))
    first, second = pypdf.PdfReader(path).pages
    assert first.extract_text().count("Due monthly") == 1 and len(second.images) == 1


def test_an_image_tool_names_the_tool_for_a_pdf(tmp_path):
    (path := tmp_path / "scan.png").write_bytes(b"%PDF-1.7")
    with pytest.raises(Problem, match="Use pdf_read"), open_image(path):
        pass


def test_html_keeps_its_meaning_as_markdown():
    page = parse_html("<p>1. a\nb *c*</p><pre>d\n e</pre>")
    assert to_markdown(page, exact=True) == "1\\. a b \\*c\\*\n\n```\nd\n e\n```"


def test_a_raised_figure_on_a_slide(tmp_path):
    deck = pptx.Presentation()
    (title := deck.slides.add_slide(deck.slide_layouts[0]).shapes.title).text = "10"
    (run := title.text_frame.paragraphs[0].add_run()).text = "6"
    run.font._element.set("baseline", "30000")
    deck.save(path := tmp_path / "a.pptx")
    assert "10<sup>6</sup>" in work.read(path, [], 0, 5000, [])


def test_padded_codes_merged_labels_and_placeholder_values(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        (sheet := workbook.add_worksheet()).write_row("A1", ["region", "zip", "order", "twice", "fee"])
        sheet.merge_range("A2:A3", "North", workbook.add_format())
        sheet.merge_range("E2:E3", 5, workbook.add_format())
        sheet.write_column("B2", [501, 90210], workbook.add_format({"num_format": "00000"}))
        sheet.write_column("C2", [1234567890123456, 7])
        sheet.write_formula("D3", "=C3*2", None, 0)
    assert sheet_text(path).endswith(
        "2: North | 00501 | 1234567890123456 |  | 5\n3: North | 90210 | 7 | 14\n  D3 =C3*2"
    )


def test_stale_values_are_named_on_every_read(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet().write_formula("B1", "=A1+1", None, 99)  # not what our library makes of it
    assert "stale" not in sheet_text(path)
    assert "stale" in writing.write(path, path, [Sheet(cells={"A1": 5})])
    assert "stale" in sheet_text(path)
    assert openpyxl.load_workbook(io.BytesIO(path.read_bytes())).calculation.calcCompleted is False


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs nameless files")
def test_a_killed_writer_leaves_no_draft(tmp_path):
    (path := tmp_path / "a").write_text("old")
    script = f"""import os, pathlib, brain.core.base.files as f
with f.replacing(pathlib.Path({str(path)!r})): os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


async def test_a_converter_sees_only_what_it_is_lent(tmp_path):
    if why := await programs.unavailable(home := Home(tmp_path)):
        pytest.skip(why)
    for path in (lent := home.uploads / "lent", home.uploads / "other", home.files / "own"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
    argv = ["sh", "-c", f"exec 2>&-; cat {lent} {home.uploads}/other own; echo > new"]
    assert (await programs.run(home, argv, readable=[lent], workspace=False)).output == b"lent"
    assert not (home.files / "new").exists()
