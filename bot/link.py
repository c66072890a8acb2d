"""/link adds a platform from a chat, so that the owner needs no shell."""

import pkgutil

from brain.core.chat.commands import Command, Invocation, slow_command
from channels.manifest import Manifests


def link_command(channels: Manifests) -> Command:
    links = {platform.name: platform.chat_link for platform in channels.platforms if platform.chat_link}
    summary = "; ".join(link.help for link in links.values())

    @slow_command("link", summary, " | ".join(link.usage for link in links.values()))
    async def run(invocation: Invocation) -> str:
        name, _, argument = " ".join(invocation.argument.split()).partition(" ")
        if not (link := links.get(name.lower())):
            return "\n".join(link.hint() for link in links.values())
        reply: str = await pkgutil.resolve_name(link.run)(invocation, argument)
        return reply

    return run
