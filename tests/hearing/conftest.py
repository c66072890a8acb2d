import os
from pathlib import Path

import pytest

from brain.features.voice.hearing import checkpoints
from brain.features.voice.hearing.options import WORKER_ENV
from tests.support.voices import CLIPS

os.environ |= WORKER_ENV  # Some tests run the model in their own process.

MODELS = Path.home() / ".cache/wolfeel-tests/models"


@pytest.fixture(scope="session")
def models():
    if os.environ.get("WOLFEEL_TEST_DOWNLOADS") != "1":
        pytest.skip("downloads Whisper: set WOLFEEL_TEST_DOWNLOADS=1")
    checkpoints.prepare("base", MODELS, lambda _: None)
    return MODELS


@pytest.fixture(scope="session")
def speech():
    if not CLIPS.is_dir():
        pytest.skip("needs recordings of real speech: set WOLFEEL_TEST_CLIPS")
    return CLIPS
