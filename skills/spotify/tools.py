import asyncio
import re
from typing import Annotated, Literal

from pydantic import Field

from brain.core.base.phrases import phrase, shorten
from brain.core.base.translatable import Translatable
from brain.toolkit.services import oauth
from brain.toolkit.services.accounts import Accounts
from brain.toolkit.services.api import Json, Refused, Service, listing
from brain.toolkit.services.providers import SPOTIFY
from brain.toolkit.services.wording import CHANGED_SINCE, MOST_LISTED, bullets, counted, joined, titled
from wolfeel import Context, Effect, Need, Problem, Result, tool

ACCOUNT = (SPOTIFY.account,)
reads = tool(Effect.READ, outside="Spotify", remote=True, secrets="keep", settings=ACCOUNT)
MOST_UNDONE = 900  # items of a playlist, which have to be read to see whether it has changed
Action = Literal["play", "pause", "next", "previous", "queue", "volume", "seek", "shuffle", "repeat", "transfer"]
Uris = Annotated[list[str] | None, Field(max_length=100)]
_URI = re.compile(r"(?:spotify:|open\.spotify\.com/(?:[\w-]+/)?)(track|album|artist|playlist|show|episode)[:/](\w+)")
_SWITCH = {"on": "true", "true": "true", "off": "false", "false": "false"}


def _uri(text: str) -> str:
    if not (match := _URI.search(text)):
        raise Problem(f'"{shorten(text, 80)}" is not a Spotify URI or link. Copy one from spotify_search.')
    return f"spotify:{match[1]}:{match[2]}"


def _playable(uri: str) -> bool:
    return uri.startswith(("spotify:track:", "spotify:episode:"))


def _playlist(text: str) -> str:
    kind, _, key = _uri(text if ":" in text or "/" in text else f"spotify:playlist:{text.strip()}").rpartition(":")
    if kind != "spotify:playlist":
        raise Problem("That is not a playlist. Copy one's URI from spotify_playlists.")
    return f"/playlists/{key}"


def _clock(milliseconds: int) -> str:
    return f"{milliseconds // 60_000}:{milliseconds // 1000 % 60:02}"


def _line(item: Json) -> str:
    by = ", ".join(each["name"] for each in item.get("artists", ())) or item.get("owner", {}).get("display_name")
    within = (item.get("album") or item.get("show") or {}).get("name")
    length = _clock(item["duration_ms"]) if item.get("duration_ms") else ""
    return f"[{item['uri']}] " + shorten(" | ".join(filter(None, (item["name"], by, within, length))), 300)


async def _devices(context: Context, api: Service) -> list[Json]:
    return [each for each in (await api.get(context, "/me/player/devices"))["devices"] if each.get("id")]


@reads
async def spotify_status(context: Context, account: str = "") -> str:
    """What is playing on Spotify, and the devices that could play."""
    api = oauth.service(context, SPOTIFY, account)
    now, devices = await asyncio.gather(
        api.get(context, "/me/player", additional_types="track,episode"), _devices(context, api)
    )
    playing = "Nothing is playing."
    if now and now.get("item"):
        state, shuffle = "Playing" if now["is_playing"] else "Paused", "on" if now["shuffle_state"] else "off"
        playing = f"{state} at {_clock(now.get('progress_ms') or 0)}: {_line(now['item'])}\n"
        playing += f"Shuffle {shuffle}, repeat {now['repeat_state']}."
    names = []
    for device in devices:
        active = ", active" if device["is_active"] else ""
        names.append(f"{device['name']} ({device['type']}{active}, volume {device.get('volume_percent')})")
    return f"{playing}\nDevices: {'; '.join(names) or 'none'}"


@reads
async def spotify_search(
    context: Context,
    query: Annotated[str, Field(min_length=1, max_length=250)],
    kind: Literal["track", "album", "artist", "playlist", "show", "episode"] = "track",
    limit: Annotated[int, Field(ge=1, le=10)] = 5,
    account: str = "",
) -> str:
    """Search Spotify by plain words."""
    words = query.replace(":", " ")  # A colon would make a filter of the word before it.
    found = await oauth.service(context, SPOTIFY, account).get(context, "/search", q=words, type=kind, limit=limit)
    return listing([_line(item) for item in found.get(f"{kind}s", {}).get("items", ()) if item])


