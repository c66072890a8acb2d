"""The shorter route through Kokoro must give the samples of the whole model."""

import os
import resource
import shutil

import numpy as np
import onnx.parser
import pytest
from kokoro_onnx.tokenizer import Tokenizer

from brain.core.base.downloads import fingerprint
from brain.features.voice.speaking.convolution import Convolution
from brain.features.voice.speaking.parts import network_of
from brain.features.voice.speaking.sessions import session
from brain.features.voice.speaking.vocoder import InParts
from tests.support.voices import MODELS, needs_kokoro, voices_folder, weights


def decibels(right, found):
    return 10 * np.log10(np.square(right).sum() / np.square(right - found).sum())


@pytest.mark.parametrize("taps", [3, 7, 11])
@pytest.mark.parametrize("dilation", [1, 3, 5])
def test_a_convolution_gives_the_plain_sums_at_any_length(taps, dilation):
    random = np.random.default_rng(taps * dilation)
    kernel = random.normal(size=(taps, 6, 6))
    convolution = Convolution(kernel.astype(np.float32), dilation)
    for length in (1, convolution.stretch, *random.integers(2, convolution.stretch, 20)):
        signal, found = convolution.blank(length), np.zeros((convolution.stretch, 6), np.float32)
        signal[: length + 2 * convolution.reach] = random.normal(size=(length + 2 * convolution.reach, 6))
        convolution(signal, out=found)
        right = sum(signal[tap * dilation :][:length] @ kernel[tap] for tap in range(taps))
        assert decibels(right, found[:length]) > 90


@needs_kokoro
def test_the_parts_give_the_whole_models_samples():
    whole, in_parts = session(weights()), network_of(weights(), MODELS / "kokoro-parts")
    assert isinstance(in_parts, InParts)
    for phonemes, voice, speed in [("ɐ", "af_heart", 2), ("ɡˈʊd mˈɔːnɪŋ, hˈaʊ ɑː juː?", "bm_george", 0.8)]:
        tokens = Tokenizer().tokenize(phonemes)
        style = np.fromfile(voices_folder() / f"{voice}.bin", np.float32).reshape(-1, 1, 256)[len(tokens) - 1]
        inputs = {"input_ids": np.array([[0, *tokens, 0]]), "style": style, "speed": np.array([speed], np.float32)}
        assert decibels(whole.run(None, inputs)[0], in_parts.run(None, inputs)[0]) > 90


def test_another_export_runs_whole_and_is_examined_once(tmp_path):
    other, cache, tokens = tmp_path / "model.onnx", tmp_path / "parts", {"tokens": np.zeros(1, np.float32)}
    graph = '<ir_version: 9, opset_import: ["": 18]> other (float[n] tokens) => (float[n] audio) {audio = %s(tokens)}'
    onnx.save(onnx.parser.parse_model(graph % "Cos"), other)
    assert network_of(other, cache).run(None, tokens) == [1]
    (seal,) = cache.glob("*/*/*")
    os.utime(seal, (1, 1))
    assert network_of(other, cache).run(None, tokens) == [1] and seal.stat().st_mtime == 1

    onnx.save(onnx.parser.parse_model(graph % "Sinh"), other)
    assert network_of(other, cache).run(None, tokens) == [0] and not seal.exists()


@needs_kokoro
def test_a_full_disk_is_not_final_and_damaged_parts_are_made_again(tmp_path):
    # Cutting takes ten seconds, so this starts from a copy of the parts that the other tests use.
    network_of(weights(), MODELS / "kokoro-parts")
    shutil.copytree(MODELS / "kokoro-parts", tmp_path, dirs_exist_ok=True)
    (file,) = (tmp_path / fingerprint(str(weights().resolve()))).glob("*/after-1.data")
    whole = file.read_bytes()
    file.write_bytes(bytes(len(whole)))

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        assert not isinstance(network_of(weights(), tmp_path), InParts)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not file.parent.exists()

    assert isinstance(network_of(weights(), tmp_path), InParts) and file.read_bytes() == whole
    shutil.rmtree(tmp_path)
