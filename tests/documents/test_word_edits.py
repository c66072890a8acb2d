import io
import shutil
import zipfile
from pathlib import Path

import docx
import pypdfium2
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.paths import Paths
from brain.toolkit.formats.replacing import Link, Replacement, replace_all
from skills.documents import work
from skills.documents.specs import TableEdit

FILES = Path(__file__).parent / "files"
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def changes(pairs):
    return [Replacement(find=find, replace=new) for find, new in pairs.items()]


def read(path):
    return work.read((path, "docx"), "markdown", 0, 10**6, [])


def stored(path):
    with zipfile.ZipFile(path) as package:
        assert len(package.namelist()) == len(set(package.namelist()))
        return b"".join(map(package.read, package.namelist()))


def with_body(path, body):
    document = docx.Document()
    document.element.body[:0] = parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>")
    document.save(path)
    return path


@pytest.fixture
def edit(tmp_path):
    def edit(source, pairs=None, *tables):
        edits = [TableEdit(**table) for table in tables]
        output = tmp_path / "out.docx"
        told = work.modify(Paths(Home(tmp_path)), (FILES / source, "docx"), output, changes(pairs or {}), "", "", edits)
        return output, told

    return edit


@needs_libreoffice
async def test_a_bound_title_changes_in_the_pdf_and_a_merge_keeps_its_pages(server, chat):
    shutil.copytree(FILES, server.files, dirs_exist_ok=True)
    change = [{"find": "Alpha Ltd", "replace": "Beta plc"}]
    await chat.use("document_modify", path="cover-title.docx", output="a.docx", replacements=change)
    assert b"Alpha" not in stored(server.files / "a.docx")
    await chat.use("document_merge", paths=["a.docx", "merge-b.docx", "cover-title.docx"], output="a.pdf")
    pages = list(pypdfium2.PdfDocument(server.files / "a.pdf"))
    assert [page.get_width() > page.get_height() for page in pages] == [False, True, False]
    texts = [page.get_textpage().get_text_range() for page in pages]
    assert "Offer for Beta plc" in texts[0] and "Column 6" in texts[1] and "Offer for Alpha Ltd" in texts[2]


def test_bound_data_follows_and_a_date_is_unbound(edit, tmp_path):
    control = (
        '<w:sdt><w:sdtPr><w:dataBinding w:xpath="/deal/{}" w:storeItemID="{{AB}}"/>{}</w:sdtPr>'
        "<w:sdtContent><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:sdtContent></w:sdt>"
    ).format
    body = control("who", "<w:text/>", "Ann") + control("when", '<w:date w:fullDate="2026-03-01"/>', "1 March")
    document = docx.Document(with_body(path := tmp_path / "a.docx", body))
    data = Part(
        PackURI("/customXml/item9.xml"), "application/xml", b"<deal><who>Ann</who><when>2026-03-01</when></deal>"
    )
    data.relate_to(Part(PackURI("/customXml/itemProps9.xml"), "application/xml", b'<item id="{AB}"/>'), "props")
    document.part.relate_to(data, docx.opc.constants.RELATIONSHIP_TYPE.CUSTOM_XML)
    document.save(path)
    whole = stored(edit(path, {"Ann": "Bo", "1 March": "2 May"})[0])
    assert b"<who>Bo</who>" in whole and b"/deal/who" in whole
    assert b"/deal/when" not in whole and b"fullDate" not in whole


def test_links_follow_their_text(edit, tmp_path):
    output, _ = edit("links.docx", {"inv-41": "inv-42", "old@": "new@"})
    assert "(mailto:new@example.org)" in read(output) and "(https://pay.example.org/inv-42)" in read(output)
    assert b"inv-41" not in stored(output) and b"old@" not in stored(output)
    runs = (
        '<w:fldChar w:fldCharType="begin"/>',
        '<w:instrText>HYPERLINK "https://a.example/in</w:instrText>',
        '<w:instrText>v-41"</w:instrText>',
        '<w:fldChar w:fldCharType="separate"/>',
        "<w:t>Pay here</w:t>",
        '<w:fldChar w:fldCharType="end"/>',
    )
    path = with_body(tmp_path / "a.docx", f"<w:p><w:r>{'</w:r><w:r>'.join(runs)}</w:r></w:p>")
    assert "https://a.example/inv-42" in read(edit(path, {"inv-41": "inv-42"})[0])


def test_an_address_that_only_happens_to_hold_the_text_is_left_and_named():
    link = Link("our report", "https://a.example/2025/report")
    assert "/2025/report was left" in replace_all([["In 2025"]], changes({"2025": "2026"}), [link])
    assert link.address == "https://a.example/2025/report"


def test_a_name_that_is_left_in_capitals_is_named():
    paragraphs = [["Alpha Ltd"], ["TERMS OF ALPHA LTD"]]
    assert replace_all(paragraphs, changes({"Alpha Ltd": "Beta"})).endswith("capitals differ: ALPHA LTD.")


def test_replacements_do_not_chain(edit):
    before = read(FILES / "shift.docx")
    after = read(edit("shift.docx", {"1 March": "1 April", "1 April": "1 May"})[0])
    assert after == before.replace("1 April", "1 May").replace("1 March", "1 April") != before
    told = replace_all([text := ["Ann Lee, Ann, Bo, Annual, 1 May, 21 May"]], changes({"Ann": "Bo", "Bo": "Ann"}))
    assert text == ["Bo Lee, Bo, Ann, Boual, 1 May, 21 May"] and "hold it too: Annual" in told
    told = replace_all([text], changes({"Bo": "X", "Bo Lee": "Y", "1 May": "2 May"}))
    assert text == ["Y, X, Ann, Xual, 2 May, 21 May"] and "left inside longer numbers: 21 May" in told


