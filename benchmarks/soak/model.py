"""A model that decides from the request alone, as a real one does, and never makes a call twice.

It answers `msg-7-write` with `done-7-OUTCOME`, where the outcome is what it read in the call's result.
"""

import json
import re
import time
from collections import Counter

from tests.support.model_api import Reply

SPOKEN = "young man"  # from the recording
# Not after 🎙, which is the transcript that was shown. The model reads that too if it could not be delivered.
_HEARD = re.compile(rf"🎙[^.]*|msg-(\d+)-(\w+)|({SPOKEN})", re.I)
# Lines that recall other conversations: the exchanges before a pause, and work elsewhere.
_ELSEWHERE = re.compile(r'^(?:\[ref message:|- ").*', re.M)
_OUTCOMES = {
    "ok": "^Appended|^Saved",
    "unknown": "outcome is unknown",
    "open": "The card stays open",
    "denied": "The owner denied",
    "withdrawn": "wrote a message instead|Answer: msg-|Answer: .*" + SPOKEN,
    "red": "Answer: red",
    "blue": "Answer: blue",
}
MOST_FAULTS = 2  # for one request, so that the retries never run out


class Model:
    def __init__(self, server, faults):
        self.logs = {"inside": server.files / "log", "outside": server.folder / "elsewhere" / "log"}
        self.histories = set()  # the numbers of the messages that each conversation held, in its order
        self.heard = set()
        self.asked_at = 0.0
        self._api, self._faults, self._failed = server.model, faults, Counter()
        server.model.script = self._reply

    def lines(self):
        return [line for path in self.logs.values() if path.exists() for line in path.read_text().split()]

    async def _reply(self, request):
        self._api.requests.clear()
        self.asked_at = time.monotonic()
        if self._faults.offline or self._faults.provider_down:
            return Reply(status=503)
        messages = request.body["messages"][1:]
        if not request.tools:  # the nightly consolidation
            return Reply('{"facts": [], "topics": []}')
        reply = self._job(messages) if "is due. Do it now" in str(messages[0]) else self._chat(messages)
        key = hash(request.last)
        if self._failed[key] < MOST_FAULTS and (fault := self._faults.draw("model", "429", "5xx", "cut")):
            self._failed[key] += 1
            reply.cut, reply.status = fault == "cut", {"429": 429, "5xx": 503, "cut": 200}[fault]
        return reply

    def _job(self, messages):
        number = re.search(r"task-(\d+)", str(messages[0]))[1]
        results = _results(messages)
        if number not in results:
            return Reply(calls=[self._call(number, "write")])
        return Reply(f"result-{number}-{_outcome(results[number])}")

    def _chat(self, messages):
        said = " ".join(str(message["content"]) for message in messages if message["role"] != "assistant")
        found = filter(any, _HEARD.findall(_ELSEWHERE.sub("", said)))
        heard = [("voice", "plain") if spoken else (number, kind) for number, kind, spoken in found]
        numbers = tuple(int(number) for number, _ in heard if number != "voice")
        self.histories -= {numbers[:-1]}
        self.histories.add(numbers)
        self.heard.update(numbers)
        answers = " ".join(message["content"] or "" for message in messages if message["role"] == "assistant")
        answered, results = set(re.findall(r"done-(\w+)-", answers)), _results(messages)
        waiting = [(number, kind) for number, kind in heard if number not in answered]
        if calls := [call for number, kind in waiting if number not in results and (call := self._call(number, kind))]:
            return Reply(calls=calls)
        text = " ".join(f"done-{number}-{_outcome(results.get(number, 'Saved'))}" for number, _ in waiting)
        if any(kind == "slow" for _, kind in waiting):  # long enough for previews and typing
            return Reply(text + " and so on" * 4, seconds_per_word=0.1)
        return Reply(text or "Nothing new.")

    def _call(self, number, kind):
        match kind:
            case "write" | "allow" | "deny":
                path = self.logs["inside" if kind == "write" else "outside"]
                return "file_write", {"path": str(path), "content": f"line-{number}\n", "append": True}
            case "question":
                return "ask_user", {"questions": [{"question": f"quiz-{number}?", "options": ["red", "blue"]}]}
            case "reminder" | "job":
                text = f"{'bell' if kind == 'reminder' else 'task'}-{number}"
                return "automation_create", {"schedule": "In (2s)", "instruction": text, "reminder": kind == "reminder"}
        return None


def _results(messages):
    """For each message's number, the result of the call that was made for it."""
    calls = [call for message in messages for call in message.get("tool_calls") or ()]
    numbers = {call["id"]: re.search(r"(?:line|quiz|bell|task)-(\d+)", json.dumps(call))[1] for call in calls}
    return {numbers[message["tool_call_id"]]: message["content"] for message in messages if message["role"] == "tool"}


def _outcome(result):
    return next((outcome for outcome, words in _OUTCOMES.items() if re.search(words, result, re.I | re.M)), "failed")
