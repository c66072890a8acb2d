"""Makes the files that errands attach, and reads those that come back, with libraries and none of Wolfeel's readers."""

import io
import json
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pypdfium2
import typst


def _saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def lines(*rows):
    return "".join(f"{row}\n" for row in rows).encode()


def pdf(*pages):
    """Each page is a list of paragraphs."""
    source = "\n#pagebreak()\n".join(
        "\n\n".join(f"#{json.dumps(p, ensure_ascii=False)}" for p in page) for page in pages
    )
    return typst.compile(source.encode(), ignore_system_fonts=True)


def word(title, *paragraphs):
    document = docx.Document()
    document.add_heading(title)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return _saved(document)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return _saved(book)


def deck(*slides):
    presentation = pptx.Presentation()
    for title, body in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    return _saved(presentation)


def archive(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(zipfile.ZipInfo(name, (2026, 5, 4, 12, 0, 0)), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def mail(sender, subject, body):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "owner@example.org", subject
    message.set_content(body, cte="base64")
    return message.as_bytes()


def page(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<nav><a href="/">Home</a></nav><main><h1>{title}</h1>{body}</main></html>'
    )


def words_in(data):
    """A file's kind and its text. One that does not open has no kind."""
    file = io.BytesIO(data)
    try:
        if data.startswith(b"%PDF"):
            return "pdf", "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))
        if not zipfile.is_zipfile(file):
            return "text", data.decode("utf-8-sig")
        if "word/document.xml" in zipfile.ZipFile(file).namelist():
            paragraphs = docx.Document(file).element.xpath("//w:p")
            return "docx", "\n".join(paragraph.text for paragraph in paragraphs)
        rows = (row for sheet in openpyxl.load_workbook(file) for row in sheet.iter_rows(values_only=True))
        return "xlsx", "\n".join("\t".join(map(str, row)) for row in rows)
    except Exception:  # Each library has errors of its own for a broken file.
        return "", ""
