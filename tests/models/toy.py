"""A hub that has, of all the models on offer, only the last: a SmolLM3 that says "la" for ever."""

import json

from tokenizers import pre_tokenizers

from brain.core.models.local_choices import SMOLLM3
from tests.hearing.hub import Hub

WIDTH = 32


def toy_hub():
    hub = Hub()
    hub.repositories[SMOLLM3.repository] = _checkpoint()
    return hub


def _checkpoint():
    usual = ["la" * 25, "la", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    added = ["<|im_start|>", "<|im_end|>", "<tool_call>", "</tool_call>"]
    tokens = usual + added
    tokenizer = {
        "model": {"vocab": {token: number for number, token in enumerate(usual)}, "merges": ["l a"]},
        "added_tokens": [{"id": tokens.index(token), "content": token, "special": "|" in token} for token in added],
    }
    config = {
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "max_position_embeddings": 65536,
    }
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1, "rms_norm_eps": 1e-5, "rope_theta": 10000}
    config |= {"bos_token_id": len(usual), "eos_token_id": len(usual) + 1}
    first = {"embed_tokens": (len(tokens), WIDTH), "norm": (WIDTH,)}
    layer = {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    layer |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    layer |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    # In bfloat16, twos for the first token, so that it always wins; ones for the others and the norm.
    weights = b"\x00\x40" * WIDTH + b"\x80\x3f" * WIDTH * len(tokens)
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model-00001-of-00002.safetensors": _safetensors(first, weights),
        "model-00002-of-00002.safetensors": _safetensors(layer, b""),
    }


def _safetensors(shapes, weights):
    """Zeros follow the weights that are given."""
    header, size = {}, 0
    for name, shape in shapes.items():
        start, size = size, size + 2 * WIDTH * (shape[0] if len(shape) == 2 else 1)
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, size]}
    head = json.dumps(header).encode().ljust(4096)
    return len(head).to_bytes(8, "little") + head + weights.ljust(size, b"\0")
