"""WhatsApp and Slack, offered in the guided set-up."""

from bot.setup.guide import Guide, ask, chosen, heading, show_choices, warn
from brain.core.base.errors import Problem

CHOICES = ("No, that is all", "WhatsApp", "Slack")


def gap(guide: Guide) -> str:
    return ""


def run(guide: Guide) -> None:
    # With Telegram working, a first run stays short: `wolfeel link` adds the others later.
    if not (guide.again or "telegram" in guide.skipped):
        return
    heading("Other channels")
    while True:
        show_choices(CHOICES)
        try:
            answer = ask("Link another", "1")
        except EOFError:
            return
        choice = 0 if answer.lower() in ("no", "n") else chosen(answer, CHOICES)
        if choice is None:
            warn(f"Answer with a number from 1 to {len(CHOICES)}.")
            continue
        if choice == 0:
            return
        try:
            _link(guide, CHOICES[choice])
        except Problem as problem:
            warn(str(problem))


def _link(guide: Guide, platform: str) -> None:
    if platform == "WhatsApp":
        from bot.setup import whatsapp

        whatsapp.link(guide.home, guide.settings)
    else:
        from bot.setup import slack

        slack.link(guide.home, guide.settings)
