import email
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.toolkit.services.providers import GOOGLE
from skills.google import drive
from tests.connect.provider import CLIENT_SECRET, failure, two_pages

DOC = {"id": "doc1", "name": "Plan", "mimeType": "application/vnd.google-apps.document"}
PDF = {"id": "pdf1", "name": "Bill.pdf", "mimeType": "application/pdf", "size": "4"}
PERSON = {"names": [{"displayName": "A B"}], "phoneNumbers": [{"value": "+1 555"}]}
TASK = {"id": "t1", "title": "Pay rent", "due": "2030-01-31T00:00:00.000Z", "status": "needsAction"}


def uploaded(seen):
    """The JSON and the bytes of a multipart upload."""
    about, _ = email.message_from_bytes(
        f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode() + seen.body
    ).get_payload()
    assert seen.query["uploadType"] == "multipart" and about.get_content_type() == "application/json"
    return json.loads(about.get_payload()), seen.body.split(b"\r\n\r\n", 2)[2].rpartition(b"\r\n--")[0]


@pytest.fixture
async def chat(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org")
    cells = "/v4/spreadsheets/s1/values/"
    api.routes = {
        "GET /drive/v3/files": two_pages("files", [DOC], [PDF]),
        "GET /drive/v3/files/doc1": DOC,
        "GET /drive/v3/files/doc1/export": lambda s: f"{s.query['mimeType']} <data:image/png;base64,AAAA>".encode(),
        "GET /drive/v3/files/pdf1": lambda seen: b"%PDF" if seen.query.get("alt") == "media" else PDF,
        "POST /upload/drive/v3/files": PDF,
        "GET /drive/v3/files/s1": {"ownedByMe": True, "shared": True},
        "GET /v4/spreadsheets/s1": {"properties": {"title": "Budget"}, "sheets": [{"properties": {"title": "Q'1"}}]},
        f"GET {cells}'Q''1'": {"range": "'Q''1'!A1:Z9", "values": [["a,b", "2"], []]},
        f"PUT {cells}A1": {"updatedCells": 1, "updatedRange": "Q!A1"},
        f"POST {cells}A:B:append": {"updates": {"updatedCells": 2, "updatedRange": "Q!A3:B3"}},
        "POST /v4/spreadsheets": {"spreadsheetId": "s2", "spreadsheetUrl": "https://example.org/s2"},
        "GET /v1/people:searchContacts": lambda s: (
            {"results": [{"person": PERSON}]} if s.query.get("query") == "A" else {}
        ),
        "GET /v1/people/me/connections": two_pages("connections", [], [PERSON]),
        "POST /v1/people:createContact": PERSON | {"resourceName": "people/c1"},
        "GET /tasks/v1/users/@me/lists": {"items": [{"id": "l1", "title": "Home"}, {"id": "l2", "title": "Work"}]},
        "GET /tasks/v1/lists/l1/tasks": two_pages("items", [], [TASK]),
        "GET /tasks/v1/lists/l2/tasks": {},
        "GET /tasks/v1/lists/l1/tasks/t1": TASK,
        "PATCH /tasks/v1/lists/l1/tasks/t1": lambda seen: TASK | seen.body,
        "POST /tasks/v1/lists/l2/tasks": lambda seen: TASK | seen.body,
    }
    await stopped.start()
    return stopped.chat()


@pytest.fixture
def use(chat):
    return chat.use


async def test_drive_is_searched_and_read(use, api):
    assert "[doc1] Plan | document\n[pdf1] Bill.pdf" in await use("drive_search", query="o'clock", kind="doc")
    assert r"fullText contains 'o\'clock' and mimeType" in api.last("GET").query["q"]
    assert "text/markdown <picture>" in await use("drive_read", file="https://docs.google.com/document/d/doc1/edit")
    assert "use drive_download" in await use("drive_read", file="pdf1")


async def test_a_download_is_exported_by_its_ending_and_replaces_nothing(use, stopped):
    assert "one of: .docx" in await use("drive_download", file="doc1", path="plan.xlsx")
    await use("drive_download", file="doc1", path="plan.pdf")
    assert (stopped.files / "plan.pdf").read_bytes().startswith(b"application/pdf")
    await use("drive_download", file="pdf1", path="bill.pdf")
    assert (stopped.files / "bill.pdf").read_bytes() == b"%PDF"
    assert "exists already" in await use("drive_download", file="doc1", path="bill.pdf")


async def test_an_upload_asks_and_never_holds_a_secret(use, api, stopped):
    (stopped.files / "bill.pdf").write_bytes(b"%PDF")
    await use("drive_upload", path="bill.pdf", folder="doc1", answer="once")
    assert uploaded(api.last("POST")) == ({"name": "bill.pdf", "parents": ["doc1"]}, b"%PDF")
    (stopped.files / "key.txt").write_text(CLIENT_SECRET)
    assert "holds the value of a secret" in await use("drive_upload", path="key.txt")


async def test_cells_are_written_as_text_unless_formulas_are_asked_for(use, api, chat):
    assert '2 rows\n["a,b", "2"]\n[]' in await use("sheets_read", spreadsheet="s1")
    rows = [["=1+1", 2, "007", True]]
    assert "Q!A3:B3" in await use("sheets_write", spreadsheet="s1", range="A:B", rows=rows, append=True, answer="once")
    assert (api.last("POST").query["valueInputOption"], api.last("POST").body) == ("RAW", {"values": rows})
    await use("sheets_write", spreadsheet="s1", range="A1", rows=[["=1+1"]], formulas=True, answer="once")
    assert api.last("PUT").query == {"valueInputOption": "USER_ENTERED"}
    assert any('overwrite cells of "Budget" with formulas.' in text for text in chat.texts())
    assert "[s2]" in await use("sheets_create", title="New", answer="once")


async def test_contacts_are_found_and_added(use):
    assert "A B | +1 555" in await use("contacts_search", query="A")
    assert "Nothing found" in await use("contacts_search", query="Z")
    assert "A B" in await use("contacts_search")
    assert "Added A B" in await use("contacts_add", name="A B", phone="+1 555", answer="once")


async def test_tasks_are_listed_finished_and_added(use, api):
    assert "Home:\n[l1/t1] Pay rent | due 2030-01-31\n\nWork:\nNo tasks." in await use("google_tasks")
    assert "| done" in await use("google_task_save", id="l1/t1", done=True, answer="once")
    assert api.last("PATCH").body == {"status": "completed"}
    assert "Call | due 2030-02-01" in await use(
        "google_task_save", title="Call", due="2030-02-01", tasklist="work", answer="once"
    )


async def test_a_passing_failure_is_tried_again_and_a_lasting_one_is_told(use, api):
    api.failures = [failure(429, **{"Retry-After": "0.01"}), failure(403, "Drive API has not been used in project 1")]
    assert "has not been used in project 1" in await use("drive_search")
    api.failures = [failure(503)]
    assert "Plan" in await use("drive_search")


@given(st.text("ab'\\ =()"), st.text("ab'\\ "))
def test_text_adds_no_clause_to_a_search(words, folder):
    shape = re.sub(r"'(?:[^'\\]|\\.)*'", "X", drive.search_text(words, "", folder))
    assert shape == "trashed = false" + " and fullText contains X" * len(words.split()) + " and X in parents" * bool(
        folder
    )
