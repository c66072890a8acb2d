import io
import random
import re
import shutil
import subprocess

import PIL.Image
import pypdf
import pypdfium2
import pytest
import typst
from pypdf.generic import DictionaryObject

from brain.core.base.home import Home
from brain.core.base.paths import Paths
from brain.toolkit.formats.design.themes import Look
from skills.pdf.typeset import create
from tests.support.server import OWNER, calls, eventually, says

FONTS = typst.Fonts(include_system_fonts=False)


def book(*pages):
    return typst.compile("\n#pagebreak()\n".join(pages).encode(), font_paths=FONTS)


def texts(path, password=None):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path, password=password)]


def photo(size):
    return PIL.Image.frombytes("RGB", (40, 50), random.Random(1).randbytes(6000)).resize(size)


def form():
    look = "/AP << /N << /{} null /Off null >> >>".format
    fields = [
        "/T (name) /FT /Tx /MaxLen 12 /DA (/Helv 12 Tf 0 g)",
        f"/T (agree) /FT /Btn {look('Ja')}",
        "/T (land) /FT /Ch /Ff 131072 /Opt [[(de) (Germany)] [(fr) (France)]] /DA (/Helv 12 Tf 0 g)",
    ]
    writer = pypdf.PdfWriter()
    writer.add_blank_page(300, 300)
    for at, field in enumerate(fields):
        source = f"<< /Subtype /Widget /Rect [20 {40 * at} 200 {40 * at + 20}] {field} >>"
        writer.add_annotation(0, DictionaryObject.read_from_stream(io.BytesIO(source.encode()), None))
    fields = {pypdf.generic.NameObject("/Fields"): writer.pages[0]["/Annots"]}
    writer.root_object[pypdf.generic.NameObject("/AcroForm")] = DictionaryObject(fields)
    return writer


async def test_reading_and_searching(server, chat):
    lease = server.files / "lease.pdf"
    lease.write_bytes(book("= Terms\nThe tenant’s *Café* office \\ deposit", "", "Another deposit, and a deposit"))
    info = await chat.use("pdf_info", path="lease.pdf")
    assert "3 pages, 210 x 297 mm" in info and "Terms (page 1)" in info
    for pages in (3, [3], "last"):
        assert "[Page 3 of 3]\nAnother deposit" in await chat.use("pdf_read", path="lease.pdf", pages=pages)
    assert "[Page 2 of 3: blank]" in await chat.use("pdf_read", path="lease.pdf")
    found = await chat.use("pdf_search", path="lease.pdf", query="TENANT'S cafe office deposit")
    assert "Page 1: Terms The tenant’s Café office deposit" in found
    found = await chat.use("pdf_search", path="lease.pdf", query="deposit", limit=1)
    assert "3 matches on 2 of 3 pages" in found and 'search with pages="3"' in found

    lease.write_bytes(book("#set page(height: auto)\n" + " ".join(f"w{n}" for n in range(9000)), "The end"))
    assert "No match" in await chat.use("pdf_search", path="lease.pdf", query="deposit")
    whole, onward = "", {}
    while True:
        part = await chat.use("pdf_read", path="lease.pdf", **onward)
        whole += re.search(r"\[Page 1 of 2]\n(.*?)\n\n\[", part, re.DOTALL)[1]
        if not (more := re.search(r'pages="(.+)", offset=(\d+)', part)):
            break
        onward = {"pages": more[1], "offset": more[2]}
    assert onward and whole.split() == [f"w{n}" for n in range(9000)]

    assert list(server.workspace.glob("tool-output/*/pdf-text-*"))
    chat.say("/delete")
    chat.press(await server.telegram.until(lambda: next((s for s in server.telegram.sent if s.buttons), None)), "")
    await eventually(lambda: not list(server.workspace.glob("tool-output/*/pdf-text-*")))


async def test_scans_bad_files_and_groups(server, chat):
    photo((1800, 2400)).save(server.files / "scan.pdf", resolution=200, quality=95)
    assert "Scanned pages 1 are attached" in await chat.use("pdf_read", path="scan.pdf")
    assert list(server.home.glob("**/pictures/conv-*/*"))
    assert "on pages 1 was recognised" in await chat.use("pdf_search", path="scan.pdf", query="x")
    for tool, options, size in [
        ("pdf_extract_images", {}, (1800, 2400)),
        ("pdf_render_pages", {"dpi": 50}, (450, 600)),
    ]:
        saved = re.search(r"/\S+-page-\S+g", await chat.use(tool, path="scan.pdf", **options))[0]
        assert PIL.Image.open(saved).size == size
    assert "It was" in await chat.use("pdf_compress", path="scan.pdf", output="small.pdf")
    assert (server.files / "small.pdf").stat().st_size < (server.files / "scan.pdf").stat().st_size / 2

    whole = book("soup")
    bad = {"empty": b"", "truncated": whole[:900], "web page": b"<!doctype html>", "Office": b"PK\3\4", "text": b"hi"}
    for cause, content in bad.items():
        (server.files / "bad.pdf").write_bytes(content)
        assert cause in await chat.use("pdf_read", path="bad.pdf")

    server.telegram.say(OWNER, "/group", chat=-100)
    await server.telegram.shows(-100, "I answer you here")
    for conversation in (2, 3):
        (folder := server.workspace / f"uploads/conv-{conversation}").mkdir(exist_ok=True)
        (folder / "menu.pdf").write_bytes(whole)
    own, other = calls("pdf_search", path="menu.pdf", query="soup"), calls("pdf_read", path=f"{server.files}/scan.pdf")
    server.script(own, other, says("Over."))
    server.telegram.say(OWNER, "@rig_bot read", chat=-100)
    await server.telegram.shows(-100, "Over.")
    own, other = (request.last for request in server.model.requests[-2:])
    assert "Page 1: soup" in own and "from a group chat" in other


