"""Jobs that change themselves, wait on a card, or are handled many at once."""

import pytest

from tests.support.model_api import Reply
from tests.support.server import calls, eventually, says
from tests.turns.helpers import HOUR, answer, later, set_hour, write_jobs

NEWS = "The price fell to 90."
QUESTION = [{"question": "Shall I buy?", "options": ["buy", "leave it"]}]


@pytest.fixture(autouse=True)
def in_the_morning(stopped):
    set_hour(stopped, 9)


async def approve_any(chat, until):
    """A job's change to itself may or may not need a card."""
    pressed = set()

    def arrived():
        for card in (sent for sent in chat.telegram.sent if sent.buttons and sent.id not in pressed):
            pressed.add(card.id)
            if "Undo" not in card.buttons[0]["text"]:
                chat.press(card, card.buttons[0]["text"])
        return next((text for text in chat.texts() if until in text), None)

    return await eventually(arrived)


@pytest.mark.parametrize("change", ["delete", "pause", "rewrite", "file"])
async def test_a_job_that_changes_itself_still_delivers(stopped, change):
    server, chat = stopped, stopped.chat()
    path = write_jobs(server, "## Daily (07:00)\nquiet: yes\nWatch the price.\n")
    call = {
        "delete": ("automation_delete", {"job": "1"}),
        "pause": ("automation_edit", {"job": "1", "paused": True}),
        "rewrite": ("automation_edit", {"job": "1", "instruction": "Watch the stock."}),
        "file": ("file_write", {"path": str(path), "content": "# Heartbeat\n"}),
    }[change]

    async def finish(_):
        await eventually(lambda: server.rows("SELECT 1 FROM jobs WHERE gone_at OR paused OR instr(spec, 'stock')"))
        return says("NO_NEWS" if change == "pause" else "That is all.")

    server.script(Reply(NEWS, [call]), finish)
    await server.start()
    chat.say("/jobs run 1")
    text = await approve_any(chat, NEWS)
    assert text.partition("\n\n✓")[0] == (NEWS if change == "pause" else f"{NEWS}\n\nThat is all.")


async def test_news_beside_a_look_at_the_jobs_arrives_when_the_job_then_ends_itself(stopped):
    write_jobs(stopped, "## Daily (07:00)\nquiet: yes\nWatch the price.\n")
    stopped.script(Reply(NEWS, [("automation_list", {})]), calls("automation_delete", job="1"), says("NO_NEWS"))
    await stopped.start()
    stopped.chat().say("/jobs run 1")
    assert (await approve_any(stopped.chat(), NEWS)).startswith(NEWS)


@pytest.mark.parametrize("failures", [1, 3])
async def test_news_from_an_attempt_that_then_failed_arrives(stopped, failures):
    write_jobs(stopped, "## Startup\nquiet: yes\nWatch the price.\n")
    refused = [says("Insufficient balance", status=402)] * failures
    stopped.script(Reply(NEWS, [("automation_delete", {"job": "1"})]), *refused, says("It is done."))
    await stopped.start()
    for attempts in range(1, min(failures, 2) + 1):
        waiting = f"SELECT 1 FROM runs WHERE state = 'queued' AND attempts = {attempts}"
        await eventually(lambda sql=waiting: stopped.rows(sql))
        stopped.rows("UPDATE runs SET start_at = 1")
        await stopped.restart()
    await eventually(lambda: any(NEWS in text for text in stopped.chat().texts()))


async def test_the_token_is_not_sent_through_a_tool(stopped):
    write_jobs(stopped, "## Startup\nquiet: yes\nWatch the price.\n")
    (stopped.files / "prices.txt").write_text("90")
    stopped.script(
        calls("send_message", text="NO_NEWS"),
        calls("voice_respond", text="Nothing new. NO_NEWS"),
        calls("send_message", text=f"{NEWS}\n\nNO_NEWS"),
        calls("send_file", file="prices.txt", caption="Prices. NO_NEWS"),
        says("NO_NEWS"),
    )
    await stopped.start()
    await eventually(lambda: stopped.rows("SELECT 1 FROM runs WHERE delivery = 'delivered'"))
    assert stopped.chat().texts() == [NEWS, "Prices."]


@pytest.mark.parametrize("report", [NEWS, "Rain at noon. " * 20])
async def test_a_report_beside_a_last_call_arrives_and_chatter_does_not(stopped, report):
    server, chat = stopped, stopped.chat()
    write_jobs(server, "## Startup\nReport.\n")
    write = ("file_write", {"path": "note", "content": "x"})
    server.script(Reply("Let me note that.", [write]), Reply(report, [write]), says("Done."))
    await server.start()
    assert (await chat.expect("Done.")).text.startswith(f"{report.strip()}\n\nDone.")


