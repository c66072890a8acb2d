"""A chart's words: fonts that have their letters, and lengths that fit."""

import contextlib
import functools
import textwrap
import unicodedata
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from brain.toolkit.formats.text import pin_numbers, right_to_left

BUNDLED = "DejaVu Sans"
_PREFERRED = ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew")  # as in a PDF


@functools.cache
def _font(family: str) -> FT2Font:
    return FT2Font(font_manager.findfont(family))


def fonts_for(text: str) -> tuple[list[str], str]:
    """The families to use, in order, and the characters that no installed font has."""
    missing = {letter for letter in set(text) if letter.isprintable() and unicodedata.category(letter) != "Mn"}
    families = [*(family for family in _PREFERRED if family in font_manager.get_font_names()), BUNDLED]
    for family in families:
        missing -= _letters(_font(family), missing)
    # The files themselves, since Matplotlib's cache never learns of a font that was installed later.
    files = font_manager.findSystemFonts() if missing else []
    for file in sorted(files, key=lambda file: ("Regular" not in file, "Sans" not in file, len(Path(file).name), file)):
        with contextlib.suppress(OSError, RuntimeError):
            if missing and (font := FT2Font(file)).scalable and (found := _letters(font, missing)):
                if font.family_name not in font_manager.get_font_names():
                    font_manager.fontManager.addfont(file)
                families.append(font.family_name)
                missing -= found
    return families, "".join(sorted(missing))


def width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def wrap(text: str, columns: int, lines: int = 2) -> str:
    letters = max(3, columns * len(text) // (width(text) or 1))
    wrapped = textwrap.wrap(text, letters)
    shown = "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")
    # Each line takes the direction of its first letter.
    return "\n".join(f"\u200f{pin_numbers(line)}" for line in shown.split("\n")) if right_to_left(text) else shown


def _letters(font: FT2Font, wanted: set[str]) -> set[str]:
    return {letter for letter in wanted if font.get_char_index(ord(letter))}
