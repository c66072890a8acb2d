import sys
import time
from pathlib import Path

import click

from brain.core.base.downloads import show_in_terminal
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.features.voice.speaking import preferences, voices
from brain.features.voice.speaking.speech import whole_file
from brain.toolkit.journal import in_journal

CONTAINERS = {".ogg": "ogg", ".opus": "ogg", ".oga": "ogg", ".mp3": "mp3", ".wav": "wav"}


@click.command("say")
@click.argument("text", nargs=-1)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="An .ogg, .mp3 or .wav file.")
@click.option("--voice", default="", help="Use this voice, whatever the text's language.")
@click.option("--speed", type=float, help="From 0.5 to 2.")
@click.option("--voices", "list_voices", is_flag=True, help="List the voices.")
def command(text: tuple[str, ...], output: Path | None, voice: str, speed: float | None, list_voices: bool) -> None:
    """Speak TEXT, or what is piped in, into an audio file, and print the file's path."""
    home = Home.from_environment()
    settings = Settings(home)
    if list_voices:
        for language, names in voices.by_language(voices.installed(settings)).items():
            click.echo(f"{language}: {names}")
        return
    output = output or home.workspace / "voice" / time.strftime("%Y-%m-%d-%H%M%S.ogg")
    if not (container := CONTAINERS.get(output.suffix.lower())):
        raise Problem(f"{output.name} must end in .ogg, .mp3 or .wav.")
    speech = whole_file(" ".join(text) or _piped(), container, keep_voice=bool(voice))
    home.create()
    chosen = in_journal(home, preferences.load) if home.journal.exists() else preferences.Preferences()
    manner = voices.manner_of(home, settings, voice or chosen.voice, chosen.speed if speed is None else speed)

    from brain.features.voice.speaking import engine

    audio = engine.record(speech, manner, show_in_terminal).required()
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(audio)
    except OSError as error:
        raise Problem(f"Cannot write {output} ({error.strerror}). Name another file with --output.") from None
    click.echo(output)


def _piped() -> str:
    if sys.stdin.isatty():
        raise Problem('Give the text to speak, as in: wolfeel say "Good morning"')
    from brain.toolkit.formats.decoding import as_text

    return as_text(sys.stdin.buffer.read())
