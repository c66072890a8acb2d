import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from brain.toolkit.formats.replacing import Replacement
from skills.presentations import work


def test_links_properties_and_signs_follow_and_nothing_chains(tmp_path):
    deck = pptx.Presentation()
    deck.core_properties.title = "Offer for Alpha"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    for text in ("Alpha, 1 March, 1 April, 50 ", "m", "g, ", "old@example.org"):
        (run := slide.shapes.title.text_frame.paragraphs[0].add_run()).text = text
        run.font.name = "Symbol" if text == "m" else None
    run.hyperlink.address = "mailto:old@example.org"
    (data := CategoryChartData()).categories = ["Alpha"]
    data.add_series("Sales", [1])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    deck.save(path := tmp_path / "a.pptx")
    assert "50 µg" in work.read(path, [], 0, 9000, [])
    pairs = {"Alpha": "Beta", "1 March": "1 April", "1 April": "1 May", "old@": "new@", "µg": "mg"}
    told = work.modify(path, path, [Replacement(find=find, replace=new) for find, new in pairs.items()], [])
    assert "still holds 'Alpha'" in told
    assert "Beta, 1 April, 1 May, 50 mg, new@example.org" in work.read(path, [], 0, 9000, [])
    changed = pptx.Presentation(path)
    assert changed.core_properties.title == "Offer for Beta"
    assert (
        changed.slides[0].shapes.title.text_frame.paragraphs[0].runs[-1].hyperlink.address == "mailto:new@example.org"
    )
