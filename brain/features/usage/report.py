"""Adds up usage by day, model and job."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from functools import partial

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, phrase, shorten
from brain.core.base.translatable import Translatable
from brain.core.store.database import Tx
from brain.features.usage import rows
from brain.features.usage.budget import money
from brain.features.usage.rows import Total

MOST_DAYS = 3660
MOST_LISTED = 6
_LAST_DAYS = {"today": 1, "day": 1, "": 7, "week": 7, "month": 30, "year": 365, "all": MOST_DAYS}


@dataclass
class Report:
    first: date
    last: date
    total: Total = field(default_factory=Total)
    days: dict[date, Total] = field(default_factory=partial(defaultdict, Total))
    models: dict[str, Total] = field(default_factory=partial(defaultdict, Total))
    jobs: dict[str, Total] = field(default_factory=partial(defaultdict, Total))

    @property
    def period(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    def describe(self, most: int = MOST_LISTED) -> Markdown:
        total = self.total
        lines: list[str] = [phrase("**{period}**: {total}", period=self.period, total=describe(total))]
        counts = {name: f"{getattr(total, name):,}" for name in ("input", "output", "cache_read", "cache_write")}
        lines.append(phrase("Read {input} (cached {cache_read}, to cache {cache_write}), wrote {output}.", **counts))
        if total.unpriced:
            lines.append(phrase("Calls with no known price, which the cost leaves out: {count}.", count=total.unpriced))
        for title, totals in ((phrase("**By model**"), self.models), (phrase("**By job**"), self.jobs)):
            listed = (phrase("- {name}: {sum}", name=name, sum=describe(of)) for name, of in largest(totals, most))
            lines += ["", title, *listed] if totals else []
        return Markdown("\n".join(lines))


def describe(total: Total) -> Markdown:
    cost = phrase("no known price") if total.calls and total.unpriced == total.calls else money(total.cost)
    return phrase("{cost}, {tokens} tokens, calls: {calls}", cost=cost, tokens=brief(total.tokens), calls=total.calls)


def brief(count: float) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 1e4 else f"{count:,.0f}"


def largest(totals: dict[str, Total], most: int) -> list[tuple[str, Total]]:
    """The dearest first, with the rest as one."""
    ranked = sorted(totals.items(), key=lambda item: (-item[1].cost, -item[1].tokens))
    if len(ranked) <= most:
        return ranked
    rest = sum((total for _, total in ranked[most - 1 :]), Total())
    return [*ranked[: most - 1], (f"{len(ranked) - most + 1} others", rest)]


def read_period(text: str, today: date) -> tuple[date, date]:
    words = " ".join(text.lower().replace("_", " ").split())
    if words == "yesterday":
        return today - timedelta(1), today - timedelta(1)
    if words == "this week":
        return today - timedelta(today.weekday()), today
    if words in ("this month", "this year"):
        return today.replace(month=1 if "year" in words else today.month, day=1), today
    if words == "last month":
        words = f"{today.replace(day=1) - timedelta(1):%Y-%m}"
    counted = re.fullmatch(r"(?:last |past )?(\d{1,3}) ?(?:d|days?)?", words)
    if days := int(counted[1]) if counted else _LAST_DAYS.get(re.sub("^(last|past) | time$", "", words), 0):
        return today - timedelta(days - 1), today
    try:
        if not re.fullmatch(r"2\d{3}-\d\d", words):
            return date.fromisoformat(words), min(date.fromisoformat(words), date.max - timedelta(2))
        first = date.fromisoformat(f"{words}-01")
        return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
    except ValueError:
        why = Translatable(
            '"{text}" is not a period. Use today, yesterday, week, month, year, all, a number of days, 2027-01 or '
            "2027-01-31.",
            text=shorten(text, 40),
        )
        raise Problem(why) from None


def gather(tx: Tx, zone: tzinfo, period: str) -> Report:
    report = Report(*read_period(period, datetime.fromtimestamp(tx.now, zone).date()))
    if (report.last - report.first).days == MOST_DAYS - 1:
        report.first = datetime.fromtimestamp(rows.first_at(tx), zone).date()
    for offset in range((report.last - report.first).days + 1):
        day = report.first + timedelta(offset)
        bounds = (datetime.combine(day + timedelta(later), time(), zone).timestamp() for later in (0, 1))
        for model, job, part in rows.by_model_and_job(tx, *bounds):
            report.total += part
            report.days[day] += part
            report.models[model] += part
            report.jobs[job] += part
    return report
