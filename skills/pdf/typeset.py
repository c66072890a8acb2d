"""Makes new pages: a document from Markdown, and a watermark."""

import tempfile
from pathlib import Path
from urllib.parse import unquote

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats.decoding import decode
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import Look
from brain.toolkit.formats.design.typesetting import FONT_CURE, FONTS, compiled, pdf, without_glyph
from brain.toolkit.formats.design.typst_markup import literal
from brain.toolkit.formats.files import load, save
from brain.toolkit.formats.images import named_picture
from brain.toolkit.formats.kinds import kind_at, wrong_kind
from brain.toolkit.formats.text import direction


def watermark(words: str) -> bytes:
    """A square page with the words along its diagonal."""
    source = f"""#set page(width: 500pt, height: 500pt, margin: 0pt, fill: none)
        #set text(font: {FONTS}, weight: "bold", fill: rgb(128, 128, 128, 90), dir: {direction(words) or "ltr"})
        #let words = {literal(" ".join(words.split()))}
        #context {{
          let size = calc.min(110pt, 10pt * (540pt / (measure(text(10pt, words)).width + 1pt)))
          place(center + horizon, rotate(-45deg, box(width: 600pt, text(size, words))))
        }}"""
    with tempfile.TemporaryDirectory() as root:
        if missing := without_glyph(words, Path(root)):
            raise Problem(f"No font has these characters: {missing}. {FONT_CURE}")
        return compiled(source, Path(root))


def create(content: str | Path, output: Path, look: Look, paths: Paths) -> str:
    start = content.parent if isinstance(content, Path) else paths.start
    markdown = (_markdown_in(content) if isinstance(content, Path) else content).removeprefix("\ufeff")
    document = Document(markdown, look, lambda address: named_picture(paths, start, unquote(address)))
    document.name = document.name or output.stem
    save(output, data := pdf(document))
    return f"Wrote {output}: {len(pdfium.PdfDocument(data)):,} pages, {len(data):,} bytes.{document.remarks()}"


def _markdown_in(path: Path) -> str:
    if (text := decode(load(path))) is None:
        raise wrong_kind(path, kind_at(path))
    return text
