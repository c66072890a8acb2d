"""The user's own skills. Wolffish's bundled ones stay behind."""

import hashlib
import os
import shutil
from pathlib import Path

import skills as built_in
from bot.importer import files
from bot.importer.run import Run, item
from bot.importer.source import Unusable
from brain.core.tools.skill_file import read_skill_text

_FOLDER = "brain/cerebellum"
_INSTALLED = ("node_modules", "__pycache__", ".venv", ".git")
_SAME_NAME = (
    "ask automations browser ffmpeg filesystem git github google introspect mcp memes notion "
    "pdf procedures projects secrets shell skills system video workflow"
)
# Each bundled skill, with the folder under skills/ that does its job where there is one.
_COUNTERPARTS = {name: name for name in _SAME_NAME.split()} | {
    "archive": "archives",
    "browser-extension": "",
    "cloudflared": "tunnel",
    "computer-use": "",
    "dataviz": "charts",
    "document": "documents",
    "knowledge": "memory",
    "node": "shell",
    "operating-manual": "introspect",
    "package-manager": "packages",
    "pdf-design": "document_design",
    "python": "shell",
    "speech-to-text": "hearing",
    "spreadsheet": "spreadsheets",
    "text-to-speech": "speaking",
    "utilities": "filesystem",
    "web-design": "web_design",
    "web-search": "web",
}


def bring(run: Run) -> None:
    with run.attempt(_FOLDER):
        for folder, _ in run.source.entries(_FOLDER):
            last = folder.rpartition("/")[2]
            name = last.lstrip(".")
            if name in _COUNTERPARTS and (name != last or not run.source.has(f"{_FOLDER}/.{name}")):
                _bundled(run, name)
            else:
                with run.attempt(folder):
                    _own(run, folder, name or "skill")


def _bundled(run: Run, name: str) -> None:
    ours = _COUNTERPARTS[name]
    if ours and (Path(built_in.__file__).parent / ours / "SKILL.md").exists():
        run.count("Bundled skills that Wolfeel has built in", new=False)
    else:
        run.leave(name, "Skills bundled with Wolffish that have no counterpart in Wolfeel.")


def _own(run: Run, folder: str, name: str) -> None:
    run.source.entries(folder)  # refuses a link
    if not run.source.has(page := f"{folder}/SKILL.md"):
        raise Unusable("It has no SKILL.md.")
    title = read_skill_text(run.source.text(page), Path(page), "").name
    digests = {}
    for file in files.under(run, folder, _INSTALLED):
        with run.attempt(file), run.source.open(file) as opened:
            digests[file.removeprefix(f"{folder}/")] = hashlib.file_digest(opened, "sha256").hexdigest()
    key, target = item("skill", name, digests), run.home.skills / name
    is_off = bool({name, title} & set(run.disabled_skills))
    if key in run.known or _holds(target, digests):
        run.count("Skills", new=False)
    elif is_off or os.path.lexists(target) or os.path.lexists(target.with_name(f".{name}")):
        aside = run.home.files / "wolffish-skills" / name
        for inner in digests:
            files.copy(run, f"{folder}/{inner}", aside / inner)
        why = "was switched off in Wolffish" if is_off else "differs from yours of that name"
        run.notes.append(f"The skill {name} {why}, so it goes to {aside}, where it is not loaded.")
    else:
        run.count("Skills", new=True)
        code = ", with its code" if any("plugin/" in inner for inner in digests) else ""
        run.notes.append(f"The skill {name} is installed{code}.")
        if run.for_real:
            _install(run, folder, list(digests), target)
    run.done(key)


def _holds(target: Path, digests: dict[str, str]) -> bool:
    return all(files.digest_of(target.resolve() / inner) == digest for inner, digest in digests.items())


def _install(run: Run, folder: str, names: list[str], target: Path) -> None:
    """It appears whole or not at all, since a running server would load half of one."""
    if "SKILL.md" not in names:
        raise Unusable("Its SKILL.md cannot be read.")
    draft = run.home.cache / "imported-skill"
    shutil.rmtree(draft, ignore_errors=True)
    for inner in names:
        with run.source.open(f"{folder}/{inner}") as file:
            files.write(file, draft.resolve() / inner)
    draft.rename(target)
