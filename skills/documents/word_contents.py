"""Puts page numbers into a new report's contents, from a PDF of its pages."""

import contextlib
import re
from pathlib import Path
from typing import Any

from brain.toolkit.formats.files import load, office_bytes, save
from skills.documents.word_reader import open_word
from skills.documents.word_xml import W, element, field_mark, field_start


def _entries(word: Any) -> list[Any]:
    return list(word.element.body.xpath("w:p/w:hyperlink[starts-with(@w:anchor, '_Toc')]"))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def has_contents(path: Path) -> bool:
    return bool(_entries(open_word(path)))


def number(path: Path, printed: Path) -> bool:
    """False, with the file unchanged, unless each heading is found in the PDF's outline."""
    from brain.toolkit.formats.pdf import open_pdf

    word = open_word(path)
    with contextlib.closing(open_pdf(load(printed))) as pdf:
        marks = ((mark.get_title(), mark.get_dest()) for mark in pdf.get_toc())
        outline = iter([(_letters(title), place.get_index()) for title, place in marks if place])
    for link in _entries(word):
        wanted = _letters("".join(text.text or "" for text in link.iter(f"{W}t")))
        if (index := next((index for title, index in outline if title == wanted), None)) is None:
            return False
        (page := element("t")).text = str(index + 1)
        field = field_start(f"PAGEREF {link.get(f'{W}anchor')} \\h")
        link.extend([element("r", element("tab")), *field, element("r", page), field_mark("end")])
    for code in word.element.body.xpath("w:p/w:r/w:instrText[starts-with(., 'TOC')]"):
        code.text = code.text.removesuffix(" \\n")  # the switch for no numbers
    save(path, office_bytes(word))
    return True
