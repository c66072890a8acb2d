import click

from brain.core.base.home import Home
from brain.core.base.settings import Settings


class Platforms(click.Group):
    """A subcommand for each platform. They are looked up late, so that `wolfeel --help` stays quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from bot.installed import CHANNELS

        return sorted(platform.name for platform in CHANNELS.platforms if platform.link_help)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from bot.installed import CHANNELS
        from bot.setup.chat_apps import link
        from channels.setup.guide import Guide

        if cmd_name not in self.list_commands(ctx):
            return None
        platform = next(platform for platform in CHANNELS.platforms if platform.name == cmd_name)

        def run(**options: str) -> None:
            home = Home.from_environment().create()
            link(platform, Guide(home, Settings(home), again=True), **options)

        options = [click.Option([f"--{name}"], default="", help=text) for name, text in platform.link_options.items()]
        return click.Command(cmd_name, callback=run, params=[*options], help=platform.link_help)


command = Platforms("link", help="Connect another channel.")
