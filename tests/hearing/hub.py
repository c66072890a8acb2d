"""A loopback Hugging Face hub, and a Whisper checkpoint small enough to make on the spot."""

import asyncio
import hashlib
import json
import struct

import numpy as np
from aiohttp import web
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

COMMIT = "c0ffee" * 6 + "c0de"


class Hub:
    def __init__(self, **repositories):
        self.repositories = {f"makers/{name}": files for name, files in repositories.items()}
        self.requests = []
        self.starts = []  # the first byte that each download asked for
        self.stalls_at = None
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.app = web.Application()
        self.app.router.add_get("/api/models/{owner}/{name}", self._info)
        self.app.router.add_get(f"/{{owner}}/{{name}}/resolve/{COMMIT}/{{file:.+}}", self._file)

    def _files(self, request):
        self.requests.append((request.method, request.path))
        if (name := "{owner}/{name}".format_map(request.match_info)) not in self.repositories:
            raise web.HTTPNotFound(headers={"X-Error-Code": "RepoNotFound"})
        return self.repositories[name]

    async def _info(self, request):
        siblings = [{"rfilename": name} for name in self._files(request)]
        return web.json_response({"id": request.match_info["name"], "sha": COMMIT, "siblings": siblings})

    async def _file(self, request):
        data = self._files(request)[request.match_info["file"]]
        headers = {"ETag": hashlib.sha256(data).hexdigest(), "X-Repo-Commit": COMMIT}
        if request.method == "HEAD":
            return web.Response(body=data, headers=headers)
        await self.flowing.wait()
        self.starts.append(start := request.http_range.start or 0)
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        response.content_length = len(data) - start
        await response.prepare(request)
        await response.write(data[start : self.stalls_at])
        if self.stalls_at:
            await asyncio.Event().wait()
        return response


def toy_checkpoint(kind="F32", width=16):
    """The files of a one-layer Whisper with random weights, in the Transformers format."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    special = "endoftext startoftranscript en de translate transcribe startoflm startofprev nospeech notimestamps"
    tokenizer.add_special_tokens([f"<|{name}|>" for name in special.split()])
    config = {"model_type": "whisper", "vocab_size": 300, "num_mel_bins": 80}
    shapes = {"decoder.embed_tokens.weight": (300, width)}

    def layer(name, *shape):
        shapes.update({f"{name}.weight": shape, f"{name}.bias": shape[:1]})

    layer("encoder.conv1", width, 80, 3)
    layer("encoder.conv2", width, width, 3)
    for stack, positions, attentions in (("encoder", 1500, ["self"]), ("decoder", 448, ["self", "encoder"])):
        config |= {f"{stack}_layers": 1, f"{stack}_attention_heads": 2}
        shapes[f"{stack}.embed_positions.weight"] = (positions, width)
        layer(f"{stack}.layer_norm", width)
        for name in ("final", *(f"{attention}_attn" for attention in attentions)):
            layer(f"{stack}.layers.0.{name}_layer_norm", width)
        for name in ("fc1", "fc2", *(f"{a}_attn.{part}_proj" for a in attentions for part in ("q", "k", "v", "out"))):
            layer(f"{stack}.layers.0.{name}", width, width)
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "model.safetensors": _safetensors(shapes, kind),
        "pytorch_model.bin": b"never needed",
    }


def _safetensors(shapes, kind):
    header, data, random = {}, b"", np.random.default_rng(1)
    for name, shape in shapes.items():
        values = (random.integers(-16, 16, shape) / 64).astype("<f4")  # exact in all three types
        raw = {"F32": values, "F16": values.astype("<f2"), "BF16": (values.view("<u4") >> 16).astype("<u2")}[kind]
        header[f"model.{name}"] = {"dtype": kind, "shape": shape, "data_offsets": [len(data), len(data) + raw.nbytes]}
        data += raw.tobytes()
    head = json.dumps(header).encode()
    head += b" " * (-len(head) % 8)
    return struct.pack("<Q", len(head)) + head + data
