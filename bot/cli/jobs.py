import json
import time
from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import click

from brain.core.base.home import Home
from brain.core.base.settings import Settings, owner_zone
from brain.core.safety.invisible import spelled_out
from brain.core.store.database import Tx
from brain.features.schedule import heartbeat, jobs, reports, run_rows
from brain.features.schedule.job import Job
from brain.features.schedule.timing import show
from brain.toolkit.journal import in_journal


@click.command("jobs")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="One JSON object on each line.")
def command(file: Path | None, as_json: bool) -> None:
    """List the jobs in heartbeat.md, or in FILE. Fails if a line cannot be read."""
    home = Home.from_environment()
    zone, path = owner_zone(Settings(home)), file or home.heartbeat
    found = list(heartbeat.read(heartbeat.load(path).text))
    listed = [one.job for one in found if isinstance(one, heartbeat.Placed)]
    for job, facts in in_journal(home, lambda tx: list(_with_facts(tx, listed, zone))):
        own, at = job.zone_or(zone), facts["next"]
        if as_json:
            facts["next"] = at and datetime.fromtimestamp(at, own).isoformat(timespec="seconds")
            click.echo(json.dumps(vars(job) | facts | {"zone": str(own), "reminder": bool(job.literal)}))
        else:
            upcoming = f"next {show(at, own)} {own}" if at else ""
            when = "paused" if facts["paused"] else upcoming
            columns = (f"{facts['id'] or 'new':>3}", job.heading, job.title, when, facts["last"])
            click.echo(spelled_out("  ".join(filter(None, columns))))
    if not found and not as_json:
        click.echo(f"Nothing is scheduled. Ask in a chat, or write jobs in {path}.")
    if faults := [one for one in found if isinstance(one, heartbeat.Fault)]:
        lines = (f"{path.name}, line {fault.line}, {fault.text}: {fault.why}" for fault in faults)
        raise click.ClickException(spelled_out("\n".join(lines)))


def _with_facts(tx: Tx, listed: list[Job], zone: tzinfo) -> Iterator[tuple[Job, dict[str, Any]]]:
    """A job that no server has read yet has no number."""
    rows: dict[Job, list[jobs.Stored]] = {}
    for row in jobs.soonest(tx)[0]:
        rows.setdefault(row.spec, []).append(row)
    for job in listed:
        if not rows.get(job):
            first = job.schedule.first(time.time(), job.zone_or(zone))
            yield job, {"id": None, "next": first, "paused": False, "last": ""}
            continue
        row = rows[job].pop(0)
        last = "".join(reports.outcome(tx, run) for run in run_rows.of_job(tx, row.id, 1))
        yield job, {"id": row.id, "next": row.next_at, "paused": bool(row.paused), "last": last}
