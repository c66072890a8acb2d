"""Vectors without numpy, which the server does not load. One is a signed byte for each dimension."""

import heapq
import math
import operator
from collections.abc import Sequence

DIMENSIONS = 384
LENGTH = 400
"""Of every vector. Hardly any of its numbers is then too large for a byte."""
SHORTLIST = 48
_SIGN = bytes(b"01"[byte > 127] for byte in range(256))


def numbers(vector: bytes) -> Sequence[int]:
    return memoryview(vector).cast("b")


def of(values: Sequence[float]) -> bytes:
    scale = LENGTH / (math.hypot(*values) or 1)
    return bytes(max(-127, min(round(value * scale), 127)) & 0xFF for value in values)


def centred(vectors: Sequence[bytes]) -> list[bytes]:
    """Without what they all share."""
    mean = [sum(column) / len(vectors) for column in zip(*map(numbers, vectors), strict=True)]
    return [of(list(map(operator.sub, numbers(vector), mean))) for vector in vectors]


def similarity(one: bytes, other: bytes) -> float:
    """The cosine."""
    product: int = sum(map(operator.mul, numbers(one), numbers(other)))
    return product / LENGTH**2


class Vectors:
    """Up to a few thousand. Their signs alone pick those that are worth comparing in full."""

    def __init__(self, vectors: Sequence[bytes]) -> None:
        self._vectors = vectors
        self._signs = [_signs(vector) for vector in vectors]

    def nearest(self, query: bytes, most: int = SHORTLIST) -> list[tuple[float, int]]:
        """Similarities with their positions, the greatest first."""
        signs = _signs(query)
        distances = [(signs ^ other).bit_count() for other in self._signs]
        near = heapq.nsmallest(most, range(len(distances)), key=distances.__getitem__)
        return sorted(((similarity(query, self._vectors[number]), number) for number in near), reverse=True)


def _signs(vector: bytes) -> int:
    return int(vector.translate(_SIGN), 2)
