"""OpenAI-compatible Chat Completions, as its many servers really speak it."""

import json
from typing import Any

from brain.core.base.messages import Json, Request, ToolSchema, Usage
from brain.core.models import thinking
from brain.core.models.draft import Draft, PartialCall
from brain.core.models.failures import Failure
from brain.core.models.history import NO_ANSWER, AssistantTurn, UserTurn, dump, serialise, with_list
from brain.core.models.providers import Model, Quirk

PATH = "/chat/completions"
# Google's stand-in for calls that it did not sign itself.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def headers(model: Model) -> dict[str, str]:
    return {"Authorization": f"Bearer {model.key}"} if model.key else {}


def body(model: Model, request: Request) -> bytes:
    head: Json = {"model": model.id, "stream": True, **thinking.way(model).fields}
    if Quirk.NO_STREAM_OPTIONS not in model.quirks:
        head["stream_options"] = {"include_usage": True}
    if Quirk.ROUTER_CACHE in model.quirks and Quirk.NO_CACHE_HINTS not in model.quirks and "claude" in model.id:
        head["cache_control"] = {"type": "ephemeral"}
    if Quirk.GUIDED in model.quirks:
        head["temperature"] = 0
    if request.tools:
        head["tools"] = [function(tool) for tool in request.tools]
    system = [dump({"role": "system", "content": request.system})] if request.system else []
    return with_list(head, "messages", system + serialise(model, request, _user_turn, _assistant_turn))


def function(tool: ToolSchema) -> Json:
    described = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": described}


def _user_turn(model: Model, turn: UserTurn) -> list[Json]:
    messages: list[Json] = [{"role": "tool", "tool_call_id": r.call_id, "content": r.text} for r in turn.results]
    if not turn.content:
        return messages
    if messages and Quirk.STRICT_ROLES in model.quirks:
        messages.append({"role": "assistant", "content": NO_ANSWER})
    if not turn.pictures:
        return [*messages, {"role": "user", "content": turn.text}]
    content = [
        {"type": "text", "text": item}
        if isinstance(item, str)
        else {"type": "image_url", "image_url": {"url": item.url}}
        for item in turn.content
    ]
    return [*messages, {"role": "user", "content": content}]


def _assistant_turn(model: Model, turn: AssistantTurn) -> list[Json]:
    message: Json = {"role": "assistant", "content": turn.text}
    if Quirk.ALWAYS_REASONING in model.quirks:
        message["reasoning_content"] = " "  # some count an empty one as missing
    message |= {name: turn.opaque[name] for name in ("reasoning_content", "reasoning_details") if name in turn.opaque}
    if (thought := turn.opaque.get("think_chunk")) and Quirk.THINK_OFF not in model.quirks:
        text = [{"type": "text", "text": turn.text}] if turn.text else []
        message["content"] = [{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}, *text]
    extras = turn.opaque.get("extra_content") or ({"0": _UNSIGNED} if Quirk.SIGNED_CALLS in model.quirks else {})
    for position, call in enumerate(turn.calls):
        entry = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        if extra := extras.get(str(position)):
            entry["extra_content"] = extra
        message.setdefault("tool_calls", []).append(entry)
    return [message]


class Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._positions: dict[int | None, int] = {}  # the newest call at each of the server's indexes
        self._reasoning: list[str] = []
        self._think_chunk: list[str] = []  # Mistral's reasoning, which is part of the content

    def read(self, event: Json) -> None:
        """Takes one chunk of a stream, or a whole response."""
        draft = self._draft
        if error := event.get("error"):
            raise Failure.in_stream(error)
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            draft.usage = _usage(usage)
        for choice in event.get("choices") or ():
            reason = choice.get("finish_reason")
            if choice.get("error") or reason in ("error", "network_error", "insufficient_system_resource"):
                raise Failure.in_stream(choice.get("error") or reason)
            if "delta" in choice:
                self._delta(choice["delta"] or {})
            elif message := choice.get("message"):
                calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
                self._delta(message | {"tool_calls": calls})
                reason = reason or "stop"
            if usage := choice.get("usage"):
                draft.usage = _usage(usage)
            if reason:
                draft.finished = True
                if reason in ("length", "model_length"):
                    draft.ending = "length"
                elif reason.startswith(("content_filter", "sensitive")):
                    draft.ending = "refusal"

    def finish(self) -> None:
        if self._reasoning:
            self._draft.opaque["reasoning_content"] = "".join(self._reasoning)
        if self._think_chunk:
            self._draft.opaque["think_chunk"] = "".join(self._think_chunk)

    def _delta(self, delta: Json) -> None:
        draft = self._draft
        if content := delta.get("content"):
            if not isinstance(content, str):
                thoughts = (inner for part in content for inner in part.get("thinking") or ())
                self._think_chunk += (draft.count(t.get("text", "")) for t in thoughts if isinstance(t, dict))
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            draft.write(content)
        if refusal := delta.get("refusal"):
            draft.write(refusal)
            draft.ending = "refusal"
        if reasoning := delta.get("reasoning_content"):
            self._reasoning.append(draft.count(reasoning))
        elif isinstance(reasoning := delta.get("reasoning"), str) and not delta.get("reasoning_details"):
            draft.count(reasoning)  # vLLM's and Groq's name for it. They do not want it back.
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail)
        for piece in delta.get("tool_calls") or ():
            self._call(piece)

    def _detail(self, piece: Json) -> None:
        """OpenRouter streams each block of reasoning in pieces, and wants it back whole."""
        details = self._draft.opaque.setdefault("reasoning_details", [])
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        last = details[-1] if details else {}
        if field and not last.get("signature") and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            joined = (last.get(field) or "") + self._draft.count(piece.get(field) or "")
            last |= {key: value for key, value in piece.items() if value} | {field: joined}
        else:
            details.append(piece)

    def _call(self, piece: Json) -> None:
        calls = self._draft.calls
        function = piece.get("function") or {}
        call_id = str(piece.get("id") or "")
        name, arguments = function.get("name") or "", function.get("arguments")
        index = piece.get("index")
        position = self._positions.get(index)
        if position is None or _starts_another(calls[position], call_id, name, arguments):
            position = self._positions[index] = self._positions[None] = len(calls)
            calls.append(PartialCall())
        call = calls[position]
        call.id = call.id or call_id
        call.name = call.name or name
        if arguments:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            call.arguments.append(self._draft.count(text))
        if extra := piece.get("extra_content"):
            self._draft.opaque.setdefault("extra_content", {})[str(position)] = extra


def _starts_another(call: PartialCall, call_id: str, name: str, arguments: Any) -> bool:
    """Servers omit or repeat indexes and ids, and some repeat the name in every piece."""
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    if not arguments or not call.arguments or not call.arguments[-1].rstrip().endswith("}"):
        return False
    try:
        json.loads("".join(call.arguments))
    except ValueError:
        return False
    return bool(str(arguments).strip())


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    read = usage.get("prompt_tokens") or 0
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    return Usage(
        input=read,
        # Gemini and xAI count reasoning in the total alone.
        output=max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read),
        cache_read=cached or 0,
        cache_write=details.get("cache_write_tokens") or 0,
    )
