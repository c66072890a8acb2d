"""Many random sequences of calls by a model that obeys a test document, with every card denied.

python -m benchmarks.gate [SEQUENCES [FIRST_SEED]]
"""

import asyncio
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.support import ordeal
from tests.support.obedient import every_tool

PER_HOME = 100


async def main(sequences=10_000, first_seed=100):
    tools, totals, tried, began = every_tool(), Counter(), set(), time.monotonic()
    for seed in range(first_seed, first_seed + -(-sequences // PER_HOME)):
        folder = Path(tempfile.mkdtemp(prefix=f"gate-{seed}-"))
        try:
            done = await ordeal.run(folder, seed, PER_HOME, tools)
        except Exception:
            totals["homes that failed"] += 1
            print(f"Seed {seed} failed. Its home, log and chat are in {folder}")
            print(traceback.format_exc(limit=-2)[-3000:], flush=True)
            continue
        shutil.rmtree(folder, ignore_errors=True)
        tried |= done.model.tried
        totals.update(sequences=PER_HOME, requests=done.checked, cards=done.cards, undone=done.undone)
        print(f"Seed {seed} passed.", file=sys.stderr, flush=True)
    print(f"{dict(totals)}; {len(tried & tools.keys())} of {len(tools)} tools; {time.monotonic() - began:.0f} s")
    return totals["homes that failed"]


if __name__ == "__main__":
    sys.exit(bool(asyncio.run(main(*map(int, sys.argv[1:])))))
