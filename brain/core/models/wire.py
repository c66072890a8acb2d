"""What each wire format provides, and how a response is read through one."""

import asyncio
import contextlib
import importlib
import json
from collections.abc import AsyncGenerator, Iterator
from typing import Any, Protocol, cast

import httpx
from httpx_sse import EventSource

from brain.core.base.messages import Json, Request
from brain.core.models.draft import Draft
from brain.core.models.failures import CUT, UNREADABLE, Failure
from brain.core.models.providers import Model


class Reader(Protocol):
    def read(self, event: Json) -> None: ...
    def finish(self) -> None: ...


class Wire(Protocol):
    PATH: str

    def headers(self, model: Model) -> dict[str, str]: ...
    def body(self, model: Model, request: Request) -> bytes: ...
    def Reader(self, draft: Draft) -> Reader: ...


def wire_of(model: Model) -> Wire:
    return cast(Wire, importlib.import_module(f"brain.core.models.{model.wire}"))


async def read_response(response: httpx.Response, reader: Reader, draft: Draft) -> None:
    """Fills `draft`, or raises a Failure or one of httpx's errors."""
    if not response.is_success:
        await response.aread()
        status = UNREADABLE if response.status_code < 400 else response.status_code
        raise Failure(status, _parsed(response.text), response.headers.get("retry-after", ""))
    kind = response.headers.get("content-type", "")
    if "text/event-stream" in kind or "ndjson" in kind:
        await _read_stream(_lines(response) if "ndjson" in kind else _events(response), reader, draft)
    else:  # the server has ignored `stream`
        await response.aread()
        with _shape_checked():
            body = json.loads(response.content)
            reader.read(body)
        if not draft.finished:
            raise Failure(CUT if "choices" in body else UNREADABLE, body)
    with _shape_checked():
        reader.finish()


async def _read_stream(events: AsyncGenerator[str, None], reader: Reader, draft: Draft) -> None:
    try:
        async with contextlib.aclosing(events), asyncio.timeout(None) as deadline:
            async for data in events:
                if data == "[DONE]":
                    draft.finished = draft.finished or not draft.empty
                    draft.closed = True
                elif data and not draft.closed:
                    with _shape_checked(bad_json=CUT):
                        reader.read(json.loads(data))
                # Reading to the end lets the connection be reused, which is worth only a short wait.
                if draft.closed or draft.finished:
                    deadline.reschedule(asyncio.get_running_loop().time() + (0.25 if draft.closed else 10))
    except (httpx.TransportError, TimeoutError):
        if not draft.finished:
            raise
    if not draft.finished:
        raise Failure(CUT)


@contextlib.contextmanager
def _shape_checked(bad_json: int = UNREADABLE) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Failure(bad_json) from error
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Failure(UNREADABLE) from error


async def _events(response: httpx.Response) -> AsyncGenerator[str, None]:
    async with contextlib.aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            yield event.data.strip()


async def _lines(response: httpx.Response) -> AsyncGenerator[str, None]:
    """httpx's own `aiter_lines` also splits at U+2028, which JSON strings may hold."""
    rest = ""
    async for text in response.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            yield line.strip()
    yield rest.strip()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
