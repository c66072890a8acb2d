import copy
import re

from brain.toolkit.services.providers import GOOGLE
from tests.google.mailbox import QUOTA, Gmail
from tests.services.undoing import step, undo


async def test_archiving_a_hundred_stays_within_the_quota(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org")
    gmail = Gmail(api, 100)
    await stopped.start()
    chat = stopped.chat()
    ids = re.findall(r"\[(g\w+:m\d+)\]", await chat.use("mail_search", limit=100))
    assert "Moved 100" in await chat.use("mail_archive", ids=ids, answer="once")
    assert not gmail.labelled("INBOX") and gmail.used < QUOTA / 2


def test_the_steps_say_what_google_asks_for():
    assert all(
        words in GOOGLE.steps for words in ("Test users", "home page", "privacy policy", "domain", "Publish app")
    )


async def test_undo_puts_back_only_what_was_changed(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org")
    gmail = Gmail(api, 30)
    await stopped.start()
    chat = stopped.chat()
    ids = re.findall(r"\[(g\w+:m\d+)\]", await chat.use("mail_search", limit=100))
    gmail.labels["m0"] = {"STARRED"}
    before = copy.deepcopy(gmail.labels)
    for tool, extra in (("mail_archive", {}), ("mail_trash", {}), ("mail_mark", {"mark": "flagged"})):
        card, reply = await step(chat, (tool, {"ids": ids, **extra}), press="once")
        assert "30 mails" in card and "and 20 more" in card and gmail.labels != before
        assert "Undone" in await undo(chat, reply) and gmail.labels == before
        gmail.used = 0
