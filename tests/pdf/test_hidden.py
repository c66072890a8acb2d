"""What a page shows although its stored text does not say so."""

import re

import pypdf
import pytest
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, StreamObject, TextStringObject

from brain.toolkit.formats.pdf import legible, open_pdf, page_content
from tests.pdf.test_reading import drawn, read, search, typeset

WORDS = "The first official letter, a flat fee and a different tariff in the final file"


def misnamed(folder, end, before=""):
    """Its font names each ligature by the letter at one end."""
    writer = pypdf.PdfWriter(typeset(folder / "right.pdf", before + WORDS + " of Tim"))
    for font in writer.pages[0]["/Resources"]["/Font"].values():
        names = font.get_object()["/ToUnicode"]
        names.set_data(
            re.sub(rb"<(?=\w{8})(\w{4})\w*(\w{4})>(?=\n)", rb"<\2>" if end else rb"<\1>", names.get_data()),
        )
    writer.write(folder / "wrong.pdf")
    return folder / "wrong.pdf"


def test_ligatures_named_by_their_last_letter_are_read_and_found(tmp_path):
    path = misnamed(tmp_path, end=True)
    assert "irst oicial" in pypdf.PdfReader(path).pages[0].extract_text()
    assert WORDS in read(path, tmp_path) and WORDS in read(tmp_path / "right.pdf", tmp_path)
    assert "1 matches" in search(path, "first official", tmp_path)


def test_ligatures_named_by_their_first_letter_are_marked(tmp_path):
    shown = read(misnamed(tmp_path, end=False), tmp_path)
    assert "The f\ufffdrst" in shown and "a sign that its font does not name" in shown


def test_small_capitals_and_other_sizes_are_not_ligatures(tmp_path):
    source = "little hill of #smallcaps[little hill of] #text(24pt)[little hill of] #scale(x: 200%, reflow: true)[hill]"
    assert read(typeset(tmp_path / "a.pdf", source), tmp_path).split()[4:] == ["little", "hill", "of"] * 3 + ["hill"]


def test_calibris_ligatures_are_spelled_only_inside_words():
    assert legible("informaƟon aŌer leƩer Ɵme Ōsaka Ʃ") == "information after letter time Ōsaka Ʃ"


@pytest.mark.parametrize("in_a_form", [True, False])
def test_a_buttons_caption_is_read(tmp_path, in_a_form):
    def entries(**values):
        return {NameObject(f"/{key}"): value for key, value in values.items()}

    writer = pypdf.PdfWriter(drawn(tmp_path / "a.pdf", "BT /F1 12 Tf 20 700 Td (Next step) Tj ET"))
    box = ArrayObject(map(NumberObject, (200, 690, 300, 715)))
    (face := StreamObject()).set_data(b"BT /F1 12 Tf 205 700 Td (Pay 40 now) Tj ET")
    face.update(entries(Subtype=NameObject("/Form"), BBox=box, Resources=writer.pages[0]["/Resources"]))
    kind = entries(Subtype=NameObject("/Widget"), FT=NameObject("/Btn"), Ff=NumberObject(1 << 16), F=NumberObject(4))
    look = entries(Rect=box, T=TextStringObject("b"), AP=DictionaryObject(entries(N=writer._add_object(face))))
    button = writer.add_annotation(0, DictionaryObject(kind | look))
    if in_a_form:
        form = DictionaryObject(entries(Fields=ArrayObject([button.indirect_reference])))
        writer.root_object.update(entries(AcroForm=form))
    writer.write(path := tmp_path / "b.pdf")
    assert re.search(r"Next step +\[Pay 40 now]", read(path, tmp_path))
    assert "1 matches" in search(path, "pay 40", tmp_path)


BOXES = "BT /F1 12 Tf 36 700 Td (Yes) Tj 60 0 Td (No) Tj ET 20 699 10 10 re S 80 699 10 10 re S "


@pytest.mark.parametrize(
    ("mark", "sign"),
    [
        ("81 704 m 84 700 l 89 708 l S", "✓"),
        ("81 704 m 84 700 l 90 708 l 89 709 l 84 702.5 l 82 705 l f", "✓"),
        ("80 699 m 90 709 l S 80 709 m 90 699 l S", "☒"),
        ("82 701 6 6 re f", "☒"),
    ],
)
def test_a_tick_that_is_drawn_stands_in_its_box(tmp_path, mark, sign):
    shown = read(drawn(tmp_path / "a.pdf", BOXES + mark), tmp_path)
    assert re.search(rf"☐ +Yes +{sign} +No\n.*drawn as shapes", shown)


