import pptx
from lxml import etree
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import qn
from pptx.util import Inches

from skills.presentations import work

LABELS = """<c:ser xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"
 xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
 xmlns:n="http://schemas.microsoft.com/office/drawing/2012/chart">
<c:dLbls><c:dLbl><c:tx><c:rich><a:p><a:fld type="CELLRANGE"><a:t>[CELLRANGE]</a:t></a:fld></a:p></c:rich></c:tx>
</c:dLbl></c:dLbls><c:extLst><c:ext><n:datalabelsRange><n:dlblRangeCache><c:pt idx="0"><c:v>Leeds</c:v></c:pt>
</n:dlblRangeCache></n:datalabelsRange></c:ext></c:extLst></c:ser>"""


def test_points_keep_their_labels_and_tables_stay_apart(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    (data := XyChartData()).add_series("Sales").add_data_point(5, 3)
    chart = shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, Inches(4), Inches(2), data).chart
    chart.series[0]._element.extend(etree.fromstring(LABELS))
    box = b'<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>Forecast</t></r></p>'
    drawing = Part(PackURI("/ppt/drawings/drawing1.xml"), "application/xml", deck.part.package, box)
    chart.part.relate_to(drawing, "http://schemas.openxmlformats.org/officeDocument/2006/relationships/chartUserShapes")
    for top, words in ((3, "Rent"), (5, "Food")):
        shapes.add_table(1, 1, 0, Inches(top), Inches(4), Inches(1)).table.cell(0, 0).text = words
    deck.save(path := tmp_path / "a.pptx")
    rows = "|  | 5 |\n| Sales | 3 |\n| its points' labels | Leeds |\n[Written on the chart: Forecast]\n"
    rows += "| Rent |\n\n| Food |"
    assert work.read(path, [], 0, 10**4, []).endswith(f"[Chart: scatter]\n{rows}")


def test_roman_numerals_go_on_past_49(tmp_path):
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, Inches(4), Inches(2)).text_frame
    for start in ("49", "49", "94", "1999"):
        (paragraph := frame.add_paragraph()).text = "Item"
        etree.SubElement(paragraph._p.get_or_add_pPr(), qn("a:buAutoNum"), type="romanUcPeriod", startAt=start)
    deck.save(path := tmp_path / "a.pptx")
    assert work.read(path, [], 0, 10**4, []).endswith("XLIX. Item\nL. Item\nXCIV. Item\nMCMXCIX. Item")
