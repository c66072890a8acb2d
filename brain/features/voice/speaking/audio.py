"""Writes samples as a mono audio file, without the ffmpeg program."""

import io
from collections.abc import Iterable
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

RATE = 24_000
Samples = NDArray[np.float32]
_CODECS = {"ogg": ("libopus", 32_000), "mp3": ("libmp3lame", 64_000), "wav": ("pcm_s16le", 384_000)}


def encode(pieces: Iterable[Samples], container: str) -> tuple[bytes, float]:
    """The file and its length in seconds. Each piece is encoded as it comes, and then let go."""
    output, written = io.BytesIO(), 0
    codec, bit_rate = _CODECS[container]
    with av.open(output, "w", format=container) as file:
        options = {"compression_level": "5"}
        stream = cast("av.AudioStream", file.add_stream(codec, rate=RATE, layout="mono", options=options))
        stream.bit_rate = bit_rate
        for samples in pieces:
            frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[np.newaxis], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, written
            written += len(samples)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return output.getvalue(), written / RATE
