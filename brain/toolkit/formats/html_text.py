"""HTML as a tree, and as plain text."""

import re
from typing import Any

import lxml.html  # type: ignore[import-untyped]

_BLOCKS = "p br div li tr td h1 h2 h3 h4 h5 h6 blockquote pre figcaption".split()


def tree_of(html: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    # Browsers read on past these tags, and lxml does not.
    whole = re.sub(r"</(html|body)\s*>", "", html, flags=re.I)
    return lxml.html.document_fromstring(whole.encode(errors="replace") + b"<p>", parser)


def one_line(html: str) -> str:
    root = tree_of(html)
    lxml.html.etree.strip_elements(root, "script", "style", with_tail=False)
    for block in root.iter(*_BLOCKS):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return " ".join(root.text_content().split())
