"""An e-book's pages as one web page, in the order in which they are read."""

import copy
import io
import posixpath
import re
import tempfile
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import lxml.html  # type: ignore[import-untyped]
from lxml import etree

from brain.core.base.errors import Problem
from brain.toolkit.formats.decoding import as_text, label_of
from brain.toolkit.formats.files import load, parsing, save
from brain.toolkit.formats.html import parse_html

_PARSER = etree.XMLParser(resolve_entities=False)
# XHTML closes any element at once. HTML would take the rest of the page for its content.
_CLOSED_AT_ONCE = re.compile(r"<(?!(?:br|hr|img|col|meta|link|input)\b)([\w:]+)(\s[^<>]*?)?/>")


def unpack(path: Path, folder: Path) -> Path:
    save(made := Path(tempfile.mkdtemp(dir=folder), f"{path.stem}.html"), html_of(path).encode())
    return made


def html_of(path: Path) -> str:
    with parsing(path), zipfile.ZipFile(io.BytesIO(load(path))) as book:
        names = book.namelist()
        container = etree.fromstring(book.read("META-INF/container.xml"), _PARSER)
        index = next((root.get("full-path", "") for root in container.iter("{*}rootfile")), "")
        package = etree.fromstring(book.read(index), _PARSER)
        files = {item.get("id"): item.get("href", "") for item in package.iter("{*}item")}
        locks = unquote(as_text(book.read("META-INF/encryption.xml"))) if "META-INF/encryption.xml" in names else ""
        whole = lxml.html.Element("div")
        _say(whole, "h1", package.findtext(".//{*}title") or path.stem)
        _say(whole, "p", ", ".join(author.text or "" for author in package.iter("{*}creator")))
        for page in package.iter("{*}itemref"):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(index), unquote(files[page.get("idref")])))
            if f'{name}"' in locks:
                raise Problem(f"{path.name} is locked with DRM. Ask for a copy without it.")
            if name not in names:
                _say(whole, "p", f"(The part {name} is missing from the file.)")
            elif name.lower().endswith((".jpg", ".jpeg", ".png", ".gif")):
                _say(whole, "p", f"(The picture {name})")
            else:
                whole.append(_body(book.read(name), name))
    return f"<html><body>{lxml.html.tostring(whole, encoding='unicode')}</body></html>"


def _say(parent: Any, tag: str, text: str) -> None:
    etree.SubElement(parent, tag).text = text


def _body(content: bytes, name: str) -> Any:
    text = as_text(content, label_of(markup=content.partition(b"?>")[0][:100]) or "utf-8")
    body = copy.deepcopy(parse_html(_CLOSED_AT_ONCE.sub(r"<\1\2></\1>", text)).body)
    for drawing in list(body.iter("svg")):
        words = " ".join(word.text_content() for word in drawing.iter("text"))
        drawing.clear(keep_tail=True)
        drawing.tag, drawing.text = "p", f"(A picture in {name}) {words}"
    for formula in body.xpath(".//*[@alttext]"):  # MathML's own words for itself
        words = formula.get("alttext")
        formula.clear(keep_tail=True)
        formula.tag, formula.text = "span", words
    etree.strip_attributes(body, "id", "class", "style", "title", "xmlns")
    for link in body.iter("a"):  # Those between its own pages lead nowhere here.
        if ":" not in link.get("href", ""):
            link.tag = "span"
    body.tag = "div"
    return body