@pytest.mark.parametrize(
    ("call", "closing"),
    [(("file_read", {"path": "."}), "Done."), (("file_write", {"path": "seen", "content": "90"}), "NO_NEWS")],
)
async def test_news_beside_any_call_is_asked_for_when_the_run_ends_without_any(stopped, call, closing):
    write_jobs(stopped, "## Startup\nquiet: yes\nWatch the price.\n")
    stopped.script(Reply(NEWS, [call]), says(closing), says(NEWS))
    await stopped.start()
    await eventually(lambda: stopped.rows("SELECT 1 FROM runs WHERE delivery = 'delivered'"))
    assert stopped.chat().texts() == [NEWS] and "was not sent" in stopped.model.requests[-1].last


@pytest.mark.parametrize(("words", "requests"), [("Let me look.", 2), ("It is still 100.", 4)])
async def test_a_quiet_job_that_thinks_aloud_stays_quiet_and_is_asked_once_at_most(stopped, words, requests):
    write_jobs(stopped, "## Startup\nquiet: yes\nWatch the price.\n")
    stopped.script(*[Reply(words, [("file_read", {"path": "."})]), says("NO_NEWS")] * 2)
    await stopped.start()
    await eventually(lambda: stopped.rows("SELECT 1 FROM runs WHERE delivery = 'quiet'"))
    assert not stopped.chat().texts() and len(stopped.model.requests) == requests


async def test_an_unanswered_card_holds_up_no_later_run_and_gets_no_twin(stopped):
    server, chat, runs = stopped, stopped.chat(), []
    write_jobs(server, "## Every (1h)\nWatch the price.\n")

    async def reply(request):
        if not request.after_tool:
            return calls("ask_user", questions=QUESTION) if request.tools else says('{"facts": []}')
        runs.append(request.last)
        return says(f"Result {len(runs)}.")

    server.model.script = reply
    await server.start()
    await eventually(lambda: server.rows("SELECT 1 FROM jobs"))
    await later(server, 1.01 * HOUR)
    await chat.expect("Shall I buy?")
    for number in (1, 2):
        await later(server, (1.01 + number) * HOUR)
        await chat.expect(f"Result {number}.")
    assert "yet to answer" in runs[-1] and sum("Shall I buy?" in text for text in chat.texts()) == 1

    await later(server, 25.01 * HOUR)
    card = await chat.expect("Shall I buy?")
    assert server.rows("SELECT count(*) FROM prompts WHERE outcome IS NULL") == [(1,)]
    await later(server, 26.01 * HOUR)
    await chat.expect("Result 3.")
    chat.press(card, "buy")
    await chat.expect("Result 4.")
    assert "Answer: buy" in runs[-1]


async def test_a_startup_job_that_waits_on_a_card_runs_again_at_the_next_days_start(stopped):
    server, chat = stopped, stopped.chat()
    write_jobs(server, "## Startup\nWatch the price.\n")
    server.script(calls("ask_user", questions=QUESTION))
    await server.start()
    await chat.expect("Shall I buy?")
    await later(server, HOUR)
    await eventually(lambda: server.rows("SELECT occurrences FROM runs") == [(2,)])
    await later(server, 21 * HOUR)
    await eventually(lambda: server.rows("SELECT 1 FROM runs WHERE delivery = 'delivered'"))


async def test_many_jobs_are_paused_resumed_and_deleted_at_once(stopped):
    server, chat = stopped, stopped.chat()
    path = write_jobs(server, "".join(f"## Daily (07:00)\nReminder: thing {n}\n" for n in (1, 2, 3, 4, 5, 6, 6)))
    await server.start()

    def paused():
        return [number for (number,) in server.rows("SELECT id FROM jobs WHERE paused")]

    await answer(chat, "/jobs pause 1, #3 and 5 – 7", "Paused.")
    assert paused() == [1, 3, 5, 6, 7]
    await answer(chat, "/jobs resume 1 to 99", "Next:")
    await answer(chat, "/jobs pause 2 44", 'There is no job "44"')
    await answer(chat, "/jobs pause 3-1", "runs backwards")
    assert not paused()

    chat.say("/jobs delete 1-7")
    chat.press(await chat.expect("Delete these jobs?"), "Keep them")
    await chat.expect("Kept.")
    chat.say("/jobs delete ALL")
    card = await chat.expect("thing 5")
    assert path.read_text().count("## ") == 7
    path.write_text(path.read_text().replace("thing 2", "another") + "## Daily (08:00)\nReminder: new\n")
    await server.settled()
    await server.restart()
    chat.press(card, "Delete them (7)")
    await chat.expect("Jobs deleted: 6. I kept 2")
    assert path.read_text() == "## Daily (07:00)\nReminder: another\n## Daily (08:00)\nReminder: new\n"
