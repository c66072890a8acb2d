"""Contacts, e-books, Outlook messages and calendar files, read as their own programs show them."""

import shutil
import struct
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from compressed_rtf import compress

from brain.core.base.errors import Problem
from brain.toolkit.formats import epub, vcard
from skills.calendar import ics
from skills.documents import markup
from skills.mail import files
from tests.formats.compound import compound_file

FILES = Path(__file__).parents[1] / "files"
YEAR = datetime(2027, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)


def test_contacts_from_any_phone(tmp_path):
    assert vcard.read(FILES / "android.vcf") == "1 contact.\n\nName: Тест\nPhone: +440000000000 (cell)"
    (path := tmp_path / "a.vcf").write_bytes(
        b"BEGIN:VCARD\r\nN;CHARSET=Windows-1252;QUOTED-PRINTABLE:M=FCl=\r\nler;Eva;;Dr.\r\n"
        b"PHOTO;ENCODING=BASE64;JPEG:AAAA\r\n BBBB\r\n\r\nEND:VCARD\r\n"
        b"begin:vcard\nfn:Ren\xc3\n \xa9\nitem1.TEL;type=pref:1\nitem1.X-ABLabel:_$!<Boat>!$_\n"
        b'ADR;TYPE="home";LABEL="a:b":;;1 Main St\\, Rear;Leeds\nNOTE:one\\ntwo\nend:vcard'
    )
    assert vcard.contacts(path.read_bytes()) == [
        {"Name": ["Dr. Eva Müller"], "Photo": ["(held in the file, and not shown) (jpeg)"]},
        {"Name": ["René"], "Phone": ["1 (Boat)"], "Address": ["1 Main St, Rear, Leeds (home)"], "Note": ["one / two"]},
    ]
    with pytest.raises(Problem, match="cut short in number 2"):
        vcard.contacts(path.read_bytes()[:-9])
    (card,) = vcard.contacts(b"BEGIN:VCARD\nBDAY;X-APPLE-OMIT-YEAR=1604:1604-03-05\nEND:VCARD")
    assert card["Birthday"] == ["03-05 (month and day, without a year)"]


def book(path, **more):
    items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
    spine = '<spine><itemref idref="z"/><itemref idref="a"/></spine>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="O/c.opf"/></container>')
        archive.writestr("O/c.opf", f"<package><title>Tides</title><manifest>{items}</manifest>{spine}</package>")
        archive.writestr("O/a b.xhtml", "<html><head><title/></head><body><p>Then 18.5 m at mid-day</p></body></html>")
        archive.writestr("O/z.xhtml", '<?xml version="1.0"?><html><body><h2><a id="x"/>Café</h2></body></html>')
        for name, content in more.items():
            archive.writestr(f"META-INF/{name}.xml", content)
    return path


def test_a_locked_book_is_refused(tmp_path):
    with pytest.raises(Problem, match="locked with DRM"):
        epub.html_of(book(tmp_path / "a.epub", encryption='<CipherReference URI="O/a%20b.xhtml"/>'))


def test_a_page_keeps_its_characters_through_markdown():
    text = r"18.5 - 2 (a+b=c) *x* C:\a\.b [y](z) 1. # _u_"
    html = f"<p>{text}</p><p>1. one</p><p>3.5 kg</p><p>- 4</p><p><code>a\\.b</code></p>"
    assert markup.to_text(markup.from_html(html, embed=False)).split("\n\n") == [
        text,
        "1. one",
        "3.5 kg",
        "- 4",
        "a\\.b\n",
    ]


async def test_through_the_tools(server, chat):
    book(server.files / "a.epub")
    for name in ("android.vcf", "cancelled.ics"):
        shutil.copy(FILES / name, server.files)
    assert "# Tides\n\n## Café\n\nThen 18.5 m at mid-day" in await chat.use("document_read", path="a.epub")
    assert "Name: Тест" in await chat.use("file_read", path="android.vcf")
    assert "1: BEGIN:VCARD" in await chat.use("file_read", path="android.vcf", offset=1)
    assert "Тест | +44" in await chat.use("sql_query", path="android.vcf", query="SELECT * FROM data")
    listed = await chat.use("calendar_file_read", path="cancelled.ics", start="2027-01-01")
    assert "the meeting is cancelled" in listed and "| Review | cancelled.ics | CANCELLED" in listed


