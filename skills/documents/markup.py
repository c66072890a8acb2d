"""Markdown, which every format passes through, to and from HTML and plain text."""

import base64
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from markdown_it.token import Token

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats.design.document import Loader
from brain.toolkit.formats.images import embeddable, named_picture
from brain.toolkit.formats.markdown import PARSER, parse

_SPECIAL = re.compile(r"[\\`*]|(?<![^\W_])_(?=_{0,200}[^\s_])|~(?=~)|<(?=[A-Za-z/])|&(?=#?\w+;)|\[(?=\^)|\](?=[(:])")


@dataclass
class Pictures:
    """Loads the images that content names. A lenient one notes those that it cannot, where a strict one raises."""

    paths: Paths
    base: Path
    lenient: bool = False
    faults: list[str] = field(default_factory=list)

    def load(self, address: str) -> tuple[bytes, int, int] | None:
        try:
            if address.startswith("data:"):
                return embeddable(io.BytesIO(base64.b64decode(unquote(address.partition(",")[2]) + "==")), "An image")
            return named_picture(self.paths, self.base, unquote(address))
        except Problem as problem:
            if not self.lenient:
                raise
            self.faults.append(str(problem))
            return None


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def escape_start(line: str) -> str:
    """So that a paragraph does not turn into a list, a heading, a quotation or code."""
    return re.sub(r"^(\d+(?=[.)](?:\s|$))|(?=[-+](?:\s|$)|#+\s|>|[-_=]{3,}\s*$))", r"\1\\", line.strip())


def from_text(text: str) -> str:
    return "\n".join(escape_start(escape(line)) for line in text.splitlines())


def from_html(source: str, *, embed: bool) -> str:
    from brain.toolkit.formats.html import parse_html, to_markdown

    root = parse_html(source)
    for image in () if embed else root.xpath('//img[starts-with(@src, "data:")]'):
        image.set("src", "embedded")
    return to_markdown(root, exact=True)


def data_address(data: bytes) -> str:
    kind = "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def fragment(tokens: list[Token], load: Loader | None) -> str:
    """HTML with its images inside it, so that opening it fetches nothing."""
    for token in tokens:
        if token.nesting == 1 and token.tag and token.level == 0:
            token.attrs.setdefault("dir", "auto")
        for child in token.children or ():
            if child.type == "image":
                if loaded := load and load(str(child.attrs["src"])):
                    child.attrs["src"] = data_address(loaded[0])
                else:
                    child.type, child.content = "text", f"[Image: {child.content}]"
    return str(PARSER.renderer.render(tokens, PARSER.options, {}))


def to_text(markdown: str) -> str:
    from inscriptis import get_text  # type: ignore[import-untyped]
    from inscriptis.model.config import ParserConfig  # type: ignore[import-untyped]

    # Plain text has no other way to show these.
    marks = {"<del>": "[deleted: ", "<ins>": "[inserted: ", "</del>": "]", "</ins>": "]", "<sup>": "^"}
    body = re.sub("|".join(marks), lambda found: marks[found[0]], fragment(parse(markdown), None))
    body = re.sub(r'<a href="#fnref[^>]*>[^<]*</a>|<a href="#[^>]*>', "", body)
    body = re.sub(r'<ol start="(\d+)"([^>]*)>\s*<li', r'<ol\2><li value="\1"', body)
    return str(get_text(body, ParserConfig(display_links=True))).strip() + "\n"
