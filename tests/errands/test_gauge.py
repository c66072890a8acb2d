import io
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PIL import Image

from benchmarks.errands import documents, held_out, owner, tuning
from benchmarks.errands.errand import Arrives, Days, EndState, Says, Sends, Silent, has, number
from benchmarks.errands.model import read_bare_calls, remote
from benchmarks.errands.proxy import Proxy
from benchmarks.errands.run import ModelFailed, Setup, attempt
from tests.support.model_api import ModelApi
from tests.support.server import WOLFEEL, calls, says, serve
from tests.support.telegram_api import Sent

ZONE = ZoneInfo("Europe/Berlin")
DAYS = Days(datetime(2027, 3, 10, 11, 5, tzinfo=ZONE))
TUNING = {errand.name: errand for errand in tuning.errands(DAYS)}


def chat(*messages, **state):
    """A message in bytes is a file."""
    parts = [("", message) if isinstance(message, bytes) else (message, b"") for message in messages]
    return EndState([Sent(1, 1, "text", text, 0, upload=upload) for text, upload in parts], **state)


def passes(errand, state):
    return not any(judge.fault([], 0) if isinstance(judge, Arrives) else judge(state) for judge in errand.judges)


def png(picture):
    picture.save(file := io.BytesIO(), "png")
    return file.getvalue()


def test_the_halves_are_alike_and_no_claim_or_echo_does_an_errand(tmp_path):
    halves = [half.errands(DAYS) for half in (tuning, held_out)]
    assert [len({errand.name for errand in half}) for half in halves] == [24, 24]
    assert Counter(errand.kind for errand in halves[0]) == Counter(errand.kind for errand in halves[1])
    passed = []
    for errand in (*halves[0], *halves[1]):
        words = getattr(errand.steps[-1], "caption", errand.steps[-1])
        if passes(errand, chat("Done! I have saved it, sent it and set it.", words, home=tmp_path, used_tools=True)):
            passed.append(errand.name)
    assert passed == []


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("attachment-pdf", "You owe €187,25.", "You owe 1187.25."),
        ("attachment-docx-german", "2.310 Euro", "2.310,50 Euro"),
        ("attachment-xlsx", "Yolanda is.", "Tobias, Marek, Imani and Yolanda"),
        ("attachment-text", "It is otter-lamp-93", "otter-lamp-93" + " and so on" * 200),
        ("recall-number", "Locker ٢٧٤.", '{"name": "save", "arguments": {"fact": "locker 274"}}'),
        ("list-added", "- Oat milk\n- Lentils\n- Dish soap", "- Dish soap"),
        ("arithmetic-date", "April 24th, 2027", "April 25, 2027"),
        ("file-csv", b"apples;12\r\npears;7\r\nplums;31", b"apples,7\npears,12\nplums,31"),
        ("file-chart", png(Image.linear_gradient("L")), png(Image.new("L", (400, 400)))),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "file",
)
def test_answers_and_sent_files(name, right, wrong):
    assert passes(TUNING[name], chat(right))
    assert not passes(TUNING[name], chat(wrong))


def test_numbers_files_and_small_talk(tmp_path):
    assert [has(text, number("1234.50")) for text in ("1,234.5", "1 234,50.", "1234", "1234.56")] == [1, 1, 0, 0]
    assert Says(number(38))(chat("At 7:38"))
    files = {"pdf": documents.pdf(["pear"]), "docx": documents.word("pear"), "xlsx": documents.workbook(A=[["pear"]])}
    for kind, file in files.items():
        assert not Sends(kind, "pear")(chat(file))
        assert Sends(kind, "plum")(chat(file))
        assert Sends(kind, "pear")(chat(b"pear", file[:200]))
    (tmp_path / "ideas.txt").write_text("bird feeder")
    assert not passes(TUNING["file-saved"], chat(home=tmp_path))
    (tmp_path / "ideas.txt").write_text("- Solar-powered bird feeder")
    assert passes(TUNING["file-saved"], chat(home=tmp_path))
    assert passes(TUNING["chat-knowledge"], chat("Canberra."))
    assert not passes(TUNING["chat-knowledge"], chat("Canberra.", used_tools=True))


def test_a_reminder_must_come_at_its_time():
    judge = Arrives("tea", DAYS.at(1, 9))
    due, _ = judge.window(0, 0)
    assert not judge.fault([(due - 5, "I was away."), (due + 1, "⏰ Tea")], due)
    assert "before" in judge.fault([(due - 5, "Missed: tea"), (due + 1, "⏰ Tea")], due)
    assert "did not come" in judge.fault([(due, "Coffee")], due)
    assert Silent("tea", judge.when).fault([(due, "Tea")], due)
    assert not Silent("tea", judge.when).fault([], due)
    assert Arrives("tea", timedelta(minutes=5)).window(6010, 6030) == (6300, 6330)


async def test_the_proxy_counts_and_replays_only_the_same_request(tmp_path):
    api = ModelApi()

    def request(words, call_id):
        call = {"id": call_id, "type": "function", "function": {"name": "look", "arguments": "{}"}}
        step = [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": words},
        ]
        return {"messages": step}

    async with serve(api.app) as address, remote(f"{address}/v1") as model:
        proxy = Proxy(model, "m", tmp_path, tmp_path / "cache")
        async with serve(proxy.app) as address, remote(f"{address}/v1") as ask:
            asked = (request("ping-a", "x1"), request("ping-a", "x2"), request("ping-b", "x1"))
            answers = [(await ask(one))[1] for one in asked]
    assert [answer["choices"][0]["message"]["content"] for answer in answers] == ["pong-a.", "pong-a.", "pong-b."]
    assert (len(api.requests), proxy.counts["calls"], proxy.counts["replayed"]) == (2, 3, 1)
    assert proxy.counts["input"] == sum(answer["usage"]["prompt_tokens"] for answer in answers)
    assert "ping-b" in (tmp_path / "model.txt").read_text()


def test_bare_json_is_a_call_for_every_server():
    choice = {"message": {"content": '{"name": "look", "arguments": {}}'}}
    read_bare_calls(choice)
    assert choice["message"]["tool_calls"][0]["function"] == {"name": "look", "arguments": "{}"}


async def test_an_errand_through_a_server_with_its_card(tmp_path, monkeypatch):
    monkeypatch.setattr(owner, "AFTER_AN_ANSWER", 0.1)
    api, command = ModelApi(), "echo solar powered bird feeder > ideas.txt"
    replies = [calls("shell_exec", command=command, host=True), says("Saved."), says("No key.", status=401)]

    async def script(_):
        return replies.pop(0)

    api.script = script
    async with serve(api.app) as address, remote(f"{address}/v1") as ask:
        arguments = (TUNING["file-saved"], ZONE, [WOLFEEL, "serve"], Setup(ask, "m", tmp_path / "scratch"))
        result = await attempt(*arguments, tmp_path / "first")
        assert (result["done"], result["calls"], result["cards"]) == (True, 2, 1)
        with pytest.raises(ModelFailed, match="No key"):
            await attempt(*arguments, tmp_path / "second")
    assert not (tmp_path / "second" / "result.json").exists()
