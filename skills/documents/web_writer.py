"""Documents as one web page that needs no script and fetches nothing."""

import itertools
from collections.abc import Iterator
from html import escape
from pathlib import Path

from markdown_it.token import Token

from brain.toolkit.formats.design import themes
from brain.toolkit.formats.design.components import Tile, direction_of, words
from brain.toolkit.formats.design.document import Document, Head
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.text import direction
from skills.documents.markup import data_address, fragment


def web_page(documents: list[Document]) -> str:
    first = documents[0]
    colours = {"brand": first.theme.accent, "pale": themes.paler(first.theme.accent, 0.6), "ink": themes.INK}
    colours |= {"muted": themes.MUTED, "hairline": themes.HAIRLINE, "tint": first.theme.tint}
    style = f":root{{{''.join(f'--{name}:#{colour};' for name, colour in colours.items())}}}\n"
    style += Path(__file__).with_name("web.css").read_text("utf-8")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
    head += f"<title>{escape(first.name[:100])}</title><style>{style}</style>"
    top = _head(first, first.head) if first.head else ""
    parts = (fragment(list(_tokens(document)), document.load) for document in documents)
    body = f'{top}<div class="page">{_contents(first)}<main>\n{"<hr>".join(parts)}</main></div>'
    opening = f'<!doctype html>\n<html dir="{"rtl" if first.rtl else "ltr"}">'
    return f'{opening}<head>{head}</head>\n<body class="{first.layout}">{body}</body></html>\n'


def _isolated(source: str, text: str) -> str:
    return f'<span dir="{direction(text) or "ltr"}">{source}</span>'


def _plain(text: str) -> str:
    return _isolated(escape(text), text)


def _inline(document: Document, inline: Token) -> str:
    return _isolated(fragment([inline], document.load), words(inline))


def _head(document: Document, head: Head) -> str:
    loaded = head.logo and document.load(head.logo)
    logo = f'<img alt="" src="{data_address(loaded[0])}">' if loaded else ""
    subtitle = f"<p>{_inline(document, head.subtitle)}</p>" if head.subtitle else ""
    return f"<header><div><h1>{_inline(document, head.title)}</h1>{subtitle}</div>{logo}</header>"


def _contents(document: Document) -> str:
    parts = enumerate(document.contents())
    links = "".join(f'<a class="depth{depth}" href="#part{n}">{_plain(words(name))}</a>' for n, (depth, name) in parts)
    return links and f"<nav>{links}</nav>"


def _tokens(document: Document) -> Iterator[Token]:
    """The body, with the kit's parts as finished HTML."""
    ids = {id(inline): f"part{n}" for n, (_, inline) in enumerate(document.contents())}
    parties = document.layout == "invoice"
    for token, following in itertools.zip_longest(document.body, document.body[1:]):
        made = ""
        if token.type == "grid":
            made, parties = _table(document, token.meta["table"], token.meta["rows"], parties), False
        elif token.type == "tiles":
            made = f'<div class="tiles">{"".join(map(_tile, token.meta["tiles"]))}</div>'
        elif token.type == "chart":
            drawn = document.draw(chart := token.meta["chart"], narrow=True)
            made = f'<img class="chart" alt="{escape(chart.description())}" src="{data_address(drawn.data)}">'
        elif kind := token.meta.get("callout"):
            token.attrs |= {"class": "callout", "style": f"--mark:#{document.theme.callout(kind)}"}
        elif id(following) in ids:
            token.attrs["id"] = ids[id(following)]
        if token.nesting == 1 and token.tag:
            way = direction_of(following) if following.type == "inline" else token.meta.get("way", "")
            token.attrs["dir"] = way or ("rtl" if document.rtl else "ltr")
        yield Token("html_block", "", 0, content=f"{made}\n") if made else token


def _tile(tile: Tile) -> str:
    note = f"<small>{_plain(tile.note)}</small>" if tile.note else ""
    return f"<div><small>{_plain(tile.label)}</small><b>{_plain(tile.value)}</b>{note}</div>"


def _table(document: Document, table: Table, rows: list[list[Token]], parties: bool) -> str:
    lines = []
    for index, row in enumerate(rows) if table.headed else enumerate(rows[1:], 1):
        tag = "td" if index else "th"
        classes = [f"{side} figure" if table.figures[n] else side for n, side in enumerate(table.sides)]
        cells = [f'<{tag} class="{classes[n]}">{_inline(document, cell)}</{tag}>' for n, cell in enumerate(row)]
        if index in table.closing:
            label = row[table.label_column(index)]
            cells[:-1] = [f'<td class="closing" colspan="{len(row) - 1}">{_inline(document, label)}</td>']
        line = f'<tr class="total">{"".join(cells)}</tr>' if index in table.totals else f"<tr>{''.join(cells)}</tr>"
        lines.append(line if index else f"<thead>{line}</thead>")
    kind, way = "parties" if parties else "table", "rtl" if table.rtl else "ltr"
    return f'<div class="{kind}"><table dir="{way}">{"".join(lines)}</table></div>'