@tool(Effect.CONTAINED, secrets="keep", settings=ACCOUNT)
async def spotify_control(
    context: Context, action: Action, uris: Uris = None, value: str | int = "", device: str = "", account: str = ""
) -> str:
    """Control playback. play takes tracks, or one album, artist or playlist, or nothing to resume; queue takes tracks.
    value: volume 0-100, seek seconds, shuffle on/off, repeat off/track/context. device is a name."""
    api, steps = oauth.service(context, SPOTIFY, account), _steps(action, uris, value)
    target = await _device(context, api, device) if device or action in ("play", "transfer") else ""
    if action == "transfer":
        steps = [("PUT", "", {"device_ids": [target], "play": True}, {})]
    for number, (method, where, body, query) in enumerate(steps):
        try:
            query["device_id"] = target if where else ""
            # Not `send`: some of these answer with a bare id, which is not JSON.
            await api.request(context, method, f"/me/player{where}", query=query, json=body)
        except Refused as refusal:
            why = "No device is active. Open Spotify on one, or name it." if refusal.status == 404 else str(refusal)
            raise Problem(f"The first {number} were queued. {why}" if number else why) from None
    return "Done."


@spotify_control.assess
def _playing(uris: list[str] | None) -> Need:
    """Music plays on the owner's own devices. A podcast may be fetched from its publisher, who sees which it was."""
    if not (podcasts := [uri for uri in map(_uri, uris or ()) if uri.startswith(("spotify:episode", "spotify:show"))]):
        return Need(Effect.CONTAINED)
    why, label = "play a podcast on Spotify, which its publisher can see", "playing podcasts"
    return Need(Effect.QUERY, why, scope="spotify:podcasts", scope_label=label, words=" ".join(podcasts))


def _steps(action: str, given: list[str] | None, typed: str | int) -> list[tuple[str, str, Json | None, Json]]:
    uris, value = [_uri(each) for each in given or ()], str(typed).strip().lower().removesuffix("%")
    if action == "play" and all(map(_playable, uris)):
        return [("PUT", "/play", {"uris": uris} if uris else {}, {})]
    if action == "play" and len(uris) == 1:
        return [("PUT", "/play", {"context_uri": uris[0]}, {})]
    if action == "queue" and uris and all(map(_playable, uris)):
        return [("POST", "/queue", None, {"uri": uri}) for uri in uris]
    if action in ("pause", "next", "previous", "transfer"):
        return [("PUT" if action == "pause" else "POST", f"/{action}", None, {})]
    number = int(value) if value.isdecimal() and len(value) < 7 else -1
    queries: dict[str, Json] = {
        "volume": {"volume_percent": number} if 0 <= number <= 100 else {},
        "seek": {"position_ms": number * 1000} if number >= 0 else {},
        "shuffle": {"state": _SWITCH[value]} if value in _SWITCH else {},
        "repeat": {"state": value} if value in ("off", "track", "context") else {},
    }
    if not queries.get(action):
        raise Problem(f"Those uris or that value do not fit {action}. The tool's description says what does.")
    return [("PUT", f"/{action}", None, queries[action])]


async def _device(context: Context, api: Service, name: str) -> str:
    """Without a name, the active one or the only one."""
    devices, wanted = await _devices(context, api), name.strip().casefold()
    if not devices:
        raise Problem("Spotify is not open on any device. Open it on one, and try again.")
    exact = [each for each in devices if (each["name"].casefold() == wanted if wanted else each["is_active"])]
    near = exact or [each for each in devices if wanted in f"{each['name']} {each['type']}".casefold()]
    if len(near) != 1:
        raise Problem(f"Name one of the devices: {', '.join(each['name'] for each in devices)}.")
    return str(near[0]["id"])


@reads
async def spotify_playlists(
    context: Context, playlist: str = "", limit: Annotated[int, Field(ge=1, le=500)] = 50, account: str = ""
) -> str:
    """List the owner's Spotify playlists, or the items of one."""
    api = oauth.service(context, SPOTIFY, account)
    if not playlist:
        found, more = await api.pages(context, "/me/playlists?limit=50", limit, items="items")
        return listing([_line(each) for each in found if each], more)
    where = f"{_playlist(playlist)}/items?limit=50&additional_types=track,episode"
    found, more = await api.pages(context, where, limit, items="items")
    return listing([_line(each["item"]) for each in found if each.get("item")], more, empty="It is empty.")


