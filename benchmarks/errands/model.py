"""The ways to ask a model. Each is a function from a Chat Completions request to a status and a whole answer.

python -m benchmarks.errands.model [local/NAME] serves the built-in model on loopback, so that it stays loaded, with the
prompts that it has read, from one run to the next.
"""

import argparse
import asyncio
import contextlib
import re
import secrets
import sys
from dataclasses import replace
from pathlib import Path

import aiohttp
from aiohttp import web

from brain.core.base.home import Home
from brain.core.base.workers import Workers
from brain.core.models import text_calls
from brain.core.models.local import runtime

# No errand needs more, and a small model that repeats itself would take minutes.
LONGEST_ANSWER = 700
_START_OF_BARE = re.compile(r'^(?:\[\s*)?\{\s*"name"', re.MULTILINE)


@contextlib.asynccontextmanager
async def remote(url, key="", socket=None):
    connector = (
        aiohttp.UnixConnector(str(socket), force_close=True) if socket else aiohttp.TCPConnector(force_close=True)
    )
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    options = {"connector": connector, "headers": headers, "timeout": aiohttp.ClientTimeout(sock_connect=20)}
    async with aiohttp.ClientSession(**options) as session:

        async def ask(request):
            try:
                async with session.post(f"{url.rstrip('/')}/chat/completions", json=request) as response:
                    return response.status, await response.json(content_type=None)
            except (aiohttp.ClientError, ValueError) as error:
                return 502, {"error": {"message": f"{url} gave no answer: {error}"}}

        yield ask


@contextlib.asynccontextmanager
async def built_in(name, models, context_tokens):
    """Wolfeel's own engine and template. A call written as bare JSON counts, as SmolLM3 often writes one so."""
    choice = await runtime.obtain(name.removeprefix("local/"), models)
    choice = replace(choice, context_tokens=context_tokens, longest_answer=LONGEST_ANSWER)
    child = Workers(size=1, idle_seconds=float("inf"), env=runtime.ENV)
    try:
        arguments = (choice, choice.weights(models), choice.folder(models), None)
        address, key = await child.call("brain.core.models.local.engine:serve", *arguments, timeout=600)
        async with remote(address, key) as engine:

            async def ask(request):
                # Servers ask for different temperatures and lengths. All get the engine's.
                status, answer = await engine(
                    {name: request[name] for name in ("messages", "tools") if name in request}
                )
                if status == 200 and request.get("tools"):
                    read_bare_calls(answer["choices"][0])
                return status, answer

            yield ask
    finally:
        await child.close()


def read_bare_calls(choice):
    message = choice["message"]
    start = _START_OF_BARE.search(text := message.get("content") or "")
    if start and (calls := text_calls.from_bare(text[start.start() :])) and not message.get("tool_calls"):
        message["content"], choice["finish_reason"] = text[: start.start()].rstrip(), "tool_calls"
        message["tool_calls"] = [
            {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": {"name": name, "arguments": given}}
            for name, given in calls
        ]


@contextlib.asynccontextmanager
async def serving(ask, site):
    """`site` makes the listener from a runner."""

    async def complete(http):
        status, answer = await ask(await http.json())
        return web.json_response(answer, status=status)

    app = web.Application(client_max_size=64 * 2**20)
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
    await runner.setup()
    await site(runner).start()
    try:
        yield
    finally:
        await runner.cleanup()


def add_options(parser):
    parser.add_argument("--models", type=Path, default=Home.from_environment().models, help="where local/ models are")
    parser.add_argument("--context", type=int, default=16_384, help="the model's context, in tokens")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="local/smollm3-3b")
    parser.add_argument("--port", type=int, default=8089)
    add_options(parser)
    given = parser.parse_args()
    async with (
        built_in(given.name, given.models.resolve(), given.context) as ask,
        serving(ask, lambda runner: web.TCPSite(runner, "127.0.0.1", given.port)),
    ):
        print(f"--model {given.name.removeprefix('local/')} --url http://127.0.0.1:{given.port}/v1", file=sys.stderr)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
