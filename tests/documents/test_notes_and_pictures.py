import io
import re
import zipfile
from pathlib import Path

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from skills.documents import work
from skills.documents.word_merging import merged
from skills.documents.word_reader import Reader, open_word
from skills.documents.word_xml import R

RECEIPT = Path(__file__).parents[1] / "pdf/files/receipt.png"


def annotated(name):
    document = docx.Document()
    run = document.add_paragraph().add_run(f"Clause {name}")
    document.add_comment(run, f"Check {name}", author=name).paragraphs[0].add_run().add_picture(str(RECEIPT))
    document.add_paragraph(f"Source {name}")._p.append(
        parse_xml(f'<w:r {nsdecls("w")}><w:endnoteReference w:id="1"/></w:r>')
    )
    link = f'<w:hyperlink r:id="rId1"><w:r><w:t>See {name}</w:t></w:r></w:hyperlink>'
    notes = f'<w:endnotes {nsdecls("w", "r")}><w:endnote w:id="1"><w:p>{link}</w:p></w:endnote></w:endnotes>'
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.endnotes+xml"
    part = Part(PackURI("/word/endnotes.xml"), kind, notes.encode(), document.part.package)
    part.relate_to(f"https://{name}.example/", f"{R[1:-1]}/hyperlink", is_external=True)
    document.part.relate_to(part, f"{R[1:-1]}/endnotes")
    document.save(saved := io.BytesIO())
    return docx.Document(saved)


@pytest.mark.parametrize("first_has_notes", [True, False])
def test_comments_and_endnotes_of_every_file_stay_with_their_words(tmp_path, first_has_notes):
    files = [docx.Document()] * (not first_has_notes) + [annotated(name) for name in "abc"]
    merged([(file, True) for file in files]).save(path := tmp_path / "all.docx")
    shown = Reader(open_word(path), embed=True).markdown()
    for name in "abc":
        comment, endnote = (re.search(rf"{word} {name}(\[\^\w+])", shown)[1] for word in ("Clause", "Source"))
        assert f"{comment}: {name}: Check {name}![](data:image/png" in shown
        assert f"{endnote}: [See {name}](https://{name}.example/)" in shown
    assert len(names := zipfile.ZipFile(path).namelist()) == len(set(names))


def test_the_reader_says_how_to_read_a_word_files_pictures(tmp_path):
    (document := docx.Document()).add_paragraph("Expenses")
    document.save(path := tmp_path / "a.docx")
    assert work.read((path, "docx"), "text", 0, 9000, []).strip() == "Expenses"
    document.add_picture(str(RECEIPT))
    document.save(path)
    for form in ("text", "markdown", "html"):
        assert re.search("Pictures: 1.*document_convert.*pdf_read", work.read((path, "docx"), form, 0, 9000, []))


def test_the_reader_says_how_to_read_a_decks_pictures(tmp_path):
    import pptx

    from skills.presentations.work import read

    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(str(RECEIPT), 0, 0)
    deck.save(path := tmp_path / "a.pptx")
    assert "presentation_render" in read(path, [2], 0, 9000, []) and "pictures" not in read(path, [1], 0, 9000, [])
