"""Calls a model, and keeps trying for as long as that can help."""

import asyncio
import contextlib
import functools
import itertools
import logging
import random
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import httpx

from brain.core.base.home import Home
from brain.core.base.http import Connections, NoCookies, new_client
from brain.core.base.messages import Message, Note, Request, Response, Usage
from brain.core.base.proxies import is_nearby
from brain.core.base.settings import Settings
from brain.core.models import guided, thinking
from brain.core.models.draft import Draft, Looping
from brain.core.models.errors import ModelError
from brain.core.models.failures import CUT, LONGEST_WAIT, SILENT, UNREACHABLE, UNTRUSTED, Failure
from brain.core.models.providers import BUILT_IN, Model, Quirk, resolve
from brain.core.models.wire import read_response, wire_of

if TYPE_CHECKING:
    from brain.core.models.local.runtime import Runtime

log = logging.getLogger(__name__)
# An answer that broke off has been paid for, and silence has already taken minutes.
_FEWER_RETRIES = {CUT: 3, SILENT: 1}
# Keep-alives show that a model may be queued or thinking, so they buy it time, but only this many times MODEL_TIMEOUT.
_KEEP_ALIVE_FACTOR = 2
_HURRIED_WAIT = 5
_parsed_url = functools.lru_cache(maxsize=16)(httpx.URL)
_CALL_PROPERLY = (
    "[Your last reply held a tool call written as text, so it was dropped and nothing ran. To use a tool, make a real "
    "tool call. If you meant to show an example, send it again.]"
)
_MALFORMED_CALLS = (
    "keeps writing its tool calls as text that cannot be read, so nothing ran. "
    "Turn on tool calling in its server, or choose another model."
)


class Attempt(NamedTuple):
    """One request that was sent, whatever became of it."""

    model: Model
    checksum: int
    usage: Usage
    characters: int  # how many the model wrote
    whole: bool
    billed: bool  # False when the server refused it or was never reached


