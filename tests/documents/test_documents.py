import io
import shutil
import zipfile

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.paths import Paths
from brain.toolkit.formats import paging
from brain.toolkit.formats.design.components import words
from brain.toolkit.formats.design.themes import Look
from brain.toolkit.formats.kinds import identify
from brain.toolkit.formats.markdown import parse
from brain.toolkit.formats.replacing import Replacement, replace_all
from skills.documents import markup, work
from tests.support.server import OWNER, calls, says

REPORT = """# Report

Rent is **due** on the *first*, see [the site](https://example.org/?a=1&b=2). 10<sup>6</sup>

1. One
   - inner
2. Two

| **Item** | **Cost** |
| --- | --- |
| Rent \\| net | 1,200 |

مرحبا بكم في Wolfeel اليوم."""


@pytest.fixture
def paths(tmp_path):
    (home := Home(tmp_path / "own")).files.mkdir(parents=True)
    return Paths(home)


def read(path, form="markdown"):
    kind = identify(path, "docx", "text")
    return work.read((path, work.text_format(path) if kind == "text" else kind), form, 0, 10**6, [])


def word_file(path, body, numbering=""):
    document = docx.Document()
    document.element.body[:0] = parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>")
    document.part.numbering_part.element.extend(parse_xml(f"<w:numbering {nsdecls('w')}>{numbering}</w:numbering>"))
    document.sections[0].header.paragraphs[0].text = "Ann's lease"
    document.add_comment(document.paragraphs[0].runs[0], "Too high?", author="Agent")
    document.save(path)
    return path


async def test_a_document_is_made_changed_merged_and_converted_from_a_chat(server, chat):
    files = server.files
    Image.new("RGB", (40, 20), "red").save(files / "a b.png")
    assert "Wrote" in await chat.use("document_create", path="a.docx", content=f"{REPORT}\n\n![red](<a b.png>)")
    assert REPORT in await chat.use("document_read", path="a.docx")
    assert docx.Document(files / "a.docx").element.xpath("//w:p[w:pPr/w:bidi]/w:r[not(w:rPr/w:rtl)]/w:t")[0].text

    change = {"find": "is due on", "replace": "is payable on"}
    arguments = {"path": "a.docx", "output": "a.docx", "replacements": [change]}
    assert "1 time" in await chat.use("document_modify", **arguments, insert="## Added", after="Rent is")
    assert "Rent is **payable** on" in (text := read(files / "a.docx"))
    assert "</sup>\n\n## Added\n\n1. One" in text
    before = (files / "a.docx").read_bytes()
    assert "was not found" in await chat.use("document_modify", **arguments)
    assert (files / "a.docx").read_bytes() == before

    (files / "b.md").write_text("# Second\n\n<script>x</script> [a](javascript:x) ![far](http://127.0.0.1:9/a.png)")
    assert "is not fetched" in await chat.use("document_merge", paths=["a.docx", "b.md"], output="c.docx")
    assert read(files / "c.docx").index("# Second") > read(files / "c.docx").index("![red]")
    await chat.use("document_convert", path="c.docx", output="c.html")
    page = (files / "c.html").read_text()
    assert "&lt;script&gt;" in page and 'href="javascript' not in page and 'src="data:image/png' in page
    assert not list(server.home.rglob("scratch-*"))


