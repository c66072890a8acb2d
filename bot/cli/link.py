import click

from brain.core.base.home import Home
from brain.core.base.settings import Settings


@click.group("link")
def command() -> None:
    """Connect another channel."""


def _home() -> Home:
    home = Home.from_environment()
    home.create()
    return home


@command.command()
@click.option("--phone", default="", help="Link with a code typed on the phone with this number, not a QR code.")
def whatsapp(phone: str) -> None:
    """Link a WhatsApp account: a second number, or your own."""
    from bot.setup.whatsapp import link

    link(home := _home(), Settings(home), phone)


@command.command()
def slack() -> None:
    """Create the Slack app, check its tokens, and pair your account."""
    from bot.setup.slack import link

    link(home := _home(), Settings(home))
