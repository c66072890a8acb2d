"""SmolLM3, from its makers' weights to GGUF. This knows only that family's layout and tokenizer."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf

from brain.core.models.local.tensors import read_tensors

WEIGHTS = "model*.safetensors"
FILES = ("config.json", "tokenizer.json", WEIGHTS)
Kind = gguf.GGMLQuantizationType


def convert(source: Path, target: Path, on_tensor: Callable[[], None]) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "smollm3")
    _describe(writer, config, json.loads((source / "tokenizer.json").read_bytes()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for name, values in itertools.chain.from_iterable(map(read_tensors, sorted(source.glob(WEIGHTS)))):
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, not halves
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        # The embeddings also choose each token, and lose too much at four bits.
        kind = Kind.F32 if values.ndim == 1 else Kind.Q8_0 if "embed" in name else Kind.Q4_0
        known_as = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor(known_as, gguf.quantize(values, kind), raw_dtype=kind)
        on_tensor()
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    # A control token is never shown, and `<tool_call>` must be.
    kinds = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
