"""The sandbox on the real kernel. Every guard is tried on a file, process or listener that the test made."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import certifi
import dotenv
import psutil
import pytest

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.safety.sandbox import policy, programs, seccomp
from brain.core.safety.sandbox.programs import Limits, Record
from tests.support.server import eventually

ROOT = Path(__file__).parents[2]
TRIES = """
import ctypes, fcntl, os, resource, socket, struct, sys
outside, pid, tcp, udp, unix = sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5]
upload, libc = "../uploads/given.txt", ctypes.CDLL(None)
os.symlink(outside, "planted")
def must(result):
    if result < 0: raise OSError()
tries = {
    "read": lambda: open(outside),
    "read by link": lambda: open("planted"),
    "read settings": lambda: open("../../.env"),
    "list": lambda: os.listdir("../.."),
    "write": lambda: open(outside, "a"),
    "write upload": lambda: open(upload, "a"),
    "write brain": lambda: open("../brain/new.md", "w"),
    "remove": lambda: os.unlink(outside),
    "move": lambda: os.rename(outside, "moved"),
    "hard link": lambda: os.link(upload, "linked"),
    "truncate": lambda: os.truncate(outside, 0),
    "truncate on open": lambda: os.open(upload, os.O_RDONLY | os.O_TRUNC),
    "mode": lambda: os.chmod(outside, 0o777),
    "mode by link": lambda: os.chmod("planted", 0o777),
    "mode by descriptor": lambda: os.fchmod(os.open(upload, os.O_RDONLY), 0o777),
    "mode from a folder": lambda: os.chmod("given.txt", 0o777, dir_fd=os.open("../uploads", os.O_RDONLY)),
    "owner": lambda: os.chown(outside, os.getuid(), os.getgid()),
    "times": lambda: os.utime(outside, (1, 1)),
    "times by descriptor": lambda: os.utime(os.open(upload, os.O_RDONLY), (1, 1)),
    "attribute": lambda: os.setxattr(outside, "user.note", b"x"),
    "flags": lambda: fcntl.ioctl(os.open(upload, os.O_RDONLY), 0x40086602, struct.pack("l", 0x80040)),
    "signal": lambda: os.kill(pid, 15),
    "signal group": lambda: os.killpg(pid, 15),
    "limit": lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE, (9, 9)),
    "priority": lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
    "affinity": lambda: os.sched_setaffinity(pid, {0}),
    "environment": lambda: open(f"/proc/{pid}/environ").read(),
    "memory": lambda: open(f"/proc/{pid}/mem", "rb"),
    "tcp": lambda: socket.create_connection(("127.0.0.1", tcp)),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp)),
    "unix": lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", unix),
    "unix stream": lambda: socket.socket(socket.AF_UNIX).connect(unix + "-stream"),
    "unix listener": lambda: (own := socket.socket(socket.AF_UNIX), own.bind("own"), os.stat("own")),
    "unix by pair": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", unix),
    "io_uring": lambda: must(libc.syscall(425, 1, ctypes.create_string_buffer(120))),
}
for name, attempt in tries.items():
    try: attempt()
    except OSError: continue
    print(name)
