"""Evidence recall in ten messages, beside words alone and plain FTS5: python -m benchmarks.locomo PATH/locomo10.zip

The data is LoCoMo (Maharana et al., 2024; github.com/snap-research/locomo). Each dialogue becomes a home, and each of
its sessions a conversation. Both searches get the same text, "Speaker: words", and the question as it was written.
"""

import json
import re
import sys
import zipfile
from datetime import UTC, datetime

from benchmarks.harness import print_table
from benchmarks.retrieval import Dialogue, measure


def dialogues(path):
    with zipfile.ZipFile(path) as archive:
        return [read(json.loads(archive.read(name))) for name in sorted(archive.namelist()) if name.endswith(".json")]


def read(data):
    sessions = []
    for name in filter(re.compile(r"session_\d+").fullmatch, data):
        at = datetime.strptime(data[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        first = data[name][0]["speaker"]
        sessions.append(
            (at, [(t["dia_id"], t["speaker"] == first, f"{t['speaker']}: {t['text']}") for t in data[name]])
        )
    asked = (qa for qa in data["qa"] if qa["category"] != 5)
    return Dialogue(
        sessions, [(qa["question"], set(re.findall(r"D\d+:\d+", " ".join(qa["evidence"])))) for qa in asked]
    )


if __name__ == "__main__":
    every = dialogues(sys.argv[1])
    print_table({"tuning half": measure(every[::2]), "held-out half": measure(every[1::2])})
