"""The embedding model itself, in a worker."""

import functools
import math
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import Tokenizer

from brain.core.base import words, worker
from brain.core.base.downloads import alone_in, hub_files
from brain.toolkit.meaning import lexicon
from brain.toolkit.meaning.vectors import DIMENSIONS, LENGTH

FILES = ("config.json", "model.safetensors", "tokenizer.json")
MOST_TOKENS = 256
TOKENS_AT_ONCE = 256
WINDOW = 64  # Most layers see only so many tokens to either side.


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self._first, self._last = self.tokenizer.encode("").ids
        self._table = np.load(folder / "tokens.npy", mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """Only texts of one length go together, so that none is padded."""
        result = np.empty((len(texts), DIMENSIONS), np.float32)
        by_length: dict[int, list[int]] = defaultdict(list)
        for number, tokens in enumerate(texts):
            by_length[len(tokens) + 2].append(number)
        for length, numbers in by_length.items():
            places, step = np.arange(length), TOKENS_AT_ONCE // length
            window = np.where(abs(places[:, None] - places) > WINDOW, -1e4, 0).astype(np.float32)[None, None]
            for batch in (numbers[start : start + step] for start in range(0, len(numbers), step)):
                rows = self._table[np.array([[self._first, *texts[number], self._last] for number in batch])]
                result[batch] = self._model.run(None, {"tokens": rows.astype(np.float32), "window": window})[0][:, 0]
        return unit(result)


def prepare(repository: str, folder: Path, most_words: int) -> None:
    """Downloads the model and converts it. `folder` appears only when it is whole."""
    from brain.toolkit.meaning.convert import convert

    with alone_in(folder.parent, worker.progress):
        if folder.exists():
            return
        source, draft = hub_files(repository, FILES, folder.parent, worker.progress), folder.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        convert(source, draft, MOST_TOKENS)
        encoder = Encoder(draft)
        vocabulary = _vocabulary(encoder.tokenizer)
        # All of the model's vectors lean one way, as those of any jumble of words show. That lean is taken off.
        jumbles = np.reshape(list(vocabulary.values())[:3000], (10, -1)).T
        np.save(draft / "centre.npy", encoder.encode(jumbles.tolist()).mean(axis=0))
        lexicon.write(draft, _entries(encoder, list(vocabulary.items())[:most_words]))
        draft.rename(folder)
        shutil.rmtree(source)


def embed(folder: Path, texts: Sequence[str]) -> list[bytes]:
    encoder, centre = _loaded(folder)
    cut = [text[: MOST_TOKENS * 8].encode(errors="replace").decode() for text in texts]
    return _stored(encoder.encode([each.ids[1:-1] for each in encoder.tokenizer.encode_batch(cut)]) - centre)


def unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9))


@functools.cache
def _loaded(folder: Path) -> tuple[Encoder, np.ndarray]:
    return Encoder(folder), np.load(folder / "centre.npy")


def _vocabulary(tokenizer: Tokenizer) -> dict[str, int]:
    """The tokens that are words, or begin one. The commonest come first."""
    found: dict[str, int] = {}
    for token in range(tokenizer.get_vocab_size()):
        piece = tokenizer.decode([token])
        if (word := words.fold(piece.strip())).isalpha() and (piece[0] == " " or words.is_unspaced(word)):
            found.setdefault(word, token)
    return found


def _entries(encoder: Encoder, vocabulary: list[tuple[str, int]]) -> Iterator[tuple[str, float, bytes]]:
    """The model reads a word better in a sentence than alone. A rare word weighs more."""
    *before, after = encoder.tokenizer.encode("What about?").ids[1:-1]

    def asked(entries: list[tuple[str, int]]) -> np.ndarray:
        return encoder.encode([[*before, token, after] for _, token in entries])

    centre = asked(vocabulary[:: len(vocabulary) // 300]).mean(axis=0)
    for start in range(0, len(vocabulary), 1000):
        some = vocabulary[start : start + 1000]
        made = _stored(asked(some) - centre)
        for rank, ((word, _), vector) in enumerate(zip(some, made, strict=True), start + 1):
            yield word, max(math.log(rank) - 4, 0.3), vector
        worker.progress()


def _stored(rows: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.rint(unit(rows) * LENGTH).clip(-127, 127).astype(np.int8)]
