import datetime
import zipfile

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import fitting
from skills.presentations import work
from skills.presentations.slides import Changes, Kind, Move, Slide

MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
P14 = "http://schemas.microsoft.com/office/powerpoint/2010/main"


def made(paths, *slides):
    work.create(paths, path := paths.start / "a.pptx", [Slide(**slide) for slide in slides], "teal")
    assert "none found" in work.validate(path)
    return pptx.Presentation(path)


def read(path):
    return work.read(path, [], 0, 10**6, [])


def chart_slide(count, kind="column", **series):
    return {"layout": "chart", "chart": {"kind": kind, "categories": MONTHS[:count], "series": series, "unit": "$"}}


@pytest.mark.parametrize(("count", "code"), [(2, '"$"#,##0'), (6, '"$"#,##0,"K"'), (12, None)])
def test_a_label_is_no_wider_than_its_bar(paths, count, code):
    values = [-118_400, *[171_800] * (count - 1)]
    [frame] = (
        shape for shape in made(paths, chart_slide(count, a=values, b=values)).slides[0].shapes if shape.has_chart
    )
    series = frame.chart.plots[0].series[0]
    assert not series.invert_if_negative and frame.chart.value_axis.minimum_scale < -118_400
    assert series._element.xpath("c:dLbls/c:numFmt/@formatCode") == [code] * bool(code)
    if code:
        bar = frame.width.pt * 0.88 / count / (2 + frame.chart.plots[0].gap_width / 100)
        assert fitting.ems("-$118K" if "K" in code else "-$118,400") * series.data_labels.font.size.pt <= bar


def test_every_kind_of_chart_can_be_read_back(paths):
    slides = [
        chart_slide(2 if kind == "gauge" else 3, kind, s=[7, 41, 5][: 3 - (kind == "gauge")]) for kind in Kind.__args__
    ]
    slides[Kind.__args__.index("scatter")]["chart"]["categories"] = ["1", "2", "3"]
    made(paths, *slides)
    texts = read(paths.start / "a.pptx").split("## ")[1:]
    assert len(texts) == 12 and all("41" in text for text in texts)


def test_an_arabic_slide_is_mirrored(paths):
    table = {"layout": "table", "title": "جدول", "table": [["البند", "المبلغ"], ["إيجار", "-5"]]}
    first, second = made(paths, table, chart_slide(2, s=[1, 2]) | {"title": "رسم", "bullets": ["نقطة"]}).slides
    assert [cell.text for cell in first.shapes[1].table.rows[1].cells] == ["-5", "إيجار"]
    [chart] = (shape for shape in second.shapes if shape.has_chart)
    assert chart.left + chart.width < second.placeholders[1].left


def foreign_deck(path):
    """Five slides in two sections. The first links to the second, which a custom show holds too."""
    deck = pptx.Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(5)]
    for slide, name in zip(slides, "ABCDE", strict=True):
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = name, f"About {name * 3}"
    for target in slides[1], slides[4]:
        slides[0].shapes.add_textbox(0, Pt(200), Pt(99), Pt(30)).click_action.target_slide = target
    (data := CategoryChartData(number_format="0%")).categories = [datetime.date(2026, 3, 1)]
    data.add_series("Share", [0.125])
    slides[4].shapes.add_chart(XL_CHART_TYPE.LINE, 0, Pt(150), Pt(300), Pt(200), data)
    ids = [f'<sldId id="{slide.slide_id}"/>' for slide in slides]
    parts = (("One", ids[:3]), ("Two", ids[3:]))
    listed = "".join(f'<section name="{name}"><sldIdLst>{"".join(own)}</sldIdLst></section>' for name, own in parts)
    show = f'<p:sldLst><p:sld r:id="{deck.slides._sldIdLst[1].rId}"/></p:sldLst>'
    more = f'<p:custShowLst><p:custShow name="s" id="0">{show}</p:custShow></p:custShowLst>'
    more += f'<p:extLst><p:ext uri="x"><sectionLst xmlns="{P14}">{listed}</sectionLst></p:ext></p:extLst>'
    deck.element.extend(parse_xml(f"<p:x {nsdecls('p', 'r')}>{more}</p:x>"))
    deck.save(path)
    return path