def test_empty_boxes_arrows_and_a_charts_markers_are_not_ticks(tmp_path):
    others = "200 708 m 205 700 l 210 708 l S 300 704 m 304 700 l 308 704 l 304 708 l B 400 704 m 403 700 l 409 708 l f"
    assert read(drawn(tmp_path / "a.pdf", BOXES + others), tmp_path).split()[4:] == ["Yes", "No"]


@pytest.mark.parametrize("line", ["السلام عليكم من خلال الإنترنت", "دفع 21.60 ريال لشركة Acme Ltd في 2023، ثم غادر"])
def test_search_has_arabic_in_the_order_that_it_is_read(tmp_path, line):
    path = typeset(tmp_path / "a.pdf", f"#set text(dir: rtl)\nאחת שתיים\n\n{line}\n\nשלוש")
    assert page_content(open_pdf(path), 1).text == f"אחת שתיים\n{line}\nשלוש"


def test_a_figure_that_is_whited_out_is_named(tmp_path):
    shaded, old = "0.9 g 10 690 300 30 re f 0 g ", "BT /F1 12 Tf 20 700 Td (Total 100.00) Tj ET "
    new = "1 g 49 696 60 16 re f 0 g BT /F1 12 Tf 52 700 Td (250.00) Tj ET"
    assert read(drawn(tmp_path / "a.pdf", shaded + old + new), tmp_path).endswith("nobody sees it: 100.00]")
    for over in ("10 690 300 30 re S", "10 690 300 5 re W n 1 g 10 690 300 30 re f", shaded + old):
        assert "nobody" not in read(drawn(tmp_path / "b.pdf", shaded + old + over), tmp_path)


def test_a_restored_ligature_is_not_taken_for_arabic(tmp_path):
    line = "a sum of 0.92 or 1234567890 between any two house-"
    assert line in read(misnamed(tmp_path, end=False, before=f"{line}\\ holds. "), tmp_path)


@pytest.mark.parametrize(("ground", "ink"), [("", "1 g"), ("0.1 0.2 0.5 rg 10 640 300 30 re f", "0.1 0.2 0.5 rg")])
def test_text_in_the_colour_of_its_ground_is_set_apart(tmp_path, ground, ink):
    banner = "0 g 10 690 300 30 re f 1 g BT /F1 12 Tf 20 700 Td (Total 100.00) Tj ET"
    path = drawn(tmp_path / "a.pdf", f"{banner} {ground} {ink} BT /F1 12 Tf 20 650 Td (Pay 900.00) Tj ET")
    note = "[Written in the background's colour, so nobody sees it: Pay 900.00]"
    assert read(path, tmp_path).splitlines()[1:] == ["Total 100.00", note]
    assert "No match" in search(path, "900", tmp_path)


def test_white_letters_that_show_are_read(tmp_path):
    source = "#text(fill: white, stroke: 0.4pt)[Outlined] #text(fill: gradient.linear(red, blue))[Shaded]"
    assert read(typeset(tmp_path / "a.pdf", source), tmp_path).splitlines()[1:] == ["Outlined Shaded"]


@pytest.mark.parametrize(
    "line",
    [
        "1) البند الأول من العقد",
        "أ) الدفع نقدا (عند الاستلام) فقط",
        "شركة النور (Acme Ltd) في الرياض",
        "مع شركة Acme (UK) اليوم",
        "تم الدفع (وهذا يشمل الرسوم",
        "قال «مرحبا بكم» ثم غادر {القاعة}",
        "الدخل > 500 ريال شهريا",
    ],
)
def test_brackets_beside_arabic_face_the_way_that_they_are_drawn(tmp_path, line):
    path = typeset(tmp_path / "a.pdf", f'#text(dir: rtl, "{line}")')
    assert read(path, tmp_path).splitlines()[1] == line == page_content(open_pdf(path), 1).text


def test_a_browsers_arabic_gains_no_spaces(tmp_path):
    lines = ["المبلغ (شامل الضريبة) هو 250 ريال", "قيمة الضريبة (15%) من الإجمالي", "The fee (الرسوم الإدارية) is due"]
    assert [line.strip() for line in read("arabic-browser.pdf", tmp_path).splitlines()[1:]] == lines
