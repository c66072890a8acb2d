"""The document tools' work, which runs in a child process."""

import dataclasses
import functools
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import docx

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats import vcard
from brain.toolkit.formats.decoding import BOM, encoding_of
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import Look
from brain.toolkit.formats.files import load, office_bytes, parsing, save
from brain.toolkit.formats.kinds import kind_at
from brain.toolkit.formats.markdown import parse
from brain.toolkit.formats.paging import page
from brain.toolkit.formats.replacing import Link, Replacement, occurs, replace_all
from brain.toolkit.formats.text import clean
from skills.documents import markup, word_replacing, word_tables
from skills.documents.specs import Invoice, TableEdit
from skills.documents.web_writer import web_page
from skills.documents.word_reader import Reader, open_word, shown
from skills.documents.word_writer import Writer, new_word
from skills.documents.word_xml import W

LARGEST_TEXT_MB = 20
UNREAD_PICTURES = (
    "[Pictures: {}. Text in them is not shown. To read it, make a PDF with document_convert, and use pdf_read.]"
)
Source = tuple[Path, str]  # a file and its format: docx, html, md or txt
_BLOCKS = "p div li td th h1 h2 h3 h4 h5 h6 pre blockquote title body dt dd caption".split()


def _decoded(path: Path) -> tuple[str, str]:
    """The text, and how to save it again."""
    if len(data := load(path)) > LARGEST_TEXT_MB << 20:
        raise Problem(f"{path.name} is over the limit of {LARGEST_TEXT_MB} MB of text. Use file_read or file_grep.")
    if not (encoding := encoding_of(data)):
        raise Problem(f"{path.name} is neither a document nor text. Ask for it as .docx or PDF.")
    with parsing(path):
        text = data.decode(encoding)
    marked = "utf-8-sig" if encoding == "utf-8" else encoding[: len("utf-16")]  # These codecs write the BOM back.
    return text.removeprefix(BOM), marked if text.startswith(BOM) else encoding


