"""Opens and saves users' files, with errors that people understand."""

import contextlib
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved, replace_resolved

LARGEST_MB = 200


def open_file(path: Path) -> io.BufferedReader:
    try:
        return open_resolved(path)
    except FileNotFoundError:
        raise Problem(f"There is no file {path}. Uploads are in ../uploads; file_glob finds a file by name.") from None
    except OSError as error:
        raise Problem(f"{path} cannot be read ({error.strerror}).") from None


def load(path: Path) -> bytes:
    with open_file(path) as file:
        if os.fstat(file.fileno()).st_size > LARGEST_MB << 20:
            raise Problem(f"{path.name} is over the limit of {LARGEST_MB} MB. Split it, or shrink its pictures.")
        return file.read()


def save(path: Path, data: bytes) -> None:
    try:
        replace_resolved(path, data)
    except OSError as error:
        raise Problem(f"{path} cannot be written ({error.strerror}).") from None


def office_bytes(document: Any) -> bytes:
    """The file of a python-docx document or a python-pptx deck."""
    document.save(out := io.BytesIO())
    return out.getvalue()


def copy(source: Path, target: Path) -> None:
    save(target, load(source))


@contextlib.contextmanager
def parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, KeyError, ValueError) as error:
        raise Problem(f"{path.name} is damaged or cut short ({error}). Ask for the file again.") from None
