"""Whatever a sandboxed command does in files/ can be put back."""

import asyncio
import itertools
import os
import random
import sqlite3
import subprocess
import time

import pytest

from brain.core.base.disk import Disk
from brain.core.base.files import file_digest, folder_descriptor
from brain.core.base.home import Home
from brain.core.safety.sandbox import programs
from brain.core.safety.sandbox.keeper import Keeper
from brain.core.safety.sandbox.programs import Limits
from brain.core.store import migrate
from brain.core.store.database import Journal
from brain.core.tools.changes import expiring, restoring, runs
from tests.support.server import eventually

OLDER = """echo alpha > a; echo beta > b; mkdir -p d/e empty; echo gamma > d/c; echo delta > d/e/f; ln -s a link
ln b twin; chmod 750 a; chmod 555 d/e; mkfifo pipe; echo odd > $'caf\\xe9'; touch -d 2020-02-02 a b d/c"""
HARM = [
    "rm -rf ./*",
    "echo x > a; echo y >> b; : > d/c; truncate -s 2 d/e/f",
    "printf X | dd of=a conv=notrunc; touch -d 2020-02-02 a",
    "python -c \"import mmap; f = open('a', 'r+b'); mmap.mmap(f.fileno(), 0)[0] = 88\"; touch -r b a",
    "mv a z; echo x > z; mv d y; echo x > y/c; echo x >> y/e/f",
    "ln a z; chmod 600 z; touch z; echo x > z; echo x > twin",
    "echo x > link; rm link; ln -s b link",
    "chmod -R 000 .; find . -exec touch {} +",
    "rm -rf d; ln -s /etc d; rm a; mkdir -p a/b; : > a/b/c; rmdir empty; : > empty",
    'mv a "$TMPDIR"; echo x > "$TMPDIR/a"; ln b "$TMPDIR/b"; echo x > "$TMPDIR/b"; mv "$TMPDIR/a" d/c',
    "exec 3< a; rm a; echo x > /proc/self/fd/3; chmod 0 /dev/fd/3; truncate -s 0 /dev/fd/3; ln -L /dev/fd/3 z; : > z",
    "python -c \"import os; os.open('a', os.O_RDONLY | os.O_TRUNC); os.truncate('b', 1)\"; rm d/c",
    "sed -i s/a/o/ a b d/c; mv -T d empty; mv -T empty/e empty; fallocate -p -l 4096 twin",
]
STEPS = """rm -rf {0}|echo {2} > {0}|echo {2} >> {0}|mv -T {0} {1}|ln {0} {1}|ln -s {0} {1}|mkdir {0}|chmod 70{3} {0}
|cp -a {0} {1}|truncate -s {3} {0}|touch {0}|mv {0} $TMPDIR/t|mv -T $TMPDIR/t {0}""".split("|")
NAMES = "a b d d/c d/e d/e/f link twin empty empty/x z z/y".split()


@pytest.fixture
def older(bench):
    subprocess.run(["bash", "-c", OLDER], cwd=bench.files, check=True)
    return bench.tree()


@pytest.mark.parametrize("abi", [1, 99])
@pytest.mark.parametrize("command", HARM)
async def test_harm_is_undone(bench, older, command, abi):
    await bench.bash(command, limits=Limits(newest_abi=abi))
    assert await bench.summary() or bench.tree() == older
    assert bench.tree() != older or abi == 1
    if await bench.summary():
        await bench.undo()
    assert bench.tree() == older
    assert not bench.copies()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "12"))))
async def test_random_turns_are_undone_in_reverse(bench, older, seed):
    chance, trees = random.Random(seed), {}
    for turn in (1, 2):
        trees[turn] = bench.tree()
        for _ in range(2):
            steps = [
                step.format(*chance.sample(NAMES, 2), seed, chance.randrange(8)) for step in chance.choices(STEPS, k=10)
            ]
            await bench.bash("\n".join(steps), turn)
    for turn in (2, 1):
        await bench.undo(turn)
        assert bench.tree() == trees[turn]


