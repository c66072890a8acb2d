"""Makes recordings as phones and browsers do."""

import av
import numpy as np

from brain.features.voice.hearing.audio import RATE, Recording

# Container, codec, rate and layout, by suffix.
FORMATS = {
    ".ogg": ("ogg", "libopus", 48000, "mono"),
    ".mp3": ("mp3", "libmp3lame", 44100, "stereo"),
    ".m4a": ("ipod", "aac", 44100, "mono"),
    ".webm": ("webm", "libopus", 48000, "stereo"),
    ".wav": ("wav", "pcm_s24le", 22050, "stereo"),
    ".flac": ("flac", "flac", 16000, "mono"),
    ".mp4": ("mp4", "aac", 48000, "mono"),
}


def samples_of(path):
    return np.concatenate(list(Recording(path).blocks(30 * RATE)))


def write(path, samples, **options):
    """An .mp4 gets a picture too, as a video note has."""
    container, codec, rate, layout = FORMATS[path.suffix]
    with av.open(str(path), "w", container, container_options=options) as file:
        video = file.add_stream("mpeg4", 1, width=64, height=64) if path.suffix == ".mp4" else None
        if len(samples):
            stream = file.add_stream(codec, rate, layout=layout, bit_rate=32000, options={"compression_level": "3"})
        if video:
            file.mux([*video.encode(av.VideoFrame(64, 64, "yuv420p")), *video.encode()])
        for start in range(0, len(samples), RATE):
            second = np.clip(samples[None, start : start + RATE], -1, 1).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(second, "flt", "mono")
            frame.sample_rate, frame.pts = RATE, start
            file.mux(stream.encode(frame))
        if len(samples):
            file.mux(stream.encode())
    return path
