import re

from brain.services.providers import GOOGLE
from tests.google.mailbox import QUOTA, Gmail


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