@tool(Effect.PRIVATE, does="change your private playlists", secrets="keep", settings=ACCOUNT)
async def spotify_playlist_edit(
    context: Context,
    playlist: str = "",
    name: Annotated[str, Field(max_length=100)] = "",
    add: Uris = None,
    remove: Uris = None,
    account: str = "",
) -> Result:
    """Add or remove tracks of a Spotify playlist, or rename it. With a name and no playlist, create a private one."""
    api, done = oauth.service(context, SPOTIFY, account), []
    before = await _contents(context, api, playlist) if playlist else None
    added, removed = [_uri(each) for each in add or ()], [_uri(each) for each in remove or ()]
    try:
        if not playlist:
            playlist = (await api.send(context, "POST", "/me/playlists", {"name": name, "public": False}))["uri"]
            done.append(f"Created [{playlist}].")
        elif name:
            await api.send(context, "PUT", _playlist(playlist), {"name": name})
            done.append("Renamed it.")
        where = f"{_playlist(playlist)}/items"
        if remove:
            await api.send(context, "DELETE", where, {"items": [{"uri": uri} for uri in removed]})
            done.append(f"Removed {len(remove)}.")
        if add:
            await api.send(context, "POST", where, {"uris": added})
            done.append(f"Added {len(add)}.")
    except Problem as problem:
        raise Problem(" ".join([*done, str(problem)])) from None
    title, uris = before or (name, [])
    after = [name or title, [uri for uri in uris if uri not in removed] + added]
    undo: Json = {"account": Accounts(context, SPOTIFY).named(account).name, "playlist": playlist}
    undo |= {"before": before, "after": after, "touched": added + removed}
    notice = phrase('Changed the playlist "{title}"', title=name or title)
    notice = notice if before else phrase('Created the playlist "{title}"', title=name)
    return Result(" ".join(done), notice=notice, undo=undo if len(after[1]) <= MOST_UNDONE else None)


async def _contents(context: Context, api: Service, playlist: str) -> tuple[str, list[str]]:
    """Its name and its items. One that Spotify no longer has keeps its place."""
    where = f"{_playlist(playlist)}/items?limit=50&additional_types=track,episode"
    about, (items, _) = await asyncio.gather(
        api.get(context, _playlist(playlist), fields="name"), api.pages(context, where, 1000, items="items")
    )
    return about["name"], [(each.get("item") or {}).get("uri", "") for each in items]


@spotify_playlist_edit.undo
async def _take_back(context: Context, undo: Json) -> None:
    api, where = oauth.service(context, SPOTIFY, undo["account"]), _playlist(undo["playlist"])
    if list(await _contents(context, api, undo["playlist"])) != undo["after"]:
        raise Problem(CHANGED_SINCE)
    if not undo["before"]:
        await api.request(context, "DELETE", "/me/library", query={"uris": undo["playlist"]})
        return
    (title, uris), touched = undo["before"], list(dict.fromkeys(undo["touched"]))
    if title != undo["after"][0]:
        await api.send(context, "PUT", where, {"name": title})
    # Spotify removes every copy of a track, so those that were there before are then put back in their places.
    for start in range(0, len(touched), 100):
        await api.send(context, "DELETE", f"{where}/items", {"items": [{"uri": u} for u in touched[start:][:100]]})
    for position, uri in enumerate(uris):
        if uri in touched:
            await api.send(context, "POST", f"{where}/items", {"uris": [uri], "position": position})


@spotify_playlist_edit.assess
async def _edit(
    context: Context, playlist: str, name: str, add: list[str] | None, remove: list[str] | None, account: str
) -> Need:
    added, removed = [_uri(each) for each in add or ()], [_uri(each) for each in remove or ()]
    if not all(map(_playable, added + removed)):
        raise Problem("A playlist holds only tracks and episodes.")
    if not (name or (playlist and (add or remove))):
        raise Problem("Give a name for a new playlist, or a playlist and what to change.")
    api, said = oauth.service(context, SPOTIFY, account), ("playlist", "name", "add", "remove")
    named = [*(("+", uri) for uri in added), *(("-", uri) for uri in removed)]
    parts = (uri.split(":") for _, uri in named[:MOST_LISTED])
    items = await asyncio.gather(*(api.get(context, f"/{kind}s/{key}") for _, kind, key in parts))
    lines = [f"{sign} {_line(item).partition('] ')[2]}" for (sign, _), item in zip(named, items, strict=False)]
    detail = bullets(lines, len(named))
    if not playlist:
        why = f'create the private playlist "{name}" with {counted(len(added), "track")}'
        return Need(Effect.PRIVATE, why, detail, explains=said)
    about = await api.get(context, _playlist(playlist), fields="name,public,collaborative,owner(id),items(total)")
    is_own = about.get("owner", {}).get("id") == Accounts(context, SPOTIFY).named(account).name
    is_private = is_own and about.get("public") is False and not about.get("collaborative")
    undoable = about.get("items", {}).get("total", 0) + len(added) <= MOST_UNDONE
    steps = [f"{verb} {counted(len(uris), 'track')}" for verb, uris in (("add", added), ("remove", removed)) if uris]
    if name:
        steps.append(f'rename it to "{name}"')
    what = f"the {'private' if is_private else 'shared'} playlist {titled(about['name'])}: {joined(steps)}"
    why = Translatable("change {what}", what=what)
    return Need(Effect.PRIVATE if is_private and undoable else Effect.OUTWARD, why, detail, explains=said)
