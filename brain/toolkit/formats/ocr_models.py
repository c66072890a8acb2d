"""Runs the two PP-OCRv6 models that come in RapidOCR's package. Importing its code takes as long as half a page."""

import functools
import importlib.util
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime as ort  # type: ignore[import-untyped]

# How the finder's map of ink is read, as its makers advise.
INK = 0.3
LINE = 0.5
MARGIN = 1.6


class Line(NamedTuple):
    text: str
    chances: Any  # for each character, that it is right
    places: Any  # of each character that is not a space, in pixels along the strip

    @property
    def sureness(self) -> float:
        return float(self.chances.mean()) if self.text else 0


@functools.cache
def _models() -> tuple[Any, Any, list[str]]:
    """The finder, the reader and its alphabet."""
    cv2.setNumThreads(1)
    # The reader takes over the memory that the finder is done with.
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({}))
    options = ort.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads, options.enable_mem_pattern, options.log_severity_level = 1, False, 4
    package = importlib.util.find_spec("rapidocr")
    assert package and package.origin
    folder = Path(package.origin).with_name("models")
    finder, reader = (
        ort.InferenceSession(folder / f"PP-OCRv6_{job}_small.onnx", options, ["CPUExecutionProvider"])
        for job in ("det", "rec")
    )
    return finder, reader, ["", *reader.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(model: Any, pixels: Any) -> Any:
    planes = pixels.transpose(2, 0, 1)[np.newaxis].astype(np.float32, order="C")
    return model.run(None, {"x": planes / np.float32(127.5) - 1})[0][0]


def find_lines(pixels: Any) -> list[Any]:
    """The four corners of each, clockwise from the top left. The picture's sides must be multiples of 32."""
    chances = _run(_models()[0], pixels)[0]
    ink = cv2.dilate((chances > INK).astype(np.uint8), np.ones((2, 2), np.uint8))
    boxes = []
    for outline in cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][:5000]:
        middle, (width, height), angle = core = cv2.minAreaRect(outline)
        left, top, across, down = cv2.boundingRect(outline)
        inside = np.zeros((down, across), np.uint8)
        cv2.fillPoly(inside, [(cv2.boxPoints(core) - (left, top)).astype(np.int32)], (1,))
        if min(width, height) >= 3 and cv2.mean(chances[top : top + down, left : left + across], inside)[0] > LINE:
            margins = MARGIN * width * height / (width + height)  # The map shows only each line's core.
            boxes.append(_clockwise(cv2.boxPoints((middle, (width + margins, height + margins), angle))))
    return sorted(boxes, key=lambda box: (box[0][1], box[0][0]))


def _clockwise(corners: Any) -> Any:
    ordered = corners[corners[:, 0].argsort()]
    left, right = (pair[pair[:, 1].argsort()] for pair in (ordered[:2], ordered[2:]))
    return np.array([left[0], right[0], right[1], left[1]])


def read_line(strip: Any) -> Line:
    """The strip is 48 pixels high."""
    _, reader, alphabet = _models()
    padded = np.pad(strip, [(0, 0), (0, max(96 - strip.shape[1], 0)), (0, 0)], constant_values=127)
    chances = _run(reader, padded)
    best = chances.argmax(axis=1)
    # A character fills one step or several in a row, and 0 stands for none.
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    text = "".join(alphabet[index] for index in best[steps])
    places = (steps[best[steps] != len(alphabet) - 1] + 0.5) * padded.shape[1] / len(best)
    return Line(" ".join(text.split()), chances[steps, best[steps]], places)
