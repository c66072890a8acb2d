"""Kokoro's voices and languages, and where its files are. The server imports this, so it stays light."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from brain.core.base.downloads import OnProgress, hub_files, is_downloaded
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Setting, Settings

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
WEIGHTS = "onnx/model.onnx"
SLOWEST, FASTEST = 0.5, 2.0


class Language(NamedTuple):
    code: str  # as the detector names it
    name: str
    espeak: str
    voices: str  # the best first


# By the first letter of a voice's name. Kokoro's Japanese and Chinese voices need phonemes that eSpeak cannot make.
LANGUAGES = {
    "a": Language(
        "en",
        "American English",
        "en-us",
        "af_heart af_bella af_nicole af_aoede af_kore af_sarah af_alloy af_nova af_sky af_jessica af_river "
        "am_michael am_fenrir am_puck am_echo am_eric am_liam am_onyx am_santa am_adam",
    ),
    "b": Language(
        "en", "British English", "en-gb", "bf_emma bf_isabella bf_alice bf_lily bm_george bm_fable bm_lewis bm_daniel"
    ),
    "e": Language("es", "Spanish", "es", "ef_dora em_alex em_santa"),
    "f": Language("fr", "French", "fr-fr", "ff_siwis"),
    "h": Language("hi", "Hindi", "hi", "hf_alpha hf_beta hm_omega hm_psi"),
    "i": Language("it", "Italian", "it", "if_sara im_nicola"),
    "p": Language("pt", "Brazilian Portuguese", "pt-br", "pf_dora pm_alex pm_santa"),
}
_PUBLISHED = [name for language in LANGUAGES.values() for name in language.voices.split()]


def _folder(text: str) -> Path:
    if not (folder := Path(text).expanduser().absolute()).is_dir():
        raise ValueError(f'must be a folder of voices such as af_heart.bin, and "{text}" is no folder')
    return folder


TTS_MODEL = Setting("TTS_MODEL", "Kokoro as ONNX: a hub repository, a folder or a file.", REPOSITORY, str)
TTS_VOICE = Setting("TTS_VOICE", "The voice, until `/voice` chooses another.", "af_heart", str)
TTS_VOICES_DIR: Setting[Path | None] = Setting(
    "TTS_VOICES_DIR", "A folder of `NAME.bin` voices, used in place of the hub's.", None, _folder
)


@dataclass(frozen=True)
class Manner:
    """How to speak, and with which files."""

    models: Path
    model: str
    folder: Path | None
    voices: tuple[str, ...]
    voice: str
    speed: float

    def voice_for(self, language: str) -> str | None:
        """The chosen voice if it speaks the language, or else one that does, female or male like it."""
        able = [name for name in (self.voice, *self.voices) if LANGUAGES[name[0]].code == language]
        return next((name for name in able if name[1:2] == self.voice[1:2]), next(iter(able), None))

    @property
    def downloaded(self) -> bool:
        return not self._on_hub or is_downloaded(self.model, [WEIGHTS], self.models)

    @property
    def _on_hub(self) -> bool:
        return self.model.count("/") == 1 and not self.model.startswith("/")

    def weights(self, on_progress: OnProgress) -> Path:
        if self._on_hub:
            return hub_files(self.model, [WEIGHTS], self.models, on_progress) / WEIGHTS
        path = Path(self.model)
        if found := next((file for file in (path, path / WEIGHTS, path / "model.onnx") if file.is_file()), None):
            return found
        raise Problem(f"TTS_MODEL names {path}, where there is no model.onnx. Correct it, or unset it for the default.")

    def voice_file(self, name: str, on_progress: OnProgress) -> Path:
        if self.folder:
            return self.folder / f"{name}.bin"
        file = f"voices/{name}.bin"
        try:
            return hub_files(REPOSITORY, [file], self.models, on_progress) / file
        except Problem as problem:
            raise Problem(f"The voice {name} is missing. {problem} TTS_VOICES_DIR can name local voices.") from None


def manner_of(home: Home, settings: Settings, voice: str = "", speed: float = 1) -> Manner:
    voices, model = installed(settings), settings[TTS_MODEL]
    if model.startswith((".", "~")) or model.endswith(".onnx") or Path(model).exists():
        model = str(Path(model).expanduser().absolute())  # A worker starts in another folder.
    voice = find_voice(voice or settings.raw(TTS_VOICE.name) or voices[0], voices)
    return Manner(home.models, model, settings[TTS_VOICES_DIR], voices, voice, checked_speed(speed))


def checked_speed(speed: float) -> float:
    if not SLOWEST <= speed <= FASTEST:
        raise Problem(f"The speed must be from {SLOWEST:g} to {FASTEST:g}, where 1 is normal.")
    return speed


def installed(settings: Settings) -> tuple[str, ...]:
    """The voices on offer, the best first."""
    if not (folder := settings[TTS_VOICES_DIR]):
        return tuple(_PUBLISHED)
    found = {file.stem for file in folder.glob("*.bin") if file.stem[0] in LANGUAGES}
    if not found:
        raise Problem(f"TTS_VOICES_DIR names {folder}, which holds no voice such as af_heart.bin. Add one or unset it.")
    return (*(name for name in _PUBLISHED if name in found), *sorted(found.difference(_PUBLISHED)))


def find_voice(typed: str, voices: Sequence[str]) -> str:
    """By its whole name, or by the part after the underscore."""
    word = typed.strip().lower().removesuffix(".bin").replace("-", "_")
    if found := next((name for name in voices if word in (name.lower(), name.lower().partition("_")[2])), None):
        return found
    raise Problem(f'There is no voice "{typed[:40]}". /voice list and `wolfeel say --voices` show them all.')


def by_language(voices: Sequence[str]) -> dict[str, str]:
    groups = {language.name: [name for name in voices if name[0] == key] for key, language in LANGUAGES.items()}
    return {language: ", ".join(names) for language, names in groups.items() if names}
