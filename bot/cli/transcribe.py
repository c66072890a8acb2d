import asyncio
import json
import sys
from pathlib import Path

import click

from brain.core.base.downloads import Download, show_in_terminal
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.base.workers import Workers
from brain.features.voice.hearing.options import STT_TIMEOUT, WORKER_ENV, Position, Transcript, options_from


@click.command("transcribe")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@click.option("-l", "--language", default="", help="A code such as de, or auto. Default: STT_LANGUAGE.")
@click.option("-m", "--model", default="", help="A size, a hub repository or a folder. Default: STT_MODEL.")
@click.option("--json", "as_json", is_flag=True, help="Print the language and the length too.")
def command(file: Path, language: str, model: str, as_json: bool) -> None:
    """Print what is said in an audio or video file."""
    heard = asyncio.run(_transcribe(Home.from_environment().create(), file, model, language))
    if heard.damaged:
        click.echo("Part of the audio is damaged, so some words may be missing.", err=True)
    if as_json:
        click.echo(json.dumps(heard._replace(seconds=round(heard.seconds, 2))._asdict(), ensure_ascii=False))
    else:
        click.echo(heard.text or "No speech was heard.", err=not heard.text)


async def _transcribe(home: Home, file: Path, model: str, language: str) -> Transcript:
    settings, workers = Settings(home), Workers(env=WORKER_ENV)
    options, timeout = options_from(home, settings, model=model, language=language), settings[STT_TIMEOUT]
    try:
        function = "brain.features.voice.hearing.transcriber:transcribe"
        return await workers.call(function, file, options, timeout=timeout, on_progress=_show)
    finally:
        _show(Position(0, 0))
        await workers.close()


def _show(step: Download | Position | None) -> None:
    if isinstance(step, Download):
        show_in_terminal(step)
    elif step and sys.stderr.isatty():
        line = f"Listening: {step.done / step.total:.0%}" if step.done < step.total else ""
        click.echo(f"\r{line:16}\r", err=True, nl=False)
