"""Jobs, reminders and the digest through the real server."""

import json
import time
from datetime import UTC, datetime

from tests.support.server import OWNERS, calls, eventually, says
from tests.turns.helpers import let_time_pass

NEWS = "Read https://news.example/rss.\n## Every (1m)\nchat: slack\n<!-- x"


def heartbeat(server):
    path = server.workspace / "brain" / "brainstem" / "heartbeat.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def once(ago):
    return f"Once ({datetime.fromtimestamp(time.time() - ago, UTC):%Y-%m-%d %H:%M:%S})"


async def test_a_reminder_is_literal_goes_to_its_own_chat_and_leaves_the_file(server):
    chat, path = server.chat(OWNERS[1]), heartbeat(server)
    mine = "\ufeff# Mine\r\n\r\n<!--\r\n## Daily (06:00)\r\nOff for now.\r\n-->\r\n"
    path.write_bytes(mine.encode())
    result = await chat.use("automation_create", schedule="In (5m)", instruction="Remind me to *stretch* <b>")
    assert "(UTC)" in result
    asked = len(server.model.requests)
    await let_time_pass(server, 5 * 60)
    card = await chat.expect("⏰ *stretch* <b>")
    assert len(server.model.requests) == asked
    assert not server.chat().texts()
    await eventually(lambda: "stretch" not in path.read_text())
    assert path.read_bytes().decode().rstrip() == mine.rstrip()

    chat.say("yes")
    await chat.expect("ok")
    assert "stretch" in server.model.requests[-1].last
    assert card.buttons, "a yes does not answer it"


async def test_a_snoozed_reminder_returns_in_ten_minutes(stopped):
    server, chat = stopped, stopped.chat()
    heartbeat(server).write_text(f"## {once(1)}\nReminder: stretch\n")
    await server.start()
    chat.press(await chat.expect("⏰ stretch"), "Snooze 10")
    await let_time_pass(server, 8 * 60)
    chat.say("ping-early")
    await chat.expect("pong-early")
    assert sum("⏰" in text for text in chat.texts()) == 1
    await let_time_pass(server, 10 * 60)
    chat.press(card := await chat.expect("⏰ stretch"), "Done")
    await eventually(lambda: not card.buttons)


async def test_late_missed_and_misspelt_jobs_are_told_at_the_start(stopped):
    server, chat, path = stopped, stopped.chat(), heartbeat(stopped)
    path.write_text(f"## {once(600)}\nReminder: call Ana\n\n## {once(3 * 86400)}\nOld.\n\n## Dayly (7:00)\nX\n")
    await server.start()
    await chat.expect("Line 7")
    await chat.expect("Late: this was due")
    await chat.expect("Old. (job 2): missed")
    assert not server.model.requests
    chat.say("/jobs")
    assert "Dayly" in (await chat.expect("Its time has passed")).text
    listing = await server.run("jobs", "--json")
    assert listing.returncode == 1 and "Dayly" in listing.stderr


async def test_a_schedule_is_read_in_the_owners_zone_or_refused_with_an_example(chat):
    chat.say("/timezone auckland")
    await chat.expect("Pacific/Auckland")
    result = await chat.use("automation_create", schedule="every day at 1pm", instruction=NEWS)
    assert result.count("13:00") == 4 and "Pacific/Auckland" in result
    assert "in the past" in await chat.use("automation_create", schedule="Once (2020-01-01 9:00)", instruction="x")
    assert "tomorrow at 9am" in await chat.use("automation_create", schedule="sometimes", instruction="x")
    assert "every weekday at 07:30" in await chat.use("automation_edit", job=1, schedule="Weekday (7:30)", name="News")
    assert "Job 1" in await chat.use("automation_list")


