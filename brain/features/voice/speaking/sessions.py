"""ONNX Runtime, set up the same way for every graph."""

from pathlib import Path
from typing import Any

import onnxruntime  # type: ignore[import-untyped]

from brain.core.base import machine

THREADS = min(machine.cores(), 8)


def session(graph: Path | bytes, threads: int = THREADS) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Several graphs run side by side, and one that waits must leave its cores to the others.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # They hold memory, and gain no time here.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
