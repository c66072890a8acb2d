"""Which addresses count as known, and which characters count as unseen."""

import asyncio
import math
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.chats import Chat
from brain.core.base.effects import Author
from brain.core.safety import allowances, invisible, links
from brain.core.store import conversations
from brain.core.store.database import Journal
from tests.support.server import calls, says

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


async def test_the_moments_of_a_look_up_are_no_more_than_their_bits_can_name(tmp_path):
    def moments(tx):
        conversation, found = conversations.create(tx, Chat("test", "1")).id, {}
        for tenths in (*range(1200), *range(1200, 72_000, 70)):
            allowances.note_noticed(tx, conversation, last := int(tx.now) - tenths // 10 - tenths % 10 / 10)
            at, bits = allowances.next_moment(tx, conversation)
            assert at == int(at) and 0 <= at - tx.now < allowances.LONG_STEP_SECONDS
            found[at - math.ceil(last)] = bits
        return found

    async with (journal := Journal(tmp_path / "state.db")):
        found = await journal.step(moments)
    assert len(found) > 400 and sum(2**-bits for bits in found.values()) <= 1


@pytest.mark.parametrize("outside", ["", "a page"])
async def test_five_results_of_a_search_can_be_read_though_each_is_full_of_links(tmp_path, outside):
    def spent(tx):
        conversation = replace(conversations.create(tx, Chat("test", "1")), outside=outside)
        results, total = [f"https://site{number}.org/page" for number in range(10)], 0
        links.add_returned(tx, conversation, " ".join(results), {"query": "ramen"})
        for url in results[:5]:
            total += links.bits(tx, conversation, url, Author.MODEL) + allowances.PAUSE_BITS
            links.note_fetched(tx, conversation.id, url, Author.MODEL)
            links.add_returned(tx, conversation, " ".join(f"{url}/{number}" for number in range(400)), {"url": url})
        assert links.bits(tx, conversation, f"{url}/7", Author.MODEL) > math.log2(5 * 400)
        return total

    async with (journal := Journal(tmp_path / "state.db")):
        assert await journal.step(spent) <= allowances.BITS


async def test_a_look_up_after_outside_content_leaves_at_a_moment_of_the_programs(stopped):
    arrived = []

    def answer(_, writer):
        arrived.append(time.time())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nhi")

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as site:
        host = f"127.0.0.1:{site.sockets[0].getsockname()[1]}"
        stopped.env["FETCH_ALLOWED_HOSTS"] = host
        stopped.constants["brain.core.turns.calls.LONGEST_HOLD_SECONDS"] = allowances.LONG_STEP_SECONDS
        await stopped.start()
        stopped.script(calls("shell_exec", command="date"), calls("web_fetch", url=f"http://{host}/a"), says("Read."))
        (chat := stopped.chat()).say(f"Read http://{host}/a")
        await chat.expect("Read.")
    ((moment,),) = stopped.rows("SELECT noticed_at FROM allowances")
    assert moment == int(moment) and arrived[0] >= moment - 0.01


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
