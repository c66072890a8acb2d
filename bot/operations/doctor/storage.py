"""The disk, who may read the home, and the database."""

import asyncio
import os
import shlex
import shutil
import sqlite3
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from bot.operations.doctor.finding import Deployment, Finding
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.store.reading import newest_version, snapshot, verify, version
from brain.features.people import roster

LEAST_BYTES, ENOUGH_BYTES = 50 * 10**6, 10**9


async def disk(deployment: Deployment) -> AsyncIterator[Finding]:
    folder = _nearest(deployment.home.root)
    free = shutil.disk_usage(folder).free
    if free >= ENOUGH_BYTES:
        yield Finding("ok", f"{free / 10**9:.1f} GB free.")
    else:
        text = f"Only {free // 10**6} MB is free in {folder}. Free some, or move WOLFEEL_HOME to a larger disk."
        yield Finding("failure" if free < LEAST_BYTES else "warning", text)


async def permissions(deployment: Deployment) -> AsyncIterator[Finding]:
    home = deployment.home
    if not (folder := _nearest(home.root)).is_dir() or not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        raise Problem(f"Cannot write in {folder}. Set WOLFEEL_HOME to a folder that you own.")
    if folder != home.root:
        yield Finding("absent", f"{home.root} is made at the first start.")
        return
    if (owner := home.root.stat().st_uid) != os.geteuid():
        yield Finding("warning", f"{home.root} belongs to user {owner}, so your skills were not checked. Run as them.")
    read = [home.env, home.secrets, *home.secrets.glob("*")]  # These may well be mounted read-only.
    written = [*home.root.iterdir(), *home.logs.glob("*"), home.brain, home.files, home.uploads]
    rights = dict.fromkeys(written, os.R_OK | os.W_OK) | dict.fromkeys(read, os.R_OK)
    rights.pop(home.root / "lost+found", None)
    shut = [path for path, right in rights.items() if os.access(path, os.F_OK) and not os.access(path, right)]
    exposed = [path for path in (home.root, home.env, home.secrets, home.journal) if _is_exposed(path)]
    if shut:
        cure = f"sudo chown -R {os.geteuid()} {_quoted(*shut)} && chmod -R u+rwX {_quoted(*shut)}"
        yield Finding("failure", f"Wolfeel cannot use some of its own files. Run: {cure}")
    if exposed:
        # Inside a private home, a file's own mode lets nobody in.
        keys_are_open = home.root in exposed and len(exposed) > 1
        text = f"Other users are not shut out. Run: chmod go-rwx {_quoted(*exposed)}"
        yield Finding("failure" if keys_are_open else "warning", text)
    if not (shut or exposed):
        yield Finding("ok", f"{home.root} is private.")


async def database(deployment: Deployment) -> AsyncIterator[Finding]:
    path = deployment.home.journal
    if not path.exists():
        yield Finding("absent", "It is made at the first start.")
        return
    try:
        yield await asyncio.to_thread(_examine, path)
    except sqlite3.DatabaseError as error:
        cure = "If the disk and the permissions are in order, bring back a backup with `wolfeel restore --replace`."
        raise Problem(f"{path} cannot be read ({error}). {cure}") from None


async def members(deployment: Deployment) -> AsyncIterator[Finding]:
    if not (folders := roster.folders(deployment.home)):
        yield Finding("absent", "There are none. /invite NAME adds one.")
    for folder in folders:
        try:
            name, home = roster.read(folder).name, Home(folder)
            if home.main.root != deployment.home.root:
                raise Problem(f"{folder} is reached by a link. Put the folder itself there.")
            async for level, text in database(replace(deployment, home=home)):
                yield Finding(level, f"{name}: {text}")
        except Problem as problem:
            yield Finding("failure", str(problem))


def _examine(path: Path) -> Finding:
    with snapshot(path) as journal:
        if version(journal) > newest_version():
            raise Problem(f"{path} was written by a newer Wolfeel. Upgrade Wolfeel.")
        verify(journal)
        due = " The next start upgrades it." if version(journal) < newest_version() else ""
        return Finding("ok", f"Sound, {path.stat().st_size / 10**6:.1f} MB.{due}")


def _is_exposed(path: Path) -> bool:
    return path.exists() and bool(path.stat().st_mode & 0o077)


def _nearest(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.access(folder, os.F_OK))


def _quoted(*paths: Path) -> str:
    return shlex.join(map(str, paths))