def text_format(path: Path) -> str:
    text, suffix = _decoded(path)[0], path.suffix.lower()
    if suffix in (".md", ".markdown"):
        return "md"
    marked = re.match(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", text, re.IGNORECASE)
    return "html" if marked or suffix in (".html", ".htm", ".xhtml") else "txt"


def _markdown(source: Source, *, embed: bool) -> str:
    path, form = source
    if form == "docx":
        with parsing(path):
            return Reader(open_word(path), embed=embed).markdown()
    text = clean(_decoded(path)[0])
    return markup.from_html(text, embed=embed) if form == "html" else markup.from_text(text) if form == "txt" else text


@functools.lru_cache(maxsize=2)
def _shown(source: Source, form: str, _digest: int) -> str:
    if source[1] == "txt" and kind_at(source[0]) == "vcard":
        return vcard.read(source[0])
    if source[1] == "txt" and form != "html":
        return clean(_decoded(source[0])[0])
    markdown = _markdown(source, embed=False)
    if source[1] == "docx" and (count := markdown.count("](embedded)")):
        markdown = f"{UNREAD_PICTURES.format(count)}\n\n{markdown}"
    if form == "html":
        return markup.fragment(parse(markdown), None)
    return markup.to_text(markdown) if form == "text" else markdown


def read(source: Source, form: str, offset: int, room: int, secrets: Sequence[str]) -> str:
    return page(_shown(source, form, hash(load(source[0]))), offset, room, secrets)


def _render(parts: list[tuple[str, markup.Pictures]], form: str, look: Look) -> tuple[bytes, str]:
    """The file, and what the model should know of it. Only text and web pages are made of several parts."""
    if form in ("md", "txt"):
        texts = [markup.to_text(text) if form == "txt" else text.strip("\n") + "\n" for text, _ in parts]
        # Each file's footnotes start again from 1.
        texts[1:] = [re.sub(r"(?<![\\`])\[\^(?=\w+\])", f"[^{n}-", text) for n, text in enumerate(texts[1:], 2)]
        return clean("\n".join(texts)).encode(), ""
    documents = [Document(text, look, pictures.load) for text, pictures in parts]
    if form == "pdf":
        from brain.toolkit.formats.design.typesetting import pdf

        data = pdf(documents[0])
    else:
        data = web_page(documents).encode() if form == "html" else office_bytes(new_word(documents[0]))
    return data, "".join(document.remarks() for document in documents)


def create(paths: Paths, target: Source, content: str, look: Look) -> str:
    data, remarks = _render([(content, markup.Pictures(paths, paths.start))], target[1], look)
    save(target[0], data)
    return remarks


def invoice(paths: Paths, target: Source, bill: Invoice, look: Look) -> str:
    from skills.documents.invoice import written

    content, name, sums = written(bill)
    return f" {sums}{create(paths, target, content, dataclasses.replace(look, title=name))}"


def combine(paths: Paths, sources: list[Source], target: Source) -> str:
    """Converts one file or merges several, and says what was left out."""
    faults: list[str] = []

    def part(source: Source) -> tuple[str, markup.Pictures]:
        return _markdown(source, embed=target[1] != "txt"), markup.Pictures(paths, source[0].parent, True, faults)

    def as_word(source: Source) -> Any:
        if source[1] == "docx":
            return open_word(source[0])
        return docx.Document(io.BytesIO(_render([part(source)], "docx", Look())[0]))

    if len(sources) == 1 and sources[0][1] == target[1] != "docx":
        data = load(sources[0][0])
    elif target[1] != "docx":
        data = _render([part(source) for source in sources], target[1], Look())[0]
    else:
        from skills.documents.word_merging import merged

        data = _word_bytes(merged([(as_word(source), source[1] == "docx") for source in sources]))
    save(target[0], data)
    return f" {len(faults)} images were left out. {' '.join(faults[:3])}" if faults else ""


def _word_bytes(document: Any) -> bytes:
    """Word refuses a template or a file with macros under the name .docx."""
    main = document.part
    main._content_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    for name in [name for name, link in main.rels.items() if link.reltype.endswith("/vbaProject")]:
        del main.rels[name]
    return office_bytes(document)


def modify(
    paths: Paths,
    source: Source,
    output: Path,
    changes: list[Replacement],
    insert: str,
    after: str,
    tables: Sequence[TableEdit] = (),
) -> str:
    path, form = source
    pictures = markup.Pictures(paths, paths.start)
    if form == "docx":
        document = open_word(path)
        anchor = _anchor(document, after) if insert else None
        places = word_tables.locate(document, list(tables))
        with word_replacing.editing(document) as package:
            remarks = word_replacing.replace(package, changes) + word_tables.apply(places)
        if anchor is not None:
            Writer(document, Document(insert, Look("slate"), pictures.load), anchor).write()
            anchor.getparent().remove(anchor)
        save(output, _word_bytes(document))
        return remarks
    if after or tables:
        raise Problem("after and tables are for Word files. Use file_edit to change the middle of this one.")
    text, encoding = _decoded(path)
    if form == "html":
        text, remarks = _modify_html(text, changes, markup.fragment(parse(insert), pictures.load))
        data = text.encode(encoding, "xmlcharrefreplace")
    else:
        remarks = replace_all([pieces := [text]], changes)
        end = "\r\n" if "\r\n" in text else "\n"
        text = pieces[0].rstrip("\r\n") + f"\n\n{insert.strip()}\n".replace("\n", end) if insert else pieces[0]
        try:
            data = text.encode(encoding)
        except UnicodeEncodeError as error:
            lacks = f"{path.name} is in {encoding}, which lacks {text[error.start]!r}"
            raise Problem(f"Nothing was changed: {lacks}. Write a copy in UTF-8 with file_write.") from None
    save(output, data)
    return remarks


def _modify_html(text: str, changes: list[Replacement], added: str) -> tuple[str, str]:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(text, "lxml")
    blocks: dict[int, list[Any]] = {}
    for string in soup.strings:
        blocks.setdefault(id(string.find_parent(_BLOCKS)), []).append(string)
    texts = [list(map(str, strings)) for strings in blocks.values()]
    links = [(tag, Link(tag.get_text(), str(tag["href"]))) for tag in soup.find_all("a", href=True)]
    remarks = replace_all(texts, changes, [link for _, link in links])
    for tag, link in links:
        tag["href"] = link.address
    for strings, pieces in zip(blocks.values(), texts, strict=True):
        for string, piece in zip(strings, pieces, strict=True):
            if string != piece:
                string.replace_with(piece)
    (soup.body or soup).append(BeautifulSoup(added, "html.parser"))
    return soup.decode(eventual_encoding=None), remarks  # type: ignore[arg-type]  # None keeps its charset


def _anchor(document: Any, after: str) -> Any:
    """A temporary paragraph in the place where new content goes."""
    anchor = document.add_paragraph()._p
    if after:
        paragraphs = document.element.body.iter(f"{W}p")
        found = [p for p in paragraphs if occurs(after, "".join(map(shown, word_replacing.atoms_of(p))))]
        if len(found) != 1:
            raise Problem(f"Nothing was changed: {after!r} is in {len(found)} paragraphs. Give text that is in one.")
        next(found[0].iterancestors(f"{W}tbl"), found[0]).addnext(anchor)
    return anchor