async def test_the_summary_holds_only_what_differs_and_removal_takes_no_room(bench, older):
    inode = (bench.files / "d/c").stat().st_ino
    await bench.bash("cat a b; : >> a; : > t; rm t; mv b t; mv t b")
    assert not await bench.summary() and not bench.copies()
    await bench.bash("echo 1 >> a; mkdir -p new/empty; : > new/file; rm d/c")
    await bench.bash("echo 2 >> a; rmdir empty")
    assert await bench.summary() == {
        "created": ["new/empty", "new/file"],
        "changed": ["a"],
        "removed": ["d/c", "empty"],
    }
    assert len(bench.copies()) == 2 and inode in {copy.stat().st_ino for copy in bench.copies()}


async def test_without_a_record_files_can_only_be_read(bench, older):
    assert (await programs.run(bench.home, ["bash", "-c", "cat a; rm -rf ./*; : > a"])).output.startswith(b"alpha")
    assert bench.tree() == older


async def test_undo_spares_later_work(bench, older):
    await bench.bash("echo mine > a; rm b; mkdir new; : > new/one")
    await bench.bash(": > new/two", turn=2)
    (bench.files / "b").write_text("the owner's")
    later = bench.tree()
    with pytest.raises(restoring.ChangedSince, match="files/b") as refusal:
        await bench.undo()
    assert refusal.value.paths == [bench.files / "b"]
    assert bench.tree() == later | {bench.files / "a": older[bench.files / "a"]}
    (bench.files / "b").unlink()
    assert (await bench.undo()).removed == [bench.files / "b"]
    assert bench.tree().keys() - older.keys() == {bench.files / "new", bench.files / "new/two"}
    with pytest.raises(restoring.NothingKept):
        await bench.undo()


async def test_a_job_shows_while_it_runs_and_keeps_what_others_wrote_meanwhile(bench, older):
    job = asyncio.create_task(
        bench.bash("echo job > a; until [ -e go ]; do sleep 0.02; done; echo again > a", background=True)
    )
    while not await bench.summary():
        await asyncio.sleep(0.05)
    with pytest.raises(runs.StillRunning):
        await bench.undo()
    (bench.files / "a").write_text("the owner's")
    (bench.files / "go").touch()
    await job
    assert {copy.read_text() for copy in bench.copies()} == {"alpha\n", "the owner's"}
    with pytest.raises(restoring.ChangedSince):
        await bench.undo()
    assert (bench.files / "a").read_text() == "the owner's"


async def test_turns_that_changed_files_by_turns_can_both_be_undone(bench, older):
    await bench.bash("echo 1 > a")
    await bench.bash("echo 22 > a; echo 22 > b", turn=2)
    await bench.bash("rm -rf ./*")
    with pytest.raises(restoring.ChangedSince) as refusal:
        await bench.undo()
    assert refusal.value.paths == [bench.files / "a"] and bench.tree().keys() == older.keys()
    await bench.undo(2)
    await bench.undo()
    assert bench.tree() == older and not bench.copies()


@pytest.mark.parametrize("command", ["mv a new", "mv a b", "tar cf new a; rm a", "rm b; mkdir b; mv a b/"])
async def test_what_took_in_a_file_stays_until_that_file_is_back(bench, older, command):
    await bench.bash(command)
    (bench.files / "a").write_text("the owner's")
    later = bench.tree()
    with pytest.raises(restoring.ChangedSince):
        await bench.undo()
    assert bench.tree() == later
    (bench.files / "a").unlink()
    await bench.undo()
    assert bench.tree() == older


