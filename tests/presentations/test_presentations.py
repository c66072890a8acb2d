import io
import shutil
import zipfile
from pathlib import Path

import pptx
import pypdfium2
import pytest
from PIL import Image
from pptx.util import Pt

from brain.core.base.home import Home
from skills.presentations import work

ITEMS = [{"heading": "7 years", "text": "to pay back"}, {"heading": "62%", "text": "of our use"}]
SLIDES = [
    {"layout": "title", "title": "Solar <roof> & more", "text": "March", "notes": "Greet the board"},
    {"title": "Bills", "bullets": ["Power costs 41,000", "  Half in summer", "مرحبا بكم"]},
    {"layout": "table", "title": "Offers", "table": [["Firm", "Price"], ["A", 41000]]},
    {"layout": "chart", "title": "Use", "chart": {"categories": ["Q1", "=Q2"], "series": {"kWh": [1, 2.5]}}},
    {"layout": "image", "title": "Roof", "image": "roof.png", "bullets": ["It faces south"]},
    *({"layout": name, "title": name, "items": ITEMS} for name in ("columns", "cards", "stats", "steps")),
    *({"layout": name, "title": name, "text": "Words"} for name in ("section", "quote", "closing")),
]


async def test_the_tools_from_a_chat(server, chat):
    Image.new("RGB", (40, 20), "red").save(server.files / "roof.png")
    assert "Slides: 12. Faults: none found" in await chat.use("presentation_create", path="a.pptx", slides=SLIDES)
    text = await chat.use("presentation_read", path="a.pptx")
    for part in ("roof> & more", "Notes: Greet the board", "\n  Half in", "| A | 41000 |", "| kWh | 1 | 2.5 |"):
        assert part in text
    chart = next(shape for shape in pptx.Presentation(server.files / "a.pptx").slides[3].shapes if shape.has_chart)
    book = zipfile.ZipFile(io.BytesIO(chart.chart.part.chart_workbook.xlsx_part.blob))
    assert b"=Q2" in book.read("xl/sharedStrings.xml")

    changes = [{"find": "41,000", "replace": "too much " * 300}, {"find": "board", "replace": "staff\nwarmly"}]
    told = await chat.use("presentation_modify", path="a.pptx", output="b.pptx", replacements=changes)
    assert "Slide 2: the text 'Power costs too much" in told
    assert "Greet the staff\nwarmly" in await chat.use("presentation_read", path="b.pptx", slides=[1])
    assert "There is no slide 13" in await chat.use("presentation_read", path="b.pptx", slides=[13])

    lost = [{"layout": "title", "title": "A", "bullets": ["would be lost"]}]
    assert "Slide 1: the layout title has no place" in await chat.use("presentation_create", path="c.pptx", slides=lost)
    (server.files / "cut.pptx").write_bytes((server.files / "a.pptx").read_bytes()[:9000])
    assert "cut short" in await chat.use("presentation_validate", path="cut.pptx")
    assert "Use presentation_read" in await chat.use("document_read", path="a.pptx")


def foreign_deck(path):
    deck = pptx.Presentation()
    hidden, shown = (deck.slides.add_slide(deck.slide_layouts[number]) for number in (1, 6))
    hidden.element.set("show", "0")
    hidden.shapes.title.text = "Draft"
    inner = shown.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 0, Pt(200), Pt(40)).text = "Deep in a group"
    shown.shapes.add_textbox(Pt(700), 0, Pt(200), Pt(40)).text = "Astray"
    deck.save(path)
    return path


def test_groups_hidden_slides_and_faults(tmp_path):
    path = foreign_deck(tmp_path / "a.pptx")
    assert "## Slide 1 (hidden): Draft\n\n## Slide 2\nDeep in a group\nAstray" in work.read(path, [], 0, 9000, [])
    assert work.validate(path).splitlines()[1:] == [
        "Slide 1: the placeholder 'Content Placeholder 2' is empty.",
        "Slide 2: 'Astray' reaches past the slide's edge.",
    ]


@pytest.mark.skipif(
    not any(Path(shutil.which("soffice") or "/none").resolve().parent.glob("libsdlo.*")),
    reason="LibreOffice Impress is not installed",
)
async def test_rendering_keeps_slide_numbers(server, chat):
    foreign_deck(server.files / "a.pptx")
    await chat.use("presentation_render", path="a.pptx", slides=[2], pdf="a.pdf")
    assert "Deep in a group" in pypdfium2.PdfDocument(server.files / "a.pdf")[1].get_textpage().get_text_range()
    [picture] = Home(server.home).pictures.rglob("*.png")
    assert Image.open(picture).size == (1280, 960)


async def test_arranging_from_a_chat(server, chat):
    foreign_deck(server.files / "a.pptx")
    changes = {"delete": [1], "add": [{"layout": "title", "title": "First"}], "after": 0}
    assert "is now new, 2." in await chat.use("presentation_modify", path="a.pptx", output="b.pptx", **changes)
    assert "## Slide 1: First\n\n## Slide 2\nDeep" in await chat.use("presentation_read", path="b.pptx")
