"""How pieces of speech are heard: a quick pass for all, a careful one where that runs away, and another for gaps."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

import numpy as np

from brain.features.voice.hearing.audio import RATE
from brain.features.voice.hearing.options import BRIEF_SECONDS
from brain.features.voice.hearing.pieces import halves, loudness, seconds_of_speech
from brain.features.voice.hearing.whisper import FULL_WINDOW, Decoding, Whisper

BATCH = 8
# Whisper was trained on 30 s windows. It copes with shorter ones, but loops when the speech fills them.
LEAST_WINDOW, SPARE_SECONDS = 10, 2
SURE_OF_LANGUAGE, SURE_OF_OTHER_LANGUAGE = 0.7, 0.95  # the second, where another was expected
MOST_LANGUAGES, LEAST_SHARE = 3, 0.15  # that are tried, and how likely each must be beside the likeliest
WEIGHT_OF_WORDS = 3  # beside the language's own chance
SHORTEST_HALVED = 8  # seconds
LEAST_MISSED = 0.6  # seconds of speech; less is mostly a word that Whisper has timed badly
SURE_OF_GAP, ALLOWANCE = -0.6, 0.4  # the confidence that a faint gap needs, and how much less one as loud as its piece

Chances = dict[str, float]


class Words(NamedTuple):
    text: str
    language: str
    confidence: float


def hear(model: Whisper, pieces: Sequence[np.ndarray], language: str, expected: str = "") -> list[Words]:
    """`language` is empty unless it is fixed. `expected` is a language to favour."""
    seconds = max(map(len, pieces)) / RATE
    encoded = model.ended([model.encode(one, max(LEAST_WINDOW, len(one) / RATE + SPARE_SECONDS)) for one in pieces])
    found = _languages(model, encoded, language)
    if seconds <= BRIEF_SECONDS and len(pieces) == 1 and not expected and max(found[0].values()) < SURE_OF_LANGUAGE:
        return _hear_carefully(model, pieces[0], language, expected)  # It tells the language of a word or two better.
    words: list[Words] = []
    for piece, attempt in zip(pieces, _attempt(model, encoded, found, expected, seconds), strict=True):
        if attempt.runaway:
            words += _hear_carefully(model, piece, language, expected)
        else:
            words += _with_gaps_filled(model, piece, attempt, language)
    return words


def _hear_carefully(model: Whisper, piece: np.ndarray, language: str, expected: str) -> list[Words]:
    encoded, seconds = [model.encode(piece, FULL_WINDOW)], len(piece) / RATE
    (attempt,) = _attempt(model, encoded, _languages(model, encoded, language), expected, 2 * seconds)
    if attempt.runaway and seconds > SHORTEST_HALVED:
        # Some scripts need more tokens for a piece than Whisper can write, and the rest must not be lost.
        return [words for half in halves(piece) for words in _hear_carefully(model, half, attempt.language, "")]
    if attempt.runaway:
        (attempt,) = model.decode(encoded, [attempt.language], 2 * seconds, no_repeat_ngram_size=6)
    return _with_gaps_filled(model, piece, attempt, language)


def _with_gaps_filled(model: Whisper, piece: np.ndarray, attempt: Decoding, language: str) -> list[Words]:
    """Whisper can skip a sentence or stop early, above all when the voice or the language changes."""
    written = " ".join(segment.text for segment in attempt.segments)

    def missed(start: float, end: float) -> list[Words]:
        gap = piece[int(start * RATE) : int(end * RATE)]
        if not LEAST_MISSED * RATE <= len(gap) <= len(piece) - RATE or seconds_of_speech(gap) < LEAST_MISSED:
            return []
        # It also skips the murmur of other people, and rightly: asked again, it makes up a sentence.
        least = SURE_OF_GAP - ALLOWANCE * loudness(gap) / max(loudness(piece), 1e-9)
        found = hear(model, [gap], language, attempt.language)
        return [words for words in found if words.confidence >= least and not _repeats(words.text, written)]

    heard, reached = list[Words](), 0.0
    for segment in () if attempt.invented else attempt.segments:
        heard += [*missed(reached, segment.start), Words(segment.text, attempt.language, attempt.confidence)]
        reached = segment.end
    return heard + missed(reached, FULL_WINDOW)


def _repeats(text: str, written: str) -> bool:
    """A sentence whose end was timed too early is heard twice."""
    new, old = ("".join(filter(str.isalnum, either.casefold())) for either in (text, written))
    return 2 * SequenceMatcher(None, new, old, autojunk=False).find_longest_match().size > len(new)


def _languages(model: Whisper, encoded: list[np.ndarray], language: str) -> list[Chances]:
    return [{language: 1.0}] * len(encoded) if language else model.detect(encoded)


def _attempt(
    model: Whisper, encoded: list[np.ndarray], found: list[Chances], expected: str, seconds: float
) -> list[Decoding]:
    """A piece of unclear language is written down in each likely one, and the most convincing version is kept."""
    likely = [_likely(chances, found, expected) for chances in found]
    rows = [piece for piece, chances in zip(encoded, likely, strict=True) for _ in chances]
    names = [name for chances in likely for name in chances]
    batches = (slice(start, start + BATCH) for start in range(0, len(rows), BATCH))
    attempts = (attempt for batch in batches for attempt in model.decode(rows[batch], names[batch], seconds))
    return [_best(islice(attempts, len(chances)), chances) for chances in likely]


def _likely(chances: Chances, batch: list[Chances], expected: str) -> Chances:
    votes = Counter(chances)
    if expected in chances and max(chances.values()) < SURE_OF_OTHER_LANGUAGE:
        votes[expected] += 1
    elif max(chances.values()) >= SURE_OF_LANGUAGE:
        return dict(votes.most_common(1))
    else:
        for around in batch:  # An unclear piece is most likely in the language of its neighbours.
            votes.update(around)
    return {name: vote for name, vote in votes.most_common(MOST_LANGUAGES) if vote >= LEAST_SHARE * max(votes.values())}


def _best(attempts: Iterable[Decoding], chances: Chances) -> Decoding:
    def merit(attempt: Decoding) -> tuple[bool, float]:
        return not attempt.runaway, WEIGHT_OF_WORDS * attempt.confidence + math.log(chances[attempt.language])

    return max(attempts, key=merit)
