"""llama.cpp's server. This runs in a worker, and the server lives on in its threads between calls."""

import contextlib
import hashlib
import os
import secrets
from pathlib import Path
from typing import Any

import httpx
import xllamacpp  # type: ignore[import-untyped]

from brain.core.base import machine
from brain.core.base.home import read_text, stamp, write_atomically
from brain.core.base.messages import Json
from brain.core.models.local_choices import Choice

TEMPLATE = Path(__file__).with_name("smollm3.jinja")
_running: tuple[Any, str] | None = None


def serve(choice: Choice, weights: Path, folder: Path, prefix: Json | None) -> tuple[str, str]:
    """The address and the key. `prefix` is a request with only the system prompt and the tools."""
    global _running
    if not _running:
        _running = server, key = _start(choice, weights, folder)
        if prefix:
            headers = {"Authorization": f"Bearer {key}"}
            client = httpx.Client(base_url=server.listening_address, headers=headers, timeout=None, trust_env=False)
            # Whatever fails here, the request itself then reads its whole prompt, and reports its own trouble.
            with client, contextlib.suppress(httpx.HTTPError, OSError):
                _load_prefix(client, prefix, folder, f"{xllamacpp.__version__} {stamp(weights)}")
    return f"{_running[0].listening_address}/v1", _running[1]


def _start(choice: Choice, weights: Path, folder: Path) -> tuple[Any, str]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "llama.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    params = xllamacpp.CommonParams()
    key = secrets.token_urlsafe(32)
    cores = machine.cores()
    params.model.path, params.slot_save_path, params.verbosity = str(weights), f"{folder}/", 2
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [key], False
    params.n_ctx, params.n_predict, params.n_parallel = choice.context_tokens, choice.longest_answer, 1
    # Beyond four, half of the cores are usually second threads or slow ones, and the rest would wait for them.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = max(min(cores, 4), cores // 2)
    params.n_batch, params.n_threads_http, params.warmup = 512, 2, False  # A stop takes effect between batches.
    # Other conversations' prompts wait in memory. By default they may take 8 GB.
    params.cache_ram_mib, params.n_ctx_checkpoints = min(machine.memory() // 10 // 2**20, 2048), 6
    # On a processor, thinking would put minutes before each answer.
    params.enable_reasoning, params.default_template_kwargs = 0, {"enable_thinking": "false"}
    params.sampling.temp, params.sampling.top_p = 0.7, 0.8
    if not choice.file:
        params.chat_template, params.sampling.temp = TEMPLATE.read_text("utf-8"), 0
    return xllamacpp.Server(params), key


def _load_prefix(client: httpx.Client, prefix: Json, folder: Path, version: str) -> None:
    """Keeps the KV cache of the system prompt and the tools on disk, since computing it is slow."""

    def post(path: str, body: Json) -> Json:
        return dict(client.post(path, json=body, headers={"Connection": "close"}).raise_for_status().json())

    marker, file = secrets.token_hex(), {"filename": "opening.bin"}
    asked = prefix | {"messages": [*prefix["messages"], {"role": "user", "content": marker}]}
    prompt = post("/apply-template", asked)["prompt"].partition(marker)[0]
    digest = hashlib.sha256(f"{version} {prompt}".encode()).hexdigest()
    with contextlib.suppress(httpx.HTTPStatusError):
        post("/slots/0?action=restore", file)  # An outdated cache still helps, up to the first difference.
        if read_text(folder / "opening.txt") == digest:
            return
    post("/completion", {"prompt": prompt, "n_predict": 0})
    post("/slots/0?action=save", file)
    write_atomically(folder / "opening.txt", digest)
