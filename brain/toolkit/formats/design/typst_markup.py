"""A document as Typst source. Every word goes in as a string literal, so none can be taken for markup or code."""

import re
from pathlib import Path

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.design.components import Tile, tile_size, tiles_across, words
from brain.toolkit.formats.design.document import Document, Head, cover_size
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.text import direction, pin_if_rtl

DEEPEST = 24
WRAPPED_LINE = 66  # a paragraph with a line this long was wrapped by an editor; shorter lines are an address or a verse
SMALLEST = 5.5
_WRAPPERS = {"strong": "strong", "em": "emph", "s": "strike", "blockquote": "quoted"}
_TAGS = {"sup": "super", "sub": "sub", "ins": "underline", "del": "strike", "s": "strike", "b": "strong", "i": "emph"}
# A page break is refused inside a list or a table. With one column, this does the same.
_BREAKS = {"br": "#linebreak()", "pagebreak": "#colbreak()"}
_LEAVES = ("inline", "fence", "code_block", "grid", "tiles", "chart")
_LINKS = ("http://", "https://", "mailto:", "tel:")
# No taller than most of a page, and no wider than its place.
_PICTURE = "layout(room => image({}, alt: {}, width: calc.min(room.width, {}pt, 0.6 * paper.at(1) * {:f})))"


