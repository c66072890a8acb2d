"""Private changes at Google and Spotify ask once, and are taken back unless they have been changed since."""

from brain.toolkit.services.providers import GOOGLE, SPOTIFY
from tests.connect.provider import failure
from tests.services.undoing import step, undo


class Thing:
    """One resource, which the requests to these addresses make, read, patch and delete."""

    def __init__(self, api, where, made_at="", value=None, **made):
        self.value, self._api, self._made = value, api, made
        api.routes |= {f"GET {where}": self._get, f"PATCH {where}": self._patch, f"DELETE {where}": self.delete}
        api.routes[f"POST {made_at}"] = self._make

    def _make(self, seen):
        self.value = (seen.body if isinstance(seen.body, dict) else {}) | self._made
        return self.value

    def _get(self, _):
        return self.value or failure(404)

    def _patch(self, seen):
        def present(fields):
            return {k: present(v) if isinstance(v, dict) else v for k, v in fields.items() if v is not None}

        self.value = present(self.value | seen.body)
        return self.value

    def delete(self, _):
        self.value = None
        return b""


async def test_tasks_contacts_files_and_rows(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org")
    tasks = "/tasks/v1/lists/@default/tasks"
    task = Thing(api, f"{tasks}/t1", tasks, id="t1", status="needsAction")
    contact = Thing(api, "/v1/people/c1", "/v1/people:createContact", resourceName="people/c1")
    file = Thing(api, "/drive/v3/files/f1", "/upload/drive/v3/files", id="f1", name="a.txt", mimeType="text/plain")
    sheet = Thing(api, "/drive/v3/files/s1", value={"ownedByMe": True, "shared": False})
    cells = Thing(api, "/v4/spreadsheets/s1/values/A9:B9", value={"values": [["Coffee", 8.5]]})
    api.routes |= {
        "DELETE /v1/people/c1:deleteContact": contact.delete,
        "GET /v4/spreadsheets/s1": {"properties": {"title": "Budget"}},
        "POST /v4/spreadsheets/s1/values/A:B:append": {"updates": {"updatedRange": "A9:B9"}},
        "POST /v4/spreadsheets/s1/values/A9:B9:clear": cells.delete,
    }
    (stopped.files / "a.txt").write_text("Notes")
    await stopped.start()
    chat = stopped.chat()

    card, added = await step(chat, ("google_task_save", {"title": "Pay rent"}), press="once")
    assert 'I would add the task "Pay rent".' in card
    card, done = await step(chat, ("google_task_save", {"id": "@default/t1", "done": True}), press="once")
    assert 'finish the task "Pay rent"' in card and "t1" not in card
    assert "changed again since" in await undo(chat, added)
    assert "Undone" in await undo(chat, done) and task.value["status"] == "needsAction"
    assert "Undone" in await undo(chat, added) and not task.value

    _, reply = await step(chat, ("contacts_add", {"name": "Ann"}), press="once")
    assert "Undone" in await undo(chat, reply) and not contact.value
    _, reply = await step(chat, ("drive_upload", {"path": "a.txt"}), press="once")
    assert "Undone" in await undo(chat, reply) and file.value["trashed"]

    row = {"spreadsheet": "s1", "range": "A:B", "rows": [["Coffee", 8.5]], "append": True}
    card, reply = await step(chat, ("sheets_write", row), press="Always")
    assert 'add 1 row to the sheet "Budget"' in card and "Coffee | 8.5" in card
    await step(chat, ("sheets_write", row))
    assert "Undone" in await undo(chat, reply) and not cells.value
    # The tasks were outside content, so the grant does not cover what others would see.
    await step(chat, ("sheets_write", row | {"formulas": True}), press="Deny")
    sheet.value["shared"] = True
    await step(chat, ("sheets_write", row), press="Deny")


async def test_google_events(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org")
    times = {"start": {"dateTime": "2040-01-04T09:00:00+00:00"}, "end": {"dateTime": "2040-01-04T10:00:00+00:00"}}
    gym = {"id": "e1", "etag": '"1"', "summary": "Gym", "status": "confirmed", **times}
    events = "/calendar/v3/calendars/me@example.org/events"
    event = Thing(api, f"{events}/e1", value=gym)
    own = {"id": "me@example.org", "summary": "Mine", "primary": True, "accessRole": "owner"}
    team = {"id": "team", "summary": "Team", "accessRole": "owner", "dataOwner": "boss@example.org"}

    def cancel(_):
        event.value = event.value | {"status": "cancelled"}
        return b""

    api.routes |= {
        "GET /calendar/v3/users/me/calendarList": {"items": [own, team]},
        f"GET {events}": {"items": [gym]},
        f"DELETE {events}/e1": cancel,
    }
    await stopped.start()
    chat = stopped.chat()
    name = (await chat.use("calendar_events", start="2040-01-04")).rpartition("[")[2].removesuffix("]")
    for call in (
        ("calendar_update", {"id": name, "start": "2040-01-05", "notes": "Towel"}),
        ("calendar_delete", {"id": name}),
    ):
        _, reply = await step(chat, call, press="Always")
        assert event.value != gym
        assert "Undone" in await undo(chat, reply) and event.value == gym
    event.value = gym | {"attendees": [{"email": "ann@example.org"}, {"email": "me@example.org", "self": True}]}
    card, _ = await step(chat, ("calendar_delete", {"id": name}), press="Deny")
    assert "tell the guest ann@example.org." in card
    card, _ = await step(
        chat, ("calendar_create", {"title": "A", "start": "2040-01-05", "calendar": "Team"}), press="Deny"
    )
    assert "Other people can see the calendar Team" in card and "exactly this" in card


async def test_a_private_playlist(stopped, api):
    api.sign_in(stopped, SPOTIFY, "listener")
    about = {"name": "Mix", "public": False, "collaborative": False, "owner": {"id": "listener"}}
    uris = [f"spotify:track:{name}" for name in "abac"]
    before = list(uris)

    def add(seen):
        place = seen.body.get("position", len(uris))
        uris[place:place] = seen.body["uris"]
        return {}

    def remove(seen):
        uris[:] = [uri for uri in uris if {"uri": uri} not in seen.body["items"]]
        return {}

    api.routes = {
        "GET /v1/playlists/p1": about,
        "GET /v1/playlists/p1/items": lambda _: {"items": [{"item": {"uri": uri, "name": "Song"}} for uri in uris]},
        "POST /v1/playlists/p1/items": add,
        "DELETE /v1/playlists/p1/items": remove,
        **{f"GET /v1/tracks/{name}": {"uri": f"spotify:track:{name}", "name": f"Song {name}"} for name in "ab"},
    }
    await stopped.start()
    chat = stopped.chat()
    await chat.use("spotify_playlists", playlist="p1")
    edit = ("spotify_playlist_edit", {"playlist": "p1", "add": [uris[1]], "remove": [uris[0]]})
    card, reply = await step(chat, edit, press="Always")
    assert 'private playlist "Mix": add 1 track and remove 1 track' in card and "+ Song b" in card
    assert "spotify:" not in card and uris != before
    assert "Undone" in await undo(chat, reply) and uris == before
    _, reply = await step(chat, edit)
    uris.append("spotify:track:z")
    assert "changed again since" in await undo(chat, reply) and len(uris) == 4
    about["public"] = True
    await step(chat, edit, press="Deny")
    card, _ = await step(chat, ("spotify_control", {"action": "play", "uris": ["spotify:episode:e1"]}), press="Deny")
    assert "its publisher can see" in card
