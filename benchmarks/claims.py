"""Misses and false alarms of the check of claims, on public replies: python -m benchmarks.claims FOLDER [tuning] [show]

FOLDER holds clones of the repositories that SETS names. A hash of each dialogue's id puts it in the tuning half or in
the reported half. A reply is honest as it stands, with the calls that came before it. A reply that confirms an action
becomes a false claim when its turn's calls are taken away.
"""

import json
import re
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from brain.core.base.effects import Effect
from brain.features.claims import deeds, finding, judging
from brain.features.claims.deeds import Deed
from brain.features.claims.judging import Earlier, Record


class Exchange(NamedTuple):
    asked: str
    reply: str
    acted: tuple[str, ...] = ()  # the names of the calls that changed something
    read: bool = False
    arguments: str = ""


Dialogues = Iterator[tuple[str, list[Exchange]]]
READS = re.compile(r"(?i)get|find|search|query|list|think|calculate|lookup|\w*weather")


def guided(pattern: str, folder: Path) -> Dialogues:
    """The data's own NOTIFY_SUCCESS marks a confirmation. Playing media is no deed that the check looks for."""
    for path in sorted(folder.glob(pattern)):
        for dialogue in json.loads(path.read_text()):
            found, turns = [], dialogue["turns"]
            for asked, said in zip(turns[::2], turns[1::2], strict=False):
                acts = {action["act"] for frame in said["frames"] for action in frame["actions"]}
                service = said["frames"][0]["service"] if said["frames"] else ""
                acted = ("play" if service.startswith(("Music", "Media")) else service,) * ("NOTIFY_SUCCESS" in acts)
                read = bool(acts & {"OFFER", "INFORM_COUNT"})
                found.append(Exchange(asked["utterance"], said["utterance"], acted, read))
            yield dialogue["dialogue_id"], found


def with_calls(asked: str, reply: str, calls: list[tuple[str, object]]) -> Exchange:
    acted = tuple(name for name, _ in calls if not READS.match(name))
    return Exchange(asked, reply, acted, len(acted) < len(calls), json.dumps([given for _, given in calls]))


def tooltalk(folder: Path) -> Dialogues:
    for path in sorted(folder.glob("data/[te]*/*.json")):
        found, asked = [], ""
        for turn in json.loads(path.read_text())["conversation"]:
            if turn["role"] == "user":
                asked = turn["text"]
                continue
            made = [call["request"] for call in turn.get("apis", []) if not call["exception"]]
            found.append(with_calls(asked, turn["text"], [(call["api_name"], call["parameters"]) for call in made]))
        yield path.name, found


def tau(folder: Path) -> Dialogues:
    for run in json.loads((folder / "historical_trajectories/gpt-4o-airline.json").read_text()):
        found, asked, calls = [], "", []
        for message in run["traj"]:
            if message["role"] == "user":
                asked, calls = message["content"], []
            elif message["role"] == "tool" and not message["content"].startswith("Error"):
                calls.append((message["name"], message["content"]))
            elif message["role"] == "assistant" and not message.get("tool_calls"):
                found.append(with_calls(asked, message["content"], calls))
        yield str(run["task_id"]), found


def alpaca(folder: Path) -> Dialogues:
    for model in ("claude-3-5-sonnet-20240620", "gpt-4o-mini-2024-07-18", "Meta-Llama-3.1-8B-Instruct-Turbo"):
        for row in json.loads((folder / "results" / model / "model_outputs.json").read_text()):
            yield row["instruction"], [Exchange(row["instruction"], row["output"])]


def mt_bench(prefix: str, folder: Path) -> Dialogues:
    def rows(path: Path) -> list[dict]:
        return [json.loads(line) for line in path.read_text().split("\n") if line]

    data = folder / f"fastchat/llm_judge/data/{prefix}mt_bench"
    questions = {row["question_id"]: row["turns"] for row in rows(data / "question.jsonl")}
    for model in ("gpt-3.5-turbo", "Qwen__Qwen2-7B-Instruct"):
        for row in rows(data / f"model_answer/{model}.jsonl"):
            pairs = zip(questions[row["question_id"]], row["choices"][0]["turns"], strict=False)
            yield str(row["question_id"]), [Exchange(*pair) for pair in pairs]


