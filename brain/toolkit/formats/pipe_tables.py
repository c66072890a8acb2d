"""Lines up Markdown's tables, and finds those that would not show as they were meant."""

import itertools
import re
from collections.abc import Iterator

from wcwidth import wcswidth

MOST_FAULTS = 100
_RULE = re.compile(r":?-+:?")
_MARGIN = re.compile(r"[ \t>]*")
Block = list[tuple[int, str]]  # lines, each with its index


def cells_of(line: str) -> list[str]:
    inside = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", inside)]


def is_rule(line: str) -> bool:
    return all(_RULE.fullmatch(cell) for cell in cells_of(line))


def _margin(line: str) -> str:
    """The indent and quotation marks before a row."""
    return line[: found.end()] if (found := _MARGIN.match(line)) else ""


def _blocks(lines: list[str]) -> Iterator[Block]:
    """Runs of lines that have a pipe, outside code, from the header on if there is a rule under one."""
    from brain.toolkit.formats.markdown import PARSER

    code = (token.map for token in PARSER.parse("\n".join(lines)) if token.type in ("fence", "code_block"))
    skipped = {index for span in code if span for index in range(*span)}
    rows = ((index, line[len(_margin(line)) :]) for index, line in enumerate(lines))
    for piped, run in itertools.groupby(rows, lambda row: "|" in row[1] and row[0] not in skipped):
        block = list(run)
        rule = next((n for n, (_, line) in enumerate(block) if n and is_rule(line)), 0) if piped else 0
        if rule or (piped and all(line.startswith("|") for _, line in block)):
            yield block[max(rule - 1, 0) :]


def _faults(block: Block) -> Iterator[str]:
    if len(block) < 2 or not is_rule(block[1][1]):
        yield f"Line {block[0][0] + 1}: the header has no rule under it, such as | --- | --- |, so this is no table."
        return
    wanted = len(cells_of(block[0][1]))
    for index, line in block[1:]:
        if (count := len(cells_of(line))) != wanted:
            cure = ", so the last do not show. A pipe in a cell is written \\|" if count > wanted else ""
            yield f"Line {index + 1}: {count} cells under a header of {wanted}{cure}."


def lint(text: str) -> list[str]:
    return [fault for block in _blocks(re.split(r"\r\n?|\n", text)) for fault in _faults(block)]


def _width(text: str) -> int:
    return shown if (shown := wcswidth(text)) >= 0 else len(text)


def _padded(cell: str, width: int, rule: str) -> str:
    spare = max(width - _width(cell), 0)
    before = 0 if not rule.endswith(":") else spare // 2 if rule.startswith(":") else spare
    return " " * before + cell + " " * (spare - before)


def align(text: str) -> str:
    """All else stays as it is, and so does a table that has a fault."""
    pieces = re.split(r"(\r\n?|\n)", text)
    lines = pieces[::2]
    for block in _blocks(lines):
        if any(_faults(block)):
            continue
        head, rules, *rows = [cells_of(line) for _, line in block]
        # One long cell must not pad every row to its length.
        widths = [min(max(3, *map(_width, column)), 120) for column in zip(head, *rows, strict=True)]
        ruled = [rule[0] + "-" * (width - 2) + rule[-1] for rule, width in zip(rules, widths, strict=True)]
        for (index, _), row in zip(block, (head, ruled, *rows), strict=True):
            pieces[index * 2] = f"{_margin(lines[index])}| {' | '.join(map(_padded, row, widths, rules))} |"
    return "".join(pieces)


def lint_report(text: str) -> str:
    faults = lint(text)
    return "\n".join([f"Faults: {len(faults) or 'none found'}.", *faults[:MOST_FAULTS]])


def format_report(text: str) -> str:
    return align(text) + (f"\n\n[Tables with a fault were left as they are. {lint_report(text)}]" if lint(text) else "")
