"""Whisper on CTranslate2: a quick pass over a short window, and a careful one wherever that looks wrong."""

import subprocess
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2  # type: ignore[import-untyped]
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor  # type: ignore[import-untyped]
from faster_whisper.tokenizer import Tokenizer  # type: ignore[import-untyped]
from faster_whisper.transcribe import get_suppressed_tokens  # type: ignore[import-untyped]

from brain import machine, worker
from brain.errors import Problem
from brain.voice.hearing.audio import RATE
from brain.voice.hearing.pieces import halves

# Whisper was trained on 30 s windows. It copes with shorter ones, but loops when the speech fills them.
FULL_WINDOW, LEAST_WINDOW, SPARE_SECONDS = 30, 10, 2
SURE_OF_LANGUAGE = 0.7
SURE_OF_WORDS = -0.8  # mean log-probability
REPETITIVE = 2.4  # how well the text compresses
MOST_TOKENS = 224  # half of the model's context
SHORTEST_HALVED = 8  # seconds
GPU_CHECK_SECONDS = 60


class Attempt(NamedTuple):
    text: str
    confidence: float
    runaway: bool  # it repeats itself, or did not end
    silence: float  # the model's own chance that nobody spoke


class Whisper:
    def __init__(self, folder: Path, device: str) -> None:
        kind = "int8" if device == "cpu" else "auto"
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type=kind, inter_threads=2, intra_threads=min(machine.cores(), 4)
        )
        self._vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer = Tokenizer(self._vocabulary, multilingual=False)
        self._suppressed = list(get_suppressed_tokens(self._tokenizer, [-1]))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)

    def check_language(self, language: str) -> None:
        if not self._model.is_multilingual and language != "en":
            raise Problem("This Whisper model knows only English. Set STT_MODEL to one without .en in its name.")
        if self._vocabulary.token_to_id(f"<|{language}|>") is None:
            raise Problem(f'Whisper knows no language "{language}". Use a code such as en, de or ar, or auto.')

    def languages(self, piece: np.ndarray) -> dict[str, float]:
        """The chance of each language, likeliest first."""
        return self._detect(self._encode([piece], FULL_WINDOW))[0]

    def hear(self, pieces: Sequence[np.ndarray], language: str = "") -> list[tuple[str, str]]:
        """The text and the language of each piece. Decoding keeps only one core busy, so two groups run at once."""
        half = (len(pieces) + 1) // 2
        groups = [group for group in (pieces[:half], pieces[half:]) if group]
        with ThreadPoolExecutor(len(groups)) as threads:
            return [one for heard in threads.map(self._hear_together, groups, [language] * 2) for one in heard]

    def _hear_together(self, pieces: Sequence[np.ndarray], language: str) -> list[tuple[str, str]]:
        """The pieces share each pass over the decoder's weights."""
        seconds = max(map(len, pieces)) / RATE
        encoded = self._encode(pieces, max(LEAST_WINDOW, seconds + SPARE_SECONDS))
        found = [{language: 1.0}] * len(pieces) if language else self._detect(encoded)
        likeliest = [next(iter(chances)) for chances in found]
        # A search among several wordings costs time, and pays only outside English.
        attempts = self._decode(encoded, likeliest, seconds, beam_size=1 if set(likeliest) == {"en"} else 3)
        heard = []
        for piece, chances, best, attempt in zip(pieces, found, likeliest, attempts, strict=True):
            worker.progress()
            if attempt.runaway or attempt.confidence < SURE_OF_WORDS or chances[best] < SURE_OF_LANGUAGE:
                heard.append(self._hear_carefully(piece, language, found))
            else:
                heard.append((attempt.text, best))
        return heard

    def _hear_carefully(self, piece: np.ndarray, language: str, around: list[dict[str, float]]) -> tuple[str, str]:
        encoded = self._encode([piece], FULL_WINDOW)
        if not language:
            votes = Counter(self._detect(encoded)[0])
            # A piece that is still unclear is most likely in the language of its neighbours.
            if len(around) > 1 and max(votes.values()) < SURE_OF_LANGUAGE:
                for chances in around:
                    votes.update(chances)
            language = votes.most_common(1)[0][0]
        seconds = len(piece) / RATE
        (attempt,) = self._decode(encoded, [language], 2 * seconds, beam_size=5)
        worker.progress()
        if attempt.runaway and seconds > SHORTEST_HALVED:
            # Some scripts need more tokens for a piece than Whisper can write, and the rest must not be lost.
            return " ".join(self._hear_carefully(half, language, [])[0] for half in halves(piece)).strip(), language
        if attempt.runaway:
            (attempt,) = self._decode(encoded, [language], 2 * seconds, beam_size=5, no_repeat_ngram_size=6)
        invented = attempt.silence > 0.6 and attempt.confidence < -1
        return "" if invented else attempt.text, language

    def _encode(self, pieces: Sequence[np.ndarray], window: float) -> Any:
        length = int(min(window, FULL_WINDOW) * 50) * 320
        encoded = []
        # One at a time: a batch is no quicker here, and takes several times the memory.
        for piece in pieces:
            features = self._features(np.pad(piece, (0, length - len(piece))), padding=0)
            encoded.append(self._model.encode(_view(features[None]), to_cpu=True).to(ctranslate2.DataType.float32))
            worker.progress()
        return _view(np.concatenate(encoded))

    def _detect(self, encoded: Any) -> list[dict[str, float]]:
        if not self._model.is_multilingual:
            return [{"en": 1.0}] * int(encoded.shape[0])
        return [{token[2:-2]: chance for token, chance in found} for found in self._model.detect_language(encoded)]

    def _decode(self, encoded: Any, languages: list[str], seconds: float, **options: float) -> list[Attempt]:
        prompts = [self._prompt(language) for language in languages]
        most = min(MOST_TOKENS, int(24 + 12 * seconds))
        results = self._model.generate(
            encoded,
            prompts,
            # CTranslate2 writes at most half of `max_length`.
            max_length=2 * most,
            suppress_tokens=self._suppressed,
            return_scores=True,
            return_no_speech_prob=True,
            **options,
        )
        attempts = []
        for result in results:
            tokens = result.sequences_ids[0]
            text = self._tokenizer.decode(tokens).strip()
            repeats = len(text.encode()) > REPETITIVE * len(zlib.compress(text.encode()))
            confidence = result.scores[0] * len(tokens) / (len(tokens) + 1)
            attempts.append(Attempt(text, confidence, repeats or len(tokens) >= most, result.no_speech_prob))
        return attempts

    def _prompt(self, language: str) -> list[int]:
        task = [self._vocabulary.token_to_id(f"<|{language}|>"), self._tokenizer.transcribe]
        return [self._tokenizer.sot, *(task if self._model.is_multilingual else ()), self._tokenizer.no_timestamps]


def _view(array: np.ndarray) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array, np.float32))


def gpu_works(folder: Path) -> bool:
    """Runs the model there, in a process of its own: without NVIDIA's libraries the attempt can abort."""
    command = [sys.executable, "-I", "-m", __name__, str(folder)]
    try:
        return not subprocess.run(command, capture_output=True, timeout=GPU_CHECK_SECONDS).returncode
    except subprocess.TimeoutExpired:
        return False


def load(folder: Path, gpu: bool) -> Whisper:
    device = "cuda" if gpu and ctranslate2.get_cuda_device_count() and gpu_works(folder) else "cpu"
    worker.progress()
    try:
        return Whisper(folder, device)
    except (RuntimeError, ValueError, IndexError) as error:
        raise Problem(f"The model in {folder} does not load ({error}). Remove it, or change STT_MODEL.") from None


if __name__ == "__main__":
    Whisper(Path(sys.argv[1]), "cuda").hear([np.zeros(RATE, np.float32)])
