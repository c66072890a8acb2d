"""The Wolffish workspace. It is only read, and no link in it is followed."""

import io
import json
import os
import stat
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from brain.core.base.errors import Problem
from brain.core.base.files import list_resolved, open_resolved
from brain.core.base.home import Home
from brain.toolkit.formats.decoding import decode

LARGEST_TEXT = 20 * 2**20
LARGEST_JSON = 200 * 2**20
_LITTER = (".gitkeep", ".DS_Store", "Thumbs.db", "desktop.ini")


class Unusable(Exception):
    """Why one item is left out. It never quotes the item, which may hold a key."""


class Record(BaseModel):
    """An object in one of Wolffish's JSON files, where null means the same as a missing field."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {name: value for name, value in data.items() if value is not None} if isinstance(data, dict) else data


R = TypeVar("R", bound=Record)


def checked(kind: type[R], data: Any) -> R:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "its content"
        wrong = "missing" if fault["type"] == "missing" else "not what Wolffish writes there"
        raise Unusable(f"Damaged: {field} is {wrong}.") from None


class Source:
    """Every name is relative to the workspace, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def at(cls, path: Path, home: Home) -> "Source":
        given = Path(os.path.realpath(path.expanduser()))
        if (inner := given / "workspace").is_symlink():
            target = os.path.realpath(inner)
            raise Problem(f"{inner} is a link, which is not followed. Give the folder itself: {target}")
        marks = ("config.json", "brain")
        root = next((f for f in (given, inner) if any(os.path.lexists(f / mark) for mark in marks)), None)
        if root is None:
            raise Problem(f"{given} holds no Wolffish workspace. Give ~/.wolffish, or its workspace folder, unpacked.")
        if home.root.is_relative_to(root) or root.is_relative_to(home.workspace):
            raise Problem(f"{root} overlaps Wolfeel's own folder, {home.root}. Import from a folder outside it.")
        return cls(root)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.root / name)

    def open(self, name: str) -> io.BufferedReader:
        try:
            return open_resolved(self.root / name)
        except OSError as error:
            raise self._unreadable(name, error) from None

    def entries(self, folder: str) -> list[tuple[str, bool]]:
        """Each entry's name, and whether it is a folder."""
        try:
            found = list_resolved(self.root / folder) if self.has(folder) else []
        except OSError as error:
            raise self._unreadable(folder, error) from None
        kept = (entry for entry in found if entry[0] not in _LITTER and not entry[0].startswith("._"))
        return [(f"{folder}/{name}".lstrip("/"), stat.S_ISDIR(status.st_mode)) for name, status in kept]

    def text(self, name: str) -> str:
        if (text := decode(self._bytes(name, LARGEST_TEXT))) is None:
            raise Unusable("Damaged: it is not text.")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def json(self, name: str) -> Any:
        try:
            return json.loads(self._bytes(name, LARGEST_JSON), strict=False)
        except json.JSONDecodeError as error:
            raise Unusable(f"Damaged: not valid JSON at line {error.lineno}, column {error.colno}.") from None
        except UnicodeError:
            raise Unusable("Damaged: it is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError):
            raise Unusable("Damaged: its JSON is nested too deeply, or holds an impossible number.") from None

    def _bytes(self, name: str, most: int) -> bytes:
        with self.open(name) as file:
            if os.fstat(file.fileno()).st_size > most:
                raise Unusable(f"Larger than {most >> 20} MB.")
            try:
                return file.read()
            except OSError as error:
                raise self._unreadable(name, error) from None

    def _unreadable(self, name: str, error: OSError) -> Unusable:
        if os.path.realpath(self.root / name) != str(self.root / name):
            return Unusable("A link, which is not followed.")
        return Unusable(f"Cannot be read: {error.strerror}.")