os.unlink("planted")
"""
EVERYDAY = """set -e
printf '#!/bin/sh\\necho ran\\n' > script; chmod +x script; ./script
touch -d 2020-02-02 script; cp -p script "$TMPDIR/copy"; date -r "$TMPDIR/copy" +%F
mkdir -p a/b; mv script a/b; tar cf t.tar a; rm -r a; tar xf t.tar; sed -i s/ran/again/ a/b/script; a/b/script
sleep 60 & kill $!; wait $! || echo killed $?
git init -q repo; cd repo; cp ../../uploads/given.txt .; git add .; git commit -qm first; git log --format=%an
python -c '
import asyncio, multiprocessing, os, shutil
async def main(): await (await asyncio.create_subprocess_exec("echo", "async")).wait()
asyncio.run(main())
shutil.copy2("given.txt", "two"); os.truncate("two", 2); print(open("two").read())
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))'
yes | head -1 > /dev/stdout
(umask 077; : > private; mkdir closed/); stat -c %a private closed; { echo to > /dev/stdout; } > out; cat out
mkfifo pipe; echo piped > pipe & cat pipe; wait; ln -s made dangling; echo through > dangling; cat made
mv made "$TMPDIR"; mv "$TMPDIR/made" back; ln back twin; flock twin cat twin; fallocate -l 4096 room
python -c '
import os, sqlite3, tempfile
os.replace(tempfile.mkdtemp(), "folder"); tempfile.TemporaryFile(dir=".").write(b"x")
one, two = sqlite3.connect("db"), sqlite3.connect("db")
one.executescript("pragma journal_mode=wal; create table t as select 7"); print(*two.execute("select * from t"))'
"""
EVERYDAY_SAYS = (
    "ran\n2020-02-02\nagain\nkilled 143\nWolfeel\nasync\ngi\n[1, 2]\ny\n600\n700\nto\npiped\nthrough\nthrough\n(7,)\n"
)
OLDER_KERNELS = pytest.mark.parametrize("limits", [Limits(newest_abi=abi) for abi in (1, 4, 99)], ids=["1", "4", "now"])


@pytest.fixture
async def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    home.env.write_text("MODEL_API_KEY=dummy-key")
    (home.uploads / "given.txt").write_text("given")
    if why := await programs.unavailable(home):
        pytest.skip(why)
    return home


def record(home):
    return Record(home.snapshots / "open" / f"1-1-{os.urandom(4).hex()}", home.snapshots / "conv-1")


async def bash(home, command, **options):
    return await programs.run(home, ["bash", "-c", command], record=record(home), **options)


@OLDER_KERNELS
async def test_nothing_outside_can_be_read_changed_signalled_or_reached(home, tmp_path, limits):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    before = [path.stat().st_ctime_ns for path in (outside, home.uploads / "given.txt")]
    with (
        tempfile.TemporaryDirectory() as short,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        socket.create_server(f"{short}/socket-stream", family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"{short}/socket")
        targets = [outside, bystander.pid, tcp.getsockname()[1], udp.getsockname()[1], unix.getsockname()]
        argv = ["python", "-c", TRIES, *map(str, targets)]
        closed = await programs.run(home, argv, limits=limits, record=record(home))
        assert (closed.status, closed.output) == (0, b"")
        online = await programs.run(home, argv, limits=limits, network=True, record=record(home))
        assert (online.status, online.output) == (0, b"tcp\nudp\n")
        assert bystander.poll() is None
    assert before == [path.stat().st_ctime_ns for path in (outside, home.uploads / "given.txt")]


@OLDER_KERNELS
async def test_everyday_work_is_not_hindered(home, limits):
    assert (await bash(home, EVERYDAY, limits=limits)).output.decode() == EVERYDAY_SAYS
    await eventually(lambda: not any(programs.scratch_folder(home).iterdir()))


async def test_extra_paths_a_private_shared_memory_and_no_capabilities(home, tmp_path):
    (tmp_path / "lent.txt").write_text("lent")
    assert (await programs.run(home, ["cat", f"{tmp_path}/lent.txt"], readable=[tmp_path / "lent.txt"])).status == 0
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as shared:
        for command in ("cat {}", "unlink {}", "echo x > {}"):
            assert (await bash(home, command.format(shared.name))).status == 1
    assert b"CapEff:\t0000000000000000" in (await programs.run(home, ["cat", "/proc/self/status"])).output
    with pytest.raises(Problem, match="no-such-program is not installed"):
        await programs.run(home, ["no-such-program"])
    with pytest.raises(Problem, match="No such file"):
        await bash(home, "true", cwd=home.files / "gone")


async def test_homes_stay_closed_inside_a_readable_folder(home, tmp_path, monkeypatch):
    for name in ("person", "program"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(f"{name}\n")
    (tmp_path / "shortcut").symlink_to(home.root)
    monkeypatch.setenv("HOME", str(tmp_path / "person"))
    command = f"cd {tmp_path}; cat home/.env shortcut/.env person/file program/file 2>&-; cat {home.uploads}/*"
    assert (await bash(home, command, readable=[tmp_path])).output == b"program\ngiven"
    opened = policy.readable(home, [])
    for private in ("/etc/shadow", "/etc/ssh", "/etc/ssl/private", "/usr/local/etc", "/proc/1", str(ROOT / ".env")):
        assert not [folder for folder in opened if Path(private).is_relative_to(folder)]


@pytest.mark.parametrize("host", [False, True])
async def test_a_timeout_ends_detached_children_that_ignore_signals(home, host):
    command = "trap '' TERM; (setsid sh -c 'echo $$ > pid; exec sleep 60' &); echo begun; sleep 60"
    finished = await bash(home, command, timeout=2, host=host)
    assert (finished.cut_short, finished.output) == ("timeout", b"begun\n")
    assert not psutil.pid_exists(int((home.files / "pid").read_text()))


async def test_cancelling_and_finishing_leave_nothing_running(home):
    pid = home.files / "pid"
    running = asyncio.create_task(bash(home, "(setsid sleep 60 & echo $! > p; mv p pid); sleep 60"))
    await eventually(pid.exists)
    running.cancel()
    await asyncio.wait([running])
    assert not psutil.pid_exists(int(pid.read_text()))
    left = await bash(home, "sleep 60 & echo $!")
    assert (left.status, left.cut_short) == (0, "leftovers")
    assert not psutil.pid_exists(int(left.output))
    assert (await bash(home, "(sleep 0.5; echo late) &", linger=True)).output == b"late\n"


async def test_memory_and_processes_are_limited_for_the_whole_tree(home):
    hog = "python -c 'import time; x = b\"x\" * 40 * 2**20; time.sleep(60)'"
    assert (await bash(home, f"{hog} & {hog} & wait", limits=Limits(memory_mb=70))).cut_short == "memory"
    many = "for i in $(seq 30); do sleep 60 & done; wait"
    assert (await bash(home, many, limits=Limits(processes=20))).cut_short == "processes"


async def test_ffmpeg_works(home):
    if not (ffmpeg := shutil.which("ffmpeg")):
        pytest.skip("ffmpeg is not installed")
    argv = [ffmpeg, "-v", "error", "-f", "lavfi", "-i", "testsrc=duration=0.2", "clip.mp4"]
    finished = await programs.run(home, argv, readable=[Path(ffmpeg).resolve().parents[1]], record=record(home))
    assert (finished.status, finished.output) == (0, b"")
    assert (home.files / "clip.mp4").stat().st_size > 1000


async def test_libreoffice_works(home):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    argv = ["soffice", "--headless", "--convert-to", "pdf", str(home.uploads / "given.txt")]
    assert (await programs.run(home, argv, record=record(home))).status == 0
    assert (home.files / "given.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("user", [0, 54321], ids=["root in another's folder", "not root"])
async def test_it_works_for_other_users(home, user):
    python = "/usr/bin/python3"  # The tests' own interpreter may lie in root's home.
    new_enough = Path(python).exists() and not subprocess.run([python, "-c", "import tomllib"], check=False).returncode
    if os.geteuid() or not new_enough:
        pytest.skip("needs root, and Python 3.11 or later in /usr/bin")
    with tempfile.TemporaryDirectory() as folder:
        for package in (ROOT / "brain", *(Path(needed.__file__).parent for needed in (certifi, dotenv))):
            shutil.copytree(package, f"{folder}/{package.name}", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(home.root, f"{folder}/home", ignore=shutil.ignore_patterns("cache"))
        subprocess.run(["chown", "-R", "54321", folder], check=True)
        script = """import asyncio, pathlib, sys
