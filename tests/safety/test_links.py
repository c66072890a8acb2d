"""Which addresses count as known, and which characters count as unseen."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.chats import Chat
from brain.core.safety import invisible, links
from brain.core.store import conversations
from brain.core.store.database import Journal

MADE_UP = "https://made.up/Secret-12"


@pytest.fixture
async def known(tmp_path):
    def learn(tx, returned, arguments, stored, asked):
        conversation = replace(conversations.create(tx, Chat("test", "1")), outside="a page")
        links.add_written(tx, conversation.id, "See Example.org/docs/page.")
        links.note_stored(tx, conversation, stored)
        links.add_returned(tx, conversation, returned, arguments)
        return [url for url in asked if links.known(tx, conversation.id, url)]

    async with (journal := Journal(tmp_path / "state.db")):
        yield lambda returned, arguments, *asked, stored=None: journal.step(learn, returned, arguments, stored, asked)


async def test_an_address_is_known_only_as_the_bytes_that_are_sent(known):
    same = ["https://found.org/a_(b)", "HTTPS://Found.org/a_(b)", "found.org/a_(b)", "example.org/docs/page"]
    ends = ["a_(b)/", "a_(b)?", "a_(b)#x", "A_(b)", "a_%28b)", "x/../a_(b)"]
    others = [*(f"https://found.org/{end}" for end in ends), "http://found.org/a_(b)", "https://x@found.org/a_(b)"]
    assert await known("Try [this](https://found.org/a_(b)).", {}, *same, *others) == same


@pytest.mark.parametrize(
    "echo",
    [MADE_UP, MADE_UP.lower(), MADE_UP[:-1], f"{MADE_UP}/next", "https://made.up/Secret%2D12", "made.up/Secret12"],
)
async def test_nothing_becomes_known_by_being_echoed(known, echo):
    assert await known(f"No results for {echo} here.", {"queries": [f"x\n{MADE_UP}"]}, echo, MADE_UP) == []


async def test_an_address_in_a_draft_does_not_become_known_when_the_draft_is_read(known):
    assert await known(f"Draft: {MADE_UP}", {}, MADE_UP, stored={"body": f"Open {MADE_UP}."}) == []


async def test_a_site_that_was_named_in_a_search_still_gives_its_links(known):
    page = "https://news.example.co.uk/story"
    assert await known(page, {"query": "floods site:example.co.uk"}, page) == [page]
    parent = "https://example.org/docs"
    assert await known(parent, {"url": "https://example.org/docs/page"}, parent) == [parent]


def test_writing_keeps_the_unseen_characters_that_it_needs():
    for text in (
        "👩‍👩‍👧 ❤️‍🔥 1️⃣",
        "می‌خواهم",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "5\u00a0€\r\n",
    ):
        assert invisible.removed(text) == text


@given(
    st.text("ab é😀"), st.text(st.sampled_from("\u200b\u200d\u2060\ufe01\U000e0041\U000e0101\u202e\u3164"), min_size=1)
)
def test_a_run_of_unseen_characters_leaves_one_at_most(seen, hidden):
    assert invisible.removed(seen + hidden + "z") in (seen + "z", seen + "\u200dz")
    assert invisible.spelled_out(seen + hidden).count("⟨U+") == len(hidden)
