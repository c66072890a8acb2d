from tests.services.conftest import card
from tests.support.services import check_failures

USER = {"id": "7", "username": "dev", "global_name": None}
MESSAGE = {
    "timestamp": "2030-05-01T10:00:00+00:00",
    "author": USER,
    "mentions": [USER],
    "embeds": [],
    "attachments": [],
}
SERVER = {"id": "1", "name": "Club"}
CHANNEL = {"id": "2", "type": 0, "name": "general", "guild_id": "1"}


async def test_discord(connected):
    api, chat = await connected("DISCORD_API_URL", "DISCORD_BOT_TOKEN", scheme="Bot ")
    api.on("GET /users/@me/guilds", [SERVER])
    api.on("GET /guilds/1/channels", [CHANNEL, {"id": "3", "type": 4, "name": "category"}])
    api.on("GET /guilds/1/threads/active", {"threads": [{"id": "4", "type": 11, "name": "plans"}]})
    assert "2 | #general\n4 | #plans" in await chat.use("discord_channels")

    def messages(request):
        start, size = int(request.query.get("before", 131)) - 1, int(request.query["limit"])
        assert size <= 100
        return [MESSAGE | {"id": str(n), "content": f"<@7> number {n}."} for n in range(start, 0, -1)[:size]]

    api.on("GET /channels/2/messages", messages, query="limit before")
    result = await chat.use("discord_read", channel="https://discord.com/channels/1/2", limit=150)
    assert "dev: @dev number 1.\n2 | 2030-05-01 12:00" in result and result.count("number") == 130
    api.on("GET /channels/2/messages", [MESSAGE | {"id": "1", "content": ""}], query="limit")
    assert "Message Content intent" in await chat.use("discord_read", channel="2")
    api.on("GET /channels/2/messages", [], query="limit")
    assert "No messages" in await chat.use("discord_read", channel="<#2>")
    assert "id or link" in await chat.use("discord_read", channel="2/../../users/@me")
    await check_failures(api, lambda: chat.use("discord_read", channel="2"), "/connect discord")

    api.on("GET /channels/2", CHANNEL)
    api.on("GET /guilds/1", SERVER)
    api.on("GET /channels/2/messages/1", MESSAGE | {"content": "Who is in?"})
    api.on("POST /channels/2/messages", {"id": "9"})
    text = await card(chat, "discord_post", press="once", channel="2", text="@everyone <@7>", reply_to="1")
    assert "#general of Club" in text and "Who is in?" in text and api.last.json["content"] == "@everyone <@7>"
    assert api.last.json["allowed_mentions"] == {"parse": [], "replied_user": False}
