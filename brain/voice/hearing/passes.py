"""How pieces of speech are heard: a quick pass for all, a careful one where that runs away, and another for gaps."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from brain.voice.hearing.audio import RATE
from brain.voice.hearing.pieces import halves, seconds_of_speech
from brain.voice.hearing.whisper import FULL_WINDOW, Attempt, Whisper

BATCH = 8
# Whisper was trained on 30 s windows. It copes with shorter ones, but loops when the speech fills them.
LEAST_WINDOW, SPARE_SECONDS = 10, 2
SURE_OF_LANGUAGE = 0.7
MOST_LANGUAGES, LEAST_SHARE = 3, 0.15  # that are tried, and how likely each must be beside the likeliest
WEIGHT_OF_WORDS = 3  # beside the language's own chance
SHORTEST_HALVED = 8  # seconds
LEAST_MISSED = 0.6  # seconds of speech; less is mostly a word that Whisper has timed badly

Words = list[tuple[str, str]]  # texts in order, each with its language
Chances = dict[str, float]


def hear(model: Whisper, pieces: Sequence[np.ndarray], language: str, before: str = "") -> Words:
    """`language` is empty unless it is fixed. `before` is that of the speech which these pieces were part of."""
    seconds = max(map(len, pieces)) / RATE
    encoded = [model.encode(piece, max(LEAST_WINDOW, seconds + SPARE_SECONDS)) for piece in pieces]
    words: Words = []
    for piece, attempt in zip(pieces, _attempt(model, encoded, seconds, language, before), strict=True):
        if attempt.runaway:
            words += _hear_carefully(model, piece, language, before)
        else:
            words += _with_gaps_filled(model, piece, attempt, language)
    return words


def _hear_carefully(model: Whisper, piece: np.ndarray, language: str, before: str) -> Words:
    encoded, seconds = [model.encode(piece, FULL_WINDOW)], len(piece) / RATE
    (attempt,) = _attempt(model, encoded, 2 * seconds, language, before)
    if attempt.runaway and seconds > SHORTEST_HALVED:
        # Some scripts need more tokens for a piece than Whisper can write, and the rest must not be lost.
        return [words for half in halves(piece) for words in _hear_carefully(model, half, attempt.language, "")]
    if attempt.runaway:
        (attempt,) = model.decode(encoded, [attempt.language], 2 * seconds, no_repeat_ngram_size=6)
    return _with_gaps_filled(model, piece, attempt, language)


def _with_gaps_filled(model: Whisper, piece: np.ndarray, attempt: Attempt, language: str) -> Words:
    """Whisper can skip a sentence or stop early, above all when the voice or the language changes."""

    def missed(start: float, end: float) -> Words:
        gap = piece[int(start * RATE) : int(end * RATE)]
        if LEAST_MISSED * RATE <= len(gap) <= len(piece) - RATE and seconds_of_speech(gap) >= LEAST_MISSED:
            return hear(model, [gap], language, attempt.language)
        return []

    words, reached = Words(), 0.0
    for segment in () if attempt.invented else attempt.segments:
        words += [*missed(reached, segment.start), (segment.text, attempt.language)]
        reached = segment.end
    return words + missed(reached, FULL_WINDOW)


def _attempt(model: Whisper, encoded: list[np.ndarray], seconds: float, language: str, before: str) -> list[Attempt]:
    """A piece of unclear language is written down in each likely one, and the most convincing version is kept."""
    found = [{language: 1.0}] * len(encoded) if language else model.detect(encoded)
    likely = [_likely(chances, found, before) for chances in found]
    rows = [piece for piece, chances in zip(encoded, likely, strict=True) for _ in chances]
    names = [name for chances in likely for name in chances]
    batches = (slice(start, start + BATCH) for start in range(0, len(rows), BATCH))
    attempts = (attempt for batch in batches for attempt in model.decode(rows[batch], names[batch], seconds))
    return [_best(islice(attempts, len(chances)), chances) for chances in likely]


def _likely(chances: Chances, batch: list[Chances], before: str) -> Chances:
    votes = Counter(chances)
    if before in chances:
        votes[before] += 1
    elif max(chances.values()) >= SURE_OF_LANGUAGE:
        return dict(votes.most_common(1))
    else:
        for around in batch:  # An unclear piece is most likely in the language of its neighbours.
            votes.update(around)
    return {name: vote for name, vote in votes.most_common(MOST_LANGUAGES) if vote >= LEAST_SHARE * max(votes.values())}


def _best(attempts: Iterable[Attempt], chances: Chances) -> Attempt:
    def merit(attempt: Attempt) -> tuple[bool, float]:
        return not attempt.runaway, WEIGHT_OF_WORDS * attempt.confidence + math.log(chances[attempt.language])

    return max(attempts, key=merit)
