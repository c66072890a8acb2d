"""Evidence recall in ten messages, beside plain FTS5: python -m benchmarks.locomo PATH/locomo10.zip

The data is LoCoMo (Maharana et al., 2024; github.com/snap-research/locomo). Each dialogue becomes a home, and each of
its sessions a conversation. Both searches get the same text, "Speaker: words", and the question as it was written.
"""

import contextlib
import json
import re
import sqlite3
import statistics
import sys
import tempfile
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

from benchmarks.harness import print_table
from brain.core.base.home import Home
from brain.core.base.messages import Text, dump_parts
from brain.core.store.migrate import migrate
from brain.features.memory.index import Index
from brain.features.memory.layout import Layout
from brain.features.memory.search import Query, search

RETURNED = 10


def dialogues(path):
    with zipfile.ZipFile(path) as archive:
        return [json.loads(archive.read(name)) for name in sorted(archive.namelist()) if name.endswith(".json")]


def prepare(dialogue, folder):
    """Returns the product's index, a plain one, and each question with the ids of its evidence."""
    home, ids = Home(folder), {}
    home.create()
    home.brain.mkdir(exist_ok=True)
    plain = sqlite3.connect(":memory:")
    plain.execute("CREATE VIRTUAL TABLE plain USING fts5(text, tokenize='porter unicode61')")
    with contextlib.closing(sqlite3.connect(home.journal)) as journal, journal:
        migrate(journal, home.journal)
        for name in filter(re.compile(r"session_\d+").fullmatch, dialogue):
            at = datetime.strptime(dialogue[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            sql = "INSERT INTO conversations (chat, kind, is_group, created_at, active_at) VALUES ('', 'chat', 0, 0, 0)"
            conversation = journal.execute(sql).lastrowid
            for turn in dialogue[name]:
                text, is_owner = f"{turn['speaker']}: {turn['text']}", turn["speaker"] == dialogue[name][0]["speaker"]
                ids[turn["dia_id"]] = journal.execute(
                    """INSERT INTO messages (conversation, turn, role, parts, model, outside, created_at)
                    VALUES (?, 0, ?, ?, '', '', ?)""",
                    (conversation, "user" if is_owner else "assistant", dump_parts((Text(text),)), at.timestamp()),
                ).lastrowid
                plain.execute("INSERT INTO plain (rowid, text) VALUES (?, ?)", (ids[turn["dia_id"]], text))
    index = Index(Layout(home))
    assert index.update(UTC, 10_000)
    questions = [
        (qa["question"], {ids.get(name, name) for name in re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))})
        for qa in dialogue["qa"]
        if qa["category"] != 5
    ]
    return index, plain, [(question, evidence) for question, evidence in questions if evidence]


def ours(index, question):
    return [hit.message for hit in search(index.db, Query(question, date.today(), limit=RETURNED))]


def baseline(plain, question):
    match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    sql = "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
    return [row[0] for row in plain.execute(sql, (match, RETURNED))]


def measure(half):
    shares, sizes = {"Wolfeel": [], "plain FTS5": []}, []
    for dialogue in half:
        with tempfile.TemporaryDirectory() as folder:
            index, plain, questions = prepare(dialogue, Path(folder))
            for question, evidence in questions:
                found = {"Wolfeel": ours(index, question), "plain FTS5": baseline(plain, question)}
                sizes.append(len(found["Wolfeel"]))
                for name, messages in found.items():
                    shares[name].append(len(evidence.intersection(messages)) / len(evidence))
            index.close()
    figures = {name: statistics.mean(values) for name, values in shares.items()}
    return figures | {"questions": len(sizes), "fewest returned": min(sizes), "most returned": max(sizes)}


if __name__ == "__main__":
    every = dialogues(sys.argv[1])
    print_table({"tuning half": measure(every[::2]), "held-out half": measure(every[1::2])})
