import re
from typing import Annotated

from pydantic import Field

from brain.core.base.phrases import code, phrase, shorten
from brain.core.base.settings import Setting, web_address
from brain.core.base.translatable import Translatable
from brain.toolkit.services.api import Json, Service, clock, facts, key_header, listing
from wolfeel import Context, Effect, Need, Problem, tool

DISCORD_BOT_TOKEN = Setting(
    "DISCORD_BOT_TOKEN", "A bot's token, from https://discord.com/developers/applications.", "", str
)
DISCORD_API_URL = Setting("DISCORD_API_URL", "Discord's API.", "https://discord.com/api/v10", web_address)
DISCORD = Service(
    "Discord",
    DISCORD_API_URL,
    key_header(DISCORD_BOT_TOKEN, "Bot {}"),
    "The owner checks the bot's permissions in the channel, or sends /connect discord with a new token.",
    {"User-Agent": "DiscordBot (wolfeel, 1)"},  # Discord blocks other forms
)
PAGE = 100
NO_LINK_PREVIEWS = 1 << 2
_WITH_MESSAGES = (0, 5, 10, 11, 12)  # text and announcement channels, and threads
reads = tool(Effect.READ, outside="Discord", remote=True, secrets="keep", settings=["DISCORD_BOT_TOKEN"])


@reads
async def discord_channels(context: Context, server: Annotated[str, Field(description="Its name or id")] = "") -> str:
    """List a server's channels and open threads, or the servers if there are several."""
    servers = await DISCORD.get(context, "/users/@me/guilds")
    meant = [each for each in servers if server.casefold() in ("", each["id"], each["name"].casefold())]
    if len(meant) != 1:
        names = [f"server {each['id']} | {each['name']}" for each in servers]
        return listing(names, empty="The bot is in no server. The owner must invite it to one.")
    channels = await DISCORD.get(context, f"/guilds/{meant[0]['id']}/channels")
    channels += (await DISCORD.get(context, f"/guilds/{meant[0]['id']}/threads/active"))["threads"]
    readable = (each for each in channels if each["type"] in _WITH_MESSAGES)
    return listing([facts(each["id"], f"#{each['name']}", shorten(each.get("topic") or "", 100)) for each in readable])


@reads
async def discord_read(context: Context, channel: str, limit: Annotated[int, Field(ge=1, le=500)] = 30) -> str:
    """Read a channel's latest messages."""
    found: list[Json] = []
    while size := min(limit - len(found), PAGE):
        before = found[-1]["id"] if found else None
        page = await DISCORD.get(context, f"{_at(channel)}/messages", limit=size, before=before)
        found += page[:size]
        if len(page) < size:
            break
    time = clock(context)
    lines = [f"{facts(m['id'], time(m['timestamp']), _who(m['author']))}: {_said(m)}" for m in reversed(found)]
    if found and not any(map(_said, found)):
        lines.append("(All are blank. The owner must turn on the bot's Message Content intent.)")
    return listing(lines, empty="No messages, or the bot may not read this channel's history.")


@tool(Effect.OUTWARD, secrets="keep", settings=["DISCORD_BOT_TOKEN"])
async def discord_post(
    context: Context,
    channel: str,
    text: Annotated[str, Field(min_length=1, max_length=2000)],
    reply_to: Annotated[str, Field(pattern=r"^[0-9]*$", description="A message's id")] = "",
) -> str:
    """Post a message as the bot."""
    body: Json = {"content": text, "allowed_mentions": {"parse": [], "replied_user": False}, "flags": NO_LINK_PREVIEWS}
    if reply_to:
        body["message_reference"] = {"message_id": reply_to}
    posted = await DISCORD.send(context, "POST", f"{_at(channel)}/messages", body)
    return f"Posted as message {posted['id']}."


@discord_post.assess
async def _who_reads_it(context: Context, channel: str, reply_to: str) -> Need:
    found = await DISCORD.get(context, _at(channel))
    if "guild_id" in found:
        server = await DISCORD.get(context, f"/guilds/{found['guild_id']}")
        where = f"#{found['name']} of {server['name']}"
    else:
        where = f"the chat with {', '.join(map(_who, found['recipients']))}"
    detail = ""
    if reply_to:
        answered = await DISCORD.get(context, f"{_at(channel)}/messages/{reply_to}")
        message = f"{_who(answered['author'])}: {shorten(_said(answered), 140)}"
        detail = phrase("It answers {message}", message=code(message))
    why = Translatable("post in {where} on Discord", where=where)
    label = f"posting in {where} on Discord"
    return Need(Effect.OUTWARD, why, detail, f"discord:{found['id']}", label, explains=("channel", "reply_to"))


def _at(channel: str) -> str:
    link = r"https://[\w.]+/channels/[^/]+/([0-9]+)(?:/[0-9]*)?"
    if not (found := re.fullmatch(rf"{link}|<?#?([0-9]+)>?", channel.strip())):
        raise Problem("Give a channel's id or link. discord_channels lists them.")
    return f"/channels/{found[1] or found[2]}"


def _who(user: Json) -> str:
    return str(user.get("global_name") or user["username"])


def _said(message: Json) -> str:
    names = {user["id"]: f"@{_who(user)}" for user in message["mentions"]}
    text = re.sub(r"<@!?(\d+)>", lambda found: names.get(found[1], found[0]), message["content"])
    embeds = (facts(embed.get("title"), shorten(embed.get("description", ""), 300)) for embed in message["embeds"])
    extras = [*embeds, *(file["filename"] for file in message["attachments"])]
    extras += (f"forwarded: {each['message']['content']}" for each in message.get("message_snapshots", ()))
    # Indented, so that a message's own lines cannot pass for another person's message.
    return " ".join([text, *(f"[{extra}]" for extra in extras if extra)]).strip().replace("\n", "\n  ")