def literal(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


def directed(source: str, text: str) -> str:
    """Content whose letters run their own way, wherever it is aligned. Figures run left to right."""
    return f"[#text(dir: {direction(text) or 'ltr'})[{source}]]"


def plain(text: str) -> str:
    return directed(f"#{literal(pin_if_rtl(text))}", text)


def _words(node: Node) -> str:
    return "".join(part.content for part in node.walk() if part.type == "text")


def _bulk(token: Token) -> int:
    """About how many letters would take its room. What might not fit a page must be free to break, or it is cut."""
    if token.meta.keys() & {"table", "tiles", "chart"} or any(child.type == "image" for child in token.children or ()):
        return 2000
    return len(token.content) + 80 * (token.content.count("<br") + token.content.count("\n"))


def _flag(value: object) -> str:
    return "true" if value else "false"


class Converter:
    """Pictures are written to `folder`, the only one that Typst reads."""

    def __init__(self, document: Document, folder: Path) -> None:
        self._document, self._folder = document, folder
        self._keep_breaks = False
        self._notes: dict[int, Node] = {}
        self._cited: set[int] = set()
        self._pictures: dict[str, tuple[str, int, int] | None] = {}
        self._labels = {id(inline): f"<part{n}>" for n, (_, inline) in enumerate(document.contents())}
        self._files, self._parties = 0, document.layout == "invoice"

    def source(self) -> str:
        document = self._document
        if any(token.level > DEEPEST for token in document.body):
            raise Problem(f"Lists and quotes are nested more than {DEEPEST // 2} deep. Flatten them.")
        root = Node(document.body)
        self._notes = {note.meta["id"]: note for note in root.walk() if note.type == "footnote"}
        return (self._head(document.head) if document.head else "") + self._inside(root)

    def _head(self, head: Head) -> str:
        title, subtitle = self._inline(head.title), self._inline(head.subtitle) if head.subtitle else "none"
        logo = "none"
        if head.logo and (stored := self._stored(head.logo)):
            logo = f"image({stored[0]}, height: {min(16, 55 * stored[2] / stored[1]):f}mm)"
        if self._document.layout != "report":
            return f"#masthead({title}, {subtitle}, {logo})"
        parts = self._document.contents()
        entries = "".join(f"({depth}, {self._labels[id(name)]}, {plain(words(name))})," for depth, name in parts)
        return f"#cover({title}, {cover_size(head)}pt, {subtitle}, {logo}, ({entries}))"

    def _inline(self, token: Token) -> str:
        return directed(self._node(Node([token]).children[0]), words(token))

    def _inside(self, node: Node) -> str:
        """A tag without its partner stays text."""
        parts, opened = list[str](), list[tuple[str, int]]()
        for child in node.children:
            tag = child.tag if child.type == "html_inline" else ""
            if opened and tag == f"/{opened[-1][0]}":
                parts[opened.pop()[1]] = f"#{_TAGS[tag[1:]]}["
                parts.append("]")
            else:
                if tag in _TAGS:
                    opened.append((tag, len(parts)))
                parts.append(self._node(child))
        return "".join(parts)

    def _node(self, node: Node) -> str:
        source = self._bare(node)
        turns = node.type in ("paragraph", "heading", "bullet_list", "ordered_list", "blockquote")
        # An item's text follows its list, so that it stays beside its bullet.
        if turns and not node.hidden and (way := direction(_words(node))):
            return f"#[#set text(dir: {way});{source}]"
        return source

    def _bare(self, node: Node) -> str:
        match node.type:
            case "text":
                return f"#{literal(node.content)}"
            case "html_inline":
                return _BREAKS.get(node.tag) or f"#{literal(node.content)}"
            case "footnote_ref":
                return self._footnote(node.meta["id"])
            case "footnote_block":
                return ""
            case "inline":
                self._keep_breaks = all(len(line) < WRAPPED_LINE for line in node.content.split("\n")[:-1])
                self._keep_breaks |= self._document.layout in ("letter", "invoice")
                return self._inside(node)
            case "softbreak" | "hardbreak":
                return "#linebreak()" if self._keep_breaks or node.type == "hardbreak" else '#" "'
            case "paragraph":
                return self._inside(node) if node.hidden else f"#parbreak(){self._inside(node)}#parbreak()"
            case "heading":
                label = self._labels.get(id(node.children[0].token), "")
                return f"#heading(level: {node.tag[1]})[{self._inside(node)}]{label}"
            case "code_inline":
                return f"#raw({literal(node.content)})"
            case "fence" | "code_block":
                language = literal(next(iter(node.info.split()), "txt"))
                return f"#raw({literal(node.content.rstrip())}, block: true, lang: {language})"
            case "bullet_list" | "ordered_list":
                items = "".join(f"[{self._inside(item)}]," for item in node.children)
                start = node.attrs.get("start", 1)
                return f"#list({items})" if node.type == "bullet_list" else f"#enum(start: {start}, {items})"
            case "link" if (address := str(node.attrs["href"])).lower().startswith(_LINKS):
                return f"#link({literal(address)})[{self._inside(node)}]"
            case "image":
                return self._image(node)
            case "grid":
                return self._table(node.meta["table"], node.meta["rows"])
            case "tiles":
                return self._tiles(node.meta["tiles"])
            case "chart":
                return self._chart(node.meta["chart"])
            case "blockquote" if "callout" in node.meta:
                colour = literal(self._document.theme.callout(node.meta["callout"]))
                long = sum(_bulk(part.token) + 80 for part in node.walk() if part.token and part.type in _LEAVES) > 2000
                return f"#callout(rgb({colour}), {_flag(long)})[{self._inside(node)}]"
            case "hr":
                return "#rule"
            case kind if kind in _WRAPPERS:
                return f"#{_WRAPPERS[kind]}[{self._inside(node)}]"
        return self._inside(node)

    def _footnote(self, number: int) -> str:
        if number in self._cited:
            return f"#footnote(<note{number}>)"
        self._cited.add(number)
        lines = (self._node(part) for part in self._notes[number].walk() if part.type == "inline")
        return f"#footnote[{'#linebreak()'.join(lines)}]<note{number}>"

    def _file(self, data: bytes, ending: str = "") -> str:
        self._files += 1
        (self._folder / (name := f"picture-{self._files}{ending}")).write_bytes(data)
        return literal(name)

    def _stored(self, address: str) -> tuple[str, int, int] | None:
        if address not in self._pictures:
            loaded = self._document.load(address)
            self._pictures[address] = loaded and (self._file(loaded[0]), *loaded[1:])
        return self._pictures[address]

    def _image(self, node: Node) -> str:
        if not (stored := self._stored(str(node.attrs["src"]))):
            return f"#{literal(f'[Image: {node.content}]')}"
        name, width, height = stored
        shown = _PICTURE.format(name, literal(node.content), width * 0.75, width / height)
        alone = node.parent is not None and len(node.parent.children) == 1
        caption = f"[{self._inside(node)}]" if node.children else "none"
        return f"#figure({shown}, caption: {caption})" if alone else f"#box({shown})"

    def _chart(self, chart: Chart) -> str:
        drawn = self._document.draw(chart, "svg")
        width = f"calc.min(room.width, 520pt, 0.75 * paper.at(1) * {drawn.width / drawn.height:f})"
        shown = f"image({self._file(drawn.data, '.svg')}, alt: {literal(chart.description())}, width: {width})"
        return f"#figure(layout(room => {shown}))"

    def _tiles(self, tiles: list[Tile]) -> str:
        each = "".join(f"({', '.join(plain(text) if text else 'none' for text in tile)})," for tile in tiles)
        return f"#tiles({tiles_across(len(tiles))}, {tile_size(tiles, self._document.look.width)}pt, {each})"

    def _table(self, table: Table, rows: list[list[Token]]) -> str:
        cells = [list(map(self._inline, row)) for row in rows]
        if self._parties:
            self._parties = False
            return f"#parties(({''.join(f'{name},' for name in cells[0])}), {', '.join(cells[1])})"
        widths, size = table.fit(self._document.look.width, 9.5, SMALLEST)
        if size <= 6.5 and not self._document.look.landscape:
            self._document.notes.append(f"A table of {len(widths)} columns has tiny letters. Use landscape.")
        parts = [f"table.header({''.join(f'head({cell}),' for cell in cells[0])})"] if table.headed else []
        for index, row in enumerate(cells[1:], 1):
            maker = "total" if index in table.totals else "table.cell"
            if index in table.closing:
                label = row[table.label_column(index)]
                parts += [f"{maker}(colspan: {len(row) - 1}, align: end, {label})", f"{maker}({row[-1]})"]
            else:
                parts += [f"total({cell})" for cell in row] if index in table.totals else row
        longest = [max(map(_bulk, row)) for row in rows]
        short, tall = len(rows) <= 8 and sum(longest) < 500, max(longest) * len(widths) > 1500
        shape = f"({''.join(f'{width:f}fr,' for width in widths)}), ({', '.join(table.sides)},), {size}pt"
        way = "rtl" if table.rtl else "ltr"
        return f"#[#set text(dir: {way});#tabled({shape}, {_flag(short)}, {_flag(tall)}, {', '.join(parts)})]"