async def test_changing(server, chat):
    files = server.files
    (files / "a.pdf").write_bytes(book("#link(<two>)[one]", "two <two>", "three"))
    await chat.use("pdf_split", path="a.pdf", ranges=[1, "2-"], outputs=["b.pdf", "c.pdf"])
    await chat.use("pdf_merge", paths=["c.pdf", "b.pdf"], output="d.pdf")
    assert texts(files / "d.pdf") == ["two", "three", "one"]
    assert len(re.findall(rb"/Type /Page\b", (files / "b.pdf").read_bytes())) == 1  # not even the linked page stays

    assert "AES-256" in await chat.use("pdf_secure", path="a.pdf", output="a.pdf", new_password="größe")
    assert "needs a password" in await chat.use("pdf_read", path="a.pdf")
    assert "password is wrong" in await chat.use("pdf_info", path="a.pdf", password="no")
    assert "Page 2: two" in await chat.use("pdf_search", path="a.pdf", query="two", password="größe")
    assert not list(server.workspace.glob("tool-output/*/pdf-text-*"))
    changes = {"keep": "3-1", "remove": 2, "rotate": -90, "watermark": "#DRAFT", "pages": 3, "title": "New"}
    assert "keeps the password" in await chat.use(
        "pdf_modify", path="a.pdf", output="e.pdf", password="größe", **changes
    )
    await chat.use("pdf_secure", path="e.pdf", output="e.pdf", password="größe")
    changed = pypdf.PdfReader(files / "e.pdf")
    assert [page.rotation for page in changed.pages] == [270, 0] and changed.metadata.title == "New"
    assert [set(text.split()) for text in texts(files / "e.pdf")] == [{"three", "#DRAFT"}, {"one"}]

    form().write(files / "form.pdf")
    for wrong, cause in [({"nam": "x"}, "['name'"), ({"land": "Peru"}, "Germany"), ({"name": "x" * 13}, "12 char")]:
        assert cause in await chat.use("pdf_form", path="form.pdf", output="f.pdf", fields=wrong)
    assert not (files / "f.pdf").exists()
    await chat.use("pdf_form", path="form.pdf", output="f.pdf", fields={"name": "Zoë", "agree": True, "land": "france"})
    await chat.use("pdf_merge", paths=["f.pdf", "form.pdf"], output="g.pdf")
    listed = await chat.use("pdf_form", path="g.pdf")
    assert all(
        part in listed
        for part in (
            "name (text, page 1) = 'Zoë'",
            "(checkbox, page 1) = True",
            "= 'France'",
            "part2.name (text, page 2) = ''",
        )
    )


async def test_creating(server, chat, tmp_path):
    photo((200, 2000)).save(server.files / "my photo.png")
    rows = "".join(f"| row {n} | {n} |\n" for n in range(60))
    markdown = f'# Report\n#read("/x") $5 <b> @a\n\n![Tall](my%20photo.png)\n\n| Item | Sum |\n|-|-:|\n{rows}'
    (server.files / "r.md").write_bytes(b"\xef\xbb\xbf" + markdown.replace("\n", "\r\n").encode())
    assert "No font" not in await chat.use("pdf_create", output="r.pdf", source="r.md", paper="Letter")
    pages = texts(server.files / "r.pdf")
    assert 'Report\r\n#read("/x") $5 <b> @a' in pages[0] and "row 59 59" in pages[-1]
    assert "Item Sum" in pages[-1] and pages[-1].endswith(f"{len(pages)} / {len(pages)}")
    assert len(pypdf.PdfReader(server.files / "r.pdf").pages[0].images) == 1
    assert "show as boxes: \U00031350." in await chat.use("pdf_create", output="r.pdf", markdown="é \U00031350")
    assert "show as boxes: \U00040000." in await chat.use("pdf_create", output="r.pdf", markdown="é \U00040000")

    photo((9, 9)).save(tmp_path / "private.png")
    (server.files / "link.png").symlink_to(tmp_path / "private.png")
    refused = {
        "![](link.png)": "outside the workspace",
        "![](../../.env)": "private",
        f"![]({server.env['TELEGRAM_API_URL']}/a.png)": "not fetched",
        "![](r.md)": "not an image",
        ">" * 200 + " deep": "nested",
    }
    for markdown, cause in refused.items():
        assert cause in await chat.use("pdf_create", output="no.pdf", markdown=markdown)
    assert not (server.files / "no.pdf").exists()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_right_to_left_is_shaped_and_ordered(tmp_path):
    result = create("אא בב 12 גג\n\nببب", tmp_path / "a.pdf", Look(), Paths(Home(tmp_path)))
    assert "No font" not in result
    boxes = subprocess.run(["pdftotext", "-bbox", tmp_path / "a.pdf", "-"], capture_output=True, text=True).stdout
    left = {word: float(x) for x, word in re.findall(r'<word xMin="([\d.]+)".*>(.+)</word>', boxes)}
    assert left["אא"] > left["בב"] > left["12"] > left["גג"] > 400
    fonts = pypdf.PdfReader(tmp_path / "a.pdf").pages[0]["/Resources"]["/Font"].values()
    # One letter is drawn in its initial, medial and final forms.
    glyphs = b"".join(font["/ToUnicode"].get_data() for font in fonts)
    assert glyphs.count(b"<0628>") > 1
