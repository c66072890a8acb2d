"""Turns a ModernBERT encoder in the Transformers format into ONNX, with 8-bit weights and without torch.

The table of tokens stays outside the graph, in a file that is mapped, so only the rows in use take memory.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from brain.core.base import worker
from brain.core.models.local.tensors import read_tensors

BLOCK = 20_000  # rows
_MICROSOFT = "com.microsoft"


class _Graph:
    def __init__(self, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        self._config, self._tensors = config, tensors
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """An input is a name or a constant. Returns the output's name, or all of theirs."""
        names = [f"node{len(self.nodes)}.{number}" for number in range(outputs)]
        given = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, given, names, **attributes))
        return names if outputs > 1 else names[0]

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def norm(self, state: str, name: str) -> Any:
        return self.add("LayerNormalization", state, self._tensors[f"{name}.weight"], epsilon=self._config["norm_eps"])

    def linear(self, state: str, name: str) -> Any:
        """Each token has its own scale, since a few are far larger than the rest."""
        weight, one, zero = self._tensors[f"{name}.weight"].T, np.float32(1), np.uint8(128)
        scale = np.abs(weight).max(axis=0) / 63  # With all eight bits, sums overflow on processors without VNNI.
        unit = self.add("Div", self.add("ReduceMax", self.add("Abs", state), axes=[-1]), np.float32(127))
        rounded = self.add("QuantizeLinear", self.add("Div", state, unit), one, zero)
        weight = np.rint(weight / scale).astype(np.int8)
        product = self.add("MatMulIntegerToFloat", rounded, weight, one, scale, zero, domain=_MICROSOFT)
        return self.add("Mul", product, unit)

    def layer(self, state: str, number: int, most_tokens: int) -> Any:
        config, at = self._config, f"layers.{number}"
        heads, is_global = config["num_attention_heads"], number % config["global_attn_every_n_layers"] == 0
        size, theta = config["hidden_size"] // heads, config["global_rope_theta" if is_global else "local_rope_theta"]
        angles = np.outer(np.arange(most_tokens), theta ** (-np.arange(0, size, 2) / size)).astype(np.float32)
        normed = self.norm(state, f"{at}.attn_norm") if number else state
        *turned, value = self.add("Split", self.linear(normed, f"{at}.attn.Wqkv"), outputs=3, axis=-1)
        rotation = (np.array([0]), np.cos(angles), np.sin(angles))
        query, key = (self.add("RotaryEmbedding", each, *rotation, domain=_MICROSOFT) for each in turned)
        inputs = (query, key, value, "", "", "" if is_global else "window")
        attended = self.add("MultiHeadAttention", *inputs, num_heads=heads, domain=_MICROSOFT)
        state = self.add("Add", state, self.linear(attended, f"{at}.attn.Wo"))
        wide = self.linear(self.norm(state, f"{at}.mlp_norm"), f"{at}.mlp.Wi")
        signal, gate = self.add("Split", wide, outputs=2, axis=-1)
        gated = self.add("Mul", self.add("Mul", signal, self.add("Sigmoid", signal)), gate)
        return self.add("Add", state, self.linear(gated, f"{at}.mlp.Wo"))


def convert(source: Path, folder: Path, most_tokens: int) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), source / "model.safetensors"
    # In blocks, which saves half a gigabyte. Rows need no scale, since the model begins by normalising them.
    table = np.empty((config["vocab_size"], config["hidden_size"]), np.int8)
    for start in range(0, len(table), BLOCK):
        block = dict(read_tensors(weights, slice(start, start + BLOCK)))["embeddings.tok_embeddings.weight"]
        table[start : start + BLOCK] = np.rint(block * 127 / np.abs(block).max(axis=1, keepdims=True).clip(1e-9))
        worker.progress()
    np.save(folder / "tokens.npy", table)

    graph = _Graph(config, dict(read_tensors(weights, slice(BLOCK))))
    state = graph.norm("tokens", "embeddings.norm")
    for number in range(config["num_hidden_layers"]):
        state = graph.layer(state, number, most_tokens)
    shapes: dict[str, list[str | int]] = {
        "tokens": ["texts", "length", config["hidden_size"]],
        "window": [1, 1, "length", "length"],
        graph.norm(state, "final_norm"): ["texts", "length", config["hidden_size"]],
    }
    *inputs, output = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shapes[name]) for name in shapes)
    whole = helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    onnx.save(helper.make_model(whole, opset_imports=versions, ir_version=9), folder / "model.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
