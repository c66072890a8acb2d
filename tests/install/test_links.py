"""Every relative link, picture and anchor in the README and the manual resolves."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """Each relative link as (file, anchor)."""
    for child in (child for token in tokens(page) for child in token.children or ()):
        address = child.attrs.get("href") or child.attrs.get("src")
        if address and not (parts := urlsplit(address)).scheme:
            yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, unquote(parts.fragment)


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = (text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_resolve():
    broken = [
        f"{page.name} -> {target} {anchor}"
        for page in (README, *MANUAL)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert MANUAL
    assert set(MANUAL) <= {target for target, _ in links(README)}