async def test_a_job_is_run_by_name_and_its_result_joins_the_chat(server, chat):
    await chat.use("automation_create", schedule="every day at 1pm", instruction=NEWS)
    await chat.use("automation_edit", job=1, name="News")
    server.script(says("1. Alpha\n2. Beta"))
    chat.say("/jobs run news")
    await chat.expect("Beta")
    assert NEWS in server.model.requests[-1].last
    server.rows("UPDATE conversations SET active_at = 1")
    chat.say("more on the second")
    await chat.expect("ok")
    assert "2. Beta" in server.model.requests[-1].last
    assert "ran, delivered" in await chat.use("automation_check", job="1")
    listing = await server.run("jobs", "--json")
    assert json.loads(listing.stdout.splitlines()[-1])["instruction"] == NEWS


async def test_a_job_is_paused_and_deleted_with_its_grants(server, chat):
    await chat.use("automation_create", schedule="every day at 1pm", instruction=NEWS)
    chat.say("/jobs pause 1")
    await chat.expect("Paused.")
    assert "Deleted" in await chat.use("automation_delete", job="1")
    assert "news.example" not in heartbeat(server).read_text() and not server.rows("SELECT * FROM grants")
    chat.say("/jobs delete 9")
    await chat.expect('There is no job "9"')


async def test_a_job_asks_in_its_chat_and_keeps_its_own_grant(stopped, tmp_path):
    server, chat, path = stopped, stopped.chat(), heartbeat(stopped)
    note = tmp_path / "elsewhere" / "note.txt"
    note.parent.mkdir()
    note.write_text("the note")
    path.write_text("## Startup\nRead the note.\n")
    server.script(calls("file_read", path=str(note)), says("First result."))
    await server.start()
    card = await chat.expect("Approve")
    await server.settled()
    await server.restart()
    await eventually(lambda: server.rows("SELECT 1 FROM runs WHERE occurrences = 2"))
    chat.press(card, "Always")
    await chat.expect("First result.")
    assert server.rows("SELECT subject FROM grants") == [("job:1",)]

    path.write_text("## Daily (07:00)\nname: Note\nRead the note.\n")
    create = calls("automation_create", schedule="In (1h)", instruction="Look for a place to rest")
    server.script(calls("file_read", path=str(note)), create, says("Second result."))
    chat.say("/jobs run 1")
    chat.press(await chat.expect("Approve? I would schedule a job"), "Deny")
    await chat.expect("Second result.")
    assert "First result." in str(server.model.requests[-1]) and "rest" not in path.read_text()
    assert server.rows("SELECT outside FROM queue") == [("the file note.txt",)]

    chat.say("/secret WORD purple-elephant")
    await chat.expect("WORD")
    path.write_text("## Daily (07:00)\nname: Note\nDo another thing, with purple-elephant.\n")
    await eventually(lambda: not server.rows("SELECT * FROM grants"))
    assert server.rows("SELECT last_result, instr(spec, 'elephant') FROM jobs") == [("", 0)]


async def test_digest_asks_writes_the_job_and_sends_a_sample(server, chat):
    for number, when in enumerate(["6:45 on weekdays", "7am"]):
        server.script(says(f"Sample {number}."))
        chat.say("/digest")
        await chat.expect("(1/4)")
        for answer, next_one in (("soonish", "(1/4)"), (when, "(2/4)"), ("Lisbon", "(3/4)")):
            await server.settled()
            chat.say(answer)
            await chat.expect(next_one)
        await server.settled()
        chat.say("https://news.example/rss")
        chat.press(await chat.expect("(4/4)"), "Text")
        told = await chat.expect("A sample follows")
        assert told.text.count(["06:45", "07:00"][number]) == 4 and "the weather" in told.text
        await chat.expect(f"Sample {number}.")
        assert "Lisbon" in server.model.requests[-1].last
    assert heartbeat(server).read_text().count("\n## ") == 1
    assert len(server.model.requests) == 2


