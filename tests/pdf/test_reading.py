import io
import re
import shutil
from pathlib import Path

import PIL.Image
import pypdf
import pypdfium2
import pytest
import typst
from hypothesis import given
from hypothesis import strategies as st

from brain.toolkit.formats import pdf_letters, tesseract
from brain.toolkit.formats.layout import Piece, arrange
from brain.toolkit.formats.ocr import recognise
from brain.toolkit.formats.pdf import _doubts, is_garbled
from skills.pdf import editing, forms, scans, text
from tests.support.server import says

FILES = Path(__file__).parent / "files"
FONTS = typst.Fonts(include_system_fonts=False)
RECEIPT = r"CORNER CAFE\nLunch +18.40\nCoffee +3.20\nTOTAL +21.60"


@pytest.fixture
def without_tesseract(monkeypatch):
    monkeypatch.setenv("PATH", "")
    tesseract.languages.cache_clear()
    yield
    tesseract.languages.cache_clear()


def read(path, folder):
    return text.read(FILES / path, "", "", 0, folder, 10**5, [])[0]


def search(path, query, folder):
    return text.search(FILES / path, "", query, "", 20, folder, 10**5, [])


def typeset(path, source):
    path.write_bytes(typst.compile(source.encode(), font_paths=FONTS, root=path.parent))
    return path


def picture_of(path):
    return pypdfium2.PdfDocument(path)[0].render(scale=3).to_pil()


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_amounts_stay_under_their_headings_on_a_turned_page(tmp_path, turn):
    upright = read("statement-upright.pdf", tmp_path)
    head, paid_in, paid_out = upright.split("\n")[1:]
    assert (paid_in.index("500.00"), paid_out.index("500.00")) == (head.index("Paid in"), head.index("Paid out"))
    assert read("statement-rotated.pdf", tmp_path) == upright
    (writer := pypdf.PdfWriter(FILES / "statement-upright.pdf")).pages[0].rotate(turn).transfer_rotation_to_content()
    writer.write(path := tmp_path / "turned.pdf")
    assert read(path, tmp_path) == upright


def test_values_stand_beside_their_labels_however_they_were_drawn(tmp_path):
    assert re.search(r"Net +100.00\nDiscount +10.00\nDue now +90.00", read("invoice-order.pdf", tmp_path))
    assert "Net | 100.00 Discount | 10.00 Due now | 90.00" in search("invoice-order.pdf", "discount", tmp_path)


@given(st.permutations([(row, column) for row in range(6) for column in range(3)]))
def test_a_table_reads_the_same_in_any_order_of_drawing(cells):
    pieces = [Piece(f"r{row}c{column}", column * 90, column * 90 + 30, row * 14, 10) for row, column in cells]
    assert [line.split() for line in arrange(pieces).split("\n")] == [[f"r{r}c{c}" for c in range(3)] for r in range(6)]


def test_small_print_does_not_drift_under_another_heading():
    rows = [[("Text", 0), ("Out", 200), ("In", 230)], [("long " * 14, 0), ("5", 200)], [("x", 0), ("7", 230)]]
    pieces = [Piece(t, x, x + 2 * len(t), 8 * at, 4) for at, row in enumerate(rows) for t, x in row]
    head, paid_out, paid_in = arrange(pieces).split("\n")
    assert (paid_out.index("5"), paid_in.index("7")) == (head.index("Out"), head.index("In"))


