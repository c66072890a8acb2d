"""OpenAI's Responses API, with nothing stored on OpenAI's side."""

import hashlib
import time

from brain.core.base.messages import Json, Request, Usage
from brain.core.models import thinking
from brain.core.models.chat_completions import function, headers
from brain.core.models.draft import Draft, PartialCall
from brain.core.models.failures import Failure
from brain.core.models.history import AssistantTurn, UserTurn, serialise, with_list
from brain.core.models.providers import Model, Quirk

__all__ = ["PATH", "Reader", "body", "headers"]
PATH = "/responses"


def body(model: Model, request: Request) -> bytes:
    head: Json = {"model": model.id, "stream": True, "store": False, **thinking.way(model).fields}
    if Quirk.NO_REASONING not in model.quirks and not model.id.startswith(("gpt-3", "gpt-4")):
        head["include"] = ["reasoning.encrypted_content"]
    if request.cache_key and Quirk.NO_CACHE_HINTS not in model.quirks:
        head["prompt_cache_key"] = hashlib.sha256(request.cache_key.encode()).hexdigest()[:32]
    if request.tools:
        # Strict is the default here, and would make every optional argument required.
        head["tools"] = [{"type": "function", **function(tool)["function"], "strict": False} for tool in request.tools]
    if request.system:
        head["instructions"] = request.system
    return with_list(head, "input", serialise(model, request, _user_turn, _assistant_turn))


def _user_turn(_: Model, turn: UserTurn) -> list[Json]:
    items: list[Json] = [{"type": "function_call_output", "call_id": r.call_id, "output": r.text} for r in turn.results]
    content = [
        {"type": "input_text", "text": item}
        if isinstance(item, str)
        else {"type": "input_image", "image_url": item.url, "detail": "auto"}
        for item in turn.content
    ]
    return [*items, {"role": "user", "content": content}] if content else items


def _assistant_turn(_: Model, turn: AssistantTurn) -> list[Json]:
    items: list[Json] = []
    if turn.text:
        phase = {"phase": turn.opaque["phase"]} if "phase" in turn.opaque else {}
        items.append({"role": "assistant", "content": turn.text, **phase})
    items += [{"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in turn.calls]
    for position, item in turn.opaque.get("reasoning", ()):
        items.insert(min(position, len(items) - 1), item)  # reasoning must have an item after it
    return items


class Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._items: list[Json] = []
        self._writing: int | None = None  # the output item whose text came last

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._write(event.get("output_index", 0), event["delta"])
            case "response.function_call_arguments.delta" | "response.reasoning_text.delta":
                self._draft.count(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
                self._draft.progressed_at = time.monotonic()  # Reasoning arrives only as whole items.
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event["response"])
            case "error":
                raise Failure.in_stream(event.get("error") or event)
            case None if "output" in event or event.get("error"):
                self._end(event)

    def finish(self) -> None:
        draft = self._draft
        streamed = self._writing is not None
        has_text = False
        reasoning: list[tuple[int, Json]] = []
        for index, item in enumerate(self._items):
            if item["type"] == "function_call":
                draft.calls.append(PartialCall(item.get("call_id") or "", item["name"], [item.get("arguments") or ""]))
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                kept = {
                    "type": "reasoning",
                    "summary": item.get("summary") or [],
                    "encrypted_content": item["encrypted_content"],
                }
                reasoning.append((len(reasoning) + has_text + len(draft.calls), kept))
            elif item["type"] == "message":
                if item.get("phase"):
                    draft.opaque["phase"] = item["phase"]
                for part in item.get("content") or ():
                    text = part.get("text") or part.get("refusal") or ""
                    has_text = has_text or bool(text.strip())
                    if not streamed:
                        self._write(index, text)
                    if part["type"] == "refusal":
                        draft.ending = "refusal"
        if reasoning:
            draft.opaque["reasoning"] = [list(pair) for pair in reasoning]

    def _write(self, index: int, text: str) -> None:
        if self._writing not in (None, index):
            self._draft.write("\n\n")
        self._writing = index
        self._draft.write(text)

    def _end(self, response: Json) -> None:
        draft = self._draft
        if response.get("error") or response.get("status") == "failed":
            raise Failure.in_stream(response.get("error") or "")
        self._items = response.get("output") or self._items
        if reason := (response.get("incomplete_details") or {}).get("reason"):
            draft.ending = "refusal" if reason == "content_filter" else "length"
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        draft.usage = Usage(
            input=usage.get("input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
            cache_read=details.get("cached_tokens") or 0,
            cache_write=details.get("cache_write_tokens") or 0,
        )
        draft.finished = draft.closed = True
