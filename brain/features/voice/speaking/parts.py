"""Cuts Kokoro's graph around the vocoder's residual blocks, once, and checks that the parts still sound the same."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from brain.core.base import worker
from brain.core.base.downloads import alone_in, fingerprint
from brain.core.base.home import read_text, stamp, write_atomically
from brain.features.voice.speaking.sessions import session
from brain.features.voice.speaking.vocoder import STAGES, InParts

LAYOUT = 1  # Raise it when the folder's contents change.
SEAL = "seal"  # written last, with the size and time of each file
LEAST_DECIBELS = 60  # Rounding alone gives about 100.
NODES, WEIGHTS = "/decoder/decoder/generator/", "decoder.decoder.generator."
STYLE = "/decoder/Slice_output_0"
INTO_BLOCKS = ("ups.0/ConvTranspose", "noise_convs.0/Conv", "noise_convs.1/Conv", "reflection_pad/Pad")
BLOCK_TOTALS = ("Add_4", "Add_7")

log = logging.getLogger(__name__)


def network_of(weights: Path, cache: Path) -> Any:
    """A session for the model. It runs whole if it is built differently, or when the disk is full."""
    folder = cache / fingerprint(str(weights.resolve())) / fingerprint((LAYOUT, stamp(weights)))
    try:
        with alone_in(folder.parent, worker.progress):
            if read_text(folder / SEAL) != _contents(folder):
                for outdated in folder.parent.glob("*/"):
                    shutil.rmtree(outdated)
                _make(weights, folder)
    except OSError as error:
        log.warning("Speech is slower, because %s cannot be prepared in %s (%s).", weights, cache, error.strerror)
        shutil.rmtree(folder, ignore_errors=True)
    return InParts(folder) if (folder / "opening.onnx").exists() else session(weights)


def _contents(folder: Path) -> str:
    return repr([(file.name, stamp(file)) for file in sorted(folder.glob("*.*"))])


def _make(weights: Path, folder: Path) -> None:
    """A folder with nothing but its seal records that this model cannot be cut."""
    folder.mkdir()
    if not _cut_and_check(weights, folder):
        shutil.rmtree(folder)
    for file in folder.glob("*"):
        with file.open("rb") as written:
            os.fsync(written)  # After a power cut, a sealed file of zeros would speak silence.
    write_atomically(folder / SEAL, _contents(folder))


def _cut_and_check(weights: Path, folder: Path) -> bool:
    try:
        _cut(onnx.load(weights), folder)
        worker.progress()
        return _sounds_the_same(weights, folder)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # onnx and its runtime have no common kind of error.
        log.info("%s runs whole: %r", weights, error)
        return False


def _cut(model: onnx.ModelProto, folder: Path) -> None:
    graph = model.graph
    np.savez(folder / "blocks.npz", allow_pickle=False, **_block_weights(graph))
    # The graph is channel × time, and the blocks are time × channel.
    for name in INTO_BLOCKS:
        graph.node.append(helper.make_node("Transpose", [f"{NODES}{name}_output_0"], [name], perm=[0, 2, 1]))
    for node in graph.node:
        if node.name.removeprefix(NODES) in BLOCK_TOTALS:
            node.CopyFrom(helper.make_node("Transpose", ["total"], list(node.output), perm=[0, 2, 1]))
    for name in (STYLE, "total", *INTO_BLOCKS):
        graph.value_info.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    parts = {
        "opening": ([given.name for given in graph.input], [STYLE, *INTO_BLOCKS[:3]]),
        "after-0": (["total"], [INTO_BLOCKS[3]]),
        "after-1": (["total"], [graph.output[0].name]),
    }
    for name, (inputs, outputs) in parts.items():
        part = Extractor(model).extract_model(inputs, outputs)
        part.metadata_props.extend(model.metadata_props)
        # Weights in a file of their own are mapped into memory, not read.
        onnx.save(part, folder / f"{name}.onnx", save_as_external_data=True, location=f"{name}.data")


def _block_weights(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    names = {tensor.name: tensor.name.removeprefix(WEIGHTS) for tensor in graph.initializer}
    # The exporter computed the kernels, so only their convolutions say which is which.
    for node in graph.node:
        if node.op_type == "Conv" and len(node.input) == 3:
            names[node.input[1]] = node.input[2].removeprefix(WEIGHTS).replace(".bias", ".weight")
    blocks = tuple(name for stage in STAGES for name in stage)
    wanted = (tensor for tensor in graph.initializer if names[tensor.name].startswith(blocks))
    return {names[tensor.name]: numpy_helper.to_array(tensor) for tensor in wanted}


def _sounds_the_same(weights: Path, folder: Path) -> bool:
    inputs: dict[str, np.ndarray] = {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 0]]),  # "Hello"
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    (whole,), (joined,) = session(weights).run(None, inputs), InParts(folder).run(None, inputs)
    return bool(np.square(whole - joined).sum() * 10 ** (LEAST_DECIBELS / 10) < np.square(whole).sum())
