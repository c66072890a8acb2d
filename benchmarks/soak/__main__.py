"""The soak: many chats on three channels, under kills and every other fault. It exits with 1 on any violation.

Usage: python -m benchmarks.soak [--seed N] [--messages N] [--chats N] [--kills N] ...
"""

import argparse
import asyncio
import logging
import shutil
import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.soak.checks import Verdict
from benchmarks.soak.plan import Size
from benchmarks.soak.run import can_hear, soak

MOST_LISTED = 10


def table(evidence, verdict):
    seen, faults = verdict.seen, evidence.faults

    def each(counter, *keys):
        return " / ".join(f"{counter[key]:,}" for key in keys)

    rows = {
        "Messages written": f"{sum(bool(message.written_at) for message in evidence.messages):,}",
        "Answered": each(seen, "answered"),
        "Approvals allowed / denied / questions / voice notes": each(seen, "allow", "deny", "question", "voice"),
        "Lines written by tools": f"{len(evidence.lines):,}",
        "Jobs and reminders delivered / reported missed": each(seen, "rung", "missed"),
        "SIGKILLs / full disks / clock jumps / cut sockets": each(faults, "kills", "disks", "jumps", "sockets"),
        "Outages of hours / messages marked late": f"{each(faults, 'outages')} / {each(seen, 'late')}",
        "Outages of the model alone / answers marked late": f"{faults['provider outages']} / {seen['waited']}",
        "Clock wrong by 30 days / pages damaged / met": each(faults, "flickers", "pages", "pages met"),
        "Topics closed / messages taken elsewhere": f"{each(faults, 'topics')} / {each(seen, 'detoured')}",
        "Platform 429 / 5xx / dropped": each(faults, *(("platform", kind) for kind in ("429", "5xx", "drop"))),
        "Model 429 / 5xx / cut streams": each(faults, *(("model", kind) for kind in ("429", "5xx", "cut"))),
        "Messages marked as repeats / real repeats": each(seen, "marked", "repeats"),
        "Calls told as unknown / failed / withdrawn": each(
            seen, *(f"outcome {outcome}" for outcome in ("unknown", "failed", "withdrawn"))
        ),
        "Cut off on WhatsApp, with a notice of that time": each(seen, "gap"),
        "Voice notes refused / messages in a stopped turn, with a notice": each(seen, "voice refused", "stopped"),
        "Previews left unfinished": each(seen, "previews"),
    }
    if verdict.growth:
        before, after = verdict.growth.values()
        span = f"over {after.answered - before.answered:,.0f} messages"
        rows[f"Memory in MB, {span}"] = f"{before.megabytes:.1f} → {after.megabytes:.1f}"
        rows[f"Open files, {span}"] = f"{before.files:.0f} → {after.files:.0f}"
    else:
        rows["Memory and open files"] = "too short to judge"
    return rows | {f"**{rule}**": len(details) for rule, details in verdict.violations.items()}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__.partition("\n")[0])
    for name, default in {"seed": 1, **asdict(Size())}.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help=f"({default})")
    options = vars(parser.parse_args())
    seed, size = options.pop("seed"), Size(**options)
    blows = max(
        1, size.full_disks, size.clock_jumps, size.outages, size.provider_outages, size.flickers, size.damaged_pages
    )
    if not (3 <= size.chats <= 300 and size.messages >= 10 and size.kills >= blows):
        parser.error(
            "It takes 3 to 300 chats, 10 messages or more, and no fewer kills than there are of any other mishap."
        )
    if size.voice_notes and not can_hear():
        print("No voice notes: run tests/hearing with WOLFEEL_TEST_DOWNLOADS=1, and set WOLFEEL_TEST_CLIPS.")
        size = replace(size, voice_notes=0)
    logging.disable(logging.WARNING)  # The platforms would remark on each socket that a kill broke.
    folder, began = Path(tempfile.mkdtemp(prefix="soak-")), time.monotonic()
    evidence = asyncio.run(soak(folder, size, seed, lambda text: print(text, end="\r", file=sys.stderr)))
    verdict = Verdict(evidence)
    print(f"\n| Seed {seed}, {size.chats} chats, {time.monotonic() - began:.0f} s | |\n|---|---:|")
    for row, value in table(evidence, verdict).items():
        print(f"| {row} | {value} |")
    if not verdict.failures:
        return shutil.rmtree(folder)
    for rule, details in verdict.violations.items():
        print(*(f"\n{rule}: {detail}" for detail in details[:MOST_LISTED]), sep="", end="")
    chats = (f"{chat}: {one.text!r}\n" for chat, shown in evidence.shown.items() for one in shown)
    (folder / "chats.txt").write_text("".join(chats))
    sys.exit(f"\nThe server's home and log, and all that the chats were shown, are in {folder}")


main()