class Models:
    def __init__(
        self,
        settings: Settings,
        describe_pictures: Callable[[Request, Model], Awaitable[Request]] | None = None,
        main: "Models | None" = None,
    ) -> None:
        """`describe_pictures` gives a request with text in place of its pictures, for a model that cannot see.

        `main` runs the built-in model for this one too, so that it is loaded once.
        """
        self._main = main
        self._settings = settings
        self._describe_pictures = describe_pictures
        self._clients: dict[bool, httpx.AsyncClient] = {}  # for nearby servers, and for the rest
        self._learned: dict[Model, Quirk] = {}
        self._runtime: Runtime | None = None

    async def complete(
        self,
        model: Model,
        request: Request,
        on_text: Callable[[str], None] | None = None,
        on_retry: Callable[[], None] | None = None,
        on_attempt: Callable[[Attempt], None] | None = None,
    ) -> Response:
        """`on_text` gets visible text as it arrives. `on_retry` says to discard the text so far."""
        if model.wire == "ollama" and model not in self._learned:
            await self._ask_about_vision(model)
        if model.provider is BUILT_IN and not model.id:
            model = await self._choose_built_in()
        if not (request.tools and Quirk.GUIDED in model.quirks):
            return await self._ask(model, request, on_text, on_retry, on_attempt)
        if guided.may_choose(request):
            choice = await self._ask(model, request, None, None, on_attempt)
            if calls := guided.chosen(request, choice):
                return calls
        answering = replace(model, quirks=self._learned.get(model, model.quirks) | Quirk.ANSWERING)
        return guided.as_answer(request, await self._ask(answering, request, on_text, on_retry, on_attempt))

    async def _ask(
        self,
        model: Model,
        request: Request,
        on_text: Callable[[str], None] | None,
        on_retry: Callable[[], None] | None,
        on_attempt: Callable[[Attempt], None] | None,
    ) -> Response:
        lasting = quirks = self._learned.get(model, model.quirks)
        retries = itertools.count()
        corrected = False
        while True:
            adapted = model if quirks == model.quirks else replace(model, quirks=quirks)
            if self._describe_pictures and Quirk.NO_IMAGES in quirks:
                request = await self._describe_pictures(request, model)
            try:
                async with self._reachable(adapted, request) as reachable:
                    draft = Draft(adapted, as_sent(adapted, request), on_text, on_retry)
                    response = await self._attempt(reachable, request, draft, on_attempt)
            except Failure as failure:
                failure.quota_throttles = Quirk.QUOTA_THROTTLES in quirks
                if workaround := failure.workaround(adapted, request):
                    quirk, keep = workaround
                    log.info("%s refused a request (%s); trying %s", model.name, failure.status, quirk.name)
                    quirks |= quirk
                    if keep:
                        lasting |= quirk
                    pause = 0.0
                else:
                    pause = self._pause(adapted, failure, next(retries))
            else:
                lasting &= ~Quirk.BEGINS_IN_REASONING
                lasting |= Quirk.BEGINS_IN_REASONING if draft.visible.began_in_reasoning else Quirk.NONE
                lasting |= thinking.unheeded(adapted, response.message.opaque)
                if lasting != model.quirks or model in self._learned:
                    self._learned[model] = lasting
                if not draft.malformed_call or (corrected and draft.malformed_call == "perhaps"):
                    return response
                if corrected:
                    raise ModelError(f"{model.name} {_MALFORMED_CALLS}")
                log.info("%s wrote a tool call as text; asking again", model.name)
                request = replace(request, messages=[*request.messages, Message("user", (Note(_CALL_PROPERLY),))])
                corrected = True
                pause = 0.0
            if on_retry:
                on_retry()
            await asyncio.sleep(pause)

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()
        if self._runtime:
            await self._runtime.close()

    async def _choose_built_in(self) -> Model:
        from brain.core.models.local.runtime import obtain

        choice = await obtain("", Home.from_environment().models)
        return resolve(self._settings, f"local/{choice.name}")

    def _reachable(self, model: Model, request: Request) -> contextlib.AbstractAsyncContextManager[Model]:
        if model.provider is not BUILT_IN:
            return contextlib.nullcontext(model)
        if self._main:
            return self._main._reachable(model, request)
        from brain.core.models.local.runtime import Runtime

        self._runtime = self._runtime or Runtime(Home.from_environment().models)
        return self._runtime.serving(model, request)

    async def _ask_about_vision(self, model: Model) -> None:
        """Ollama does not refuse a picture for a model that cannot see: it drops it, and the model guesses."""
        with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
            client, headers = self._client(model.base_url), wire_of(model).headers(model)
            shown = await client.post(f"{model.base_url}/show", json={"model": model.id}, headers=headers)
            sees = "vision" in shown.json()["capabilities"]
            self._learned[model] = model.quirks if sees else model.quirks | Quirk.NO_IMAGES

    def _pause(self, model: Model, failure: Failure, retries: int) -> float:
        """Seconds until the next attempt. Raises if there should be none."""
        most = min(model.retries, _FEWER_RETRIES.get(failure.status, model.retries))
        if model.hurried:
            most = 0 if failure.status == SILENT or failure.wait > _HURRIED_WAIT else min(most, 1)
        if not failure.transient or failure.wait > LONGEST_WAIT or retries >= most:
            raise failure.explain(model) from failure.__cause__
        pause = max(failure.wait, min(0.5 * 2.0**retries, 30) * random.uniform(0.8, 1.1))
        log.warning("%s failed (%s); trying again in %.1f s", model.name, failure.status, pause)
        return pause

    async def _attempt(
        self, model: Model, request: Request, draft: Draft, on_attempt: Callable[[Attempt], None] | None
    ) -> Response:
        wire = wire_of(model)
        body = request_body(model, request)
        billed = True
        reader = wire.Reader(draft)
        try:
            client = self._client(model.base_url)
            post = client.build_request(
                "POST",
                _parsed_url(model.base_url + wire.PATH),
                content=body,
                headers={"Content-Type": "application/json", **wire.headers(model)},
                timeout=httpx.Timeout(model.silence, connect=10),
            )
            async with (
                _progress_limit(draft, model.silence * _KEEP_ALIVE_FACTOR),
                contextlib.aclosing(await _send(client, post)) as response,
            ):
                billed = response.is_success
                await read_response(response, reader, draft)
        except Looping:
            pass  # Closing the response has stopped the model.
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            billed = False
            raise Failure(UNTRUSTED if "CERTIFICATE_VERIFY_FAILED" in str(error) else UNREACHABLE) from error
        except (httpx.TimeoutException, TimeoutError) as error:
            raise Failure(SILENT) from error
        except httpx.RequestError as error:
            raise Failure(CUT) from error
        except Failure as failure:
            billed = billed and (failure.status == CUT or bool(draft.size))
            raise
        finally:
            if not draft.finished:
                with contextlib.suppress(TypeError):
                    reader.finish()  # The first event may have given the count of input tokens.
            if on_attempt:
                on_attempt(Attempt(model, zlib.crc32(body), draft.usage, draft.size, draft.finished, billed))
        return draft.response()

    def _client(self, base_url: str) -> httpx.AsyncClient:
        if (nearby := is_nearby(base_url)) not in self._clients:
            self._clients[nearby] = client_for(base_url)
        return self._clients[nearby]


def as_sent(model: Model, request: Request) -> Request:
    if request.tools and Quirk.GUIDED in model.quirks:
        return guided.as_text(request, answering=Quirk.ANSWERING in model.quirks)
    return request


def request_body(model: Model, request: Request) -> bytes:
    request = as_sent(model, request)
    if request.tools and Quirk.NO_TOOLS in model.quirks:
        notice = "This model cannot use tools. If a request needs one, say so, and do not pretend to act."
        request = replace(request, tools=[], system=f"{request.system}\n\n{notice}")
    return wire_of(model).body(model, request)


@contextlib.asynccontextmanager
async def _progress_limit(draft: Draft, seconds: float) -> AsyncIterator[None]:
    """Raises TimeoutError once the model has written nothing for that long, whatever other bytes arrive."""
    timer: asyncio.TimerHandle

    def check() -> None:
        nonlocal timer
        if (left := draft.progressed_at + seconds - time.monotonic()) > 0:
            timer = loop.call_later(left, check)
        else:
            limit.reschedule(0)

    loop = asyncio.get_running_loop()
    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(seconds, check)
        try:
            yield
        finally:
            timer.cancel()


async def _send(client: httpx.AsyncClient, post: httpx.Request) -> httpx.Response:
    try:
        return await client.send(post, stream=True)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
        # A server may close a kept connection just as it is used again, as llama.cpp does after a stream.
        return await client.send(post, stream=True)


def client_for(base_url: str) -> httpx.AsyncClient:
    # A proxy from the environment cannot reach this machine's own servers.
    return new_client(transport=Connections(keep_seconds=120, direct=is_nearby(base_url)), cookies=NoCookies())