def test_a_calendar_file_says_what_its_list_leaves_out():
    text = (FILES / "cancelled.ics").read_text()
    assert ics.read(text, "a", *YEAR).events == []  # In a calendar of one's own, it is gone.
    assert ics.read(text.replace("STATUS:CANCELLED\n", ""), "a", *YEAR, sent=True).events[0].marks == ("CANCELLED",)
    answer = text.replace("STATUS:CANCELLED", "ATTENDEE;PARTSTAT=DECLINED:mailto:a@example.com").replace(
        "CANCEL", "REPLY"
    )
    assert ics.read(answer, "a", *YEAR, sent=True).events[0].marks == ("a@example.com answered declined",)
    old = text.replace("2027", "2020").replace("END:VCALENDAR", "BEGIN:VTODO\nEND:VTODO\nEND:VCALENDAR")
    assert ics.read(old, "a", *YEAR, sent=True).faults[1:] == [
        "Outside these dates it has 1 more, starting 2020-01-15. Give start and end for them.",
        "It also has tasks (1), which file_read shows.",
    ]
    event = text[text.index("BEGIN:VEVENT") : text.index("END:VCALENDAR")]
    assert len(ics.read(event + event + event.replace("0115", "0116"), "a", *YEAR, sent=True).events) == 2


def read(path):
    return files.read(path, 0, "", UTC, 0, 9000)


@pytest.mark.parametrize("first", ["From a@example.com", "From a@example.com  Mon Jan  4 08:00:00 2027", ">From - "])
def test_a_mail_under_an_envelope_line(tmp_path, first):
    (path := tmp_path / "a.eml").write_text(f"{first}\nSubject: Hello\n\nFrom here on\n")
    assert read(path) == "Subject: Hello\n\nFrom here on"


def test_headers_with_a_space_before_the_colon(tmp_path):
    (path := tmp_path / "a.eml").write_bytes(b"From : a@example.com\r\nSubject\t: At 10:30\r\n\r\nNote : kept\r\n")
    assert read(path) == "From: a@example.com\nSubject: At 10:30\n\nNote : kept"


def item(start, numbers=(), **values):
    """Values are named by their property tags, such as x0037."""
    table = bytes(start) + b"".join(struct.pack("<HH4xQ", *entry) for entry in numbers)
    streams = {"__properties_version1.0": table}
    for tag, value in values.items():
        wide = isinstance(value, str)
        streams[f"__substg1.0_{tag[1:]}{'001F' * wide}"] = value.encode("utf-16-le") if wide else value
    return streams


@pytest.mark.parametrize(
    "body",
    [
        {"x1000": "Grüße"},
        {"x1000001E": "Grüße".encode("cp1252")},
        {"x10130102": "<p>Grüße".encode()},
        {"x10090102": compress(rb"{\rtf1\ansi Gr\'fc\'dfe}")},
    ],
)
def test_an_outlook_message(tmp_path, body):
    numbers = [(0x40, 0x0039, 134435232000000000), (3, 0x3FFD, 1252)]
    message = item(32, numbers, x0037="Größe", x0042="Sales", x0065="/O=EXCHANGE", x5D01="a@example.com", **body)
    message["__recip_version1.0_#00000000"] = item(8, [(3, 0x0C15, 2)], x3001="Desk", x39FE="b@example.com")
    message["__attach_version1.0_#00000000"] = item(8, x3707="ü.csv", x37010102=b"a,b\r\n")
    message["__attach_version1.0_#00000001"] = item(8, x3001="Old", x3701000D=item(24, x0037="Inner", x1000="Text"))
    (path := tmp_path / "a.msg").write_bytes(compound_file(message))
    head = "From: Sales <a@example.com>\nCc: Desk <b@example.com>\nSubject: Größe\nDate: Mon 2027-01-04 08:00\n"
    assert read(path).startswith(f"{head}Attachment 1: ü.csv (text/csv, 5 bytes)\nAttachment 2: Old.eml")
    assert read(path).endswith("\n\nGrüße")
    files.save(path, 1, 2, tmp_path / "inner.eml")
    assert read(tmp_path / "inner.eml") == "Subject: Inner\n\nText"
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(Problem, match="damaged"):
        read(path)


def test_an_encrypted_mail_is_not_called_empty(tmp_path):
    (path := tmp_path / "a.eml").write_text("Subject: Hi\nContent-Type: application/pkcs7-mime\n\nAAAA\n")
    assert "sealed with S/MIME" in read(path)
