import io
import re
import shutil
import subprocess
from pathlib import Path

import PIL.Image
import PIL.ImageChops
import pypdf
import pytest
from pypdf.generic import BooleanObject, NameObject

from brain.core.base.errors import Problem
from brain.toolkit.formats.layout import Piece
from brain.toolkit.formats.pdf import open_pdf, page_content, page_picture
from skills.pdf import forms
from skills.pdf.widgets import _label
from tests.pdf.test_reading import drawn

FORM = Path(__file__).parent / "files" / "form.pdf"
NOTE = "The parcel came late and wet, so please send the money back to the account that I paid it from last month."


def test_fields_are_listed_and_filled_by_their_printed_labels(tmp_path):
    listed = forms.describe(FORM, "", 0, 9000)
    assert all(line in listed for line in ("f1 (text) \"Name\" = ''", 'c1 (checkbox) "I agree" = False', '"Notes"'))
    forms.fill(FORM, "", {"name": "Łucja", "City:": "الرياض", "I agree": True}, path := tmp_path / "a.pdf")
    assert [field.get("/V") for field in pypdf.PdfReader(path).get_fields().values()][:4] == [
        "Łucja",
        "الرياض",
        "",
        "/Yes",
    ]
    assert re.search(
        r"Name +\[Łucja]\nCity +\[الرياض]\nReason\nI agree +☒", page_content(open_pdf(path), 1, columns=True)[0]
    )
    for wrong, cause in [({"Reason": NOTE * 4}, "does not fit in 'Reason'"), ({"f1": "a", "Name": "b"}, "same field")]:
        with pytest.raises(Problem, match=cause):
            forms.fill(FORM, "", wrong, tmp_path / "no.pdf")
    assert not (tmp_path / "no.pdf").exists()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
@pytest.mark.parametrize("left_to_viewers", [False, True])
def test_a_long_note_wraps_and_the_tick_shows_in_both_viewers(tmp_path, left_to_viewers):
    writer = pypdf.PdfWriter(FORM)
    writer.root_object["/AcroForm"][NameObject("/NeedAppearances")] = BooleanObject(left_to_viewers)
    tick = writer.pages[0].annotations[3]["/AP"]["/N"]["/Yes"]
    if left_to_viewers:  # as Acrobat draws it, in a font that is not there
        tick.pop("/Filter", None)
        writer.pages[0].annotations[3]["/AP"]["/N"][NameObject("/Yes")] = writer._add_object(
            lettered := pypdf.generic.StreamObject()
        )
        lettered.update(tick)
        lettered.set_data(b"BT /ZaDb 9 Tf 3 3 Td (4) Tj ET")
    writer.write(source := tmp_path / "form.pdf")
    pictures = []
    for ticked in (False, True):
        forms.fill(source, "", {"Reason": "€20", "Notes": NOTE, "I agree": ticked}, path := tmp_path / "a.pdf")
        subprocess.run(["pdftoppm", "-r", "72", "-png", "-singlefile", path, tmp_path / "page"], check=True)
        pictures.append((PIL.Image.open(tmp_path / "page.png").copy(), page_picture(open_pdf(path), 1, 72, 900)))
    for blank, ticked in zip(*pictures, strict=True):
        left, _, right, _ = PIL.ImageChops.difference(blank, ticked).getbbox()
        assert 129 <= left < right - 4 <= 146
        assert ticked.convert("L").crop((134, 209, 143, 219)).getextrema()[0] < 120
    area = ["-x", "130", "-y", "0", "-W", "200", "-H", "300"]
    shown = subprocess.run(["pdftotext", *area, path, "-"], capture_output=True, text=True).stdout
    assert "€20" in shown and NOTE in " ".join(shown.split()) and NOTE not in shown


@pytest.mark.parametrize("place", ["20 700", "150 718"])
def test_a_group_of_buttons_is_filled_by_its_question(tmp_path, place):
    words = ((place, "Member before?"), ("168 700", "Yes"), ("238 700", "No"))
    writer = pypdf.PdfWriter(drawn(tmp_path / "a.pdf", "".join(f"BT /F1 12 Tf {x} Td ({w}) Tj ET " for x, w in words)))

    def parsed(text):
        return pypdf.generic.read_object(io.BytesIO(text.encode()), writer)

    group = writer._add_object(parsed("<</FT /Btn /T (r1) /Ff 49152 /Kids []>>"))
    for state, x in enumerate((150, 220)):
        button = parsed(f"<</Subtype /Widget /Rect [{x} 697 {x + 14} 711] /AP <</N <</{state} <<>> >> >> >>")
        (button := writer.add_annotation(0, button))[NameObject("/Parent")] = group
        group.get_object()["/Kids"].append(button.indirect_reference)
    writer.root_object[NameObject("/AcroForm")] = parsed(f"<</Fields [{group.idnum} 0 R]>>")
    writer.write(source := tmp_path / "b.pdf")
    forms.fill(source, "", {"Member before?": "No"}, path := tmp_path / "c.pdf")
    assert forms.describe(path, "", 0, 9000).endswith("r1 (one of ['Yes', 'No']) \"Member before?\" = 'No'")


def test_labels_above_after_and_in_tables():
    words = {
        "Yes": (24, 20),
        "No": (74, 20),
        "Surname": (10, 48),
        "Price": (200, 100),
        "Tea": (10, 150),
        "Date": (300, 57),
    }
    pieces = [Piece(text, x, x + 5 * len(text), y, 10) for text, (x, y) in words.items()]
    boxes = [(10, 11, 20, 21), (60, 11, 70, 21), (10, 51, 150, 70), (100, 138, 190, 154), (195, 138, 290, 154)]
    boxes += [(195, 105, 290, 121), (300, 30, 400, 46)]
    labels = [_label(box, pieces, boxes, tick=at < 2) for at, box in enumerate(boxes)]
    assert labels == ["Yes", "No", "Surname", "Tea", "Tea / Price", "Price", "Date"]
