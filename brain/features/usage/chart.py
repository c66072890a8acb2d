"""Draws usage for a phone's screen: one narrow column, in large type. It runs only in a worker."""

import math
import unicodedata
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from brain.features.usage.budget import money
from brain.features.usage.report import MOST_LISTED, Report, brief, largest
from brain.features.usage.rows import Total

WIDTH, MARGIN, PLOT, ROW = 900, 48, 300, 84
MOST_BARS = 31
INK, FAINT, LINE, BAR, OVER = "#1c2330", "#5d6778", "#e1e5ec", "#2f6fde", "#d9541e"


class Chart:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._by_cost = report.total.cost > 0
        self._label: Callable[[float], str] = money if self._by_cost else brief
        self._image = Image.new("RGB", (WIDTH, 2400), "white")
        self._pen = ImageDraw.Draw(self._image)
        self._top = MARGIN

    def _size(self, total: Total) -> float:
        return total.cost if self._by_cost else total.tokens

    def _write(self, x: float, y: float, text: str, size: int = 32, colour: str = INK, anchor: str = "la") -> None:
        self._pen.text((x, y), text, colour, ImageFont.load_default(size), anchor)

    def _heading(self, text: str) -> None:
        self._write(MARGIN, self._top + 30, text, 38)
        self._top += 92

    def title(self) -> None:
        total = self._label(self._size(self._report.total))
        self._write(MARGIN, self._top, total if self._by_cost else f"{total} tokens", 68)
        self._write(MARGIN, self._top + 84, self._report.period, 32, FAINT)
        self._top += 130

    def days(self, cap: float) -> None:
        report = self._report
        count = (report.last - report.first).days + 1
        span = math.ceil(count / MOST_BARS)
        sizes = [0.0] * math.ceil(count / span)
        for day, total in report.days.items():
            sizes[(day - report.first).days // span] += self._size(total)
        self._heading("By day" if span == 1 else f"By {span} days")
        cap = cap if self._by_cost and span == 1 else math.inf
        highest, slot = max(sizes) or 1, (WIDTH - 2 * MARGIN) / len(sizes)
        floor = self._top + 40 + PLOT
        self._pen.line((MARGIN, floor, WIDTH - MARGIN, floor), LINE, 3)
        for place, size in enumerate(sizes):
            middle, top = MARGIN + (place + 0.5) * slot, floor - max(PLOT * size / highest, 3)
            inside = min(max(middle, MARGIN + 30), WIDTH - MARGIN - 30)
            if size:
                box = (middle - slot * 0.38, top, middle + slot * 0.38, floor)
                self._pen.rectangle(box, OVER if size >= cap else BAR)
            if size and (len(sizes) <= 7 or place == sizes.index(highest)):
                self._write(inside, top - 8, self._label(size), 28, anchor="md")
            if (len(sizes) - 1 - place) % math.ceil(len(sizes) / 7) == 0:
                day = report.first + timedelta(place * span)
                dated = f"{day.day} {day:%b}" if count < 366 else f"{day:%m/%y}"
                self._write(inside, floor + 12, f"{day:%a} {day.day}" if count <= 7 else dated, 28, FAINT, "ma")
        if max(sizes) >= cap:
            self._write(WIDTH - MARGIN, self._top - 54, f"at or over the {money(cap)} cap", 28, OVER, "ra")
        self._top = floor + 56

    def shares(self, heading: str, totals: dict[str, Total]) -> None:
        self._heading(heading)
        rows = largest(totals, MOST_LISTED)
        highest = max(self._size(total) for _, total in rows) or 1
        for place, (name, total) in enumerate(rows, 1):
            priced = total.cost or not self._by_cost
            value = self._label(self._size(total)) if priced else f"{brief(total.tokens)} tokens"
            self._write(MARGIN, self._top, _drawable(name) or f"Number {place} in the list")
            self._write(WIDTH - MARGIN, self._top, value, anchor="ra")
            for share, colour in ((1, LINE), (self._size(total) / highest, BAR)):
                if share:
                    end = MARGIN + share * (WIDTH - 2 * MARGIN)
                    self._pen.rectangle((MARGIN, self._top + 46, end, self._top + 62), colour)
            self._top += ROW

    def save(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        self._image.crop((0, 0, WIDTH, self._top + MARGIN // 2)).save(path, "PNG")


def _drawable(name: str) -> str:
    """Pillow's own font has Latin letters only. The message beside the chart has every name in full."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if c.isascii() or c.isalnum())
    if not letters.isascii():
        return ""
    return letters if len(letters) <= 34 else f"{letters[:15]}...{letters[-16:]}"


def draw(report: Report, cap: float, path: Path) -> None:
    chart = Chart(report)
    chart.title()
    if report.first != report.last:
        chart.days(cap)
    chart.shares("By model", report.models)
    chart.shares("By job", report.jobs)
    chart.save(path)