def test_slides_are_added_moved_and_deleted_with_all_that_is_theirs(paths):
    path, new = foreign_deck(paths.start / "a.pptx"), Slide(title="New", bullets=["point"], notes="Fresh")
    remarks = work.modify(path, path, [], [], Changes([2], [Move(slide=5, after=1)], [new], 4), paths)
    assert "is now 1, 5, 3-4, new." in remarks and "removed from slides [1]" in remarks
    assert [line for line in read(path).splitlines() if line] == [
        *("Slides: 5.", "# Section: One", "## Slide 1: A", "[Links to <slide 2>]", "Notes: About AAA", "## Slide 2: E"),
        *("[Chart: line]", "|  | 2026-03-01 |", "| Share | 12.5% |", "Notes: About EEE", "## Slide 3: C"),
        *("Notes: About CCC", "# Section: Two", "## Slide 4: D", "Notes: About DDD", "## Slide 5: New", "point"),
        "Notes: Fresh",
    ]
    with zipfile.ZipFile(path) as package:
        assert len(set(names := package.namelist())) == len(names)
        assert not any(b"About BBB" in package.read(name) for name in names)
    added = pptx.Presentation(path).slides[4]
    assert added.slide_layout.name == "Title and Content" and not added.element.xpath("//a:rPr/@sz")
    assert "missing" not in work.validate(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (Changes([1, 2, 3, 4, 5]), "at least one"),
        (Changes([6]), "no slide 6"),
        (Changes([1], [Move(slide=1, after=2)]), "both moved and deleted"),
        (Changes([], [Move(slide=1, after=2), Move(slide=2, after=1)]), "each other"),
    ],
)
def test_an_impossible_order_changes_nothing(paths, changes, cause):
    before = (path := foreign_deck(paths.start / "a.pptx")).read_bytes()
    with pytest.raises(Problem, match=cause):
        work.modify(path, path, [], [], changes, paths)
    assert path.read_bytes() == before


def test_reading_shows_what_a_person_sees(tmp_path):
    deck = pptx.Presentation()
    shapes = (slide := deck.slides.add_slide(deck.slide_layouts[6])).shapes

    def box(text, left, top):
        (shape := shapes.add_textbox(Pt(left), Pt(top), Pt(100), Pt(30))).text = text
        return shape

    end, start, steps, old = box("90", 200, 0), box("Due", 0, 0), box("Mix\nBake", 0, 100), box("Old", 0, 200)
    for paragraph in steps.text_frame.paragraphs:
        paragraph._p.get_or_add_pPr().append(
            parse_xml(f'<a:buAutoNum {nsdecls("a")} type="romanLcParenR" startAt="3"/>')
        )
    old.text_frame.paragraphs[0].runs[0].font._element.set("strike", "sngStrike")
    box("Draft", 0, 250)._element.nvSpPr.cNvPr.set("hidden", "1")
    table = shapes.add_table(2, 2, 0, Pt(300), Pt(200), Pt(60)).table
    table.cell(0, 0).text = "Both"
    table.cell(0, 0).merge(table.cell(0, 1))
    (line := shapes.add_connector(1, 0, 0, 0, 0)).begin_connect(start, 3)
    line.end_connect(end, 1)
    slide.slide_layout.shapes._spTree.append(box("Confidential", 0, 500)._element)
    deck.save(tmp_path / "a.pptx")
    text = read(tmp_path / "a.pptx")
    assert "Due\n90\niii) Mix\niv) Bake\n<s>Old</s>\n[Hidden: Draft]\n" in text and "| Both | ← |" in text
    assert "[Due — 90]" in text and text.endswith("Confidential]")