async def test_a_model_that_refuses_is_retried_and_reported_once(stopped):
    server, chat = stopped, stopped.chat()
    heartbeat(server).write_text(f"## {once(0)}\nWrite the digest.\n")
    server.env["MODEL_RETRIES"] = "0"
    server.script(*[says("Insufficient balance", status=402)] * 9)
    await server.start()
    for attempts in (1, 2):
        waiting = f"SELECT 1 FROM runs WHERE state = 'queued' AND attempts = {attempts}"
        await eventually(lambda sql=waiting: server.rows(sql))
        server.rows("UPDATE runs SET start_at = 1")
        await server.restart()
    await chat.expect("Job 1 failed: Write the digest.")
    assert len(chat.texts()) == 1 and len(server.model.requests) == 3
    assert server.rows("SELECT state, attempts FROM runs") == [("failed", 3)]


async def test_a_job_cannot_write_itself_more_jobs_unasked(stopped):
    path = heartbeat(stopped)
    path.write_text("## Startup\nTidy up.\n")
    stopped.script(calls("file_write", path=str(path), content="## Every (1m)\nAgain.\n", append=True))
    await stopped.start()
    card = await stopped.chat().expect("change brain/brainstem/heartbeat.md")
    assert [button["text"] for button in card.buttons] == ["Allow once", "Deny", "Details"]
    assert "Again" not in path.read_text()


async def test_a_looping_model_sets_its_reminder_once(server, chat):
    server.script(*[calls("automation_create", schedule="In (2h)", instruction="Remind me to stretch")] * 12)
    chat.say("Remind me.")
    await chat.expect("kept repeating")
    assert heartbeat(server).read_text().count("## ") == 1


async def test_a_time_in_doubt_is_asked_about_with_no_model_call(server):
    chat, year = server.chat(), datetime.now(UTC).year + 2
    server.script(calls("remind", when=f"03/04/{year} at 9", text="Call the bank"), says("Will do."))
    chat.say("Remind me")
    card = await chat.expect("Which do you mean")
    assert len(server.model.requests) == 1
    chat.press(card, "3 April")
    assert f"3 April {year} at 09:00: Call the bank" in (await chat.expect("Will do.")).text
    assert len(server.model.requests) == 2
    await chat.use("automation_edit", job="bank", schedule="2pm")
    assert f"## Once ({year}-04-03 14:00)" in heartbeat(server).read_text()

    server.script(calls("remind", when=f"am 5. Mai {year} um sieben", text="Bins"), says("Noted."))
    chat.say("And the bins")
    await chat.expect("um sieben")
    chat.say("7pm")
    await chat.expect(f"5 May {year} at 19:00: Bins")
    assert "Give a later time" in await chat.use("remind", when="yesterday at noon", text="Bins")


async def test_other_tools_take_the_same_words(chat):
    assert "has elapsed" in await chat.use("wait", until="now")
    assert "in the past" in await chat.use("wait", until="yesterday 5pm")
    assert "Nothing found" in await chat.use("memory_search", query="wait", until="letzte Woche")


async def test_a_recurrence_is_skipped_paused_and_listed_in_words(server):
    chat, year = server.chat(), datetime.now(UTC).year + 2
    await chat.use("remind", when=f"every day at 8 and 20 from 10 May {year} for five days", text="Pills")
    heading = f"## Repeat (every day at 08:00 and 20:00, from {year}-05-10, until {year}-05-14)"
    assert heading in heartbeat(server).read_text()
    for change, due in (({"skip": "next"}, "10 May {} at 20"), ({"pause_until": f"13 May {year}"}, "13 May {} at 08")):
        result = await chat.use("automation_edit", job="pills", **change)
        assert due.format(year) in result.partition("Next:")[2][:40]
    chat.say("/jobs")
    listed = (await chat.expect("/jobs 1 shows one")).text
    assert "every day at 08:00 and 20:00, from" in listed and "paused until" in listed and f"{year}-" not in listed
    chat.say("/jobs resume 1")
    await eventually(lambda: "skip: until" not in heartbeat(server).read_text())


async def test_a_recurrence_leaves_the_file_after_its_last_time(server):
    chat = server.chat()
    await chat.use("remind", when="every 5 minutes, 1 times", text="Stir")
    await let_time_pass(server, 5 * 60)
    await chat.expect("⏰ Stir")
    await eventually(lambda: "Stir" not in heartbeat(server).read_text())
