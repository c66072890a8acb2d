"""What the worker does. It reports a `Download` or a `Position` as it goes, and keeps the model between calls."""

import functools
import itertools
from collections import Counter
from pathlib import Path

import numpy as np

from brain.core.base import worker
from brain.features.voice.hearing import checkpoints, passes, whisper
from brain.features.voice.hearing.audio import Recording
from brain.features.voice.hearing.options import BRIEF_SECONDS, LONGEST_SECONDS, HearingOptions, Position, Transcript
from brain.features.voice.hearing.pieces import FRAME, pieces, speech_chances

# These scripts put no space between sentences.
UNSPACED = ("zh", "ja", "yue")
_load = functools.lru_cache(1)(whisper.load)


def get_ready(options: HearingOptions) -> None:
    """Downloads, converts and loads the model."""
    _model(options)


def warm_up(options: HearingOptions) -> None:
    """Never downloads: that is left to a call that has a chat to show its progress in."""
    speech_chances(np.zeros(FRAME, np.float32))
    if checkpoints.prepared(options.model, options.models):
        _model(options)


def transcribe(path: Path, options: HearingOptions, longest: float = 2 * LONGEST_SECONDS) -> Transcript | None:
    """Returns None at once for a recording of more than `longest` seconds."""
    recording = Recording(path)
    if recording.seconds > longest:
        return None
    texts: list[str] = []
    languages = Counter[str]()
    speech = pieces(recording, worker.progress)
    while batch := list(itertools.islice(speech, passes.BATCH)):
        expected = options.usual_language if recording.decoded <= BRIEF_SECONDS else ""
        for text, language, _ in passes.hear(_model(options), batch, options.language, expected):
            if any(map(str.isalnum, text)):
                texts.append(text if language in UNSPACED else f" {text}")
                languages[language] += len(text.encode())
        if len(batch) == passes.BATCH:
            worker.progress(Position(recording.decoded, max(recording.seconds, recording.decoded)))
    language = languages.most_common(1)[0][0] if languages else ""
    return Transcript("".join(texts).strip(), language, recording.decoded, recording.damaged)


def detect_language(path: Path, options: HearingOptions) -> list[tuple[str, float]]:
    """The likeliest languages of the first speech in the file, or none when nobody speaks."""
    if (piece := next(pieces(Recording(path), worker.progress), None)) is None:
        return []
    model = _model(options._replace(language=""))
    return list(model.detect([model.encode(piece, whisper.FULL_WINDOW)])[0].items())[:3]


def _model(options: HearingOptions) -> whisper.Whisper:
    folder = checkpoints.prepare(options.model, options.models, worker.progress)
    model = _load(folder, checkpoints.own_folder(options.model, options.models) / "silence.npy", options.gpu)
    if options.language:
        model.check_language(options.language)
    return model
