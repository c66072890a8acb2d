"""Ollama's own chat API. Unlike its /v1, it takes a context size, and can refuse a request instead of cutting it."""

import json

from brain.core.base.messages import Json, Request, Usage
from brain.core.models import thinking
from brain.core.models.chat_completions import function, headers
from brain.core.models.draft import Draft, PartialCall
from brain.core.models.failures import Failure
from brain.core.models.history import AssistantTurn, UserTurn, dump, serialise, with_list
from brain.core.models.providers import Model, Quirk

__all__ = ["PATH", "Reader", "body", "headers"]
PATH = "/chat"


def body(model: Model, request: Request) -> bytes:
    # Without `shift`, a model that repeats itself stops at the end of its context.
    head: Json = {"model": model.id, "stream": True, "truncate": False, "shift": False, **thinking.way(model).fields}
    head["options"] = {"num_ctx": model.context_tokens} | ({"temperature": 0} if Quirk.GUIDED in model.quirks else {})
    if request.tools:
        head["tools"] = [function(tool) for tool in request.tools]
    system = [dump({"role": "system", "content": request.system})] if request.system else []
    return with_list(head, "messages", system + serialise(model, request, _user_turn, _assistant_turn))


def _user_turn(_: Model, turn: UserTurn) -> list[Json]:
    messages: list[Json] = [
        {"role": "tool", "tool_call_id": result.call_id, "tool_name": result.name, "content": result.text}
        for result in turn.results
    ]
    if turn.content:
        images = {"images": [picture.data for picture in turn.pictures]} if turn.pictures else {}
        messages.append({"role": "user", "content": turn.text, **images})
    return messages


def _assistant_turn(_: Model, turn: AssistantTurn) -> list[Json]:
    message: Json = {"role": "assistant", "content": turn.text}
    if thinking := turn.opaque.get("thinking"):
        message["thinking"] = thinking
    if turn.calls:
        message["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
            for call in turn.calls
        ]
    return [message]


class Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._thinking: list[str] = []

    def read(self, event: Json) -> None:
        draft = self._draft
        if error := event.get("error"):
            raise Failure.in_stream(error)
        message = event.get("message") or {}
        if content := message.get("content"):
            draft.write(content)
        if thinking := message.get("thinking"):
            self._thinking.append(draft.count(thinking))
        for call in message.get("tool_calls") or ():
            arguments = json.dumps(call["function"].get("arguments") or {}, ensure_ascii=False)
            draft.calls.append(PartialCall(call.get("id") or "", call["function"]["name"], [draft.count(arguments)]))
        if event.get("done"):
            draft.finished = draft.closed = True
            draft.usage = Usage(
                input=event.get("prompt_eval_count") or 0,
                output=event.get("eval_count") or 0,
                cache_read=event.get("prompt_eval_cached_count") or 0,
            )
            if event.get("done_reason") == "length":
                draft.ending = "length"

    def finish(self) -> None:
        if self._thinking:
            self._draft.opaque["thinking"] = "".join(self._thinking)
