"""Receipts, Undo, and one card for a step."""

import contextlib
from pathlib import Path

import pytest

from brain.core.turns import receipts
from tests.support.model_api import Reply
from tests.support.people import PEOPLE
from tests.support.server import OWNERS, calls, eventually, says


def labels(sent):
    return [button["text"] for button in sent.buttons]


def appending(server, *names):
    """Each raises an approval: the file is outside the workspace."""
    paths = [server.folder / name for name in names]
    return paths, Reply(calls=[("file_write", {"path": str(p), "content": "x", "append": True}) for p in paths])


def test_a_receipt_does_not_repeat_itself():
    assert receipts.named([Path("a/log"), Path("b/log"), Path("a/log"), Path("a/plan")]) == "a/log, b/log, plan"
    lines = ["Remembered: a", "Remembered: b · No longer: c", "Remembered: d", "Remembered: e."]
    assert receipts.joined(lines) == "Remembered: a; b · No longer: c · Remembered: d; e"


async def test_a_turn_gets_one_receipt_with_its_reply_and_undo_outlasts_a_restart(chat, server):
    (server.files / "old.txt").write_text("kept")
    changes = [
        ("memory_save", {"fact": "The owner is vegetarian"}),
        ("automation_create", {"schedule": "In (20m)", "instruction": "Take the bread out", "reminder": True}),
        ("shell_exec", {"command": "rm old.txt"}),
    ]
    server.script(Reply(calls=changes), says("All set."))
    chat.say("Do three things.")
    reply = await chat.expect("All set.")
    await server.settled()
    assert chat.texts() == [reply.text] and labels(reply) == ["Undo"]
    assert reply.text.startswith("All set.\n\n✓ Deleted old.txt · Remembered: The owner is vegetarian · Reminder, to")
    assert "UTC" not in reply.text and "Once" not in reply.text

    await server.restart()
    other, button = server.chat(OWNERS[1]), reply.buttons[0]
    other.say("/revert 1")
    await other.expect("no such change")
    chat.press(reply, "Undo")
    await chat.expect("Undone")
    assert (server.files / "old.txt").read_text() == "kept"
    kept = "".join(path.read_text() for path in (server.workspace / "brain").glob("*/knowledge/*.md"))
    assert not server.rows("SELECT 1 FROM jobs WHERE gone_at IS NULL") and "- The owner is vegetarian" not in kept
    await server.settled()
    assert reply.buttons == []
    server.telegram.press(chat.user, reply, button)
    await chat.expect("undone already")


async def test_a_moved_file_is_not_said_to_be_deleted_and_a_lookalike_is(chat, server):
    for name in "abcd":
        (server.files / name).write_text("kept")
    spoil = "spoil() { touch -r $1 $TMPDIR/t; printf gone 1<> $1; touch -r $TMPDIR/t $1; }"
    commands = ("mkdir old; mv a old/; spoil b; mv b e; mv c f; spoil d", "spoil f; mv d g")
    server.script(*(calls("shell_exec", command=f"{spoil}; {each}") for each in commands), says("Tidied."))
    chat.say("Tidy up.")
    reply = await chat.expect("Tidied.")
    assert reply.text.endswith("✓ Deleted b, c, d · Moved a to old · Created e, f, g")
    chat.press(reply, "Undo")
    await chat.expect("Undone")
    assert {path.name: path.read_text() for path in server.files.iterdir()} == dict.fromkeys("abcd", "kept")


async def test_a_reminders_receipt_names_its_day_and_tells_a_change_from_a_new_one(chat, server):
    await chat.use("automation_create", schedule="Once (2090-01-06 10:00)", instruction="Bank", reminder=True)
    assert chat.texts()[-1].endswith("✓ Reminder, Friday 6 January 2090 at 10:00: Bank")
    await chat.use("automation_edit", job="1", schedule="Once (2090-01-06 14:00)")
    assert chat.texts()[-1].endswith('✓ Changed "Bank": now Friday 6 January 2090 at 14:00')


async def test_undo_refuses_to_overwrite_a_later_change(chat, server):
    await chat.use("automation_create", schedule="Daily (07:00)", instruction="Stretch", reminder=True)
    first = server.telegram.sent[-1]
    await chat.use("automation_edit", job="1", schedule="Daily (08:00)")
    await chat.use("file_write", path="a.txt", content="1")
    (server.files / "a.txt").write_text("mine")
    chat.say("undo")
    await chat.expect("would overwrite a later change to a.txt")
    chat.press(first, "Undo")
    await chat.expect("changed again since")
    assert (server.files / "a.txt").read_text() == "mine"
    for number in (2, 1):
        chat.say(f"/revert {number}")
        await chat.expect("Undone")
    assert not server.rows("SELECT 1 FROM jobs WHERE gone_at IS NULL")