def test_signs_and_choices_read_as_they_show(edit):
    assert read(FILES / "symbols.docx") == "Dose: 50 µg. Keep at ≤ 8 degrees.\n\nCover chosen: Premium"
    assert "Dose: 5 mg. Keep at ≥ 8" in read(edit("symbols.docx", {"50 μg": "5 mg", "≤": "≥"})[0])


def test_each_merged_file_keeps_its_own_headers(tmp_path):
    for name, colour in (("a", "red"), ("b", "blue")):
        document = docx.Document(FILES / f"merge-{name}.docx")
        Image.new("RGB", (9, 9), colour).save(logo := io.BytesIO(), "png")
        document.sections[0].header.paragraphs[0].add_run(f"Head {name}").add_picture(logo)
        document.save(tmp_path / f"{name}.docx")
    sources = [(path, "docx") for path in (tmp_path / "a.docx", tmp_path / "b.docx", FILES / "merge-a.docx")]
    work.combine(Paths(Home(tmp_path)), sources, (output := tmp_path / "out.docx", "docx"))
    sections = docx.Document(output).sections
    assert [section.header.paragraphs[0].text for section in sections] == ["Head a", "Head b", ""]
    assert [section.page_width > section.page_height for section in sections] == [False, True, False]
    assert stored(output).count(b"\x89PNG") == 2


def test_a_linked_picture_survives_a_merge(tmp_path):
    document = docx.Document()
    Image.new("RGB", (9, 9)).save(logo := io.BytesIO(), "png")
    document.add_picture(logo)
    link = document.part.relate_to("logo.png", docx.opc.constants.RELATIONSHIP_TYPE.IMAGE, is_external=True)
    document.element.xpath("//a:blip")[0].embed = link
    document.save(path := tmp_path / "a.docx")
    work.combine(Paths(Home(tmp_path)), [(FILES / "merge-a.docx", "docx"), (path, "docx")], (path, "docx"))
    joined = docx.Document(path)
    assert joined.part.rels[joined.element.xpath("//a:blip/@r:link")[0]].target_ref == "logo.png"


async def test_a_form_table_is_filled_from_a_chat(server, chat):
    shutil.copy(FILES / "form-table.docx", path := server.files / "a.docx")
    tables = [
        {"row": "name", "values": ["Ann"]},
        {"row": 3, "column": 2, "values": [4]},
        {"action": "delete_row", "row": "Arrival"},
        {"action": "add_row", "values": ["Guests", "2"]},
        {"action": "add_row", "values": ["Pets"]},
    ]
    assert "Now | Name | Ann |" in await chat.use("document_modify", path="a.docx", output="a.docx", tables=tables)
    assert "| Name | Ann |\n| --- | --- |\n| Nights | 4 |\n| Guests | 2 |\n| Pets |  |\n\nSignature" in read(path)


def test_rows_keep_their_look_and_their_merged_cells(edit, tmp_path):
    table = (document := docx.Document()).add_table(3, 2)
    table.cell(0, 1).text, table.cell(1, 1).text = "Price", "5"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Fruit"
    table.cell(2, 1).paragraphs[0].add_run("7").bold = True
    document.save(path := tmp_path / "a.docx")
    edits = [
        {"row": 3, "column": "price", "values": ["8"]},
        {"action": "add_row", "values": ["Nuts", "9"]},
        {"action": "delete_row", "row": 2},
    ]
    assert read(edit(path, {}, *edits)[0]).endswith("| Fruit | **8** |\n| Nuts | **9** |")
    refused = {
        "no row 9": {"row": 9, "values": ["x"]},
        "in 0 rows": {"row": "Fish", "values": ["x"]},
        "merged with the one above": {"row": 3, "column": 1, "values": ["x"]},
        "3 values for 2 cells": {"action": "add_row", "values": ["a", "b", "c"]},
    }
    for cause, wrong in refused.items():
        with pytest.raises(Problem, match=cause):
            edit(path, {}, wrong)


def test_a_new_row_goes_above_the_totals(edit, tmp_path):
    rows = [("Item", "Sum"), ("Pen", "10"), ("Subtotal", "10"), ("VAT", "2"), ("Total", "12")]
    table = (document := docx.Document()).add_table(len(rows), 2)
    for row, texts in zip(table.rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(path := tmp_path / "a.docx")
    output, told = edit(path, {}, {"action": "add_row", "values": ["Ink", "5"]})
    assert "| Pen | 10 |\n| Ink | 5 |\n| Subtotal" in read(output) and "| Total | 12 | is as it was" in told
    assert "as it was" not in edit(path, {}, {"row": "Total", "values": ["18"]})[1]


def test_raised_digits_and_readings_stay_apart(tmp_path):
    raised = '<w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:position w:val="6"/></w:rPr><w:t>3</w:t></w:r>'
    ruby = "<w:ruby><w:rt><w:r><w:t>かん</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>漢</w:t></w:r></w:rubyBase></w:ruby>"
    path = with_body(tmp_path / "a.docx", f"<w:p>{raised}</w:p><w:p><w:r>{ruby}</w:r></w:p>")
    assert read(path) == "10<sup>3</sup>\n\n漢(かん)"
