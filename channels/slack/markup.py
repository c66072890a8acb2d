"""Standard Markdown, for Slack's markdown block. Nothing in it can notify a person or a channel."""

import html
import re
from collections.abc import Sequence

from brain.core.base import phrases
from channels.markup.blocks import Block, Row, Span, separated, utf16_length, with_marks, write_spans
from channels.markup.split import Dialect, messages

_INVISIBLE = "\u2060"
_MARKS = {"bold": "**", "italic": "*", "strike": "~~"}
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)[^\s<>|\\]+", re.IGNORECASE)
_MENTION = re.compile(r"<(?=@[UWB][A-Z0-9]+[>|]|!(?:channel|here|everyone|group|subteam)\b)", re.IGNORECASE)
_SPECIAL = re.compile(
    r"(?P<address>https?://[^\s<>`*\[\]\\|]+)"
    r"|(?P<entity><|&(?=#?\w+;)|^>)"
    r"|(?P<at>(?<![^\W_])@(?=\w))"
    r"|(?P<number>^\d+(?=[.)](?:\s|$)))[.)]"
    r"|[\\`*\[\]~|]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]",
    re.MULTILINE,
)
_UNDERSCORED = re.compile(r"[^\w]_\w{1,99}_(?!\w)")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Slack turns each heading, rule and table into a block, with another for the text after it, and takes 50.
_OWN_BLOCK = re.compile(r"^(?:#{1,6} |---$|\| --- )", re.MULTILINE)
_MOST_OWN_BLOCKS, _MOST_ROWS, _MOST_COLUMNS = 22, 100, 20
_CODE = r"(?P<code>(?<!`)(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`))"
_WRITTEN = re.compile(
    _CODE + r"|\\(?P<escaped>[^\w\s]|_)|(?P<entity>&(?:lt|gt|amp);)|\]\((?P<link>[^\s()]+)\)"
    r"|(?P<address>https?://[^\s<>`*\[\]\\|]+)|(?P<mark>\*{1,3}|~~|\[|^#{1,6} )",
    re.MULTILINE | re.DOTALL,
)
_OLD_MARKS = {"*": "_", "**": "*", "***": "*", "~~": "~"}
_AT = re.compile(r"(https?://[^\s<>]+)|(?<![^\W_])@(?=\w)")


def render(markdown: str, limit: int) -> list[str]:
    """Parts of at most `limit` UTF-16 units."""
    parts = messages(markdown, limit, Dialect(_write, _WEB_ADDRESS, lambda table: _table(table, limit), _size))
    return [part.lstrip(" ") for part in parts]  # an indented start would be code


def mrkdwn(part: str, limit: int) -> list[str]:
    """A rendered part in Slack's older markup, for notifications and captions: pieces of at most `limit` bytes."""
    text = _no_at(_WRITTEN.sub(_simplified, part)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    pieces = []
    while text:
        piece = text[:limit].encode()[:limit].decode(errors="ignore")
        if len(piece) < len(text):
            cut = max(piece.rfind("\n"), piece.rfind(" ")) + 1
            piece = piece[:cut] if cut > limit // 2 else re.sub(r"&\w*\Z", "", piece)
        pieces.append(piece)
        text = text[len(piece) :]
    return pieces


def label(text: str) -> str:
    """For a button or a file's title, which take no markup."""
    return _no_at(_quiet(text))


def _no_at(text: str) -> str:
    return _AT.sub(lambda found: found[1] or "@" + _INVISIBLE, text)


def _simplified(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "escaped":
            return found["escaped"]
        case "entity":
            return html.unescape(found[0])
        case "link":
            return f" ({found['link']})"
        case "mark":
            return _OLD_MARKS.get(found[0], "")
    return found[0]


def _size(written: str, limit: int) -> tuple[float, ...]:
    prose = "" if written.lstrip().startswith("```") else "\n" + written
    blocks, rows = len(_OWN_BLOCK.findall(prose)), prose.count("\n|")
    return utf16_length(written) / limit, blocks / _MOST_OWN_BLOCKS, rows / _MOST_ROWS


def _table(table: Block, limit: int) -> Block | None:
    header, *lines = map(_row, table.rows)
    head = f"{header}\n|{' --- |' * len(table.rows[0])}\n"
    if (
        not lines
        or any("\n" in span.text for row in table.rows for cell in row for span in cell)
        or len(table.rows[0]) > _MOST_COLUMNS
        or utf16_length(head) + max(map(utf16_length, lines)) > limit // 2
    ):
        return None
    return Block("table", [Span("\n".join(lines))], head=head)


def _row(row: Row) -> str:
    cells = ([span._replace(text=span.text.replace("|", "\\|")) if span.code else span for span in c] for c in row)
    return "| " + " | ".join(_inline(cell) for cell in cells) + " |"


def _write(block: Block) -> str:
    if block.kind == "rule":
        return "---"
    if block.kind == "table":
        return block.head + block.text
    if block.kind == "code":
        return phrases.code_block(_quiet(block.text), block.language)
    text = _inline(block.spans)
    if block.heading:
        text = "#" * block.heading + " " + text.replace("\n", " ")
    text = block.lead("    ", "-") + text
    return "> " + text.replace("\n", "\n> ") if block.quoted else text


def _inline(spans: Sequence[Span]) -> str:
    return write_spans(separated(spans, _gap), _escape, _wrap)


def _gap(one: Span, other: Span) -> tuple[str, str]:
    """A mark between punctuation inside it and a letter outside does not count, as in **温度：**二十度."""
    last, first = one.text[-1], other.text[0]
    if one.styled and first.isalnum() and not (last.isalnum() or last.isspace()):
        return _INVISIBLE, ""
    if other.styled and last.isalnum() and not (first.isalnum() or first.isspace()):
        return "", _INVISIBLE
    return "", ""


def _wrap(style: str, text: str, span: Span) -> str:
    if style == "link":
        return f"[{text}]({span.link.replace('(', '%28').replace(')', '%29')})"
    return phrases.code(_quiet(text)) if style == "code" else with_marks(_MARKS[style], text)


def _quiet(code: str) -> str:
    """Code has no escapes, so a mention in it is broken by a character that does not show."""
    return _MENTION.sub("<" + _INVISIBLE, code)


def _escape(text: str) -> str:
    return _SPECIAL.sub(_escaped, _quiet(text))


def _escaped(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "address":  # Underscores that could pair are safe only between angle brackets.
            address = found[0].rstrip(".,;:!?)")
            return f"<{address}>{found[0][len(address) :]}" if _UNDERSCORED.search(address) else found[0]
        case "entity":
            return _ENTITIES[found[0]]
        case "at":
            return "@" + _INVISIBLE
    return f"{found[0][:-1]}\\{found[0][-1]}"
