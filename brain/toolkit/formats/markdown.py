"""The one dialect of Markdown that documents and PDFs are written in."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from brain.toolkit.formats.prose import keep_prose
from brain.toolkit.formats.text import clean

_TAG = re.compile(r"<(/?(?:sup|sub|ins|del|[bis])|br|pagebreak) ?/?>")


def _tag(state: StateInline, silent: bool) -> bool:
    """The few bare tags that Markdown has no marks for. All other HTML stays text."""
    if not (found := _TAG.match(state.src, state.pos)):
        return False
    if not silent:
        token = state.push("html_inline", "", 0)
        token.tag = found[1]
        token.content = '<br style="break-after:page">' if found[1] == "pagebreak" else f"<{found[1]}>"
    state.pos = found.end()
    return True


PARSER = MarkdownIt("js-default", {"breaks": True}).use(footnote_plugin, inline=False).use(keep_prose)
PARSER.inline.ruler.before("autolink", "tag", _tag)


def parse(markdown: str) -> list[Token]:
    return PARSER.parse(clean(markdown))
