"""Markdown as lines for a terminal. The only escape codes in them are our own colours."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment, Segments

from brain.toolkit.formats.prose import keep_prose, keep_references
from channels.markup.plain import harmless

DRAFT_CHARACTERS = 4000
# Without HTML, which rich would drop, words in angle brackets stay.
_PARSER = MarkdownIt("js-default").use(keep_prose).use(keep_references).disable("image")


def render(console: Console, text: str) -> str:
    markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")  # A link shows where it leads.
    markdown.parsed = _PARSER.parse(harmless(text))
    for block in markdown.parsed:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
    # Entities and addresses are decoded by now, so the text is checked once more.
    segments = [Segment(harmless(segment.text), segment.style) for segment in console.render(markdown)]
    with console.capture() as captured:
        console.print(Segments(segments), end="")
    return captured.get().strip("\n")


def render_tail(console: Console, text: str, lines: int) -> str:
    """The end of a reply that is still growing, at a cost that does not grow with it."""
    head, tail = text[:-DRAFT_CHARACTERS], text[-DRAFT_CHARACTERS:]
    in_code = f"\n{head}".count("\n```") % 2
    return "\n".join(render(console, f"```\n{tail}" if in_code else tail).splitlines()[-lines:])
