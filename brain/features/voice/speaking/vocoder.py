"""Kokoro with its costliest layers, the vocoder's residual blocks, worked out by a shorter route.

The weights and the precision stay as they are, so the samples differ from the whole model's by rounding only.
"""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brain.features.voice.speaking.audio import Samples
from brain.features.voice.speaking.convolution import Convolution
from brain.features.voice.speaking.sessions import THREADS, session

# In each of the two stages, one block shapes the pitch's harmonics, and three are averaged.
STAGES = (
    ("noise_res.0", "resblocks.0", "resblocks.1", "resblocks.2"),
    ("noise_res.1", "resblocks.3", "resblocks.4", "resblocks.5"),
)
DILATIONS = (1, 3, 5)
EPSILON = 1e-5

_helpers = ThreadPoolExecutor(THREADS)
_speaking: set[int] = set()  # the threads that are in the middle of a sentence


class Signal(NamedTuple):
    values: Samples  # time × channel
    moments: np.ndarray  # each channel's sum, and its sum of squares


class Layer:
    """Normalises each channel to the voice's style, applies y + sin²(αy) / α, and convolves."""

    def __init__(self, weights: Mapping[str, Samples], block: str, place: str, dilation: int) -> None:
        self._alpha = weights[f"{block}.alpha{place}"].ravel()
        self._styling = weights[f"{block}.adain{place}.fc.weight"], weights[f"{block}.adain{place}.fc.bias"]
        # α goes into the normalising and 1 / α into the kernel, which saves two passes over the signal.
        self._convolution = Convolution(weights[f"{block}.convs{place}.weight"].T / self._alpha[:, None], dilation)

    def __call__(self, signal: Signal, style: Samples, added: Signal | None = None) -> Signal:
        values, convolution = signal.values, self._convolution
        mean, square = signal.moments / len(values)
        gain, offset = np.split((self._styling[0] * style).sum(axis=1) + self._styling[1], 2)
        scale = (self._alpha * (1 + gain) / np.sqrt(square - mean**2 + EPSILON)).astype(np.float32)
        shift = (self._alpha * offset - mean * scale).astype(np.float32)
        results = np.empty((len(values) + convolution.stretch, values.shape[1]), np.float32)

        def work(start: int) -> np.ndarray:
            """One stretch goes through every step while it is in the cache."""
            result = results[start : min(start + convolution.stretch, len(values))]
            first, padded = start - convolution.reach, convolution.blank(len(result))
            source = values[max(first, 0) : first + len(padded)]
            bent = np.multiply(source, scale, out=padded[max(-first, 0) :][: len(source)])
            bent += shift
            wave = np.sin(bent)
            bent += np.square(wave, out=wave)
            convolution(padded, out=results[start:])
            if added:
                result += added.values[start : start + len(result)]
            return _moments(result)

        moments = _summed(work, range(0, len(values), convolution.stretch))
        return Signal(results[: len(values)], moments)


class Block:
    def __init__(self, weights: Mapping[str, Samples], name: str) -> None:
        self._pairs = [
            (Layer(weights, name, f"1.{number}", dilation), Layer(weights, name, f"2.{number}", 1))
            for number, dilation in enumerate(DILATIONS)
        ]
        self.bias = sum(weights[f"{name}.convs2.{number}.bias"] for number in range(len(DILATIONS)))
        """Left for the caller to add. Within the block, the normalising takes every bias away again."""

    def __call__(self, signal: Signal, style: Samples) -> Samples:
        for first, second in self._pairs:
            signal = second(first(signal, style), style, added=signal)
        return signal.values


class InParts:
    """Takes the place of the whole model's session. `folder` is made by `parts.py`."""

    def __init__(self, folder: Path) -> None:
        self._opening = session(folder / "opening.onnx")
        self._rest = [session(folder / f"after-{number}.onnx") for number in range(len(STAGES))]
        with np.load(folder / "blocks.npz") as weights:
            self._stages = [[Block(weights, name) for name in stage] for stage in STAGES]

    def __getattr__(self, name: str) -> Any:
        """kokoro-onnx asks for the inputs and the metadata."""
        return getattr(self._opening, name)

    def run(self, _: None, inputs: Mapping[str, np.ndarray]) -> list[Samples]:
        _speaking.add(threading.get_ident())
        try:
            return [self._samples(inputs)]
        finally:
            _speaking.remove(threading.get_ident())

    def _samples(self, inputs: Mapping[str, np.ndarray]) -> Any:
        style, values, *harmonics = self._opening.run(None, inputs)
        for (shaping, *averaged), source, rest in zip(self._stages, harmonics, self._rest, strict=True):
            values += shaping(_signal(source[0]), style)
            signal = _signal(values[0])
            total = np.tile(sum(shaping.bias + block.bias for block in averaged), (len(signal.values), 1))
            for block in averaged:
                total += block(signal, style)
            (values,) = rest.run(None, {"total": np.expand_dims(total, 0)})
        return values


def _summed(work: Callable[[Any], np.ndarray], stretches: Iterable[Any]) -> np.ndarray:
    """Sharing the work out costs a tenth more, so it is done only while a core is spare."""
    spread = _helpers.map if len(_speaking) < THREADS else map
    return np.asarray(sum(spread(work, stretches)))


def _signal(values: Samples) -> Signal:
    stretches = np.array_split(values, len(values) // 2000 + 1)
    return Signal(values, _summed(_moments, stretches))


def _moments(values: Samples) -> np.ndarray:
    """Summed around a rough mean: some channels lie far from zero, and their variance would lose its digits."""
    centre = values[::32].mean(axis=0)
    rest, wide = values - centre, centre.astype(np.float64)
    total = np.einsum("tc->c", rest) + len(rest) * wide
    return np.stack([total, np.einsum("tc,tc->c", rest, rest) + wide * (2 * total - len(rest) * wide)])
