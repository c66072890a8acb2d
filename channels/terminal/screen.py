"""The interactive chat: finished messages scroll by, and the reply so far stands above the line being typed."""

import asyncio
import contextlib
import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.application import in_terminal
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.console import Console

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.chat.commands import may_hold_secret
from brain.toolkit.signin import has_sign_in_address
from channels.markup.plain import harmless
from channels.terminal.link import Link
from channels.terminal.markdown import render, render_tail
from channels.terminal.wire import Frame

ATTACH = "/attach "
LEAVE_SECONDS = 3


class PrivateHistory(FileHistory):
    def __init__(self, path: Path) -> None:
        path.touch(0o600)
        path.chmod(0o600)
        super().__init__(path)

    def append_string(self, string: str) -> None:
        # A misspelt /secret holds the value just as well.
        misspelt = difflib.get_close_matches("secret", re.findall(r"/(\w{1,12})", string.lower()), cutoff=0.65)
        if not (misspelt or may_hold_secret(string) or has_sign_in_address(string)):
            super().append_string(string)


class Commands(Completer):
    def __init__(self, link: Link) -> None:
        self._link = link

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if typed.startswith(ATTACH):
            yield from PathCompleter(expanduser=True).get_completions(Document(typed[len(ATTACH) :]), complete_event)
        elif typed.startswith("/"):
            for name, meaning in sorted({**self._link.commands, "attach": "Send a file with the next message"}.items()):
                if name.startswith(typed[1:].lower()):
                    yield Completion(f"/{name}", -len(typed), display_meta=meaning)


class Screen:
    def __init__(self, link: Link, home: Home, files: Sequence[Path]) -> None:
        self._link = link
        self._files = list(files)
        self._console = Console()
        self._draft: StyleAndTextTuples = []
        self._stopping = False
        keys = KeyBindings()
        keys.add("c-c")(self._interrupt)
        keys.add("<sigint>")(self._interrupt)
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._session = PromptSession[str](
            self._prompt,
            history=PrivateHistory(home.terminal / "history"),
            completer=Commands(link),
            key_bindings=keys,
            prompt_continuation="  ",
            reserve_space_for_menu=5,
        )
        link.on_change = self._refresh

    async def run(self) -> int:
        link = self._link
        await link.until(lambda: link.attached)
        self._note("Write to Wolfeel. /help lists the commands, Ctrl-C stops a turn, Ctrl-D leaves.")
        with contextlib.suppress(EOFError):
            while True:
                try:
                    self._enter((await self._session.prompt_async()).strip())
                except Problem as problem:
                    self._note(str(problem))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(link.until(lambda: not link.unaccepted), LEAVE_SECONDS)
        if link.unaccepted:
            raise Problem("Your last message did not reach Wolfeel. Send it again: the Up key has it.")
        if link.busy:
            self._note("The answer will be here when you come back.")
        return 0

    async def show(self, frame: Frame) -> None:
        if frame["type"] == "draft":
            tail = render_tail(self._console, frame["text"], max(self._console.height - 8, 1))
            self._draft = to_formatted_text(ANSI(f"{tail}\n\n"))
            return
        self._draft = []
        lines = render(self._console, frame["text"]), frame["file"] and f"File: {harmless(frame['file'])}"
        async with in_terminal():
            print(*filter(None, lines), sep="\n", end="\n\n", flush=True)

    def _enter(self, line: str) -> None:
        if f"{line} ".startswith(ATTACH):
            path = Path(line[len(ATTACH) :].strip(" '\"")).expanduser()
            if not path.is_file():
                raise Problem(f"{path} is no file. Write /attach and the file's path; Tab completes it.")
            self._files.append(path)
            self._note(f"{path.name} goes with your next message. Enter alone sends it now.")
        elif line or self._files:
            # A command takes no files, so they wait for the message after it.
            is_command = line.startswith("/") and line[1:].partition(" ")[0].lower() in self._link.commands
            self._link.say(line, [] if is_command else self._files)
            self._files = self._files if is_command else []
            print()

    def _interrupt(self, event: KeyPressEvent) -> None:
        if self._link.busy and not self._stopping:
            self._stopping = True
            self._link.say("/stop")
        else:
            event.current_buffer.reset()

    def _refresh(self) -> None:
        if not self._link.busy:
            self._draft, self._stopping = [], False
        self._session.app.invalidate()

    def _prompt(self) -> StyleAndTextTuples:
        above: StyleAndTextTuples = []
        if self._session.app.is_done:
            pass  # Only the line that was typed stays on the screen.
        elif not self._link.attached:
            above = [("ansiyellow", "Waiting for the server to come back…\n")]
        elif self._link.busy:
            above = self._draft or [("ansibrightblack", "Working…\n")]
        return [*above, ("bold ansicyan", "> ")]

    def _note(self, text: str) -> None:
        self._console.print(harmless(text), style="dim", markup=False, highlight=False, emoji=False, end="\n\n")
