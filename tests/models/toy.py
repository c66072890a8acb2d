"""A hub that has, of all the models on offer, only the last: a SmolLM2 that says "la" for ever."""

import json

from tokenizers import pre_tokenizers

from brain.core.models.local_choices import SMALLEST
from tests.hearing.hub import Hub

WIDTH = 32


def toy_hub():
    hub = Hub()
    hub.repositories[SMALLEST.repository] = _checkpoint()
    return hub


def _checkpoint():
    special = ["<|im_start|>", "<|im_end|>"]
    tokens = ["la" * 25, "la", *special, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = {
        "model": {"vocab": {token: number for number, token in enumerate(tokens)}, "merges": ["l a"]},
        "added_tokens": [{"content": token} for token in special],
    }
    config = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "max_position_embeddings": 8192}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1, "rms_norm_eps": 1e-5, "rope_theta": 10000}
    config |= {"bos_token_id": 2, "eos_token_id": 3}
    shapes = {"embed_tokens": (len(tokens), WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    header, size = {}, 0
    for name, shape in shapes.items():
        start, size = size, size + 2 * WIDTH * (shape[0] if len(shape) == 2 else 1)
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, size]}
    # In bfloat16, twos for the first token, so that it always wins; ones for the others and the norm; then zeros.
    weights = (b"\x00\x40" * WIDTH + b"\x80\x3f" * WIDTH * len(tokens)).ljust(size, b"\0")
    head = json.dumps(header).encode().ljust(4096)
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": len(head).to_bytes(8, "little") + head + weights,
    }
