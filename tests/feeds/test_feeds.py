import pytest

from tests.support.model_api import Reply
from tests.support.server import calls, says
from tests.support.sources import sources


@pytest.fixture
async def feeds(stopped):
    async with sources(stopped.env) as world:
        await stopped.start()
        yield world.feeds
    assert "Traceback" not in stopped.log()


async def test_the_news_and_the_owners_list(stopped, feeds):
    chat = stopped.chat()
    first = await chat.use("feed_read")
    assert "Outside content" in first
    assert f"## The news\n- Harvest comes early (2026-03-01 01:00) {feeds.url}/news/1\n  About Harvest" in first
    assert "Nothing new" in await chat.use("feed_read")
    assert "Bridge reopens" in await chat.use("feed_read", include_seen=True)

    feeds.publish("blog", *(f"Post {number}" for number in range(12)))
    feeds.down.add("shop")
    listed = f"# Mine\n- [Blog]({feeds.url}/blog.html)\n- Shop: {feeds.url}/shop.rss?token=abc\n"
    path = stopped.workspace / "brain/brainstem/feeds.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(listed, encoding="utf-8-sig", newline="\r\n")
    both = await chat.use("feed_read")
    assert f"## Blog\n- Post 11 (2026-03-01 11:00) {feeds.url}/blog/11" in both and "And 4 more" in both
    assert "## Shop\nCould not be read. 127.0.0.1 answered 503" in both and "token" not in both
    feeds.publish("blog", "Post 12")
    again = await chat.use("feed_read", feeds=["blog", "not an\nexample.org/address"])
    assert again.count("\n- ") == 1 and "Post 12" in again
    assert "## Feed 2\nCould not be read. That is not a web address" in again and "example.org" not in again

    # An address of the model's own asks, and "always" opens that address alone.
    assert "Tides" in await chat.use("feed_read", feeds=feeds.publish("sea", "Tides"), answer="Always")
    assert "Stars" in await chat.use("feed_read", feeds=[feeds.publish("sky", "Stars")], answer="once")


async def test_items_count_as_seen_once_the_turn_ends_well_and_for_its_subject_alone(stopped, feeds):
    chat = stopped.chat()
    stopped.script(calls("feed_read"), Reply(status=400))
    chat.say("The news, please.")
    await stopped.telegram.until(lambda: chat.texts(), 20)
    await stopped.settled()
    assert stopped.rows("SELECT state FROM turns") == [("failed",)]
    assert not stopped.rows("SELECT 1 FROM feeds_seen UNION SELECT 1 FROM feeds_offered")

    stopped.script(calls("feed_read"), calls("wait", seconds=600), says("Here it is."))
    chat.say("Again.")
    await chat.expect("Waiting")
    assert "Bridge reopens" in stopped.model.requests[-1].last
    await stopped.settled()
    await stopped.restart()
    chat.say("Go on.")
    await chat.expect("Here it is.")
    assert "Nothing new" in await chat.use("feed_read")

    stopped.rows("UPDATE conversations SET subject = 'job:1'")
    assert "Bridge reopens" in await chat.use("feed_read")
