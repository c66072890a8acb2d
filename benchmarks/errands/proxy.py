"""Stands between the server and the model. It counts, writes each exchange down, and replays answers that it has."""

import hashlib
import json
import re
import time
from collections import Counter
from datetime import datetime

from aiohttp import web


class Proxy:
    """One for each errand. `ask` takes a Chat Completions request, and gives the status and the whole answer."""

    def __init__(self, ask, model, folder, cache=None, zone=None):
        """With a `zone`, requests that differ only in the time of day count as the same."""
        self._ask, self._model, self._folder, self._cache, self._zone = ask, model, folder, cache, zone
        self.counts = Counter()
        self.waiting = 0
        self.answered_at = 0.0
        self.wants_tools = False  # the latest answer called one
        self.used_tools = False
        self.failure = ""  # the model's latest answer was an error, which is not the server's fault
        self._began = time.time()
        self._written = []
        self.app = web.Application(client_max_size=64 * 2**20)
        self.app.router.add_post("/v1/chat/completions", self._complete)
        self.app.router.add_get("/v1/models", self._models)

    async def _models(self, _):
        return web.json_response({"object": "list", "data": [{"id": self._model, "object": "model"}]})

    async def _complete(self, http):
        request = await http.json()
        streamed = request.pop("stream", False)
        request.pop("stream_options", None)
        self.used_tools |= any(message["role"] == "tool" for message in request["messages"])
        self.counts["calls"] += 1
        self.waiting += 1
        number, status, answer = self.counts["calls"], 0, {"error": "The errand ended first."}
        try:
            status, answer = await self._answer(request)
        finally:
            self.waiting -= 1
            self.answered_at = time.perf_counter()
            self._record(number, request, answer)
        # A request that is malformed or too long is the server's own doing.
        self.failure = "" if status in (200, 400, 413) else f"{status} {answer}"
        if status != 200:
            return web.json_response(answer, status=status)
        usage = answer.get("usage") or {}
        self.counts.update(input=usage.get("prompt_tokens", 0), output=usage.get("completion_tokens", 0))
        self.wants_tools = bool(answer["choices"][0]["message"].get("tool_calls"))
        self.used_tools |= self.wants_tools
        if streamed:
            return web.Response(text=_events(answer), content_type="text/event-stream")
        return web.json_response(answer)

    async def _answer(self, request):
        kept = self._cache and self._cache / f"{self._key(request)}.json"
        if kept and kept.exists():
            self.counts["replayed"] += 1
            return 200, json.loads(kept.read_text())
        status, answer = await self._ask(request)
        if kept and status == 200:
            kept.parent.mkdir(parents=True, exist_ok=True)
            (draft := kept.with_suffix(".draft")).write_text(json.dumps(answer))
            draft.replace(kept)
        return status, answer

    def _key(self, request):
        # These two name the conversation to a provider, and the model never reads them.
        text = json.dumps({name: request[name] for name in sorted(request.keys() - {"user", "prompt_cache_key"})})
        for message in request["messages"]:
            for call in message.get("tool_calls") or []:
                text = text.replace(json.dumps(call["id"]), '""')
        if self._zone:
            minutes = range(int(self._began) // 60 * 60, int(time.time()) + 1, 60)
            readings = "|".join(f"{datetime.fromtimestamp(minute, self._zone):%H:%M}" for minute in minutes)
            text = re.sub(rf"(?:{readings})(?::\d\d(?:\.\d+)?)?", "now", text)
        return hashlib.sha256(text.encode()).hexdigest()

    def _record(self, number, request, answer):
        """Each exchange whole, and in model.txt what each added."""
        exchange = json.dumps({"request": request, "answer": answer}, indent=1, ensure_ascii=False)
        (self._folder / f"{number:02}.json").write_text(exchange)
        new = [m for at, m in enumerate(request["messages"]) if self._written[at : at + 1] != [m]]
        self._written = request["messages"]
        tools = ", ".join(tool["function"]["name"] for tool in request.get("tools") or [])
        lines = [f"======== Call {number}. Tools: {tools}", *(_shown(m) for m in new if m["role"] != "assistant")]
        lines.append(_shown(answer["choices"][0]["message"]) if "choices" in answer else str(answer))
        with (self._folder / "model.txt").open("a") as file:
            file.write("\n".join(lines) + "\n\n")


def _shown(message):
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or []]
    return "\n".join(filter(None, [f"-------- {message['role']}", str(message.get("content") or ""), *calls]))


def _events(answer):
    """A whole answer as a stream."""
    choice = answer["choices"][0]
    delta = dict(choice["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
    head = {name: answer.get(name) for name in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    chunks = (
        head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        head | {"choices": [last], "usage": answer.get("usage")},
    )
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