async def test_one_later_change_does_not_hold_up_the_rest_of_a_wipe(chat, server):
    for name in "ab":
        (server.files / name).write_text("kept")
    await chat.use("shell_exec", command="rm ./*")
    wipe = server.telegram.sent[-1]
    (server.files / "a").write_text("mine")
    chat.press(wipe, "Undo")
    await chat.expect("Undone: Deleted b\nNot all files are back, because Undo would overwrite a later change to a.")
    assert {path.name: path.read_text() for path in server.files.iterdir()} == {"a": "mine", "b": "kept"}
    (server.files / "a").unlink()
    chat.press(wipe, "Undo")
    await chat.expect("Undone: Deleted a")
    assert (server.files / "a").read_text() == "kept"


async def test_a_deleted_job_comes_back_with_its_grants_and_its_pause(chat, server):
    await chat.use(
        "automation_create", schedule="Daily (07:00)", instruction="Look around.", allow=["web_search"], answer="Allow"
    )
    await server.settled()
    assert chat.texts()[0].endswith("Answered: Allow")
    await chat.use("automation_edit", job="1", paused=True)
    await chat.use("automation_delete", job="1")
    assert not server.rows("SELECT 1 FROM grants")
    chat.say("/revert")
    await chat.expect("Undone")
    assert server.rows("SELECT paused, scope FROM jobs, grants WHERE gone_at IS NULL") == [(1, "tool:web_search")]


async def test_an_agents_changes_join_its_parents_receipt(chat, server):
    server.script(calls("delegate", task="Write."), calls("file_write", path="a.txt", content="1"), says("Wrote."))
    server.script(says("It is written."))
    chat.say("Have it written.")
    reply = await chat.expect("It is written.\n\n✓ Created a.txt")
    chat.press(reply, "Undo")
    await chat.expect("Undone")
    assert not (server.files / "a.txt").exists()


