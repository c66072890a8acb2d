"""heartbeat.md. Each job counts from the import, so none has missed a run."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace

from bot.importer import files
from bot.importer.run import Run, item
from brain.core.base.home import stamp
from brain.core.base.settings import owner_zone
from brain.features.schedule import heartbeat
from brain.features.schedule.heartbeat import Fault, Placed
from brain.features.schedule.job import Job

NAME = "brain/brainstem/heartbeat.md"
_COMMENT = re.compile(r"<!--((?:(?!<!--).)*?)-->", re.S)
_SENDS = re.compile(r"\b(?:telegram|whatsapp)_send")


def bring(run: Run) -> None:
    if not run.source.has(NAME):
        return
    with run.attempt(NAME):
        wanted = dict(_wanted(run, run.source.text(NAME)))
        path = run.home.heartbeat
        while True:  # A running server may save the file meanwhile.
            stamped, file = stamp(path), heartbeat.load(path)
            shown = f"{file.text}\n" + "\n".join(f"# Off\n{inner}" for inner in _COMMENT.findall(file.text))
            have = {_key(one.job) for one in heartbeat.read(shown) if isinstance(one, Placed)} | run.known.keys()
            new = {job: is_on for job, is_on in wanted.items() if _key(job) not in have}
            text = file.text
            for job, is_on in new.items():
                text = heartbeat.append(text, job) if is_on else f"{text}\n<!--\n{heartbeat.render(job)}-->\n"
            if stamp(path) == stamped:
                break
        if new and run.for_real:
            heartbeat.save(path, file._replace(text=text))
        for job, is_on in wanted.items():
            run.count("Jobs" if is_on else "Jobs that are switched off", new=job in new)
            run.done(_key(job))
            if is_on and job in new:
                _announce(run, job)


def _key(job: Job) -> str:
    return item("job", job.heading, job.instruction.split())


def _announce(run: Run, job: Job) -> None:
    run.notes.append(f"Job {job.heading}: {job.title}")
    if _SENDS.search(job.instruction):
        run.notes.append(f"Job {job.heading} names a send tool. Here a job's result reaches your chat by itself.")


def _wanted(run: Run, text: str) -> Iterator[tuple[Job, bool]]:
    """Each job, and whether it is switched on."""
    zone = owner_zone(run.settings)
    for one in heartbeat.read(text):
        if isinstance(one, Fault):
            run.leave(f"{NAME}, line {one.line}", one.why)
        elif one.job.schedule.moment and (one.job.schedule.first(0, one.job.zone_or(zone)) or 0) < time.time():
            run.leave(f"Job {one.job.heading}: {_adapted(run, one.job).title}", "Its time has passed.")
        else:
            yield _adapted(run, one.job), True
    for inner in _COMMENT.findall(text):
        found = [one.job for one in heartbeat.read(inner) if isinstance(one, Placed)]
        if len(found) == 1:  # as Wolffish's switch leaves a job
            yield _adapted(run, found[0]), False
        elif found:
            why = "Commented out together, as Wolffish's examples are."
            run.leave(f"{NAME}: {len(found)} jobs in one comment", why)


def _adapted(run: Run, job: Job) -> Job:
    return replace(
        job,
        instruction=files.instruction(run, job.instruction),
        project=run.projects.get(job.project, ""),
        files=tuple(files.moved(run, path) for path in job.files),
        dirs=tuple(files.moved(run, path) for path in job.dirs),
    )
