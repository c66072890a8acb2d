"""What every step of the set-up uses: questions, and saving the answers."""

import asyncio
import getpass
import os
import sys
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import click

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat import owners
from brain.toolkit.journal import in_journal
from channels.markup.plain import harmless

T = TypeVar("T")


@dataclass
class Guide:
    home: Home
    settings: Settings
    again: bool  # what is already set is asked about too
    skipped: set[str] = field(default_factory=set)  # channels, even if an unproven setting of theirs remains
    after_start: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """The parts of steps that need a running server, such as waiting for the owner to pair."""

    def keep(self, name: str, value: str) -> None:
        """Saves at once, so that an interrupted run loses nothing."""
        if value != self.settings.saved().get(name, ""):
            self.settings.save(name, value)
        if os.environ.get(name, "").strip() not in ("", value):
            del os.environ[name]
            warn(f"Your environment has another {name}, which would win next time. Remove it there.")

    def keep_as_set(self, *names: str) -> None:
        """A service that is started later does not have this shell's environment."""
        for name in names:
            self.keep(name, self.settings.raw(name))

    def is_paired(self, channel: str) -> bool:
        return bool(in_journal(self.home, owners.paired, channel))


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def say(text: str) -> None:
    click.echo(harmless(text))


def done(text: str) -> None:
    click.secho(f"✓ {harmless(text)}", fg="green")


def warn(text: str) -> None:
    click.secho(harmless(text), fg="yellow")


def ask(question: str, default: str = "", *, hidden: bool = False) -> str:
    """Raises EOFError when there are no more answers."""
    prompt = harmless(f"{question} [{default}]: " if default else f"{question}: ")
    if hidden and sys.stdin.isatty():
        from prompt_toolkit import prompt as starred
        from prompt_toolkit.utils import is_dumb_terminal

        # On a dumb terminal, prompt_toolkit would show the key.
        answer = getpass.getpass(prompt) if is_dumb_terminal() else starred(prompt, is_password=True)
    else:
        answer = input(prompt)
    if not sys.stdin.isatty():
        click.echo()  # No Enter key has ended the prompt's line.
    return answer.strip("\ufeff \t\r\"'") or default


def proven(token: str, prove: Callable[[str], Coroutine[Any, Any, T]], question: str) -> tuple[str, T | None]:
    """A token that the platform accepts, and what `prove` found with it. The token is "" if the owner skips it."""
    while token and token.lower() not in ("skip", "no", "n"):
        try:
            return token, asyncio.run(prove(token))
        except Problem as problem:
            warn(str(problem))
            token = ask(question, hidden=True)
    return "", None


def show_choices(choices: Sequence[str]) -> None:
    for number, choice in enumerate(choices, 1):
        say(f"  {number}. {choice}")


def chosen(answer: str, choices: Sequence[str]) -> int | None:
    """The index of the choice that the answer numbers or names."""
    word = answer.lower().rstrip(".")
    return next((index for index, choice in enumerate(choices) if word in (str(index + 1), choice.lower())), None)
