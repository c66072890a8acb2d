"""Finds the kit's parts in parsed Markdown, so that each format has only to draw them.

A table becomes one token of the type "grid", with a `Table` and its cells. A fenced block named "tiles" or "chart"
becomes a token of that type. A quotation that opens like a GitHub alert gets the kind of callout in its `meta`.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.token import Token

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import charts, figures, fitting
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.pipe_tables import cells_of, is_rule
from brain.toolkit.formats.text import direction, pin_if_rtl, pin_numbers

MOST_TILES = 12
_ALERT = re.compile(r"\[!(note|info|important|tip|warning|caution)\]\s*", re.IGNORECASE)


class Tile(NamedTuple):
    value: str
    label: str
    note: str = ""


def words(token: Token) -> str:
    """An inline token's text."""
    shown = (child for child in token.children or () if child.tag == "br" or child.type in ("text", "code_inline"))
    return "".join("\n" if child.tag == "br" else child.content for child in shown)


def runs_right_to_left(tokens: list[Token]) -> bool:
    return direction(" ".join(words(token) for token in tokens if token.type == "inline")) == "rtl"


def components(tokens: list[Token]) -> list[Token]:
    """A second pass changes nothing."""
    rtl = runs_right_to_left(tokens)
    charted = any(token.type == "fence" for token in tokens)
    mark = figures.decimal_mark("\n".join(token.content for token in tokens)) if charted else "."
    found = list(_found(iter(tokens), rtl, mark))
    for index, token in enumerate(found):
        if token.type == "blockquote_open" and found[index + 1].type == "paragraph_open":
            _mark_callout(token, found[index + 2])
        elif token.type in ("bullet_list_open", "ordered_list_open") and token.level <= 1:
            _mark_list(found, index)
    return found


def _found(stream: Iterator[Token], rtl: bool, mark: str) -> Iterator[Token]:
    for token in stream:
        name, _, kind = " ".join(token.info.lower().split()).partition(" ") if token.type == "fence" else ("", "", "")
        if token.type == "table_open":
            yield _grid(list(itertools.takewhile(lambda inner: inner.type != "table_close", stream)), rtl)
        elif name == "tiles":
            yield Token("tiles", "", 0, level=token.level, meta={"tiles": _tiles(token.content)})
        elif name == "chart" and (kind in charts.KINDS or "|" in token.content):
            if (kind := {"doughnut": "donut", "": "column"}.get(kind, kind)) not in charts.KINDS:
                raise Problem(f"A chart block begins ```chart KIND, with one of: {', '.join(charts.KINDS)}.")
            chart = charts.from_table(kind, token.content, mark)
            yield Token("chart", "", 0, level=token.level, meta={"chart": chart})
        else:
            yield _with_pinned_numbers(token, rtl) if token.type == "inline" else token


def _with_pinned_numbers(inline: Token, rtl: bool) -> Token:
    way = direction(words(inline))
    for child in inline.children or ():
        if child.type == "text" and (way == "rtl" or (rtl and not way)):
            child.content = pin_numbers(child.content)
    return inline


def _grid(tokens: list[Token], rtl: bool) -> Token:
    rows: list[list[Token]] = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_with_pinned_numbers(token, False))
    sides = [str(token.attrs.get("style", "")).partition(":")[2] for token in tokens if token.type == "th_open"]
    bold = [any(cell.content.startswith("**") for cell in row) for row in rows]
    # A picture has no words, but its cell is not empty.
    texts = [[words(cell).strip() or (" " * 8 if cell.content else "") for cell in row] for row in rows]
    meta = {"table": Table(texts, sides, rtl, bold), "rows": rows}
    return Token("grid", "", 0, level=tokens[0].level - 1, meta=meta)


def _tiles(text: str) -> list[Tile]:
    rows = [cells_of(line) for line in text.splitlines() if line.strip() and not is_rule(line)]
    if not 0 < len(rows) <= MOST_TILES or any(not 2 <= len(row) <= 3 for row in rows):
        raise Problem(f"A tiles block has up to {MOST_TILES} lines such as: $1.2M | Revenue | 8% above plan.")
    texts = [[cell.replace("\\|", "|").removeprefix("**").removesuffix("**") for cell in row] for row in rows]
    return [Tile(*map(pin_if_rtl, row)) for row in texts]


def tiles_across(count: int) -> int:
    """As many as leave the last row fullest."""
    return count if count <= 4 else min((4, 3), key=lambda across: -count % across)


def tile_size(tiles: list[Tile], width: float) -> float:
    """The font size, in points, at which each value has one line."""
    room = width / tiles_across(len(tiles)) - 30
    return max(10, min(18, int(room / max(1, *(fitting.ems(tile.value) * 1.2 for tile in tiles)))))


def _mark_callout(opening: Token, inline: Token) -> None:
    children = inline.children or []
    if children and children[0].type == "text" and (alert := _ALERT.match(children[0].content)):
        opening.meta["callout"] = alert[1].lower()
        children[0].content = children[0].content[alert.end() :]
        if not children[0].content:
            alone_in_its_line = len(children) > 1 and children[1].tag == "br"
            del children[: 2 if alone_in_its_line else 1]


def _mark_list(tokens: list[Token], start: int) -> None:
    """Its items all run one way, so that their bullets line up."""
    end = next(index for index in range(start + 1, len(tokens)) if tokens[index].level == tokens[start].level)
    way = "rtl" if runs_right_to_left(tokens[start:end]) else "ltr"
    for token in tokens[start:end]:
        token.meta["way"] = way


def direction_of(token: Token) -> str:
    """The direction of an inline token's paragraph, or "" if it has no letters."""
    return token.meta.get("way") or direction(words(token))
