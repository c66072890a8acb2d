"""The command's side: it gets the rows from a brain, and lays them out for a bug report."""

import contextlib
import importlib.metadata
import json
import platform
from typing import Any

from bot.operations.doctor.live.rows import Row, cause
from bot.operations.health import LIVE_SOCKET
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.features.usage.budget import money
from channels.terminal import wire

Report = dict[str, Any]


async def from_server(home: Home, wait: int) -> Report | None:
    """None when no server is running."""
    try:
        reader, writer = await wire.connect(home.root / LIVE_SOCKET)
    except OSError:
        return None
    with contextlib.closing(writer):
        wire.write(writer, "examine", wait=wait)
        if not (line := await reader.readline()):
            raise Problem("The server stopped, or failed at the checks. See `wolfeel logs`.")
    return {name: value for name, value in json.loads(line).items() if name != "type"}


def not_started(problem: Problem) -> Report:
    row = Row("Wolfeel", "start", "failed", f"{cause(problem)}; `wolfeel doctor` says more")
    return {"rows": [row._asdict()], "server": False, "calls": 0, "paid_calls": 0, "unpriced_calls": 0, "cost": 0}


def failures(report: Report) -> int:
    return sum(row["result"] == "failed" for row in report["rows"])


def as_markdown(report: Report) -> str:
    lines = [("Part", "Check", "Result", "Seconds", "Detail")]
    for row in (Row(**fields) for fields in report["rows"]):
        result = row.result.upper() if row.result == "failed" else row.result
        lines.append((row.part, row.check, result, "" if row.seconds is None else f"{row.seconds:.1f}", row.detail))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
    table.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
    head = (
        f"Wolfeel {importlib.metadata.version('wolfeel')}, Python {platform.python_version()}, {platform.system()} "
        f"{platform.machine()}, {'through the running server' if report['server'] else 'with no server running'}"
    )
    count = failures(report)
    ending = f"{count} failed. `wolfeel logs` has the whole errors, which may be private." if count else "None failed."
    return "\n\n".join([head, "\n".join(table), f"{_spent(report)}\n{ending}"])


def _spent(report: Report) -> str:
    calls, paid, unpriced = report["calls"], report["paid_calls"], report["unpriced_calls"]
    if not paid:
        return f"Model calls: {calls}, none of them paid." if calls else "Model calls: 0."
    costing = "costing over" if unpriced else "costing"
    cost = "at no known price" if unpriced == paid else f"{costing} {money(report['cost'])}"
    share = "all" if paid == calls else paid
    return f"Model calls: {calls}, {share} of them paid, {cost}. They count towards today's budget."
