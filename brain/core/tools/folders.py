"""Which skill folders there are, and whether the files that define them have changed."""

import os
from pathlib import Path

CODE = (".py", ".mjs", ".js", ".cjs")
MANIFESTS = ("skill.md", "requirements.txt", "package.json")
DEEPEST = 3  # other agents keep skills in folders by category
_PASSED_OVER = (".git", "node_modules", "__pycache__", "__MACOSX")


def find_skills(folder: Path, depth: int = 0) -> dict[Path, str]:
    """For each skill's folder below this one, text that changes when the skill does."""
    inside = _listing(folder)
    if depth and any(entry.name.lower() == "skill.md" for entry in inside):
        inside += _listing(folder / "plugin")
        files = (entry for entry in inside if entry.name.endswith(CODE) or entry.name.lower() in MANIFESTS)
        return {folder: " ".join(map(_stamp, files))}
    found: dict[Path, str] = {}
    for entry in inside:
        if depth < DEEPEST and entry.name not in _PASSED_OVER:
            found |= find_skills(folder / entry.name, depth + 1)
    return found


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:  # also for what is not a folder
        return []


def _stamp(entry: os.DirEntry[str]) -> str:
    try:
        status = entry.stat()
    except OSError:
        return entry.name
    return f"{entry.name}:{status.st_ctime_ns}:{status.st_size}"
