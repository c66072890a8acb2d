import os
from pathlib import Path

import pytest

from brain.features.voice.hearing import checkpoints
from brain.features.voice.hearing.options import WORKER_ENV

os.environ |= WORKER_ENV  # Some tests run the model in their own process.

MODELS = Path.home() / ".cache/wolfeel-tests/models"
SPEECH = Path(__file__).parents[3] / "shared/speech"


@pytest.fixture(scope="session")
def models():
    if os.environ.get("WOLFEEL_TEST_DOWNLOADS") != "1":
        pytest.skip("downloads Whisper: set WOLFEEL_TEST_DOWNLOADS=1")
    checkpoints.prepare("base", MODELS, lambda _: None)
    return MODELS


@pytest.fixture(scope="session")
def speech():
    if not SPEECH.is_dir():
        pytest.skip("needs the recordings in ../shared/speech")
    return SPEECH