async def test_a_quiet_job_tells_only_of_older_files_that_it_has_not_written_before(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Watch.", quiet=True)
    (server.files / "mine.txt").write_text("mine")
    for number, path in enumerate(["state.txt", "state.txt", "mine.txt"], 1):
        server.script(calls("file_write", path=path, content=str(number)), says("NO_NEWS"))
        chat.say("/jobs run 1")
        await eventually(lambda: server.rows("SELECT 1 FROM runs WHERE id = ? AND state = 'done'", number))  # noqa: B023
    await chat.expect("✓ Changed mine.txt")
    assert not [text for text in chat.texts() if "state.txt" in text]
    chat.say("/jobs 1")
    await chat.expect("no news (/revert 3 undoes it)")
    chat.say("/revert 3")
    await chat.expect("Undone")
    assert (server.files / "state.txt").read_text() == "1"


async def test_a_job_that_has_spoken_gives_a_receipt_for_a_file_that_its_command_makes_later(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Report.")
    command = "until [ -e go ]; do sleep 0.05; done; echo x > late.txt"
    server.script(calls("shell_exec", command=command, background=True), says("Started."))
    chat.say("/jobs run 1")
    await chat.expect("Started.")
    (server.files / "go").touch()
    chat.press(await chat.expect("Created late.txt"), "Undo")
    await chat.expect("Undone")
    assert not (server.files / "late.txt").exists()


async def test_one_undo_takes_back_a_file_that_a_turn_and_its_agent_changed_by_turns(chat, server):
    (path := server.files / "plan.txt").write_text("mine")

    def write(text):
        return calls("file_write", path="plan.txt", content=text)

    server.script(write("1"), calls("delegate", task="Go on."), write("22"), says("Did."), write("333"), says("Ready."))
    chat.say("Plan it.")
    reply = await chat.expect("Ready.")
    assert path.read_text() == "333"
    chat.press(reply, "Undo")
    await chat.expect("Undone: Changed plan.txt")
    assert path.read_text() == "mine"


async def test_one_undo_takes_back_a_job_that_an_agent_changed_and_its_turn_then_deleted(chat, server):
    await chat.use("automation_create", schedule="Daily (04:00)", instruction="Take the pills", reminder=True)
    edit = calls("automation_edit", job="1", schedule="Daily (05:00)")
    steps = (calls("delegate", task="Move it."), edit, says("Did."), calls("automation_delete", job="1"))
    server.script(*steps, says("Ready."))
    chat.say("Tidy up.")
    chat.press(await chat.expect("Ready."), "Undo")
    assert "Not undone" not in (await chat.expect("Undone")).text
    chat.say("/jobs")
    assert "04:00" in (await chat.expect("Take the pills")).text


@pytest.mark.parametrize("channel", ["whatsapp", "terminal"])
async def test_without_buttons_undo_is_a_command_and_calls_are_picked_by_number(stopped, channel):
    async with contextlib.AsyncExitStack() as stack:
        person = PEOPLE[channel](stopped, stack)
        await person.prepare()
        await stopped.start()
        await person.arrive()
        paths, step = appending(stopped, "a", "b", "c")
        stopped.script(step, says("Finished."))
        await person.say("Write three.")
        await person.expect("the numbers of those to allow")
        await eventually(lambda: stopped.rows("SELECT 1 FROM outbox WHERE prompt AND state = 'sent'"))
        await person.say("2")
        await person.expect("(/revert 1 undoes it)")
        assert [path.exists() for path in paths] == [False, True, False] and not stopped.rows("SELECT 1 FROM grants")
        await person.say("/revert 1")
        await person.expect("Undone")
        assert not paths[1].exists()


async def test_one_card_covers_a_step_for_all_some_or_none(chat, server):
    for answer, expected in [("all", [1, 1, 1]), ("Deny", [1, 1, 1]), ("1 and 3", [2, 1, 2]), ("One by", [2, 2, 2])]:
        paths, step = appending(server, "a", "b", "c")
        server.script(step, says("Finished."))
        chat.say("Write three.")
        card = await chat.expect("Approve these 3?")
        assert labels(card) == ["Allow all", "Always allow", "Deny", "One by one", "Details"] and "{" not in card.text
        await server.settled()
        chat.say(answer) if answer[0].isdigit() else chat.press(card, answer)
        for label in ("Deny", "once", "Deny") if answer == "One by" else ():
            chat.press(await chat.expect("Approve?"), label)
        await chat.expect("Finished.")
        assert [len(path.read_text()) for path in paths] == expected


async def test_the_raw_call_is_one_tap_away_and_a_yes_still_counts(chat, server):
    (path,), step = appending(server, "a")
    server.script(step, says("Finished."))
    chat.say("Write.")
    card = await chat.expect("Approve?")
    assert "file_write" not in card.text
    chat.press(card, "Details")
    await chat.expect('file_write {"path"')
    await server.settled()
    chat.say("yes")
    await chat.expect("Finished.")
    assert path.exists()


async def test_an_unrelated_message_is_answered_and_the_card_stays(chat, server):
    paths, step = appending(server, "a", "b")
    server.script(step, calls("file_write", path="spent.txt", content="8.50"), says("Logged."), says("Both written."))
    chat.say("Write two.")
    card = await chat.expect("Approve these 2?")
    chat.say("oh, and 8.50 for coffee")
    await chat.expect("Logged.")
    await server.settled()
    assert "Allow all" in labels(card) and not paths[0].exists()

    await server.restart()
    chat.press(card, "all")
    await chat.expect("Both written.")
    assert [path.read_text() for path in paths] == ["x", "x"]
    assert server.model.requests[-1].last.count("Appended") == 2


@pytest.mark.parametrize(
    ("reply", "answer", "approves"),
    [
        ("It is 9:15 in Lisbon.", "yes send it", True),
        ("It is 9:15 in Lisbon.", "ok great", False),
        ("It is 9:15. Shall I tell Ana?", "yes send it", False),
        ("Here is a note for Ana:\n\nSee you at ten.", "yes send it", False),
    ],
)
async def test_a_later_yes_approves_unless_it_could_mean_something_else(chat, server, reply, answer, approves):
    (path,), step = appending(server, "a")
    server.script(step, says(reply), says("Finished."))
    chat.say("Write.")
    await chat.expect("Approve?")
    chat.say("By the way, what is the time in Lisbon?")
    await chat.expect(reply[:10])
    await server.settled()
    chat.say(answer)
    await chat.expect("Finished." if approves else "not sure that was meant")
    assert path.exists() == approves


async def test_a_file_that_is_put_back_reads_as_restored(chat, server):
    for name in ("gone.txt", "edited.txt"):
        (server.files / name).write_text("kept")
    await chat.use("shell_exec", command="rm gone.txt; date > edited.txt; date > new.txt")
    server.script(calls("changes_revert"), says("Back."))
    chat.say("Put that back.")
    assert (await chat.expect("Back.")).text.endswith("✓ Deleted new.txt · Restored edited.txt, gone.txt")


async def test_the_jobs_command_has_an_undo(chat, server):
    def jobs():
        return server.rows("SELECT schedule, paused FROM jobs WHERE gone_at IS NULL ORDER BY id")

    for time in ("07:00", "08:00"):
        await chat.use("automation_create", schedule=f"Daily ({time})", instruction=f"Stretch at {time}", reminder=True)
    await chat.use("automation_edit", job="1", paused=True)
    await server.settled()
    before = jobs()
    chat.say("/jobs pause all")
    chat.press(await chat.expect("Paused"), "Undo")
    await chat.expect("Undone: Paused job 2")
    assert jobs() == before

    chat.say("/jobs delete all")
    chat.press(await chat.expect("Delete these jobs?"), "Delete")
    await chat.expect("Jobs deleted: 2")
    await server.settled()
    chat.say("undo")
    await chat.expect("Undone: Deleted job 1 · Deleted job 2")
    assert jobs() == before


async def test_a_card_that_stayed_open_can_be_denied_withdrawn_or_replaced(chat, server):
    (path,), step = appending(server, "a")

    async def left_open():
        server.script(step, says("I see."))
        chat.say("Write.")
        card = await chat.expect("Approve?")
        chat.say("By the way, hello.")
        await chat.expect("I see.")
        return card

    first, second = await left_open(), await left_open()
    await server.settled()
    assert "Replaced" in first.text
    chat.press(second, "Deny")
    assert "Cards closed: 0" in await chat.use("approval_withdraw")
    assert "denied file_write" in str(server.model.requests[-1])
    third = await left_open()
    assert "Cards closed: 1" in await chat.use("approval_withdraw", tool="file_write")
    await server.settled()
    assert "Withdrawn" in third.text and not path.exists()

    fourth = await left_open()
    chat.say("yes")
    await chat.expect("not sure that was meant")
    await server.settled()
    server.script(says("As you wish."))
    chat.say("yes, but shorter")
    await chat.expect("As you wish.")
    await server.settled()
    assert "Withdrawn" in fourth.text and not path.exists()


async def test_a_yes_under_several_cards_does_not_bring_them_all_again(chat, server):
    server.script(appending(server, "a", "b")[1])
    chat.say("Both.")
    chat.press(await chat.expect("Approve these 2?"), "One by one")
    for _ in range(2):
        await chat.expect("Approve?")
    await server.settled()
    chat.say("yes")
    await chat.expect("More than one thing is waiting")
    await server.settled()
    assert sum(text.startswith("Approve?") for text in chat.texts()) == 2


async def test_the_model_is_told_what_undo_left_standing(chat, server):
    await chat.use("automation_create", schedule="Daily (07:00)", instruction="Stretch", reminder=True)
    server.script(calls("automation_delete", job="1"), calls("file_write", path="a.txt", content="1"), says("Both."))
    chat.say("Go on.")
    receipt = await chat.expect("Both.")
    (server.files / "a.txt").write_text("mine")
    chat.press(receipt, "Undo")
    await chat.expect("Undone")
    chat.say("ping-a")
    await chat.expect("pong-a")
    assert "Taken back: automation_delete. Still in effect: changes to files." in server.model.requests[-1].last


async def test_undo_covers_a_file_that_a_turns_command_and_tool_both_changed(chat, server):
    (note := server.files / "note.txt").write_text("mine")

    async def once_it_is_gone(_):
        await eventually(lambda: not note.exists())
        return calls("file_write", path="note.txt", content="new")

    remove = calls("shell_exec", command="rm note.txt; until [ -e note.txt ]; do sleep 0.1; done", background=True)
    server.script(remove, once_it_is_gone, says("Replaced."))
    chat.say("Replace it.")
    await chat.expect("Replaced.")
    await eventually(lambda: not server.rows("SELECT 1 FROM shell_jobs"))
    chat.say("/revert")
    await chat.expect("Undone")
    assert note.read_text() == "mine"