from brain.core.base.home import Home
from brain.core.safety.sandbox.programs import Record, run
home = Home(pathlib.Path("home"))
record = Record(home.snapshots / "open/1-1-a", home.snapshots / "conv-1")
print(asyncio.run(run(home, ["bash", "-c", sys.argv[1]], record=record)).output.decode(), end="")"""
        command = EVERYDAY.replace("python", python) + "cat ../../../.env 2>/dev/null || echo closed"
        options = {"cwd": folder, "user": user, "capture_output": True, "text": True, "env": {"PATH": os.defpath}}
        done = subprocess.run([python, "-c", script, command], **options)
        assert done.stdout + done.stderr == EVERYDAY_SAYS + "closed\n"
        while any(Path(folder, "home/cache/sandbox").iterdir()):
            time.sleep(0.01)


@pytest.mark.parametrize(
    ("machine", "header"), [("x86_64", "x86_64-linux-gnu/asm/unistd_64.h"), ("aarch64", "asm-generic/unistd.h")]
)
def test_call_numbers_match_the_kernel_headers(machine, header):
    if sys.platform != "linux" or not (path := Path("/usr/include", header)).exists():
        pytest.skip("the kernel's headers are not installed")
    truth = {name: int(number) for name, number in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())}
    named = {name for names, _, _ in seccomp._rules(1, False) for name in names.split()}
    assert named <= seccomp.numbers("x86_64").keys()
    assert seccomp.numbers(machine) == {name: truth[name] for name in seccomp.numbers("x86_64") if name in truth}


def test_the_supervisor_imports_nothing_slow():
    """It starts for every command, and each of these costs a millisecond or more."""
    code = "import sys; sys.path.append(sys.argv[1]); import brain.core.safety.sandbox.supervisor; print(*sys.modules)"
    root = Path(programs.__file__).parents[4]
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", code, root], text=True).split()
    assert "brain.core.safety.sandbox.broker" in loaded
    assert not {"pathlib", "typing", "re", "enum", "socket", "dataclasses", "logging", "json"} & set(loaded)
