"""Sets a document as a PDF with Typst. It uses the system's fonts, and those that come with Typst and Matplotlib."""

import functools
import importlib.util
import re
import tempfile
import unicodedata
from pathlib import Path

import typst

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import themes
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.themes import MARGIN
from brain.toolkit.formats.design.typst_markup import Converter, literal, plain

MOST_CHARACTERS = 1_000_000
FONTS = '("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Arial", "Liberation Sans", "DejaVu Sans")'
FONT_CURE = "Leave them out, or install a font that has them (Debian: fonts-noto)."


def compiled(source: str, root: Path, *, archival: bool = False) -> bytes:
    """Typst can read nothing outside `root`."""
    (main := root / "main.typ").write_text(source, encoding="utf-8", errors="replace")
    compiler = typst.Compiler(main, root=root, font_paths=_fonts(root))
    document = compiler.compile(pdf_standards=["a-2b"] if archival else [])
    assert isinstance(document, bytes)
    return document


@functools.lru_cache(maxsize=1)
def _fonts(root: Path) -> typst.Fonts:
    """Matplotlib's DejaVu Sans is the one sans-serif, and the one proportional Arabic, that every machine has.

    Its neighbours are left out, since one of them has a box for every character.
    """
    found = importlib.util.find_spec("matplotlib")
    assert found and found.origin
    for name in ("", "-Bold", "-Oblique", "-BoldOblique"):
        font = Path(found.origin).with_name("mpl-data") / "fonts" / "ttf" / f"DejaVuSans{name}.ttf"
        (root / font.name).symlink_to(font)
    return typst.Fonts(font_paths=[root])


def without_glyph(text: str, root: Path) -> str:
    """Typst draws a box for these in silence, except in an archival PDF, where it names each."""
    # Cn is a character newer than this Python's tables.
    letters = sorted(c for c in set(text) if not c.isascii() and unicodedata.category(c).startswith((*"LNPS", "Cn")))
    try:
        compiled("\n\n".join(f"#{literal(letter)}" for letter in letters), root, archival=True)
    except typst.TypstError as error:
        named = re.findall(r'the text `"(?:\\u\{(\w+)\}|(.+?))"` could not be displayed', error.diagnostic)
        missing = [letter or chr(int(number, 16)) for number, letter in named]
        return " ".join(missing[:40]) + (f" and {len(missing) - 40} more" if len(missing) > 40 else "")
    return ""


def _settings(document: Document) -> str:
    look, theme = document.look, document.theme
    colours = {"accent": theme.accent, "tint": theme.tint, "ink": themes.INK, "muted": themes.MUTED}
    settings = {name: f'rgb("{colour}")' for name, colour in (colours | {"hairline": themes.HAIRLINE}).items()} | {
        "title": literal(document.name),
        "paper": "({}mm, {}mm)".format(*look.size),
        "margin": f"{MARGIN}mm",
        "fonts": FONTS,
        "direction": "rtl" if document.rtl else "ltr",
        "layout-name": literal(document.layout),
        "running-head": plain(look.header),
        "running-foot": plain(document.footer()),
        "own-footer": str(bool(look.footer)).lower(),
    }
    return "".join(f"#let {name} = {value}\n" for name, value in settings.items())


def pdf(document: Document) -> bytes:
    if not 0 < document.length <= MOST_CHARACTERS:
        raise Problem(f"The Markdown must have between 1 and {MOST_CHARACTERS:,} characters.")
    with tempfile.TemporaryDirectory() as folder:
        settings, body = _settings(document), Converter(document, root := Path(folder)).source()
        try:
            data = compiled(settings + Path(__file__).with_name("style.typ").read_text("utf-8") + body, root)
        except typst.TypstError as error:
            raise Problem(f"The document could not be set: {error.message}. Nothing was written.") from None
        if missing := without_glyph(settings + body, root):
            document.notes.append(f"No font has these characters, which show as boxes: {missing}. {FONT_CURE}")
    return data