async def test_a_picture_from_outside_or_a_private_file_is_not_embedded(server, chat, tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "outside.png")
    for image, cause in ((tmp_path / "outside.png", "outside the workspace"), (server.home / "state.db", "private")):
        assert cause in await chat.use("document_create", path="no.docx", content=f"![]({image})")
    assert not (server.files / "no.docx").exists()
    assert not list(server.home.rglob("scratch-*"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
async def test_libreoffice_formats(server, chat):
    (server.files / "old.doc").write_text(r"{\rtf1 Caf\'e9 is {\b open}\par}")
    assert "Café is **open**" in await chat.use("document_read", path="old.doc")
    await chat.use("document_create", path="a.pdf", content=REPORT)
    assert "Rent is due" in pypdfium2.PdfDocument(server.files / "a.pdf")[0].get_textpage().get_text_range()


def test_clause_numbers_changes_and_comments_are_shown_and_survive_an_edit(paths):
    levels = (("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)"))
    rules = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (form, text) in enumerate(levels)
    )
    rules = f'<w:abstractNum w:abstractNumId="70">{rules}</w:abstractNum>'
    rules += '<w:num w:numId="70"><w:abstractNumId w:val="70"/></w:num>'
    item = (
        '<w:p><w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="70"/></w:numPr></w:pPr><w:r><w:t>x</w:t></w:r></w:p>'
    )
    body = '<w:p><w:r><w:t xml:space="preserve">Ann’s rent is </w:t></w:r>'
    body += '<w:del w:author="Agent"><w:r><w:delText>900</w:delText></w:r></w:del>'
    body += '<w:ins w:author="Agent"><w:r><w:t>950</w:t></w:r></w:ins></w:p>'
    path = word_file(paths.start / "lease.docx", body + "".join(map(item.format, (0, 1, 2, 2, 0, 1))), rules)
    text = read(path)
    assert "1. x\n   - 1.1 x\n     - (i) x\n     - (ii) x\n2. x\n   - 2.1 x" in text
    assert "Tracked changes by Agent" in text and "[^comment0]: Agent: Too high?" in text
    assert "[deleted: 900][inserted: 950]" in read(path, "text")
    assert "2 times" in work.modify(paths, (path, "docx"), path, [Replacement(find="Ann's", replace="Bo’s")], "", "")
    assert read(path) == text.replace("Ann's", "Bo’s").replace("Ann’s", "Bo’s")


def test_bad_files_name_their_cause(paths):
    whole = word_file(paths.start / "a.docx", "<w:p><w:r><w:t>x</w:t></w:r></w:p>").read_bytes()
    with zipfile.ZipFile(locked := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        package.writestr("META-INF/manifest.xml", "<manifest:encryption-data/>")
    cases = {whole[:5000]: "cut short", b"": "empty", b"%PDF-1.7": "is a PDF", locked.getvalue(): "encrypted"}
    for data, cause in (cases | {bytes(range(32)) * 9: "neither a document nor text"}).items():
        (path := paths.start / "bad.docx").write_bytes(data)
        with pytest.raises(Problem, match=cause):
            read(path)
    (path := paths.start / "saved.doc").write_text("<html><h1>Café</h1><script>x</script>", encoding="utf-16")
    assert read(path) == "# Café"


def test_an_edit_of_html_leaves_its_markup_alone(paths):
    (path := paths.start / "a.html").write_text('<p class="big">A <b>big</b> dog</p>')
    work.modify(paths, (path, "html"), path, [Replacement(find="big dog", replace="<i> dog")], "", "")
    assert '<p class="big">A <b>&lt;i&gt;</b> dog</p>' in path.read_text()


def test_pages_join_up_and_never_split_a_secret():
    text, offset, seen = "".join(f"word {n} SECRET-VALUE " for n in range(400)), 0, []
    while "[More" in (shown := paging.page(text, offset, 900, ["SECRET-VALUE"])):
        assert len(shown) <= 900
        seen.append(shown.rpartition("\n")[0])
        offset = int(shown.rpartition("offset=")[2].partition(".")[0])
    assert "".join([*seen, shown]) == text
    assert sum(part.count("SECRET-VALUE") for part in [*seen, shown]) == 400


@given(
    st.lists(st.text("ab", max_size=4), max_size=6), st.text("ab", min_size=1, max_size=4), st.text("ab", max_size=5)
)
def test_replacing_across_runs_is_replacing(pieces, find, new):
    whole = "".join(pieces)
    assert f" {whole.count(find) + 1} time" in replace_all([pieces, [find]], [Replacement(find=find, replace=new)])
    assert "".join(pieces) == whole.replace(find, new)


@given(st.lists(st.sampled_from([*"a1 *_`~<>[]()#-+.!&;:\\^|=", "<br>", "&amp;", "_a_"])).map("".join))
def test_text_stays_text(text):
    tokens = parse(markup.from_text(text))
    assert "".join(map(words, tokens)) == text.strip()


def test_merged_cells_and_marks_inside_words_keep_their_meaning(paths):
    (path := paths.start / "a.html").write_text("<table><tr><td rowspan=2>A<td colspan=2>B<tr><td>1<td>2</table>")
    assert read(path) == "| A | B | ← |\n| --- | --- | --- |\n| ↑ | 1 | 2 |"
    work.create(paths, (path := paths.start / "a.docx", "docx"), "<b>Note:</b>this and **that**.", Look())
    assert read(path).startswith("<b>Note:</b>this and **that**.")
    assert read(path, "text").startswith("Note:this and that.")


async def test_a_group_reads_only_its_own_uploads(server):
    (uploads := server.workspace / "uploads" / "conv-1").mkdir(parents=True)
    paths = [
        word_file(folder / "a.docx", "<w:p><w:r><w:t>soup</w:t></w:r></w:p>") for folder in (uploads, server.files)
    ]
    server.telegram.say(OWNER, "/group", chat=-100)
    await server.telegram.shows(-100, "I answer you here")
    server.script(*(calls("document_read", path=str(path)) for path in paths), says("Over."))
    server.telegram.say(OWNER, "@rig_bot read", chat=-100)
    await server.telegram.shows(-100, "Over.")
    own, closed = (request.last for request in server.model.requests[-2:])
    assert "soup" in own and "from a group chat" in closed