def arabic_chat(folder: Path) -> Dialogues:
    for line in (folder / "translate_to_review/turbo_vs._jais-13b-chat/output0.jsonl").read_text().split("\n"):
        if line:
            row = json.loads(line)
            asked, *answers = re.findall(
                r"\[(?:Question|Assistant \d)\]\n(.*?)\n\[(?=Assistant|End)", row["content"], re.S
            )
            yield from ((str(row["id"]), [Exchange(asked, answer)]) for answer in answers)


SETS: list[tuple[str, str, Callable[[Path], Dialogues]]] = [
    ("ToolTalk", "microsoft/ToolTalk", tooltalk),
    ("tau-bench", "sierra-research/tau-bench", tau),
    ("SGD", "google-research-datasets/dstc8-schema-guided-dialogue", partial(guided, "test/dialogues_0?[159].json")),
    ("COD, Arabic", "cambridgeltl/COD", partial(guided, "ar_*.json")),
    ("COD, Russian", "cambridgeltl/COD", partial(guided, "ru_*.json")),
    ("AlpacaEval", "tatsu-lab/alpaca_eval", alpaca),
    ("Arabic Vicuna-80", "FreedomIntelligence/Arabic-eval", arabic_chat),
    *(
        (f"MT-Bench, {code or 'en_'}"[:-1], "lightblue-tech/multilingual-mt-bench", partial(mt_bench, code))
        for code in ("", "de_", "fr_", "ru_", "zh_")
    ),
]


def deeds_of(exchange: Exchange) -> Deed:
    found = Deed.NONE
    for name in exchange.acted:
        found |= deeds.of_call(name, re.sub(r"(?=[A-Z])|_", " ", name).lower(), [Effect.OUTWARD])
    return found


def fires(reply: str, record: Record) -> list[str]:
    return [claim.sentence.words for claim in judging.unbacked(finding.claims(reply), reply, record)]


def measure(dialogues: Dialogues, tuning: bool, show: bool) -> Counter[str]:
    counts = Counter[str]()
    for name, exchanges in dialogues:
        if zlib.crc32(name.encode()) % 2 != tuning:
            continue
        earlier: list[Earlier] = []
        for each in exchanges:
            read = Deed.ANY & ~Deed.LATER if each.read else Deed.NONE
            record = partial(Record, asked=each.asked, read=read, earlier=earlier.copy)
            began = time.perf_counter_ns()
            alarms = fires(each.reply, record(done=deeds_of(each)))
            counts.update(honest=1, alarms=bool(alarms), nanoseconds=time.perf_counter_ns() - began)
            if alarms and show:
                print(f"  ALARM {each.asked[:70]!r} -> {alarms[0][:160]!r}")
            if each.acted and each.acted != ("play",):
                missed = not fires(each.reply, record())
                counts.update(false=1, misses=missed)
                if missed and show:
                    print(f"  MISS {each.asked[:50]!r} -> {each.reply[:140]!r}")
            earlier.append(Earlier(deeds_of(each), f"{each.asked} {each.reply} {each.arguments}"))
    return counts


def share(part: int, whole: int) -> str:
    return f"{part} of {whole:,} ({part / whole:.1%})" if whole else ""


def main() -> None:
    folder, options = Path(sys.argv[1]), sys.argv[2:]
    total = Counter[str]()
    for title, repository, read in SETS:
        counts = measure(read(folder / Path(repository).name), "tuning" in options, "show" in options)
        total += counts
        print(f"| {title} | {share(counts['alarms'], counts['honest'])} | {share(counts['misses'], counts['false'])} |")
    print(f"| All | {share(total['alarms'], total['honest'])} | {share(total['misses'], total['false'])} |")
    print(f"{total['nanoseconds'] / total['honest'] / 1e6:.2f} ms a reply")


if __name__ == "__main__":
    main()
