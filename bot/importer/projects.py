"""projects.json and procedures.json, which become one Markdown file for each."""

import re
from collections.abc import Iterator

from pydantic import AliasChoices, Field

from bot.importer import files
from bot.importer.run import Run, item
from bot.importer.source import Record, Unusable, checked
from brain.core.base.home import write_atomically
from brain.features.projects import procedures, projects
from brain.toolkit.pages import LONGEST_TEXT, Page, Shelf, slug


class _File(Record):
    path: str


class _Saved(Record):
    id: str
    title: str = ""
    text: str = Field("", validation_alias=AliasChoices("instructions", "prompt"))
    icon: str = ""
    mode: str = ""
    project: str = Field("", alias="projectId")
    files: list[_File] = Field(default_factory=list)
    directories: list[str] = Field(default_factory=list)


def uploads_of(kind: str, identifier: str) -> str:
    return f"uploads/{kind}-{re.sub(r'[^A-Za-z0-9._-]', '_', identifier)}"


def bring(run: Run) -> None:
    for saved in _read(run, "brain/projects.json"):
        with run.attempt(f"Project {saved.title}"):
            own = uploads_of("project", saved.id)
            others = [file.path for file in saved.files if not (files.name_of(run, file.path) or "").startswith(own)]
            page = _add(run, projects.shelf(run.home), saved, others, {"icon": saved.icon})
            run.projects[saved.id], run.folders[own] = page.id, projects.folder(run.home, page)
    for saved in _read(run, "brain/procedures.json"):
        with run.attempt(f"Procedure {saved.title}"):
            markers = {"icon": saved.icon, "mode": saved.mode, "project": run.projects.get(saved.project, "")}
            _add(run, procedures.shelf(run.home), saved, [file.path for file in saved.files], markers)


def _read(run: Run, name: str) -> Iterator[_Saved]:
    rows = []
    with run.attempt(name):
        if not isinstance(found := run.source.json(name) if run.source.has(name) else [], list):
            raise Unusable("Damaged: it holds no list.")
        rows = found
    for number, row in enumerate(rows, 1):
        with run.attempt(f"{name}, entry {number}"):
            yield checked(_Saved, row)


def _add(run: Run, shelf: Shelf, saved: _Saved, paths: list[str], markers: dict[str, str]) -> Page:
    what, key = f"{shelf.noun.title()}s", item(shelf.noun, saved.id)
    named = [f"- {files.moved(run, path)}" for path in (*paths, *saved.directories)]
    lines = [saved.text, "\nIts files and folders:", *named] if named else [saved.text]
    text = files.instruction(run, "\n".join(lines).strip())
    title = " ".join(run.secrets.mask(saved.title).split())[:100]
    title = title if slug(title) else f"{title} Untitled".strip()
    if key in run.known:
        name, version = run.known[key]
        if version != item(saved.text):
            run.leave(f"{shelf.noun.title()} {title}", "Changed in Wolffish since it was imported. Edit it here.")
        run.count(what, new=False)
        return Page(shelf.folder / f"{name}.md", title)
    if len(text) > LONGEST_TEXT:
        raise Unusable(f"Its text has over {LONGEST_TEXT:,} characters. Shorten it in Wolffish.")
    for free in files.names_for(title):
        if not (page := shelf.named(free)) or page.text == text:
            break
    run.count(what, new=not page)
    if not page:
        page = Page(shelf.new(free).path, free, text, markers)
        if free != title:
            run.notes.append(f'You have another {shelf.noun} "{title}", so Wolffish\'s is "{free}".')
        if run.for_real:
            write_atomically(page.path, run.secrets.mask(shelf.render(page)))
    run.done(key, [page.id, item(saved.text)])
    return page
