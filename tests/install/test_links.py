"""Every relative link, picture and anchor in the manual resolves, and the source files that it names exist."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
# The workspace has a `brain/` too, so only the source's folders in it count.
SOURCE_PATH = re.compile(
    r"(?<![\w/.])(?:\.ci|benchmarks|bot|brain/(?:core|features|toolkit)|channels|deploy|docs|skills|tests|wolfeel)/[\w./-]*"
)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page):
    return [child for token in tokens(page) for child in token.children or (token,)]


def links(page):
    """Each relative link as (file, anchor)."""
    for token in inline(page):
        in_html = re.search(r'src="([^"]+)"', token.content) if token.type.startswith("html") else None
        address = in_html[1] if in_html else token.attrs.get("href") or token.attrs.get("src")
        if address and not (parts := urlsplit(address)).scheme:
            yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, unquote(parts.fragment)


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = (text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_resolve():
    broken = [
        f"{page.name} -> {target} {anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_named_source_paths_exist():
    code = [(page, token.content) for page in PAGES for token in inline(page) if token.type in ("code_inline", "fence")]
    named = [(page.name, path) for page, text in code for path in SOURCE_PATH.findall(text) if "NAME" not in path]
    assert named
    assert [(page, path) for page, path in named if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    assert MANUAL
    assert set(MANUAL) <= {target for target, _ in links(README)}
