"""No command takes the disk from the journal. Each test fills a small tmpfs of its own."""

import shutil
import zipfile

import pytest

from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved
from skills.archives.extracting import extract
from tests.support.server import calls

MB = 2**20
FILLERS = [
    "yes > big",
    'yes > "$TMPDIR/big"',
    'exec 3> "$TMPDIR/hidden"; rm "$TMPDIR/hidden"; yes >&3',
    'cd "$TMPDIR"; for i in $(seq 9999); do : > $i; done; sleep 9',
    "truncate -s 99M f; python -c \"import mmap; f = open('f', 'r+b'); m = mmap.mmap(f.fileno(), 0)\n"
    'for at in range(0, len(m), 4096): m[at] = 1"',
]


@pytest.fixture
def root(tmp_path, small_disk):
    return small_disk(tmp_path / "disk") / "home"


def free(bench):
    return shutil.disk_usage(bench.files).free


@pytest.mark.parametrize("command", FILLERS)
async def test_a_command_is_ended_at_the_reserve(bench, command):
    assert (await bench.bash(command)).cut_short == "disk"
    assert free(bench) > 16 * MB


async def test_what_takes_room_at_one_stroke_is_refused(bench):
    finished = await bench.bash("for i in 1 2 3 4; do fallocate -l 25M $i & done; wait; truncate -s 1T sparse")
    assert finished.lacked_room and free(bench) > 64 * MB
    assert max(path.stat().st_size for path in bench.files.iterdir()) == 25 * MB


async def test_what_cannot_be_kept_is_not_destroyed(bench):
    big = bench.files / "big"
    big.write_bytes(b"x" * 25 * MB)
    finished = await bench.bash("printf y | dd of=big conv=notrunc || truncate -s 1 big")
    assert finished.lacked_room and big.read_bytes() == b"x" * 25 * MB
    assert not (await bench.bash("echo small > big")).status  # Replacing needs no copy.
    await bench.undo()
    big.write_bytes(b"x" * 40 * MB)
    with pytest.raises(Problem, match=r"no copy of .*big can be kept.*changes_discard"):
        async with bench.recorder(2).changing([big]):
            big.write_text("lost")


async def test_below_the_reserve_a_command_can_look_and_remove_but_not_add(bench):
    (bench.files / "big").write_bytes(b"x" * 50 * MB)
    finished = await bench.bash('du -m big > "$TMPDIR/sizes"; cat "$TMPDIR/sizes"; : > new 2>&-; rm big')
    assert (finished.status, finished.output[:6]) == (0, b"50\tbig") and not list(bench.files.iterdir())
    await bench.undo()
    assert (bench.files / "big").stat().st_size == 50 * MB


def test_no_tool_writes_or_unpacks_into_the_reserve(bench):
    with pytest.raises(OSError, match="No space"):
        replace_resolved(bench.files / "big", bytes(80 * MB))
    with zipfile.ZipFile(archive := bench.files / "a.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("big", bytes(50 * MB))
        packed.writestr("small", bytes(2 * MB))
    with pytest.raises(Problem, match="too little room"):
        extract(archive, "", "", ["big"], bench.files / "draft", bench.files / "a")
    extract(archive, "", "", ["small"], bench.files / "draft", bench.files / "a")
    assert (bench.files / "a" / "small").exists() and free(bench) > 64 * MB


async def test_a_host_command_is_ended_before_the_journal_stops(bench):
    command = "while head -c 1000000 /dev/zero; do sleep 0.002; done > big; sleep 60"
    assert (await bench.bash(command, host=True)).cut_short == "disk" and free(bench) > MB


async def test_files_on_another_disk_are_copied(bench, tmp_path):
    (tmp_path / "other").mkdir()
    bench.files.rmdir()
    bench.files.symlink_to(tmp_path / "other")
    (bench.files / "small").write_text("kept")
    (bench.files / "big").write_bytes(b"x" * 50 * MB)
    assert (await bench.bash("rm small big")).lacked_room
    await bench.undo()
    assert (bench.files / "small").read_text() == "kept" and (bench.files / "big").stat().st_size == 50 * MB


async def test_the_chat_goes_on_after_a_job_has_tried_to_fill_the_disk(stopped, root):
    stopped.env["WOLFEEL_HOME"] = str(root)
    await stopped.start()
    chat = stopped.chat()
    await chat.use("shell_exec", command="sleep 60", background=True)
    stopped.script(calls("shell_exec", command="while :; do yes >> big; done", background=True))
    chat.say("Fill it.")
    await chat.expect("the disk is nearly full")
    chat.say("/cancel")
    chat.say("ping-a")
    await chat.expect("pong-a")
    assert "No background job is running" in await chat.use("shell_jobs")
