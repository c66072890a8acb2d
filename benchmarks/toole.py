"""How often tool_search has the right tool in its top three: python -m benchmarks.toole PATH/dataset

The data is ToolE (Huang et al., 2024; github.com/HowieHwong/MetaTool). Each of its 199 tools becomes a skill with that
name and description. Its requests are shuffled: the first 2,000 served for tuning, and the next 4,000 are held out.
"""

import csv
import json
import random
import statistics
import sys
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.retrieval import FOLDER, embed
from brain.core.tools.search import SkillSearch
from brain.core.tools.skill import Skill
from brain.features.plugins import meaning
from brain.toolkit.meaning import lexicon


def skill_vectors(skills):
    made = {place: meaning.joined(*embed(text)) for place, text in meaning.texts(skills).items()}
    return meaning.SkillVectors(skills, made)


def measure(skills, requests):
    search = SkillSearch(skills)
    vectors = skill_vectors(skills)

    def is_found(request, tool, vector):
        return tool in [skill.name for skill in search.find(request, 3, vectors.nearness(vector))]

    texts = [request for request, _ in requests]
    ways = {
        "warm worker, %": embed(texts),
        "cold worker, %": [lexicon.sketch(FOLDER, text) for text in texts],
        "words alone, %": [b""] * len(texts),
    }
    return {
        way: 100 * statistics.mean(is_found(*request, vector) for request, vector in zip(requests, made, strict=True))
        for way, made in ways.items()
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    tools = json.loads((folder / "plugin_des.json").read_bytes())
    with (folder / "data/all_clean_data.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    random.Random(1).shuffle(rows)
    every = [Skill(name=name, description=description) for name, description in tools.items()]
    print_table({"tuning": measure(every, rows[:2000]), "held out": measure(every, rows[2000:6000])})
