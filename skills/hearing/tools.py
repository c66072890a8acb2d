from contextlib import AbstractAsyncContextManager
from functools import partial

from brain.features.voice.hearing import progress
from brain.features.voice.hearing.listener import Listener, OnProgress
from wolfeel import Context, Effect, ReadPath, Result, tool

NO_SPEECH = "Nobody speaks in this file."


@tool(Effect.READ, in_groups=True, secrets="keep")
async def stt_transcribe(context: Context, path: ReadPath, language: str = "") -> Result | str:
    """Transcribe an audio or video file. language is a code such as de; by default it is detected."""
    async with _progress(context) as on_progress:
        heard = await context.use(Listener).transcribe(path, on_progress, language)
    if not heard.text:
        return NO_SPEECH
    damage = ", partly damaged, so words may be missing" if heard.damaged else ""
    head = f"[Language {heard.language}, {heard.seconds:.0f} s{damage}]"
    return Result(f"{head}\n{heard.text}", outside=f"the recording {path.name}")


@tool(Effect.READ, in_groups=True, secrets="keep")
async def stt_detect_language(context: Context, path: ReadPath) -> str:
    """Name the language spoken in an audio or video file, without transcribing it."""
    async with _progress(context) as on_progress:
        found = await context.use(Listener).detect_language(path, on_progress)
    return ", ".join(f"{language} {chance:.0%}" for language, chance in found if chance >= 0.01) or NO_SPEECH


def _progress(context: Context) -> AbstractAsyncContextManager[OnProgress]:
    say = partial(context.say, slot=f"hearing:{context.call.id}")
    return progress.shown(say, edits=context.use(Listener).can_edit(context.chat))
