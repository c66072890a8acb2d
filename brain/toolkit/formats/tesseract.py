"""Reads lines in scripts that our own models do not know, where Tesseract is installed with their data."""

import collections
import functools
import io
import os
import re
import shutil
import subprocess
import unicodedata
from typing import Any

import PIL.Image

from brain.toolkit.formats.images import UNREAD

LANGUAGES = ("ara", "heb", "rus", "ukr", "ell")  # Each one that is installed makes every line slower.
SURE = 80  # of 100, on average
LEAST_SURE = 50  # of any word
# Their commonest words that Arabic lacks, as Arabic's data spells them.
_PERSIAN_OR_URDU = re.compile(r"\b(?:را|است|از|كه|برا[ىي]|شده|در|شما|كنيد|اور|كا|كو)\b")


def _run(*arguments: str, data: bytes = b"") -> str:
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(["tesseract", *arguments], input=data, capture_output=True, env=env).stdout.decode()


@functools.cache
def languages() -> list[str]:
    installed = _run("--list-langs").split() if shutil.which("tesseract") else []
    return [name for name in LANGUAGES if name in installed]


def read_lines(strips: list[Any]) -> list[str]:
    """Empty for each that it is not sure of, or that is mostly Latin."""
    first, *others = (PIL.Image.fromarray(strip).convert("L") for strip in strips)
    first.save(pages := io.BytesIO(), "tiff", save_all=True, append_images=others)
    table = _run("-", "-", "-l", "+".join([*languages(), "eng"]), "--psm", "7", "tsv", data=pages.getvalue())
    lines = collections.defaultdict(list)
    for _, page, *_, sureness, word in (row.split("\t") for row in table.splitlines()[1:]):
        if word := word.strip(" \u200e\u200f"):
            lines[int(page) - 1].append((word, float(sureness)))
    return [_if_sure(lines[at]) for at in range(len(strips))]


def caution(text: str) -> str:
    """It is as sure of a related language as of its own, though it lacks some of the letters."""
    if _PERSIAN_OR_URDU.search(text):
        return f"{UNREAD}this looks like Persian or Urdu but was read as Arabic, so letters such as پ چ ژ گ are wrong.]"
    if re.search("[\u0621-\u064a]", text):
        return "[Read as Arabic. If it is Persian or Urdu, some letters are wrong.]"
    if re.search("[\u0410-\u044f]", text):
        known = " or ".join(name for code, name in (("rus", "Russian"), ("ukr", "Ukrainian")) if code in languages())
        return f"[Read as {known}. If it is another language, some letters are wrong.]" if known else ""
    return ""


def _if_sure(words: list[tuple[str, float]]) -> str:
    text, chances = " ".join(word for word, _ in words), [sureness for _, sureness in words]
    scripts = [unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha()]
    # Of a script that it lacks, it makes a jumble of those that it has.
    foreign = len(set(scripts) - {"LATIN"}) == 1 and scripts.count("LATIN") < len(scripts) / 2
    return text if foreign and min(chances) >= LEAST_SURE and sum(chances) >= SURE * len(chances) else ""