def test_columns_of_prose_are_read_one_after_another(tmp_path):
    words = [f"word{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(330)]
    source = f"#set page(columns: 2, height: 15cm)\n#set text(hyphenate: false)\n{' '.join(words)}"
    assert re.findall(r"word\w+", read(typeset(tmp_path / "a.pdf", source), tmp_path)) == words


def test_chinese_without_its_font_and_arabic_ligatures_are_read_and_found(tmp_path):
    assert re.search("甲方应于三十日内支付 +5000", read("chinese-unembedded.pdf", tmp_path))
    assert "1 matches" in search("chinese-unembedded.pdf", "三十日", tmp_path)
    assert "السلام عليكم من خلال الإنترنت" in read("arabic-lam-alef.pdf", tmp_path)
    assert "1 matches" in search("arabic-lam-alef.pdf", "من خلال", tmp_path)


def test_a_right_to_left_table_starts_with_its_first_column(tmp_path):
    source = (
        "#set text(dir: rtl)\n#table(columns: (4cm,) * 3, [פריט (חדש)], [חובה], [זכות], [שכר דירה], [], [1,200.50])"
    )
    head, row = read(typeset(tmp_path / "a.pdf", source), tmp_path).split("\n")[1:]
    assert re.split("  +", head) == ["פריט (חדש)", "חובה", "זכות"]
    assert row.startswith("שכר דירה") and abs(row.index("1,200.50") - head.index("זכות")) < 5


def drawn(path, content, *, over_a_scan=False):
    """A page with these drawing commands, in which F1 is Helvetica."""
    writer = pypdf.PdfWriter(FILES / "invoice-order.pdf")
    (stream := pypdf.generic.StreamObject()).set_data(content.encode("latin-1"))
    writer.pages[0].replace_contents(stream)
    if over_a_scan:
        PIL.Image.new("L", (595, 842), 255).save(scan := io.BytesIO(), "pdf")
        writer.pages[0].merge_page(pypdf.PdfReader(scan).pages[0], over=False)
    writer.write(path)
    return path


def test_a_line_that_is_drawn_twice_or_in_parts_is_read_once(tmp_path):
    parts = [(60, "Rate 1"), (98.016 + 0, "9"), *((200 + n * 30, "x") for n in range(6)), (60, "Rate"), (94.68, ".")]
    content = "".join(f"BT /F1 12 Tf {x + 0.7 * (word in '.9')} 700 Td ({word}) Tj ET " for x, word in parts)
    assert re.search(r"]\nRate 1\.9 +x", read(drawn(tmp_path / "a.pdf", content), tmp_path))


def test_text_that_may_be_wrong_or_unseen_is_named(tmp_path):
    layer = f"BT 3 Tr /F1 9 Tf 20 700 Td ({'Tota1 2I.60 ' * 10}) Tj ET"
    assert "text that its maker recognised" in read(drawn(tmp_path / "a.pdf", layer, over_a_scan=True), tmp_path)
    beyond = "BT /F1 9 Tf 20 700 Td (Due 90) Tj 900 0 Td (Due 10) Tj ET"
    assert re.search(r"Due 90\n\[Beyond the page's edges.*Due 10]", read(drawn(tmp_path / "b.pdf", beyond), tmp_path))


def test_a_picture_among_text_is_read_and_searched(tmp_path):
    shown = read("receipt-with-text.pdf", tmp_path)
    assert "with 1 picture]\nExpense claim" in shown and shown.count("Expense claim") == 1
    assert re.search(rf"recognised \(OCR\).*\n{RECEIPT}", shown)
    assert "Page 1 (recognised): CORNER CAFE" in search("receipt-with-text.pdf", "total 21.60", tmp_path)


@pytest.mark.parametrize("turn", [5, 90, 180, 270])
def test_a_receipt_is_read_however_it_lies(turn):
    image = PIL.Image.open(FILES / "receipt.png").convert("RGB").rotate(turn, expand=True, fillcolor="white")
    assert re.fullmatch(RECEIPT, recognise(image).text)


def test_what_is_typed_over_a_scanned_form_stands_beside_its_label(tmp_path):
    page = "#set page(width: 9cm, height: 4cm, margin: 5mm)\n"
    blank = picture_of(typeset(tmp_path / "blank.pdf", f"{page}Surname\n\nTown"))
    blank.save(tmp_path / "scan.pdf", resolution=216)
    writer = pypdf.PdfWriter(tmp_path / "scan.pdf")
    writer.pages[0].merge_page(
        pypdf.PdfReader(typeset(tmp_path / "b.pdf", f"{page}#h(3cm)Lee\n\n#h(3cm)Bath")).pages[0]
    )
    writer.write(tmp_path / "filled.pdf")
    assert re.search(r"Surname +Lee\nTown +Bath", read(tmp_path / "filled.pdf", tmp_path))


@pytest.mark.parametrize(
    "words",
    [
        "المبلغ الإجمالي 21.60 ريال\n\nفاتورة ضريبية رقم 4512",
        "Сумма к оплате: 1500 рублей\n\nДоговор аренды квартиры",
        "סך הכל לתשלום 21.60 שקלים",
        "Το συνολικό ποσό είναι 21,60 ευρώ",
    ],
)
def test_a_script_that_cannot_be_read_is_refused(tmp_path, without_tesseract, words):
    page = "#set page(width: 10cm, height: auto, margin: 5mm)\n"
    found = recognise(picture_of(typeset(tmp_path / "a.pdf", page + words)))
    assert re.fullmatch(r"\[Warning: there is writing that cannot be read\..*]", found.text)
    english = "Please pay this invoice within thirty days of its date.\n\n" * 3
    mixed = recognise(picture_of(typeset(tmp_path / "a.pdf", page + english + words))).text
    assert re.match(r"(Please pay this invoice .*\n){3}(\[unreadable]\s+)+\[Warning: ", mixed)


def recognised(folder, source):
    page = "#set page(width: 12cm, height: auto, margin: 5mm)\n"
    return recognise(picture_of(typeset(folder / "a.pdf", page + source))).text


def test_a_lone_word_that_may_be_cyrillic_is_doubted(tmp_path, without_tesseract):
    assert "may be Cyrillic" in recognised(tmp_path, "МОСКВА")
    assert recognised(tmp_path, "LONDON") == "LONDON"


def test_tesseract_reads_other_scripts_but_no_figure_alone(tmp_path):
    if not {"rus", "heb"} <= set(tesseract.languages()):
        pytest.skip("needs tesseract-ocr-rus and tesseract-ocr-heb")
    lines = ["Сумма к оплате: 1500 рублей", "Номер", "Please pay within thirty days"]
    *found, note = recognised(tmp_path, "\n\n".join(lines)).split("\n")
    assert found == lines
    assert note.startswith("[Read as Russian")
    assert recognised(tmp_path, "#set text(dir: rtl)\nחוזה שכירות דירה") == "חוזה שכירות דירה"
    codes = recognised(tmp_path, "Please pay within thirty days\n\nPAT-3847-2024\n\nBCB-445782\n\nTổng số tiền")
    assert "PAT-3847-2024\nBCB-445782" in codes
    assert recognised(tmp_path, "Tổng số tiền phải trả là 500 đồng").startswith("[Warning")
    assert not re.search(r"\d", recognised(tmp_path, "#set text(dir: rtl)\nالمبلغ ١٢٥٠ ريال فقط").split("[Warning")[0])


def test_persian_that_is_read_as_arabic_says_so(tmp_path):
    if "ara" not in tesseract.languages():
        pytest.skip("needs tesseract-ocr-ara")
    leftward = "#set text(dir: rtl)\n"
    persian = recognised(tmp_path, leftward + "لطفا مبلغ قرارداد را تا پایان ماه پرداخت کنید")
    assert "[Warning: this looks like Persian" in persian
    arabic = "يرجى دفع قيمة الفاتورة قبل نهاية الشهر"
    assert recognised(tmp_path, leftward + arabic).startswith(f"{arabic}\n[Read as Arabic. If it is Persian")


def test_faint_and_small_type_are_read_beside_wide_type(tmp_path):
    wide = '#text(font: "DejaVu Sans Mono")[Account 4512 statement for March 2026]\n\n' * 4
    small = "All little bills will still fall to the official till"
    shown = recognised(tmp_path, f"{wide}{small}\n#v(3cm)\n#text(fill: luma(175))[Copy only]")
    assert [line.strip() for line in shown.split("\n")[-2:]] == [small, "Copy only"]


def test_like_digits_are_not_run_together_in_a_line_of_narrow_letters(tmp_path):
    lines = [
        f"It will fill all {figure} little lists if it is still filled till then"
        for figure in ("8,000", "1100", "10007")
    ]
    assert re.findall(r"\d[\d,]*", recognised(tmp_path, "\n\n".join(lines))) == ["8,000", "1100", "10007"]


def test_a_long_scan_says_what_is_left_to_search(tmp_path, monkeypatch):
    (receipt := PIL.Image.open(FILES / "receipt.png")).save(tmp_path / "a.pdf", save_all=True, append_images=[receipt])
    monkeypatch.setattr(scans, "SECONDS", 0)
    assert '[More follows: read with pages="2"]' in read(tmp_path / "a.pdf", tmp_path)
    found = search(tmp_path / "a.pdf", "coffee", tmp_path)
    assert "Page 1 (recognised)" in found and "pages 2 were not searched" in found


async def test_a_model_that_cannot_see_is_given_the_words(server, chat):
    shutil.copy(FILES / "receipt.png", server.files)
    server.script(says("This model does not support image input", status=400), says("Read."))
    chat.say(photo=server.telegram.photo((FILES / "receipt.png").read_bytes()))
    await chat.expect("Read.", 90)
    assert re.search(rf"recognised \(OCR\).*\n{RECEIPT}", server.model.requests[-1].last)
    await chat.use("file_read", path="receipt.png")
    assert str(server.model.requests[-1].body).count("CORNER CAFE") == 2
    await chat.use("pdf_merge", paths=["receipt.png"], output="a.pdf")
    await chat.use("pdf_read", path="a.pdf")
    assert str(server.model.requests[-1].body).count("CORNER CAFE") == 3


def test_attached_files_and_page_labels_stay(tmp_path):
    attached = dict(pypdf.PdfReader(FILES / "with-attachment.pdf").attachments)
    (writer := pypdf.PdfWriter(FILES / "with-attachment.pdf")).set_page_label(0, 1, "/r")
    writer.write(source := tmp_path / "a.pdf")
    output = tmp_path / "b.pdf"
    assert "keeps the attached" in editing.modify(source, "", output, "", "1", "", 0, "", {})
    changed = pypdf.PdfReader(output)
    assert attached and dict(changed.attachments) == attached and changed.page_labels == ["ii"]
    assert f"not shown: {next(iter(attached))}" in read(output, tmp_path)
    editing.merge([source, source], output, "")
    assert pypdfium2.PdfDocument(output).count_attachments() == 2
    assert "are left out" in editing.split(source, "", ["1"], [output])


def test_photos_become_upright_pages(tmp_path):
    (exif := PIL.Image.Exif()).update({274: 6, 271: "Secret camera"})
    PIL.Image.new("RGB", (400, 300), "red").save(tmp_path / "a.jpg", exif=exif)
    fax = PIL.Image.new("1", (400, 300))
    fax.save(tmp_path / "b.tif", save_all=True, append_images=[fax])
    editing.merge([tmp_path / "a.jpg", FILES / "invoice-order.pdf", tmp_path / "b.tif"], out := tmp_path / "c.pdf", "")
    pages = list(pypdfium2.PdfDocument(io.BytesIO(out.read_bytes())))
    assert [page.get_size() for page in (pages[0], *pages[2:])] == [(595, 842), (842, 595), (842, 595)]
    assert pages[0].render().to_pil().getpixel((5, 400))[0] > 240 and b"Secret" not in out.read_bytes()


def words_at(*pieces):
    return "".join(f"BT /F1 10 Tf {x} {y} Td ({words}) Tj ET " for x, y, words in pieces)


def test_amounts_stay_beside_a_cell_of_several_lines(tmp_path):
    label = [(50, 700 - 12 * n, f"Exempt from the tax under rule {n}") for n in range(5)]
    totals = [(330, 600 - 12 * n, f"The total of the charges of kind {n}") for n in range(5)]
    content = words_at(*label, (340, 676, "1163,40"), (480, 676, "0,00"), (50, 620, "Totals:"), *totals)
    assert re.search(r"under rule 2 +1163,40 +0,00\n", read(drawn(tmp_path / "a.pdf", content), tmp_path))


def test_an_accent_that_is_drawn_apart_joins_its_letter(tmp_path):
    path = drawn(tmp_path / "a.pdf", "BT /F1 10 Tf 50 700 Td [(Mr B)-100(¨)433(orsch of the cafe)433(´)-100(s)] TJ ET")
    assert "Mr Börsch of the cafés" in read(path, tmp_path)
    assert "Page 1" in search(path, "Börsch of the cafés", tmp_path)


def test_narrow_spaces_part_words_but_wide_letters_do_not(tmp_path):
    content = "BT /F1 10 Tf 50 700 Td [(of)-120(the)-120(Project)] TJ 0 -20 Td 1.2 Tc (WIDE) Tj ET"
    assert "of the Project\nWIDE" in read(drawn(tmp_path / "a.pdf", content), tmp_path)


def test_a_negative_exponent_is_not_a_range(tmp_path):
    path = typeset(tmp_path / "a.pdf", "From 10#super(typographic: false)[–4] to 10–14")
    assert "From 10^–4 to 10–14" in read(path, tmp_path)


@pytest.mark.parametrize(
    ("font", "shown"),
    [("RupeeForadian", "Fee ₹90 if k 5 14"), ("AdvP414BFB", "may misname signs"), ("Arial", "Fee `90 if k 5 14")],
)
def test_fonts_that_put_signs_in_other_places(tmp_path, font, shown):
    writer = pypdf.PdfWriter(drawn(tmp_path / "a.pdf", words_at((50, 700, "Fee `90 if k 5 14"))))
    name = pypdf.generic.NameObject
    named = {name("/BaseFont"): name(f"/{font}"), name("/Encoding"): name("/WinAnsiEncoding")}
    writer.pages[0]["/Resources"]["/Font"]["/F1"].update(named)
    writer.write(tmp_path / "b.pdf")
    assert shown in read(tmp_path / "b.pdf", tmp_path).split("\n")[-1]


def test_text_that_is_numbered_by_glyph_is_not_given_as_words():
    lease = "The tenant shall use the rented rooms as a home, and shall pay the rent by 15 May. " * 9
    assert is_garbled("".join(letter if letter == " " else chr(ord(letter) - 29) for letter in lease))
    assert not is_garbled(lease.upper() + "\x0c")


def test_arabic_letters_with_persian_names_are_found(tmp_path):
    path = typeset(tmp_path / "a.pdf", "#set text(dir: rtl)\nعدم التم\u06cc\u06ccز")
    assert "Page 1" in search(path, "التمييز", tmp_path)


def test_a_soft_hyphen_that_is_drawn_is_a_hyphen(tmp_path):
    writer = pypdf.PdfWriter(drawn(tmp_path / "a.pdf", words_at((50, 700, "Bill 20-41 is -90 un~til May"))))
    (names := pypdf.generic.StreamObject()).set_data(b"2 beginbfchar <2D> <00AD> <7E> <00AD> endbfchar")
    name = pypdf.generic.NameObject
    blank = pypdf.generic.ArrayObject([pypdf.generic.NumberObject(ord("~")), name("/space")])
    encoding = pypdf.generic.DictionaryObject({name("/Differences"): blank})
    font = writer.pages[0]["/Resources"]["/Font"]["/F1"]
    font.update({name("/ToUnicode"): writer._add_object(names), name("/Encoding"): encoding})
    writer.write(path := tmp_path / "b.pdf")
    assert "Bill 20-41 is -90 until May" in read(path, tmp_path)
    assert "is -90" in search(path, "20-41", tmp_path)


def test_accents_as_pdftex_draws_them(tmp_path):
    content = "BT /F1 10 Tf 50 700 Td [(a sess)] TJ 28.5 0 Td [(´)] TJ -1 0 Td (ao de hoje) Tj ET"
    path = drawn(tmp_path / "a.pdf", content)
    assert "a sessáo de hoje" in read(path, tmp_path)
    assert "Page 1" in search(path, "sessao de hoje", tmp_path)


def test_a_number_that_is_drawn_in_parts_stays_whole(tmp_path):
    parts = [(50, "1"), (55.56, ","), (58.34, "9"), (63.9, "00"), (200, "1"), (205.56, "3")]
    path = drawn(tmp_path / "a.pdf", words_at(*((x, 700 - 14 * n, part) for n in range(30) for x, part in parts)))
    assert re.search(r"\n1,900 +13\n", read(path, tmp_path))
    assert "30 matches" in search(path, "1,900", tmp_path)


def test_small_capitals_that_are_named_as_other_letters():
    assert "wrongly" in _doubts("C\u0d90\u0d8d\u0d89\u0d9c S\u0d90\u0d8d\u0d8d\u0d9c") and not _doubts("A PDF ගොනුව")


def test_arabic_spaces_with_no_width_part_words_but_those_inside_a_letter_do_not():
    boxes = [("ل", 0, 7), ("و", 6, 12), (" ", 7.5, 10), ("د", 12, 18), (" ", 18, 18), ("ي", 19.5, 26), ("ف", 26, 30)]
    line = [pdf_letters.Glyph(letter, left, right, 0, 16, 0, False) for letter, left, right in boxes]
    assert pdf_letters.pieces(pdf_letters._as_seen(line))[0][0].text == "في دول"


def test_a_value_that_is_saved_on_the_box_and_not_on_its_field(tmp_path):
    writer, name, string = pypdf.PdfWriter(FILES / "form.pdf"), pypdf.generic.NameObject, pypdf.generic.TextStringObject
    reference = next(note for note in writer.pages[0].annotations if note.get_object().get("/FT") == "/Tx")
    box = reference.get_object()
    field = pypdf.generic.DictionaryObject({name(key): box.pop(key) for key in ("/FT", "/T")})
    field[name("/Kids")] = pypdf.generic.ArrayObject([reference])
    box.update({name("/Parent"): writer._add_object(field), name("/V"): string("Harbour")})
    writer.root_object["/AcroForm"][name("/Fields")] = pypdf.generic.ArrayObject([field.indirect_reference])
    writer.write(path := tmp_path / "a.pdf")
    assert "[Harbour]" in read(path, tmp_path)
    forms.fill(path, "", {field["/T"]: "Quay"}, tmp_path / "b.pdf")
    assert "= 'Quay'" in forms.describe(tmp_path / "b.pdf", "", 0, 5000)
