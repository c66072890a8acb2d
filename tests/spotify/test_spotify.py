import functools

import pytest

from brain.toolkit.services.providers import SPOTIFY
from tests.connect.provider import failure

TRACK = {"uri": "spotify:track:t1", "name": "Song", "artists": [{"name": "Band"}], "duration_ms": 185_000}
LIST = {"uri": "spotify:playlist:p1", "name": "Mix", "owner": {"display_name": "Me"}}
PHONE = {"id": "d1", "name": "Pixel", "type": "Smartphone", "is_active": False, "volume_percent": 40}
SPEAKER = PHONE | {"id": "d2", "name": "Kitchen", "type": "Speaker"}


@pytest.fixture
async def use(stopped, api):
    api.sign_in(stopped, SPOTIFY, "listener", expired=True)
    following = f"{stopped.env['SPOTIFY_API_URL']}/playlists/p1/items?offset=1&limit=50"
    second = {"items": [{"item": None}, {"item": TRACK | {"name": "Other"}}], "next": None}
    api.routes = {
        "GET /v1/me/player": b"",
        "GET /v1/me/player/devices": {"devices": [PHONE, SPEAKER]},
        "GET /v1/search": lambda seen: {"tracks": {"items": [TRACK] * ("song" in seen.query["q"])}},
        "GET /v1/me/playlists": {"items": [LIST, None], "next": None},
        "GET /v1/playlists/p1": {"name": "Mix"},
        "GET /v1/tracks/t1": TRACK,
        "GET /v1/playlists/p1/items": lambda seen: (
            second if "offset" in seen.query else {"items": [{"item": TRACK}], "next": following}
        ),
        "POST /v1/me/playlists": LIST,
        "PUT /v1/playlists/p1": b"",
        **{f"{method} /v1/playlists/p1/items": {"snapshot_id": "s"} for method in ("POST", "DELETE")},
        **{f"PUT /v1/me/player{end}": b"" for end in ("", "/play", "/volume", "/seek", "/shuffle", "/repeat")},
        **{f"POST /v1/me/player/{end}": b"bare-id" for end in ("next", "previous", "queue")},
    }
    await stopped.start()
    return stopped.chat().use


async def test_the_status_names_the_track_or_else_the_devices(use, api):
    assert "Nothing is playing.\nDevices: Pixel (Smartphone" in await use("spotify_status")
    now = {"item": TRACK, "is_playing": True, "progress_ms": 61_000, "shuffle_state": False, "repeat_state": "off"}
    api.routes["GET /v1/me/player"] = now
    assert "Playing at 1:01: [spotify:track:t1] Song | Band | 3:05" in await use("spotify_status")


async def test_a_search_holds_no_filters(use, api):
    assert "[spotify:track:t1]" in await use("spotify_search", query="song")
    assert "Nothing found" in await use("spotify_search", query="year:1999")
    assert api.last("GET").query["q"] == "year 1999"


async def test_playback_is_controlled_without_a_card(use, api):
    await use("spotify_search", query="song")
    control = functools.partial(use, "spotify_control")  # unasked, although the search was outside content
    assert "devices: Pixel, Kitchen" in await control(action="play")
    await control(action="play", device="kitchen", uris=["https://open.spotify.com/intl-de/album/a1?si=x"])
    assert api.last("PUT")[1:4] == ("/v1/me/player/play", {"device_id": "d2"}, {"context_uri": "spotify:album:a1"})
    for action, value, query in [
        ("volume", 0, {"volume_percent": "0"}),
        ("seek", "90", {"position_ms": "90000"}),
        ("shuffle", "On", {"state": "true"}),
        ("repeat", "track", {"state": "track"}),
        ("next", "", {}),
        ("queue", "", {"uri": TRACK["uri"]}),
    ]:
        assert "Done." in await control(action=action, value=value, uris=[TRACK["uri"]])
        assert api.seen[-1][1:3] == (f"/v1/me/player/{action}", query)
    await control(action="transfer", device="phone")
    assert api.last("PUT").body == {"device_ids": ["d1"], "play": True}
    assert "do not fit volume" in await use("spotify_control", action="volume", value=101)
    assert "No device is active" in await control(action="pause")


async def test_playlists_are_read_and_edited(use, api):
    assert "[spotify:playlist:p1] Mix | Me" in await use("spotify_playlists")
    assert "Other" in await use("spotify_playlists", playlist=LIST["uri"])
    await use("spotify_playlist_edit", playlist="p1", name="New", remove=[TRACK["uri"]], answer="once")
    assert api.last("DELETE").body == {"items": [{"uri": TRACK["uri"]}]}
    assert "Added 1" in await use("spotify_playlist_edit", name="Mix", add=[TRACK["uri"]], answer="once")
    assert api.last("POST", "/me/playlists").body == {"name": "Mix", "public": False}


async def test_a_token_is_renewed_and_a_change_is_never_sent_twice(use, api):
    await use("spotify_status")
    api.access.clear()
    api.failures = [failure(429, **{"Retry-After": "0.01"}), failure(403, "Premium required")]
    assert "Premium required" in await use("spotify_search", query="song")
    api.failures = [failure(502), failure(502)]
    assert "may or may not have happened" in await use("spotify_control", action="next")
    assert (len(api.failures), api.refreshes) == (1, 2)
