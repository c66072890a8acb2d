"""A rich message as text. Apps send pasted or forwarded formatted text so, with no `text` field at all."""

from collections.abc import Iterator
from typing import Any

from channels.telegram.api import Json


def text(blocks: list[Json]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def parts(node: Any) -> Iterator[Json]:
    """Every block and piece of text that has a type, however deep."""
    if isinstance(node, dict):
        if "type" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from parts(child)


def _block(block: Json) -> str:
    """A kind that is not named here still gives whatever words it has."""
    match block.get("type"):
        case "heading":
            body = f"{'#' * block.get('size', 1)} {_words(block)}"
        case "pre":
            body = f"```{block.get('language', '')}\n{_words(block)}\n```"
        case "list":
            body = "\n".join(map(_item, block["items"]))
        case "table":
            body = "\n".join(_row(row) for row in block["cells"])
        case "divider":
            body = "---"
        case "map":
            body = f"[Location: {block['location']['latitude']}, {block['location']['longitude']}]"
        case "buttons":
            body = " ".join(f"[{_words(button)}]" for button in block["buttons"])
        case _:
            body = _words(block) or text(block.get("blocks", []))
    caption = block.get("caption")
    credit = caption.get("credit") if isinstance(caption, dict) else block.get("credit")
    whole = "\n".join(filter(None, [_words(block.get("summary")), body, _words(caption), _words(credit)]))
    return "> " + whole.replace("\n", "\n> ") if block.get("type", "").endswith("quote") else whole


def _item(item: Json) -> str:
    box = ("[x] " if item.get("is_checked") else "[ ] ") if item.get("has_checkbox") else ""
    lines = "\n".join(filter(None, map(_block, item["blocks"])))
    return f"{item.get('label') or '-'} {box}" + lines.replace("\n", "\n  ")


def _row(cells: list[Json]) -> str:
    """A cell that spans columns is followed by empty ones, so that the rest stay under their headings."""
    written = (_words(cell).replace("\n", " ") + " |" * (cell.get("colspan", 1) - 1) for cell in cells)
    return f"| {' | '.join(written)} |"


def _words(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_words, node))
    if not isinstance(node, dict):
        return node or ""
    words = _words(node.get("text") or node.get("button") or node.get("expression") or node.get("alternative_text"))
    if node.get("url", words) != words:
        return f"{words} ({node['url']})"
    # Without their marks, these would say something else.
    marks = {"strikethrough": "~~{}~~", "superscript": "^{}", "subscript": "_{}"}
    return marks.get(node.get("type", ""), "{}").format(words)
