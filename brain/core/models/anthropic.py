"""Anthropic's Messages API."""

import json

from brain.core.base.messages import Json, Request, Usage
from brain.core.models import thinking
from brain.core.models.draft import Draft, PartialCall
from brain.core.models.failures import Failure
from brain.core.models.history import AssistantTurn, UserTurn, serialise, with_list
from brain.core.models.providers import Model, Quirk

PATH = "/messages"
_CACHE = {"cache_control": {"type": "ephemeral"}}


def headers(model: Model) -> dict[str, str]:
    sent = {"anthropic-version": "2023-06-01"} | ({"x-api-key": model.key} if model.key else {})
    if model.workspace:
        sent["anthropic-workspace-id"] = model.workspace
    if _drops_stale_thinking(model):
        sent["anthropic-beta"] = "thinking-binding-controls-2026-08-01"
    return sent


def body(model: Model, request: Request) -> bytes:
    cache = {} if Quirk.NO_CACHE_HINTS in model.quirks else _CACHE
    # A top-level cache_control applies to the newest message, so earlier messages stay the same between requests.
    head: Json = {"model": model.id, "stream": True, **cache}
    head |= _thinking(model)
    if request.tools:
        head["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in request.tools
        ]
    if request.system.strip():
        head["system"] = [{"type": "text", "text": request.system, **cache}]  # shared by all conversations
    return with_list(head, "messages", serialise(model, request, _user_turn, _assistant_turn))


def _thinking(model: Model) -> Json:
    """With `max_tokens`, which thinking counts towards."""
    fields = dict(thinking.way(model).fields)
    most = 64_000 if fields.get("output_config") == {"effort": "max"} else 32_000
    most = fields["max_tokens"] = 4096 if Quirk.SHORT_OUTPUT in model.quirks else most
    kind = fields.get("thinking", {"type": "adaptive"})
    if "budget_tokens" in kind:
        kind = fields["thinking"] = kind | {"budget_tokens": min(kind["budget_tokens"], most * 3 // 4)}
        if Quirk.NO_REASONING in model.quirks:  # With a budget, a turn that began without thinking must end so.
            del fields["thinking"]
    if _drops_stale_thinking(model) and kind["type"] in ("adaptive", "enabled"):
        fields["thinking"] = kind | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    return fields


def _drops_stale_thinking(model: Model) -> bool:
    return Quirk.UNBIND_THINKING in model.quirks and Quirk.NO_REASONING not in model.quirks


def _user_turn(_: Model, turn: UserTurn) -> list[Json]:
    blocks: list[Json] = [
        {"type": "tool_result", "tool_use_id": result.call_id, "content": result.text, "is_error": result.failed}
        for result in turn.results
    ]
    for item in turn.content:
        if isinstance(item, str):
            blocks.append({"type": "text", "text": item})
        else:
            blocks.append({"type": "image", "source": {"type": "base64", "media_type": item.mime, "data": item.data}})
    return [{"role": "user", "content": blocks}]


def _assistant_turn(_: Model, turn: AssistantTurn) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
    blocks += [{"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in turn.calls]
    for position, block in turn.opaque.get("thinking", ()):
        blocks.insert(min(position, len(blocks) - 1), block)  # a message may not end in thinking
    return [{"role": "assistant", "content": blocks}]


class Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._calls: dict[int, PartialCall] = {}
        self._thinking: dict[int, tuple[int, Json]] = {}  # each block, after its position once the texts are joined
        self._has_text = False
        self._usage: Json = {}

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._delta(event["index"], event["delta"])
            case "content_block_start":
                self._block(event["index"], event["content_block"])
            case "message_start":
                self._count(event["message"].get("usage"))
            case "message_delta":
                self._count(event.get("usage"))
                self._stop(event["delta"].get("stop_reason"))
            case "message_stop":
                self._draft.finished = self._draft.closed = True
            case "message":
                for index, block in enumerate(event["content"]):
                    self._block(index, block)
                self._count(event.get("usage"))
                self._stop(event.get("stop_reason") or "end_turn")
            case _ if event.get("error"):
                raise Failure.in_stream(event["error"])

    def finish(self) -> None:
        if self._thinking:
            self._draft.opaque["thinking"] = [list(pair) for pair in self._thinking.values()]
        read, written = (self._usage.get(f"cache_{kind}_input_tokens", 0) for kind in ("read", "creation"))
        self._draft.usage = Usage(
            input=self._usage.get("input_tokens", 0) + read + written,
            output=self._usage.get("output_tokens", 0),
            cache_read=read,
            cache_write=written,
        )

    def _block(self, index: int, block: Json) -> None:
        match block["type"]:
            case "text":
                self._write(block.get("text"))
            case "tool_use":
                given = [json.dumps(block["input"], ensure_ascii=False)] if block.get("input") else []
                self._calls[index] = PartialCall(block.get("id") or "", block["name"], given)
                self._draft.calls.append(self._calls[index])
            case "thinking" | "redacted_thinking":
                position = len(self._thinking) + self._has_text + len(self._calls)
                self._thinking[index] = (position, block)

    def _delta(self, index: int, delta: Json) -> None:
        match delta["type"]:
            case "text_delta":
                self._write(delta["text"])
            case "input_json_delta" if index in self._calls:
                self._calls[index].arguments.append(self._draft.count(delta["partial_json"]))
            case "thinking_delta" | "signature_delta":
                _, block = self._thinking[index]
                name = delta["type"].removesuffix("_delta")
                block[name] = (block.get(name) or "") + self._draft.count(delta[name])

    def _write(self, text: str | None) -> None:
        if text:
            self._has_text = self._has_text or not text.isspace()
            self._draft.write(text)

    def _count(self, usage: Json | None) -> None:
        self._usage |= {name: count for name, count in (usage or {}).items() if count}

    def _stop(self, reason: str | None) -> None:
        self._draft.finished = bool(reason)
        if reason in ("max_tokens", "model_context_window_exceeded"):
            self._draft.ending = "length"
        elif reason == "refusal":
            self._draft.ending = "refusal"
