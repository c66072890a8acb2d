"""Finds the speech in a recording, and cuts it at pauses into pieces that Whisper can take."""

from collections.abc import Callable, Iterator

import numpy as np
from faster_whisper.vad import get_vad_model  # type: ignore[import-untyped]

from brain.features.voice.hearing.audio import RATE, Recording

FRAME = 512  # samples for each verdict of the voice detector
SECOND = RATE // FRAME
LONGEST, SHORTEST, SHORTEST_REST = 20 * SECOND, 14 * SECOND, 4 * SECOND
MARGIN = SECOND  # kept around speech, since the detector misses soft beginnings and ends
MAYBE_SPEECH, SPEECH = 0.3, 0.5
PAUSE = np.hanning(SECOND // 2)


def pieces(recording: Recording, on_block: Callable[[], None]) -> Iterator[np.ndarray]:
    """Silence and noise are left out, because Whisper invents words for them."""
    samples, chances = np.zeros(0, np.float32), np.zeros(0, np.float32)
    blocks = recording.blocks(30 * SECOND * FRAME)
    ended = False
    while not ended or len(chances):
        voiced = np.flatnonzero(chances > MAYBE_SPEECH)
        start = max(0, (voiced[0] if len(voiced) else len(chances)) - MARGIN)
        samples, chances = samples[start * FRAME :], chances[start:]
        if not ended and len(chances) <= LONGEST + SHORTEST_REST:
            if (block := next(blocks, None)) is None:
                ended = True
            else:
                block = np.pad(block, (0, -len(block) % FRAME))
                samples, chances = np.append(samples, block), np.append(chances, speech_chances(block))
                on_block()
            continue
        cut = len(chances) if len(chances) <= LONGEST + SHORTEST_REST else _best_pause(chances)
        if np.count_nonzero(chances[:cut] > SPEECH) >= 2:
            end = min(cut, int(np.flatnonzero(chances[:cut] > MAYBE_SPEECH)[-1]) + MARGIN)
            yield samples[: end * FRAME]
        samples, chances = samples[cut * FRAME :], chances[cut:]


def speech_chances(block: np.ndarray) -> np.ndarray:
    # The detector is deaf to a faint voice, so it gets a louder copy. It also writes into what it is given.
    gain = np.clip(0.5 / (np.abs(block).max() + 1e-9), 1, 30)
    chances: np.ndarray = get_vad_model()((block * gain).astype(np.float32)).ravel()
    return chances


def seconds_of_speech(samples: np.ndarray) -> float:
    return np.count_nonzero(speech_chances(samples[: len(samples) // FRAME * FRAME]) > SPEECH) / SECOND


def loudness(samples: np.ndarray) -> float:
    """Of its loudest tenth, so that pauses do not count."""
    return float(np.percentile(_levels(samples), 90))


def halves(piece: np.ndarray) -> list[np.ndarray]:
    """Cuts at the quietest moment of the middle third."""
    third = len(piece) // FRAME // 3
    levels = np.convolve(_levels(piece), PAUSE, "same")
    return np.split(piece, [(third + int(levels[third : 2 * third].argmin())) * FRAME])


def _levels(samples: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1))


def _best_pause(chances: np.ndarray) -> int:
    """The quietest half second, and of equal ones the last, since fewer pieces are less work."""
    voiced = np.convolve(chances[: LONGEST + SECOND], PAUSE / PAUSE.sum(), "same")[SHORTEST:LONGEST]
    return SHORTEST + int(np.argmin(voiced - np.linspace(0, 0.05, len(voiced))))
