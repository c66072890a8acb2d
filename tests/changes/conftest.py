import os
import stat
import subprocess

import pytest

from brain.core.base.home import Home
from brain.core.safety.sandbox import programs
from brain.core.store.database import Journal, Tx
from brain.core.tools.changes import restoring, rows, runs


class Bench:
    """A home and its journal, where commands run as they do for a turn."""

    def __init__(self, home, journal):
        self.home, self.journal, self.files = home, journal, home.files

    def recorder(self, turn):
        return runs.Recorder(self.home, self.journal, 1, turn)

    async def bash(self, command, turn=1, background=False, **options):
        async with self.recorder(turn).recording(background=background) as record:
            return await programs.run(self.home, ["bash", "-c", command], record=record, **options)

    async def summary(self, turn=1):
        found = await self.journal.step(rows.summary, turn)
        return {
            kind: [str(path.relative_to(self.files)) for path in paths] for kind, paths in vars(found).items() if paths
        }

    async def undo(self, turn=1):
        return await restoring.undo(self.home, self.journal, turn)

    def copies(self):
        return list(self.home.snapshots.glob("conv-*/*"))

    def tree(self):
        found = {}
        for folder, folders, names in os.walk(self.files):
            for path in (self.files / folder / name for name in folders + names):
                status = path.lstat()
                content = path.read_bytes() if stat.S_ISREG(status.st_mode) else path.is_symlink() and path.readlink()
                found[path] = (status.st_mode, content, stat.S_ISREG(status.st_mode) and status.st_mtime_ns)
        return found


@pytest.fixture
def root(tmp_path):
    return tmp_path / "home"


@pytest.fixture
async def bench(root):
    home = Home(root)
    home.create()
    if why := await programs.unavailable(home):
        pytest.skip(why)
    async with Journal(home.journal) as journal:
        await journal.step(Tx.insert, "conversations", chat="a|b|", kind="chat", is_group=0, created_at=0, active_at=0)
        yield Bench(home, journal)


@pytest.fixture
def small_disk(tmp_path):
    """Mounts 100 MB of memory at a folder. Its reserve is 64 MB."""
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True, exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", "size=100m,nr_inodes=4000", "test", str(folder)]
        if os.geteuid() or subprocess.run(command, check=False, capture_output=True).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        mounted.append(folder)
        return folder

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", str(folder)], check=True)
