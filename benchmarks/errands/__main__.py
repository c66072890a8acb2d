"""Everyday errands, done by a model through black-box servers: python -m benchmarks.errands NAME=COMMAND ...

A model's key is read from MODEL_API_KEY. The servers never get it.
"""

import argparse
import asyncio
import fnmatch
import importlib
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from aiohttp import web

from benchmarks.errands import ideal, model
from benchmarks.errands.errand import Days
from benchmarks.errands.owner import FAKETIME
from benchmarks.errands.run import ModelFailed, Setup, attempt, daytime
from benchmarks.harness import print_table

ROOT = Path(__file__).resolve().parents[2]
SITE_PORT = 8431
IDEAL = ("ideal", "ideal-replying")


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("servers", nargs="+", metavar="NAME=COMMAND")
    add("--out", type=Path, required=True, help="a folder for the results; an errand that has one there is not run")
    add("--model", default="local/smollm3-3b", help="local/NAME, a name at --url, or ideal for the scripted one")
    add("--url", help="an OpenAI-compatible address, with its /v1")
    add("--half", choices=("tuning", "held_out"), default="tuning")
    add("--only", default="", help="beginnings or patterns of names, comma-separated, such as reminder,*-pdf")
    add("--again", choices=("failed", "all"), help="run these although they have a result")
    add("--limit", type=float, default=600, help="seconds for each errand")
    add("--cache", type=Path, help="a folder of answers, which are replayed for the same requests")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="a setting for the servers")
    add("--socket", help=argparse.SUPPRESS)
    model.add_options(parser)
    return parser.parse_args()


async def outside(given):
    """Holds the model, and runs the errands where the servers reach nothing else: a model gets their shells."""
    if not (FAKETIME and shutil.which("bwrap")):
        sys.exit("This needs Linux with bubblewrap and libfaketime: apt install bubblewrap libfaketime")
    if given.model in IDEAL:
        source = ideal.model(closes_turns=given.model == "ideal")
    elif given.url:
        source = model.remote(given.url, os.environ.get("MODEL_API_KEY", ""))
    elif given.model.startswith("local/"):
        source = model.built_in(given.model, given.models.resolve(), given.context)
    else:
        sys.exit(f"Give the address of {given.model} with --url.")
    with tempfile.TemporaryDirectory(prefix="errands-") as folder:
        socket = f"{folder}/model"
        async with source as ask, model.serving(ask, lambda runner: web.UnixSite(runner, socket)):
            command = [sys.executable, "-m", "benchmarks.errands", *sys.argv[1:], "--socket", socket]
            writable = [Path(folder), *(path.resolve() for path in (given.out, given.cache) if path)]
            child = await asyncio.create_subprocess_exec(*_confined(writable), *command)
            return await child.wait()


def _confined(writable):
    words = "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --tmpfs /run --unshare-net --unshare-pid".split()
    words += "--die-with-parent --new-session --unsetenv MODEL_API_KEY --setenv TMPDIR /tmp".split()
    words += ["--ro-bind", str(ROOT), str(ROOT)]
    for peer in Path(tempfile.gettempdir()).glob("peer-*"):
        words += ["--ro-bind", str(peer), f"/tmp/{peer.name}"]
    for path in writable:
        path.mkdir(parents=True, exist_ok=True)
        words += ["--bind", str(path), str(path)]
    return words


async def inside(given):
    half = importlib.import_module(f"benchmarks.errands.{given.half}")
    patterns = [f"{pattern.strip()}*" for pattern in given.only.split(",")]
    names = [errand.name for errand in half.errands(Days(daytime()))]
    names = [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]
    if given.model in IDEAL:
        names = [name for name in names if given.half == "tuning" and name in ideal.SCRIPTS]
    if not names:
        return "No errand matches. The scripted model knows only some of the tuning half."
    env = {"MODEL_CONTEXT_TOKENS": str(given.context)} | dict(pair.split("=", 1) for pair in given.env)
    table = {}
    async with model.remote("http://model/v1", socket=given.socket) as ask:
        setup = Setup(
            ask, given.model.removeprefix("local/"), Path("/tmp/errand"), SITE_PORT, given.cache, given.limit, env
        )
        # One server at a time, so that the model keeps its prompt.
        for server, _, command in (server.partition("=") for server in given.servers):
            results = []
            for name in names:
                folder = given.out / server / given.half / name
                if not (result := _earlier(folder, given.again)):
                    now = daytime()
                    errand = next(errand for errand in half.errands(Days(now)) if errand.name == name)
                    try:
                        result = await attempt(errand, now.tzinfo, shlex.split(command), setup, folder)
                    except ModelFailed as failure:
                        return f"The model failed, so {name} has no result. Run again to go on. {failure}"
                results.append(result)
                print(_line(server, name, result, given.half), flush=True)
            table[server] = _figures(results)
    print_table(table)
    return 0


def _earlier(folder, again):
    if again == "all" or not (folder / "result.json").exists():
        return None
    result = json.loads((folder / "result.json").read_text())
    return result if result["done"] or not again else None


def _line(server, name, result, half):
    costs = "{calls} calls ({replayed} replayed), {input} tokens in, {output} out, {cards} cards, {seconds} s"
    # A fault quotes the errand, which those who tune must not see.
    verdict = "done" if result["done"] else "FAILED" if half == "held_out" else f"FAILED, {result['fault']}"
    return f"{server} {name}: {verdict}; {costs.format(**result)}"


def _figures(results):
    done = [result for result in results if result["done"]]

    def mean(name, among):
        return statistics.mean(result[name] for result in among) if among else float("nan")

    figures = {"errands": len(results), "done, %": 100 * len(done) / len(results)}
    for label, among in (("an errand", results), ("a finished errand", done)):
        figures |= {
            f"model calls for {label}": mean("calls", among),
            f"thousand input tokens for {label}": mean("input", among) / 1000,
            f"output tokens for {label}": mean("output", among),
            f"cards for {label}": mean("cards", among),
        }
    return figures


if __name__ == "__main__":
    arguments = options()
    sys.exit(asyncio.run(inside(arguments) if arguments.socket else outside(arguments)))
