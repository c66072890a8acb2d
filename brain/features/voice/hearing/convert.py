"""Turns a Whisper checkpoint in the Transformers format into CTranslate2's, with 8-bit weights and without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec  # type: ignore[import-untyped]
from tokenizers import Tokenizer

from brain.core.base import worker
from brain.core.models.local.tensors import read_tensors

Tensors = dict[str, np.ndarray]


def convert(config: dict[str, Any], weights: list[Path], folder: Path) -> None:
    """`folder` already holds tokenizer.json."""
    tensors = {name.removeprefix("model."): tensor for file in weights for name, tensor in read_tensors(file)}
    sizes = ("encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads")
    spec = WhisperSpec(*(config[name] for name in sizes))
    _fill(spec.encoder.conv1, tensors, "encoder.conv1")
    _fill(spec.encoder.conv2, tensors, "encoder.conv2")
    _fill_stack(spec.encoder, tensors, "encoder")
    _fill_stack(spec.decoder, tensors, "decoder")
    spec.decoder.embeddings.weight = tensors["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = tensors.get("proj_out.weight", spec.decoder.embeddings.weight)

    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    spec.register_vocabulary(tokens + [f"<|{n * 0.02:.2f}|>" for n in range(config["vocab_size"] - len(tokens))])
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = [ids["Ġ"], ids["<|endoftext|>"]]
    spec.config.alignment_heads = []
    spec.validate()
    worker.progress()
    spec.optimize(quantization="int8")
    worker.progress()
    spec.save(str(folder))
    # faster-whisper reads the number of mel bands from here, so the folder serves it too.
    (folder / "preprocessor_config.json").write_text(json.dumps({"feature_size": config["num_mel_bins"]}))


def _fill_stack(stack: Any, tensors: Tensors, name: str) -> None:
    stack.position_encodings.encodings = tensors[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, tensors, f"{name}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{name}.layers.{number}"
        _fill_attention(layer.self_attention, tensors, f"{at}.self_attn", ("q k v", "out"))
        if name == "decoder":
            _fill_attention(layer.attention, tensors, f"{at}.encoder_attn", ("q", "k v", "out"))
        _fill_norm(layer.ffn.layer_norm, tensors, f"{at}.final_layer_norm")
        _fill(layer.ffn.linear_0, tensors, f"{at}.fc1")
        _fill(layer.ffn.linear_1, tensors, f"{at}.fc2")


def _fill_attention(attention: Any, tensors: Tensors, name: str, groups: tuple[str, ...]) -> None:
    _fill_norm(attention.layer_norm, tensors, f"{name}_layer_norm")
    for linear, group in zip(attention.linear, groups, strict=True):
        _fill(linear, tensors, *(f"{name}.{part}_proj" for part in group.split()))


def _fill(layer: Any, tensors: Tensors, *names: str) -> None:
    """Several projections are stacked into one. Whisper's keys have no bias."""
    weights = [tensors[f"{name}.weight"] for name in names]
    layer.weight = np.concatenate(weights) if len(weights) > 1 else weights[0]
    layer.bias = np.concatenate([tensors.get(f"{name}.bias", np.zeros(len(weights[0]), np.float32)) for name in names])


def _fill_norm(norm: Any, tensors: Tensors, name: str) -> None:
    norm.gamma, norm.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
