import os
import platform
import shutil
import time
from pathlib import Path
from typing import Literal

from brain.core.base.effects import Requires
from brain.core.base.phrases import duration
from brain.features.countdown.feature import Countdowns
from brain.toolkit import programs
from wolfeel import Context, Effect, Need, Problem, Result, tool

COUNTDOWN_SECONDS = 10


@tool(Effect.READ, secrets="keep")
def system_status(context: Context, processes: bool = False) -> Result:
    """The machine's uptime, load, memory and disks, and optionally its largest processes."""
    import psutil  # type: ignore[import-untyped]

    memory, swap = psutil.virtual_memory(), psutil.swap_memory()
    lines = [
        f"{platform.node()}: {platform.system()} {platform.release()} on {platform.machine()}",
        f"Up for {duration(time.time() - psutil.boot_time())}",
        f"Load over 1, 5 and 15 min: {', '.join(f'{load:.2f}' for load in os.getloadavg())} on {os.cpu_count()} cores",
        f"Memory: {_size(memory.available)} free of {_size(memory.total)}; swap in use: {_size(swap.used)}",
    ]
    for folder in {place.stat().st_dev: place for place in (context.home.workspace, Path("/"))}.values():
        disk = shutil.disk_usage(folder)
        lines.append(f"Disk of {folder}: {_size(disk.free)} free of {_size(disk.total)}")
    if processes:
        # Names alone: a command line may hold a password.
        seen = (each.info for each in psutil.process_iter(["pid", "name", "memory_info"]))
        sizes = sorted(((p["memory_info"].rss, p["pid"], p["name"]) for p in seen if p["memory_info"]), reverse=True)
        lines += (f"Process {pid} ({name}): {_size(size)}" for size, pid, name in sizes[:10])
    return Result("\n".join(lines), outside="process names" if processes else "")


def _size(count: int) -> str:
    return f"{count / 2**30:.1f} GB" if count >= 2**30 else f"{count / 2**20:.0f} MB"


@tool(Effect.OUTWARD, secrets="keep", programs=["shutdown"])
async def system_power(context: Context, action: Literal["restart", "shutdown"]) -> Result:
    """Restart or shut down this machine, on a countdown that starts once your reply is delivered."""
    if not context.after_countdown:
        await context.use(Countdowns).arm(context, "system_power", {"action": action}, COUNTDOWN_SECONDS)
        return Result(f"Armed for {COUNTDOWN_SECONDS} s after your reply, unless the owner aborts it. Reply now.")
    command = ["shutdown", "-r" if action == "restart" else "-h", "now"]
    finished = await programs.on_host(context, command, timeout=60, as_root=True)
    if finished.status:
        said = finished.output.decode(errors="replace").strip()
        raise Problem(f"The machine refused: {said}\nWolfeel needs root, or sudo without a password, and no container.")
    return Result(f"The {action} has begun.")


@system_power.assess
def _needs(action: str) -> Need:
    does = "restart this machine" if action == "restart" else "turn this machine off, and I cannot turn it on again"
    return Need(Effect.OUTWARD, does, explains=("action",), repeatable=False, requires=Requires.WATCHER)
