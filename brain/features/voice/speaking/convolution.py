"""A convolution along time by the Toom-Cook method: the same sums, from 20 to 40% of the multiplications.

The signal is cut into overlapping tiles, and tiles and kernel are read as polynomials. One matrix takes a tile to a
term for each of a few points, each term mixes the channels once, and a third matrix leads back. Real points are the
cheapest, but more than twelve would lose too many digits, so the rest lie on the unit circle.
"""

import functools
from typing import Any

import numpy as np
import onnx.parser

from brain.features.voice.speaking.audio import Samples
from brain.features.voice.speaking.sessions import session

# This many tiles keep the products busy and still fit a core's cache.
TILES = 90
# ONNX Runtime's products are as quick as numpy's best, and bring no threads of their own.
_GRAPH = """
<ir_version: 9, opset_import: ["": 18]>
convolve (float[t, c] signal, int64[n, a, d] tiling, float[p, n] forth, float[p, c, c] mixing, float[m, p] back)
    => (float[m, e] result) <int64[2] flat = {0, -1}> {
    tiles = Gather(signal, tiling)
    columns = Reshape(tiles, flat)
    evaluated = MatMul(forth, columns)
    channels = Shape<start = 1>(signal)
    shape = Concat<axis = 0>(flat, channels)
    terms = Reshape(evaluated, shape)
    mixed = MatMul(terms, mixing)
    products = Reshape(mixed, flat)
    result = MatMul(back, products)
}
"""


class Convolution:
    def __init__(self, kernel: Samples, dilation: int) -> None:
        """`kernel` is tap × channel in × channel out, with an odd number of taps."""
        taps, size = len(kernel), max(12, 2 * len(kernel) + 2)
        self._forth, of_kernel, self._back = _transforms(size, taps)
        self._mixing = np.tensordot(of_kernel, kernel, axes=1)
        self._step = (size - taps + 1) * dilation
        # With dilation, that many tiles are interleaved.
        starts = np.arange(TILES // dilation)[:, None] * self._step + np.arange(dilation)
        self._tiling = np.arange(size)[:, None, None] * dilation + starts
        self.reach = taps // 2 * dilation
        """How far a result depends on the signal to either side."""
        self.stretch = len(starts) * self._step
        """The most results that one call gives."""

    def blank(self, results: int) -> Samples:
        """Silence to write the signal into. It begins `reach` before the first result, and fills whole tiles."""
        return np.zeros((results + -results % self._step + 2 * self.reach, self._mixing.shape[1]), np.float32)

    def __call__(self, signal: Samples, out: Samples) -> None:
        """Both are time × channel. `out` needs room for whole tiles."""
        tiling = self._tiling[:, : (len(signal) - 2 * self.reach) // self._step]
        inputs = {"signal": signal, "tiling": tiling, "forth": self._forth, "mixing": self._mixing, "back": self._back}
        result: Samples = _products().run(None, inputs)[0]
        in_order = result.reshape(len(result), tiling.shape[1], -1).swapaxes(0, 1)
        out.reshape(-1)[: result.size].reshape(in_order.shape)[:] = in_order


@functools.cache
def _products() -> Any:
    return session(onnx.parser.parse_model(_GRAPH).SerializeToString(), threads=1)


@functools.cache
def _transforms(size: int, taps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a tile to its terms, from a kernel to its terms, and from their products to the results."""
    # A point is a fraction, so that infinity can be one.
    real = [(0.0, 1.0), (1.0, 0.0), (1.0, 1.0), (-1.0, 1.0)]
    real += [point for r in (0.5, -0.5, 0.75, -0.75) for point in ((r, 1.0), (1.0, r))]
    pairs = (size - len(real)) // 2
    circle = np.exp(1j * np.pi * np.arange(1, pairs + 1) / (pairs + 1))
    above, below = np.array([*real, *((z, 1) for z in (*circle, *circle.conj()))]).T[..., None]

    def powers(count: int) -> np.ndarray:
        values: np.ndarray = above ** np.arange(count) * below ** np.arange(count)[::-1]
        return values

    def split(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        upper = rows[len(real) :][:pairs]  # The lower half of the circle gives the conjugates.
        return rows[: len(real)].real, upper.real, upper.imag

    # Gauss's way: (a + bi)(c + di) has the real part c(a + b) - b(c + d), and the imaginary c(a + b) + a(d - c).
    tile, a, b = split(np.linalg.inv(powers(size)).T)
    kernel, c, d = split(powers(taps))
    back, e, f = split(powers(size - taps + 1))
    return (
        np.concatenate([tile, a + b, a, b], dtype=np.float32),
        np.concatenate([kernel, c, d - c, c + d], dtype=np.float32),
        np.concatenate([back, 2 * (e - f), -2 * f, -2 * e], dtype=np.float32).T.copy(),
    )
