"""The worker's side. Sentences are synthesised on threads that keep working between calls."""

import functools
from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from brain.core.base.downloads import OnProgress
from brain.core.base.worker import progress
from brain.features.voice.speaking import audio, script
from brain.features.voice.speaking.audio import Samples
from brain.features.voice.speaking.language import language_of
from brain.features.voice.speaking.model import AT_ONCE, SpeechModel
from brain.features.voice.speaking.speech import Recording, Speech
from brain.features.voice.speaking.voices import LANGUAGES, Manner

MOST_DRAFTS = 4
# Further ahead than this, the model writes so fast that a head start gains little.
MOST_AHEAD = 12
# Enough Markdown to fill any limit, even when most of it is code.
MOST_READ = 200_000


class Line(NamedTuple):
    text: str
    model: SpeechModel
    voice: Path
    speed: float


_threads = ThreadPoolExecutor(AT_ONCE)
_drafts: OrderedDict[int, dict[Line, Future[Samples]]] = OrderedDict()
_model = functools.lru_cache(maxsize=1)(SpeechModel)


def get_ready(manner: Manner) -> None:
    """Downloads the voice and the model, and prepares the model."""
    manner.voice_file(manner.voice, progress)
    warm_up(manner)


def warm_up(manner: Manner) -> None:
    _model(manner.weights(progress), manner.models)


def prepare(speech: Speech, manner: Manner) -> None:
    """Starts on the finished sentences of a reply that is still being written, and drops those no longer in it."""
    warm_up(manner)
    sentences, _ = _within_limit(speech)
    lines = _lines(sentences[:-1][:MOST_AHEAD], " ".join(sentences), speech, manner, progress) or []
    _drafts[speech.turn] = _begin(lines, speech.turn)
    while len(_drafts) > MOST_DRAFTS:
        _begin([], next(iter(_drafts)))


def record(speech: Speech, manner: Manner, on_progress: OnProgress = progress) -> Recording:
    sentences, cut = _within_limit(speech)
    lines = _lines(sentences, " ".join(sentences), speech, manner, on_progress)
    begun = _begin(lines or [], speech.turn)
    if not lines:
        return Recording(no_voice=lines is None)
    queue = deque(begun[line] for line in lines)
    del begun
    try:
        data, seconds = audio.encode(_in_order(queue), speech.container)
    finally:
        for future in queue:
            future.cancel()
    return Recording(data, seconds, cut)


def _within_limit(speech: Speech) -> tuple[list[str], bool]:
    sentences, room = script.sentences(speech.markdown[:MOST_READ]), speech.limit
    for count, sentence in enumerate(sentences):
        if (room := room - len(sentence)) < 0:
            return sentences[:count], True
    return sentences, len(speech.markdown) > MOST_READ


def _lines(
    sentences: Sequence[str], whole: str, speech: Speech, manner: Manner, on_progress: OnProgress
) -> list[Line] | None:
    """None when no voice speaks the language."""
    if not sentences:
        return []
    usual = LANGUAGES[manner.voice[0]].code
    language = usual if speech.keep_voice else language_of(whole, speech.earlier, usual)
    if not (voice := manner.voice_for(language)) or not script.in_script(whole, language):
        return None
    voice_file = manner.voice_file(voice, on_progress)  # first, because it fails sooner than a large download
    model = _model(manner.weights(on_progress), manner.models)
    texts = filter(None, (script.for_language(sentence, language) for sentence in sentences))
    return [Line(text, model, voice_file, manner.speed) for text in texts]


def _begin(lines: Sequence[Line], turn: int) -> dict[Line, Future[Samples]]:
    """Takes over what the turn's draft has begun of these lines, and cancels the rest of it."""
    draft = _drafts.pop(turn, {})
    begun = {line: draft.pop(line) if line in draft else _submit(line) for line in dict.fromkeys(lines)}
    for future in draft.values():
        future.cancel()
    return begun


def _submit(line: Line) -> Future[Samples]:
    return _threads.submit(line.model.say, line.text, line.voice, line.speed)


def _in_order(queue: deque[Future[Samples]]) -> Iterator[Samples]:
    while queue:
        yield queue.popleft().result()
        progress()
