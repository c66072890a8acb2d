"""A Wolffish conversation file, as messages that every provider accepts."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from bot.importer.source import Record
from brain.core.base.messages import Message, Text, ToolCall, ToolResult
from brain.core.store.conversations import labelled

LONGEST_RESULT = 50_000
Segment = dict[str, Any]


class Attached(Record):
    path: str = Field(alias="filePath")
    type: str = "file"


class Said(Record):
    role: Literal["user", "assistant"]
    content: str = ""
    timestamp: datetime | None = None
    attachments: list[Attached] = Field(default_factory=list)
    segments: list[Segment] = Field(default_factory=list)


class Transcript(Record):
    id: str = ""
    title: str = ""
    messages: list[Said]
    created: datetime | None = Field(None, alias="createdAt")
    channel: str = ""
    project: str = Field("", alias="projectId")


@dataclass
class _Step:
    """One response of the model's. Wolffish keeps all of a turn's responses in one message."""

    text: list[str] = field(default_factory=list)
    calls: list[Segment] = field(default_factory=list)
    answered: bool = False


def replies(said: Said, number: int, mask: Callable[[str], str]) -> Iterator[Message]:
    """Calls get new ids, because some providers repeat theirs, and each gets a result."""
    segments = [segment for segment in said.segments if not segment.get("worker")]  # a sub-agent's own steps
    results: dict[str, deque[Segment]] = defaultdict(deque)
    for segment in segments:
        if segment.get("kind") == "tool_result":
            results[str(segment.get("toolCallId"))].append(segment)
    steps = _steps(segments)
    if not any("".join(step.text).strip() for step in steps):
        steps.append(_Step([said.content]))
    for place, step in enumerate(steps):
        calls = [_call(f"w{number}_{place}_{index}", segment, mask) for index, segment in enumerate(step.calls)]
        text = mask("".join(step.text).strip())
        if text or calls:
            yield Message("assistant", (Text(text), *calls) if text else tuple(calls))
        if calls:
            waiting = (results[str(segment.get("toolCallId"))] for segment in step.calls)
            found = (queue.popleft() if queue else {} for queue in waiting)
            yield Message("tool", tuple(_result(call, one, mask) for call, one in zip(calls, found, strict=True)))


def _steps(segments: list[Segment]) -> list[_Step]:
    steps = [_Step()]
    for segment in segments:
        kind = segment.get("kind")
        if kind in ("text", "tool_call") and steps[-1].answered:
            steps.append(_Step())
        if kind == "text":
            steps[-1].text.append(str(segment.get("delta") or ""))
        elif kind == "separator":
            steps[-1].text.append("\n\n")
        elif kind == "tool_call":
            steps[-1].calls.append(segment)
        elif kind == "tool_result":
            steps[-1].answered = True
    return steps


def _call(identifier: str, segment: Segment, mask: Callable[[str], str]) -> ToolCall:
    arguments = json.dumps(segment.get("args") or {}, ensure_ascii=False)
    return ToolCall(identifier, mask(str(segment.get("name") or "unnamed"))[:64], mask(arguments))


def _result(call: ToolCall, segment: Segment, mask: Callable[[str], str]) -> ToolResult:
    given = "\n".join(dict.fromkeys(str(segment[name]) for name in ("output", "error") if segment.get(name)))
    text = mask(given) if segment else "No result was recorded."
    if len(text) > LONGEST_RESULT:
        text = f"{text[:LONGEST_RESULT]}\n[The rest was left out when this was imported.]"
    return ToolResult(call.id, call.name, labelled(text, call.name), failed=segment.get("status") != "success")
