"""Evidence recall in ten messages, with nothing tuned on it: python -m benchmarks.beam PATH/chats/100K [CHATS]

The data is BEAM (github.com/mohammadtavakoli78/BEAM). Each chat becomes a home, and each of its batches a conversation.
A question counts if it names its source messages.
"""

import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.retrieval import Dialogue, measure


def numbers(value):
    inside = value.values() if isinstance(value, dict) else value
    return {value} if isinstance(value, int) else {number for each in inside for number in numbers(each)}


def read(folder):
    sessions = []
    for batch in json.loads((folder / "chat.json").read_bytes()):
        messages = [message for turn in batch["turns"] for message in turn]
        day = next((each["time_anchor"] for each in messages if each.get("time_anchor")), "January-01-2024")
        # The data's generator left its own mark at the end of some messages.
        said = [(each["id"], each["role"] == "user", re.sub(r" ?->-> \S+$", "", each["content"])) for each in messages]
        sessions.append((datetime.strptime(day, "%B-%d-%Y").replace(tzinfo=UTC), said))
    kinds = json.loads((folder / "probing_questions/probing_questions.json").read_bytes()).values()
    return Dialogue(
        sessions, [(qa["question"], numbers(qa.get("source_chat_ids", []))) for kind in kinds for qa in kind]
    )


if __name__ == "__main__":
    count = int(sys.argv[2]) if sys.argv[2:] else 20
    print_table({f"chats 1 to {count}": measure(read(Path(sys.argv[1], str(n))) for n in range(1, count + 1))})
