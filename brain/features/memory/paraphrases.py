"""Sentences that may say in other words what the owner is having forgotten. They go only if the owner says so."""

import re
from collections.abc import Sequence

from brain.core.base import words
from brain.features.memory.redaction import GONE, Phrase
from brain.features.memory.search import Hit
from brain.toolkit.meaning import vectors
from brain.toolkit.meaning.embedder import Embedder

MOST_OFFERED = 5
MOST_COMPARED = 100
LEAST_SIMILARITY = 0.57
_SENTENCE_END = re.compile(r"\n|(?<=[.!?؟]) |(?<=[。！？])")


async def among(embedder: Embedder, hits: list[Hit], wanted: Phrase, originals: Sequence[str]) -> list[str]:
    found = (" ".join(each.split()).strip("-*# .") for hit in hits for each in _SENTENCE_END.split(hit.passage.text))
    sentences = [each for each in dict.fromkeys(found) if _can_go(each) and not wanted.pattern.search(each)]
    sentences = sentences[:MOST_COMPARED]
    if not (sentences and (made := await embedder.embed([*sentences, *originals]))):
        return []
    scored = [
        (max(vectors.similarity(vector, other) for other in made[len(sentences) :]), sentence)
        for sentence, vector in zip(sentences, made, strict=False)
    ]
    return [sentence for score, sentence in sorted(scored, reverse=True)[:MOST_OFFERED] if score >= LEAST_SIMILARITY]


def _can_go(sentence: str) -> bool:
    """It is forgotten by its words, and a very short one would take others with it."""
    size = len(words.split(sentence))
    return size >= 3 and len(sentence) <= 300 and GONE not in sentence and bool(words.telling(sentence))