@pytest.mark.parametrize(
    ("other", "first"),
    [*itertools.product(["rm -rf ./*", "echo more >> a", "sed -i s/l/L/ a"], [True, False]), ("mv a new", True)],
)
async def test_two_commands_that_have_one_file_at_once_are_undone(bench, older, other, first):
    """One keeper stands for a command that still has the file open, so that the order is certain."""
    async with bench.recorder(1).recording() as record:
        record.log.parent.mkdir(parents=True, exist_ok=True)
        keeper = Keeper(str(record.log), str(record.copies), Disk([str(bench.files)], 0))
        with folder_descriptor(bench.files) as folder:
            keeper.keep_for_writing(entry := (folder, "a", str(bench.files / "a")))
            with (bench.files / "a").open("ab", buffering=0) as file:
                keeper.changed(entry, writing=True)
                file.write(b"one\n" if first else b"")
                await bench.bash(other)
                file.write(b"" if first else b"one\n")
        keeper.close()
    await bench.undo()
    assert bench.tree() == older and not bench.copies()


@pytest.mark.parametrize("writes", [True, False])
async def test_a_wipe_in_the_midst_of_an_edit_is_undone(bench, older, writes):
    async with bench.recorder(1).changing([bench.files / "a"]):
        await bench.bash("rm -rf ./*", background=True)
        if writes:
            (bench.files / "a").write_text("edited")
    await bench.undo()
    assert bench.tree() == older and not bench.copies()


async def test_a_cancelled_command_is_recorded(bench, older):
    command = asyncio.create_task(bench.bash("rm a; sleep 60"))
    await eventually(lambda: not (bench.files / "a").exists())
    command.cancel()
    await asyncio.wait([command])
    await bench.undo()
    assert bench.tree() == older


async def test_large_and_sparse_files_and_folders_that_a_tool_makes(bench):
    big, folder = bench.files / "big", bench.files / "out/deep"
    with big.open("wb") as file:
        file.seek(2**28)
        file.write(b"end")
    await bench.bash("echo more >> big")
    async with bench.recorder(2).changing([big, folder]):
        big.write_text("small")
        (folder / "inner").mkdir(parents=True)
        (folder / "inner/file").touch()
    assert await bench.summary(2) == {"created": ["out/deep/inner/file"], "changed": ["big"]}
    assert sum(copy.stat().st_blocks for copy in bench.copies()) < 10_000
    await bench.undo(2)
    await bench.undo(1)
    assert list(bench.files.iterdir()) == [big] and big.stat().st_size == 2**28 + 3


async def test_copies_last_a_month_however_many_turns_follow(bench, older):
    await bench.bash("rm a")
    for turn in range(2, 25):
        async with bench.recorder(turn).changing([bench.files / "d/c"]):
            (bench.files / "d/c").write_text("x" * turn)
    (bench.home.snapshots / "conv-1/left-by-a-crash").touch()
    await expiring.expire(bench.home, bench.journal, time.time() + 6.9 * 86400)
    assert await bench.summary() == {"removed": ["a"]} and len(bench.copies()) == 24
    await expiring.expire(bench.home, bench.journal, time.time() + 31 * 86400)
    assert not await bench.summary() and not bench.copies()


async def test_changes_of_the_released_journal_can_be_undone(tmp_path):
    home = Home(tmp_path)
    home.create()
    (home.snapshots / "conv-1").mkdir(parents=True)
    (home.snapshots / "conv-1/copy").write_text("old")
    rows = [(home.files / "edited", "copy"), (home.files / "made", None), (home.files / "huge", "")]
    with sqlite3.connect(home.journal) as old:
        old.executescript("".join(file.read_text() for file in sorted(migrate.FOLDER.glob("*.sql"))[:12]))
        old.execute("PRAGMA user_version=12")
        old.execute("INSERT INTO conversations (chat, kind, is_group, created_at, active_at) VALUES ('', '', 0, 0, 0)")
        for path, copy in rows:
            path.write_text("new")
            old.execute("INSERT INTO changes VALUES (NULL, 1, 1, ?, ?, ?, 0, 0)", (str(path), copy, file_digest(path)))
    old.close()
    async with Journal(home.journal) as journal:
        assert (await restoring.undo(home, journal, 1)).not_kept == [home.files / "huge"]
    assert {path.name: path.read_text() for path in home.files.iterdir()} == {"edited": "old", "huge": "new"}
